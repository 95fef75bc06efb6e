"""Times the paper's follower in jitted JAX, and prints the median milliseconds of a call, without compilation.

JOB        the same work as                    precision
paper      an episode of --method paper        float32
adjoint    an episode of --method adjoint      float32
sim        spf-gen | spf-sim                   float64
malliavin  spf-gen | spf-sim | spf-malliavin   float64
"""

import argparse
import json
import statistics
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax

from jax_paper import Network, Paper, Theta, Value

HIDDEN = [32, 32, 32]
WARM_UPS, REPEATS = 2, 15


def network(seed: int, inputs: int, outputs: int) -> Network:
    keys = jax.random.split(jax.random.key(seed), len(HIDDEN) + 1)
    layers = zip(keys, pairwise([inputs, *HIDDEN, outputs]), strict=True)
    return [(jax.random.normal(key, shape) / shape[0] ** 0.5, jnp.zeros(shape[1])) for key, shape in layers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problem", type=Path, help="a resolved problem")
    parser.add_argument("job", choices=["paper", "adjoint", "sim", "malliavin"])
    parser.add_argument("--paths", type=int, default=400)
    args = parser.parse_args()
    jax.config.update("jax_enable_x64", args.job in ("sim", "malliavin"))
    paper, optimiser = Paper(args.problem.read_text(encoding="utf-8")), optax.amsgrad(1e-3)

    def job(theta: Theta, moments: Any, key: Value) -> Any:
        dw = jax.random.normal(key, (paper.steps, args.paths, paper.k)) * paper.h**0.5
        if args.job == "sim":
            return paper.sim(theta, dw)
        if args.job == "malliavin":
            return paper.flows(theta, dw, lambda x, xi, _, Dx, Dxi: (x, xi, Dx, Dxi))
        loss = paper.energy if args.job == "paper" else paper.mean_objective
        update, moments = optimiser.update(jax.grad(loss)(theta, dw), moments)
        return optax.apply_updates(theta, update), moments

    theta = (network(1, paper.d + 1, paper.d), network(2, paper.d + 1, paper.d * paper.k))
    jitted, moments, seconds = jax.jit(job), optimiser.init(theta), []
    for repeat in range(WARM_UPS + REPEATS):
        key, began = jax.random.key(repeat), time.perf_counter()
        jax.block_until_ready(jitted(theta, moments, key))
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"ms": 1e3 * statistics.median(seconds[WARM_UPS:])}))


if __name__ == "__main__":
    main()
