"""Runs the JAX peer with a model's weights on a stream's noise, and prints how far its numbers are from the stream's.

jax_check.py MODEL FLOWS LOSS: a model of --method paper, the output of spf-malliavin, and that of spf-loss --json.
"""

import json
import sys
from pathlib import Path

import jax
import numpy as np
import spf
from spf import Array

from jax_paper import Network, Paper, Value

INPUT_SCALE = 0.2  # as in the model's networks


def network(model: dict[str, Array], name: str, output_scale: Array) -> Network:
    """Return a model's network, with the scaling of its inputs and outputs folded into its weights."""
    centre, scale = (np.append(model[f"x.{part}"], model[f"t.{part}"]) for part in ("centre", "scale"))
    depth = sum(key.startswith(f"{name}.") and key.endswith(".bias") for key in model) - 1
    layers = []
    for layer in [*range(depth), "out"]:
        weight, bias = model[f"{name}.{layer}.weight"], model[f"{name}.{layer}.bias"].ravel()
        layers.append((weight.T if len(weight) == len(bias) else weight, bias))  # stored with its longer side across
    first = layers[0][0] * (INPUT_SCALE / scale)[:, None]
    layers[0] = (first, layers[0][1] - centre @ first)
    layers[-1] = (layers[-1][0] * output_scale, layers[-1][1] * output_scale)
    return layers


def difference(theirs: Value, ours: Value) -> float:
    return float(np.abs(theirs - ours).max() / np.abs(ours).max())


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    model, paths, loss = spf.load_model(sys.argv[1]), spf.load(sys.argv[2]), json.loads(Path(sys.argv[3]).read_bytes())
    paper = Paper(paths.metadata["spf.problem"])
    spread, horizon = model["x.scale"].ravel(), paper.h * paper.steps
    theta = (
        network(model, "drift", spread / horizon),
        network(model, "diffusion", spread.repeat(paper.k) / np.sqrt(horizon * paper.k)),
    )
    dw, x, xi = (paths[name][:, 1:].swapaxes(0, 1) for name in ("dw", "x", "xi"))
    by_lag = paths["dx"][:, -1].reshape(-1, paper.steps, paper.d, paper.k)
    last_flows = by_lag[:, ::-1].swapaxes(1, 2).reshape(len(by_lag), paper.d, -1)
    their_x, their_xi = paper.sim(theta, dw)
    differences = {
        "x": difference(their_x, x),
        "xi": difference(their_xi, xi),
        "dx": difference(paper.flows(theta, dw, lambda x, xi, t, Dx, Dxi: Dx)[-1][-1], last_flows),
        "energy": difference(paper.energy(theta, dw), loss["energy"]),
    }
    print(json.dumps(differences))


if __name__ == "__main__":
    main()
