"""Problems and training, with no command run."""

import ctypes
import json
from concurrent.futures import ThreadPoolExecutor, wait

from ._files import File
from ._library import check, encode, library


def resolve(problem: File) -> str:
    """Return a problem as self-contained TOML. It is a file, a built-in example or, if it has a line break, TOML."""
    text = ctypes.c_char_p()
    check(library().spf_resolve(encode(problem), ctypes.byref(text)))
    try:
        return (text.value or b"").decode()
    finally:
        library().spf_free(text)


def train(problem: File, model: File, **settings: float | str | None) -> File:
    """Train on a problem, given as to `resolve`, write the file `model`, and return its name.

    The settings are spf-train's: method, loss, solver, episodes, minutes, paths, seed, width, depth and corrections.
    """
    stop = ctypes.c_int()
    arguments = encode(problem), encode(json.dumps(settings, default=lambda number: number.item())), encode(model)
    with ThreadPoolExecutor(1) as worker:  # so that this thread can take an interrupt
        try:
            training = worker.submit(lambda: check(library().spf_train(*arguments, ctypes.byref(stop))))
            while not wait([training], timeout=0.1).done:  # not every signal ends a wait
                pass
            training.result()
        finally:
            stop.value = 1
    return model
