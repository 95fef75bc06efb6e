"""Times the solvers on a resolved problem. Standard input is xi, as JSON: [path][step][element].

Ipopt solves each path exactly, in closed loop, and every setting of every solver then gets that loop's xi and states.
The output is JSON: Ipopt's x by path, its f after step 0, and each setting's mean time and relative distance.
"""

import argparse
import hashlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import casadi as ca
import numpy as np
from spf import Array

from casadi_problem import Problem, vector
from solvers import Begin, Interior, Solvers

# A setting is dropped once, after so many rows, it has taken so many times as long as one that meets every goal.
TRIAL_ROWS, HOPELESS = 16, 1.5
# The fastest for each goal is timed again, and so is the next if it is within this factor.
CLOSE = 1.3


def solve_exactly(solvers: Solvers, xi: Array) -> dict[str, Array]:
    """Return p and x as [path][step][element], and the solution at step 0 as [path][element]."""
    pr = solvers.problem
    solver = solvers.ipopt(tol=1e-10, acceptable_tol=1e-8, bound_relax_factor=0)
    paths = []
    for number, path in enumerate(xi):
        solve, state = Interior(pr, solver, {"x0": np.clip(0, pr.low, pr.high)}), pr.state
        ps, xs, starts = [], [], []
        for step, row in enumerate(path):
            ps.append(np.r_[row, state])
            xs.append(solve(ps[-1])[0][: pr.d])
            if not solver.stats()["success"]:
                sys.exit(f"Ipopt fails on path {number}, step {step}: {solver.stats()['return_status']}")
            starts.append(solve.start)
            state = vector(pr.next(xs[-1], ps[-1]))
        paths.append(starts[0] | {"p": np.array(ps), "x": np.array(xs)})
    return {name: np.array([path[name] for path in paths]) for name in paths[0]}


def remembered(solvers: Solvers, text: str, xi: Array, folder: Path) -> dict[str, Array]:
    """Return the exact solution, which is kept under a digest of the problem, the paths and this code."""
    code = [
        Path(__file__).with_name(f"{name}.py").read_bytes() for name in ("casadi_problem", "solvers", "solver_peer")
    ]
    key = hashlib.sha256(b"\0".join([text.encode(), xi.tobytes(), ca.__version__.encode(), *code])).hexdigest()[:20]
    file, part = folder / f"{key}.npz", folder / f"{key}.part.npz"
    if not file.exists():
        np.savez(part, allow_pickle=False, **solve_exactly(solvers, xi))
        part.replace(file)
    return dict(np.load(file))


def rows(begin: Begin, exact: dict[str, Array]) -> Iterator[tuple[Array, float]]:
    for path, ps in enumerate(exact["p"]):
        yield from map(begin({name: exact[name][path] for name in ("x0", "lam_x0", "lam_g0")}, ps[0]), ps[1:])


@dataclass
class Trial:
    name: str
    begin: Begin
    seconds: Array  # by row
    distance: float  # a trial ends at the row on which this passes every goal


def race(solvers: Solvers, exact: dict[str, Array], goals: list[float], passes: int) -> list[Trial]:
    """Run every setting once, and those that may be the fastest for a goal again. A row's time is its least."""
    best = np.concatenate(exact["x"][:, 1:])
    spread = len(best) * best.var(0).sum()
    trials: list[Trial] = []

    def meeting(goal: float) -> list[Trial]:
        return sorted((trial for trial in trials if trial.distance <= goal), key=lambda trial: trial.seconds.sum())

    for name, begin in solvers.settings():
        leaders, seconds, distance = meeting(min(goals)), [], 0.0
        for (z, took), x in zip(rows(begin, exact), best, strict=True):
            seconds.append(took)
            distance += np.nan_to_num(((z[: len(x)] - x) ** 2).sum() / spread, nan=1.0)
            count = len(seconds)
            if leaders and count >= TRIAL_ROWS and sum(seconds) > HOPELESS * leaders[0].seconds[:count].sum():
                break
            if distance > max(goals) or count == len(best):
                trials.append(Trial(name, begin, np.array(seconds), distance))
                break

    ranks = [meeting(goal) for goal in goals]
    close = {t.name: t for rank in ranks for t in rank[:2] if t.seconds.sum() <= CLOSE * rank[0].seconds.sum()}
    for trial in [*close.values()] * (passes - 1):
        trial.seconds = np.minimum(trial.seconds, [took for _, took in rows(trial.begin, exact)])
    return trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", type=Path)
    parser.add_argument("--goals", type=float, nargs="+", required=True, help="the relative distances of interest")
    parser.add_argument("--passes", type=int, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for exact solutions")
    args = parser.parse_args()
    text, xi = args.problem.read_text(encoding="utf-8"), np.array(json.load(sys.stdin), float)
    solvers = Solvers(Problem(text, xi.shape[2]))
    exact = remembered(solvers, text, xi, args.cache)
    trials = race(solvers, exact, args.goals, args.passes)
    xs, ps = (np.concatenate(exact[name][:, 1:]) for name in "xp")
    answer = {
        "x": exact["x"].reshape(len(xi), -1).tolist(),
        "f": [float(solvers.problem.objective(x, p)) for x, p in zip(xs, ps, strict=True)],
        "settings": [
            {"name": t.name, "us": 1e6 * t.seconds.mean(), "distance": t.distance, "rows": len(t.seconds)}
            for t in trials
        ],
    }
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
