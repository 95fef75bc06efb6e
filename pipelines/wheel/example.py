"""Split a demand between two plants, one of which is slow to change, and follow that plant's real output."""

import numpy as np

import spf

PROBLEM = """
time = {horizon = 24, steps = 24}
decision = {names = ["coal", "gas"], lower = 0}
state.running = {start = 6, next = "x[0]"}
objective.f = "x[0]^2 + 3*x[1]^2"
constraints = {balance = "sum(x) == xi", ramp = "-0.5 <= x[0] - running <= 0.5"}
process = {kind = "ou", names = ["demand"], mean = 8, start = 8, reversion = 0.3, volatility = 0.4}
outputs.price = "dual(balance)"
"""

follower = spf.Follower(spf.train(PROBLEM, "plants.arrow", episodes=50))
running = 6.0
for hour in range(12):
    demand = 8 + 2 * np.sin(hour / 2)
    coal, gas = follower.step({"demand": demand}, running=running)
    running += 0.9 * (coal - running)  # the real plant falls short of its order
    print(f"demand {demand:5.2f}: coal {coal:.2f}, gas {gas:.2f}, price {follower.outputs['price'][0]:.2f}")
follower.save("plants.state")
