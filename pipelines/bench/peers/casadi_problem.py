"""Reads a resolved problem into CasADi: its definitions, constraints, named states and `abs`."""

import ast
import operator
from collections.abc import Callable
from typing import Any

import casadi as ca
import numpy as np
import spf
from scipy import sparse
from spf import Array


class Matrix:
    """A constant for which `A*v` is the matrix product."""

    def __init__(self, rows: ca.DM) -> None:
        self.rows = rows

    def __mul__(self, v: ca.SX) -> ca.SX:
        return ca.mtimes(self.rows, v)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(ca, name) for name in ("dot", "exp", "log", "sqrt", "sin", "cos", "tanh")
} | {
    "sum": ca.sum1,
    "mean": lambda v: ca.sum1(v) / v.numel(),
    "sigmoid": lambda v: 1 / (1 + ca.exp(-v)),
    "softplus": lambda v: ca.log1p(ca.exp(v)),
    "transpose": lambda m: Matrix(m.rows.T),
}
OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
}


def vector(value: ca.DM) -> Array:
    return np.asarray(value.full()).ravel()


def constant(value: Any) -> Any:
    if isinstance(value, dict):
        rows = sparse.csr_matrix((value["values"], value["index"], value["start"]), value["shape"])
        return Matrix(ca.DM(rows.tocsc()))
    return Matrix(ca.DM(value)) if np.ndim(value) == 2 else ca.SX(ca.DM(value))


def parse(text: str) -> ast.expr:
    return ast.parse(text.replace("^", "**"), mode="eval").body


def stack(parts: list[ca.SX]) -> ca.SX:
    return ca.vertcat(ca.SX(0, 1), *parts)


class Problem:
    """Minimise f over z = (x, helpers) with low <= z <= high and g_low <= g <= 0, given p = (xi, states)."""

    def __init__(self, text: str, xi_size: int) -> None:
        spec = spf.tables(text)
        decision, states = spec["decision"], spec.get("state", {})
        self.d: int = decision["size"]
        starts = {name: np.ones(state.get("size", 1)) * state["start"] for name, state in states.items()}
        symbols = {name: ca.SX.sym(name, len(start)) for name, start in starts.items()}
        x, xi = ca.SX.sym("x", self.d), ca.SX.sym("xi", xi_size)
        self.names = {name: constant(value) for name, value in spec.get("constants", {}).items()}
        self.names |= symbols | {"x": x, "xi": xi}
        self.definitions = spec.get("define", {})
        self.helpers: list[ca.SX] = []
        self.meanings: list[ca.SX] = []
        self.rows: list[tuple[ca.SX, float]] = []

        self.f = self.evaluate(parse(spec["objective"]["f"]))
        for formula in spec.get("constraints", {}).values():
            self.constrain(parse(formula))
        self.z, self.p = stack([x, *self.helpers]), stack([xi, *symbols.values()])
        self.g = stack([row for row, _ in self.rows])
        self.g_low = np.concatenate([[], *(np.full(row.numel(), low) for row, low in self.rows)])
        free = np.full(self.z.numel() - self.d, np.inf)
        self.low = np.r_[np.ones(self.d) * decision.get("lower", -np.inf), -free]
        self.high = np.r_[np.ones(self.d) * decision.get("upper", np.inf), free]
        self.state = np.concatenate([[], *starts.values()])
        following = stack([self.evaluate(parse(state["next"])) for state in states.values()])
        self.next = ca.Function("next", [x, self.p], [following])
        self.objective = ca.Function("objective", [x, self.p], ca.substitute([self.f], self.helpers, self.meanings))

    def constrain(self, node: ast.expr) -> None:
        assert isinstance(node, ast.Compare)
        sides = [self.evaluate(side) for side in (node.left, *node.comparators)]
        for left, sign, right in zip(sides, node.ops, sides[1:], strict=False):
            excess = right - left if isinstance(sign, ast.GtE) else left - right
            self.rows.append((excess, 0.0 if isinstance(sign, ast.Eq) else -np.inf))

    def helper(self, meaning: ca.SX) -> ca.SX:
        self.helpers.append(ca.SX.sym("helper", meaning.numel()))
        self.meanings.append(meaning)
        return self.helpers[-1]

    def evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return ca.SX(value)
            case ast.Name(name):
                if name not in self.names:
                    self.names[name] = self.evaluate(parse(self.definitions[name]))
                return self.names[name]
            case ast.List(items):
                return stack([self.evaluate(item) for item in items])
            case ast.UnaryOp(ast.USub(), operand):
                return -self.evaluate(operand)
            case ast.BinOp(left, sign, right):
                factor = self.evaluate(left)
                result = OPERATORS[type(sign)](factor, self.evaluate(right))
                if isinstance(factor, Matrix) and factor.rows.is_dense() and ca.depends_on(result, self.names["x"]):
                    helper = self.helper(result)  # keeps a factor model's Hessian sparse
                    self.rows.append((result - helper, 0.0))
                    return helper
                return result
            case ast.Subscript(whole, ast.Slice(first, end)):
                return self.evaluate(whole)[slice(*(at and ast.literal_eval(at) for at in (first, end)))]
            case ast.Subscript(whole, ast.Constant(index)):
                return self.evaluate(whole)[index]
            case ast.Call(ast.Name("abs"), [inside]):
                result = self.evaluate(inside)
                helper = self.helper(ca.fabs(result))
                self.rows += [(result - helper, -np.inf), (-result - helper, -np.inf)]
                return helper
            case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
                return FUNCTIONS[name](*map(self.evaluate, arguments))
        raise ValueError(f"the peer cannot read {ast.unparse(node)}")
