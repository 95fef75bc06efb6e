"""Write the microseconds of each step, and then the sum of x[0], as doubles.

steps.py FORM MODEL ROWS COUNT, or steps.py pipes MODEL PROBLEM BIN [BIN'S OWN MODEL] ROWS COUNT
"""

import datetime
import itertools
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import spf

form, model, *pipeline, file, count = sys.argv[1:]
follower = spf.Follower(model)


def pipes(problem: str, folder: str, own: str = model) -> Callable[[list[float]], list[float]]:
    """Return a step that writes a line to spf-gen, and reads the decision from spf-sim."""
    command = '"$0/spf-gen" "$1" --observed - --quiet | "$0/spf-sim" -m "$2" --format csv --quiet'
    stages = subprocess.Popen(
        ["sh", "-c", command, folder, problem, own], bufsize=1, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    feed, answers = stages.stdin, stages.stdout
    assert feed and answers
    print("Date", *follower.columns, sep=",", file=feed)
    days, places = (datetime.date(2015, 1, 1) + datetime.timedelta(n) for n in itertools.count()), list[int]()

    def step(row: list[float]) -> list[float]:
        feed.write(f"{next(days)},{','.join(map(repr, row))}\n")
        if not places:
            places.extend(map(answers.readline().rstrip().split(",").index, follower.names))
        cells = answers.readline().split(",")
        return [float(cells[i]) for i in places]

    return step


array = np.fromfile(file).reshape(-1, len(follower.columns))
rows: list[Any] = list(array) if form == "numpy row" else array.tolist()
if form == "dict":
    rows = [dict(zip(follower.columns, row, strict=True)) for row in rows]
elif form == "pandas row":
    import pandas as pd

    rows = [row for _, row in pd.DataFrame(rows, columns=follower.columns).iterrows()]

step = pipes(*pipeline) if pipeline else follower.step
results, total, clock = np.empty(int(count) + 1), 0.0, time.perf_counter_ns
for j, row in zip(range(int(count)), itertools.cycle(rows)):
    began = clock()
    x = step(row)
    results[j] = (clock() - began) / 1e3
    total += x[0]
results[-1] = total
sys.stdout.buffer.write(results.tobytes())
