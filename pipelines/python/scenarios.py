"""Stand in for spf-gen: scenarios of the least-squares example whose shocks have heavy tails.

python scenarios.py SEED | spf-train -o model.arrow
python scenarios.py SEED | spf-sim -m model.arrow | spf-eval
"""

import sys

import numpy as np

import spf

PATHS, FREEDOM = 500, 4

problem = spf.resolve("least-squares")
tables = spf.tables(problem)
steps, h = tables["time"]["steps"], tables["time"]["horizon"] / tables["time"]["steps"]
reversion, mean, volatility = (np.array(tables["process"][key]) for key in ("reversion", "mean", "volatility"))
m, k = volatility.shape

# Student's t, scaled to the variance of a Brownian increment.
shocks = np.random.default_rng(int(sys.argv[1])).standard_t(FREEDOM, (PATHS, steps, k)) * np.sqrt(h * (1 - 2 / FREEDOM))
xi = np.zeros((PATHS, steps + 1, m))
for j in range(steps):
    xi[:, j + 1] = xi[:, j] + reversion * (mean - xi[:, j]) * h + shocks[:, j] @ volatility.T

spf.save(spf.scenarios(problem, xi))
