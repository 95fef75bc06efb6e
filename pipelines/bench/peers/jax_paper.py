"""The paper's follower in JAX, for a resolved problem with a smooth objective and an `ou` process."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import spf
from scipy.linalg import expm

Value = Any  # an array of JAX or numpy
Network = list[tuple[Value, Value]]  # each layer's weights, inputs by outputs, and its biases
Theta = tuple[Network, Network]  # the drift and the diffusion

FUNCTIONS = {name: getattr(jnp, name) for name in ("sum", "mean", "dot", "exp", "log", "sqrt", "sin", "cos", "tanh")}
FUNCTIONS |= {"sigmoid": jax.nn.sigmoid, "softplus": jax.nn.softplus, "logsumexp": jax.nn.logsumexp}
STRETCHES = 4  # the flows widen so many times along a path


class Matrix:
    """A constant for which `A*v` is the matrix product."""

    def __init__(self, rows: list[list[float]]) -> None:
        self.rows = np.array(rows, float)

    def __mul__(self, v: Value) -> Value:
        return jnp.asarray(self.rows) @ v


def hidden(layers: Network, x: Value, t: Value) -> Value:
    v = jnp.append(x, t)
    for W, b in layers[:-1]:
        v = jnp.tanh(v @ W + b)
    return v


def apply(layers: Network, x: Value, t: Value) -> Value:
    return hidden(layers, x, t) @ layers[-1][0] + layers[-1][1]


class Paper:
    """Arrays over time are [step][path], for steps 1..N. The process is xi' = c + F xi + G dw."""

    def __init__(self, text: str) -> None:
        spec = spf.tables(text)
        constants = {k: Matrix(v) if np.ndim(v) == 2 else np.array(v) for k, v in spec.get("constants", {}).items()}
        self.names = FUNCTIONS | constants
        self.formula = compile(spec["objective"]["f"].replace("^", "**"), "objective.f", "eval")
        process, self.d, self.steps = spec["process"], spec["decision"]["size"], spec["time"]["steps"]
        self.h = spec["time"]["horizon"] / self.steps
        self.times = jnp.arange(self.steps) * self.h

        m = max(len(np.atleast_1d(process[key])) for key in ("reversion", "mean", "volatility"))
        reversion, volatility = (
            np.array(v) if np.ndim(v) == 2 else np.eye(m) * v for v in (process["reversion"], process["volatility"])
        )
        blocks = expm(np.block([[-reversion * self.h, np.eye(m)], [np.zeros((m, 2 * m))]]))  # exp beside phi_1
        mean = np.ones(m) * process["mean"]
        self.F, self.G = blocks[:m, :m], blocks[:m, m:] @ volatility
        self.c, self.start, self.k = mean - self.F @ mean, np.ones(m) * process.get("start", mean), self.G.shape[1]
        self.x0 = self.first_optimum()

    def f(self, x: Value, xi: Value, t: Value) -> Value:
        return eval(self.formula, {"__builtins__": {}}, self.names | {"x": x, "xi": xi, "t": t})

    def first_optimum(self) -> Value:
        """Newton's method, each step the best of six lengths."""

        def f(x: Value) -> Value:
            return self.f(x, self.start, 0.0)

        def newton(_: int, x: Value) -> Value:
            tries = x - 0.3 ** jnp.arange(6.0)[:, None] * jnp.linalg.solve(jax.hessian(f)(x), jax.grad(f)(x))
            return tries[jnp.nanargmin(jax.vmap(f)(tries).at[0].add(-1e-12))]

        return jax.lax.fori_loop(0, 30, newton, jnp.zeros(self.d))

    def step(self, theta: Theta, x: Value, dw: Value, t: Value) -> Value:
        return x + self.h * apply(theta[0], x, t) + apply(theta[1], x, t).reshape(self.d, self.k) @ dw

    def step_by_increment(self, theta: Theta, x: Value, dw: Value, t: Value) -> Value:
        """The same step, in which the last layer meets dw first. With several noises its Jacobian is cheaper."""
        W, b = (part.reshape(*part.shape[:-1], self.d, self.k) @ dw for part in theta[1][-1])
        return x + self.h * apply(theta[0], x, t) + hidden(theta[1], x, t) @ W + b

    def step_with_jacobians(self, theta: Theta, x: Value, dw: Value, t: Value) -> tuple[Value, Value, Value]:
        step = self.step_by_increment if self.k > 1 else self.step
        following, tangent = jax.linearize(lambda x: step(theta, x, dw, t), x)
        by_x = jax.vmap(tangent, out_axes=1)(jnp.eye(self.d))
        return following, by_x, apply(theta[1], x, t).reshape(self.d, self.k)

    def scenarios(self, dw: Value) -> Value:
        start = jnp.tile(self.start, (dw.shape[1], 1))
        return jax.lax.scan(lambda xi, w: (self.c + xi @ self.F.T + w @ self.G.T,) * 2, start, dw)[1]

    def sim(self, theta: Theta, dw: Value) -> tuple[Value, Value]:
        """Return x and xi."""
        move, start = jax.vmap(self.step, (None, 0, 0, None)), jnp.tile(self.x0, (dw.shape[1], 1))
        return jax.lax.scan(lambda x, u: (move(theta, x, *u),) * 2, start, (dw, self.times))[1], self.scenarios(dw)

    def flows(self, theta: Theta, dw: Value, emit: Callable[..., Any]) -> list[Any]:
        """Return emit(x, xi, t, Dx, Dxi) for each stretch. Dx is [path][element][increment and noise]."""

        def advance(carry: tuple[Value, ...], inputs: tuple[Value, ...]) -> tuple[tuple[Value, ...], Any]:
            (x, Dx, Dxi), (j, w, xi, t) = carry, inputs
            x, J, B = jax.vmap(self.step_with_jacobians, (None, 0, 0, None))(theta, x, w, t)
            Dx = jax.lax.dynamic_update_slice_in_dim(J @ Dx, B, j * self.k, 2)
            Dxi = jax.lax.dynamic_update_slice_in_dim(self.F @ Dxi, jnp.asarray(self.G), j * self.k, 1)
            return (x, Dx, Dxi), emit(x, xi, t + self.h, Dx, Dxi)

        xi, paths, emitted = self.scenarios(dw), dw.shape[1], []
        carry = (jnp.tile(self.x0, (paths, 1)), jnp.zeros((paths, self.d, 0)), jnp.zeros((len(self.c), 0)))
        for js in np.array_split(np.arange(self.steps), STRETCHES):
            wider = (jnp.concatenate([D, jnp.zeros((*D.shape[:-1], len(js) * self.k))], -1) for D in carry[1:])
            part = slice(js[0], js[-1] + 1)
            inputs = (js, dw[part], xi[part], self.times[part])
            carry, out = jax.lax.scan(jax.checkpoint(advance), (carry[0], *wider), inputs)  # faster than storing
            emitted.append(out)
        return emitted

    def conditions(self, x: Value, xi: Value, t: Value, Dx: Value, Dxi: Value) -> Value:
        gradient = jax.grad(self.f)
        H, C = jax.vmap(jax.jacfwd(gradient, (0, 1)), (0, 0, None))(x, xi, t)
        second = jnp.einsum("pab,pbs->as", H, Dx) / len(x) + C.mean(0) @ Dxi
        return jnp.sum(jax.vmap(gradient, (0, 0, None))(x, xi, t).mean(0) ** 2) + self.h * jnp.sum(second**2)

    def energy(self, theta: Theta, dw: Value) -> Value:
        return self.h * sum(part.sum() for part in self.flows(theta, dw, self.conditions))

    def mean_objective(self, theta: Theta, dw: Value) -> Value:
        values = jax.vmap(jax.vmap(self.f, (0, 0, None)))(*self.sim(theta, dw), self.times + self.h)
        return self.h * values.mean(1).sum()
