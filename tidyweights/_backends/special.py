"""`erfc` and `log1p` in terms of basic arithmetic, for the back ends that lack them."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tidyweights._expressions.nodes import Apply, Expression, Function, exp, log, where

_DEGREE = 16
_T_MIN = 2 / (2 + 26.5)  # past x = 26.5, erfc(x) underflows


@cache
def _fit_coefficients() -> list[float]:
    """Fit the smooth factor Q of `erfc`, highest power first, to the standard library's values."""

    def Q(u: float) -> float:
        t = u + 0.5
        x = 2 / t - 2
        return (math.log(math.erfc(x) / t) + x * x) / (1 - t)

    fit = np.polynomial.Chebyshev.interpolate(np.vectorize(Q), _DEGREE, [_T_MIN - 0.5, 0.5])
    return [float(c) for c in fit.convert(kind=np.polynomial.Polynomial).coef[::-1]]


def erfc(x: Any, exp: Callable[[Any], Any] = exp) -> Any:
    """erfc(x) = t * exp((1 - t) * Q(t) - x * x) with t = 2 / (2 + x), to 1e-10 relative."""
    t = 2.0 / (2.0 + x)
    u = t - 0.5
    Q, *rest = _fit_coefficients()
    for coefficient in rest:
        Q = Q * u + coefficient
    return t * exp((1.0 - t) * Q - x * x)


def log1p(x: Expression) -> Expression:
    """ln(1 + x), by its series where the sum would lose the digits of x."""
    series = x * (1.0 - x * (1 / 2 - x * (1 / 3 - x * (1 / 4 - x / 5.0))))
    return where(x * x < 1e-6, series, log(1.0 + x))


def expand_special_function(node: Expression) -> Expression:
    """Return `node`, or its expansion if it applies `erfc` or `log1p`."""
    rules: dict[Function, Callable[[Expression], Expression]] = {
        Function.ERFC: erfc,
        Function.LOG1P: log1p,
    }
    if isinstance(node, Apply) and node.function in rules:
        return rules[node.function](*node.inputs)
    return node
