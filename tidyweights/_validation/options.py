"""Validation of scalar options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from numbers import Integral, Real
from typing import Any, get_args

#: Counts and priors stay within these bounds, so that their products fit into Float64.
MIN_COUNT, MAX_COUNT = 1e-50, 1e50


def check_number(name: str, value: object, low: float, high: float = MAX_COUNT) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name}={value!r} must be a number.")
    if not low <= float(value) <= high:
        bound = "positive" if low == MIN_COUNT else f"at least {low:g}"
        raise ValueError(f"{name}={value!r} must be {bound} and at most {high:g}.")
    return float(value)


def check_integer(name: str, value: object, low: int = 1, high: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name}={value!r} must be an integer.")
    if int(value) < low or (high is not None and int(value) > high):
        bounds = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name}={value!r} must be {bounds}.")
    return int(value)


def check_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise ValueError(f"{name}={value!r} must be one of: {', '.join(map(repr, choices))}.")


def check_literal(name: str, value: object, alias: Any) -> None:
    """Check `value` against a `type` alias of a `Literal`."""
    check_choice(name, value, *get_args(alias.__value__))


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        check_choice(name, value, True, False)


def check_level(level: object) -> float:
    if not 0 < (number := check_number("level", level, 0, 1)) < 1:
        raise ValueError(f"{level=} must be between 0 and 1, such as 0.95.")
    return number


def require_unit_argument[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate `function`, so that a call without `unit` gets an explanatory TypeError."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if "unit" not in kwargs:
            raise TypeError(
                f"{function.__name__} requires `unit`, the sampling unit. If the counts come from "
                "documents, speakers or baskets, keep a row for each and name that column, as in "
                "unit='speech'. If each counted item is an independent observation, pass unit=None."
            )
        return function(*args, **kwargs)

    return wrapper


@contextmanager
def require_extra(extra: str, feature: str) -> Iterator[None]:
    """Add the install command of `extra` to an ImportError."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{feature} requires {str(error.name).partition('.')[0]}, from the `{extra}` extra. "
            f'In a clone of tidyweights, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def prefix_errors(prefix: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        raise (TypeError if isinstance(error, TypeError) else ValueError)(
            f"{prefix}{error}"
        ) from None
