"""Stand in for spf-sim: follow a least-squares example with three gradient steps a tick.

spf-gen least-squares --seed 2 | python follower.py | spf-eval
"""

import numpy as np

import spf

paths = spf.load()
xi = paths["xi"]  # (paths, steps + 1, m)
A = np.array(paths.problem["constants"]["A"])
hessian = A.T @ A
rate = 1 / np.linalg.norm(hessian, 2)

x = np.empty_like(xi)
x[:, 0] = xi[:, 0]  # every follower starts at the optimum
for j in range(1, xi.shape[1]):
    x[:, j] = x[:, j - 1]
    for _ in range(3):
        x[:, j] -= rate * (x[:, j] - xi[:, j]) @ hessian

paths["x"] = x
spf.save(paths)
