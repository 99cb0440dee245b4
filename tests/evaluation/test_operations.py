"""Each operation of the formula language means the same on each engine, nulls included."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from tests.backends import ALL_ENGINES, parametrize_backends
from tidyweights._expressions import nodes as v
from tidyweights._expressions.columns import ROWS
from tidyweights._expressions.nodes import Function
from tidyweights._measures.context import MeasureContext
from tidyweights._measures.priors import read_background

PAIRS = list(itertools.product([0.25, 1.0, 3.0, None], [0.5, 3.0, None]))
DATA = {
    "s": ["A", "B", None] * 4,
    "f": ["u", "u", None, "w"] * 3,
    "n": range(1, 13),
    "x": [x for x, _ in PAIRS],
    "y": [y for _, y in PAIRS],
}
ROWS_OF_DATA = [dict(zip(DATA, row, strict=True)) for row in zip(*DATA.values(), strict=True)]


def evaluate_formula(backend, formula):
    """`formula` gets the call, the table and the columns `x` and `y`. Null comes back as NaN."""

    def verb(df, set, feature, **options):
        context = MeasureContext(df, set, feature, "n", None)
        x, y = (v.NumericColumn(context.resolve_numeric(name, name)) for name in "xy")
        return context.bind(lambda t: {"conf_result": formula(context, t, x, y)}, **options)

    return backend.get_scores(verb, DATA)["conf_result"]


def to_number(condition):
    return v.where(condition, 1, 0)


#: The formula, and its value for numbers.
ARITHMETIC = {
    Function.ADD: (lambda x, y: x + y, None),
    Function.SUBTRACT: (lambda x, y: 1 - x - y, None),
    Function.MULTIPLY: (lambda x, y: x * y, None),
    Function.DIVIDE: (lambda x, y: 2 / x / y, None),
    Function.POWER: (lambda x, y: x**0 + y**1.5, None),
    Function.LOG: (lambda x, y: v.log(x * y), lambda x, y: math.log(x * y)),
    Function.LOG1P: (lambda x, y: v.log1p(x * 1e-9) * y, lambda x, y: math.log1p(x * 1e-9) * y),
    Function.EXP: (lambda x, y: v.exp(x - y), lambda x, y: math.exp(x - y)),
    Function.FLOOR: (lambda x, y: v.floor(x - 2.5 * y), lambda x, y: math.floor(x - 2.5 * y)),
    Function.SQRT: (lambda x, y: v.sqrt(x * y), lambda x, y: math.sqrt(x * y)),
    Function.ERFC: (lambda x, y: v.erfc(x * y), lambda x, y: math.erfc(x * y)),
    Function.CLIP_LOWER: (lambda x, y: v.clip_lower(x * y, 1), lambda x, y: max(x * y, 1)),
    Function.CLIP_UPPER: (lambda x, y: v.clip_upper(x * y, 1), lambda x, y: min(x * y, 1)),
}
CONDITIONS = {
    Function.GREATER: lambda x, y: x > y,
    Function.GREATER_OR_EQUAL: lambda x, y: x >= y,
    Function.AND: lambda x, y: (x <= 1) & (y < 1),
}


def test_every_function_is_tested():
    assert {*ARITHMETIC, *CONDITIONS, Function.WHERE} == {*Function}


@pytest.mark.parametrize("function", ARITHMETIC, ids=lambda function: function.name)
def test_null_operand_gives_null(backend, function):
    formula, plain = ARITHMETIC[function]
    expected = [math.nan if None in pair else (plain or formula)(*pair) for pair in PAIRS]
    np.testing.assert_allclose(
        evaluate_formula(backend, lambda c, t, x, y: formula(x, y)), expected, 1e-10
    )


@pytest.mark.parametrize("function", CONDITIONS, ids=lambda function: function.name)
def test_comparison_with_null_is_not_true(backend, function):
    holds = CONDITIONS[function]
    expected = [None not in pair and holds(*pair) for pair in PAIRS]
    assert evaluate_formula(backend, lambda c, t, x, y: to_number(holds(x, y))).tolist() == expected


@parametrize_backends(ALL_ENGINES)
def test_where_ignores_branch_not_taken(backend):
    def formula(context, t, x, y):
        return v.where(x > 1, v.log(x - 1) / (x - 1), v.where(x < 1, y, math.nan))

    expected = [math.log(2) / 2 if x == 3 else y if x == 0.25 else None for x, y in PAIRS]
    np.testing.assert_allclose(evaluate_formula(backend, formula), np.array(expected, float))


@parametrize_backends(ALL_ENGINES)
def test_constant_and_has_value(backend):
    def formula(context, t, x, y):
        return v.Constant(2, ROWS) * to_number(v.IsNotNull(*t.set)) + v.Constant(0.5)

    assert evaluate_formula(backend, formula).tolist() == [2.5, 2.5, 0.5] * 4


@pytest.mark.parametrize("keys", ["", "s", "f"])
def test_total_skips_nulls_and_takes_null_for_key(backend, keys):
    def formula(context, t, x, y):
        within = [{"s": t.set, "f": t.feature}[key] for key in keys]
        return t.total(x * y, *within) + 100 * t.total(x > y, *within)

    def compute_expected(row):
        x, y = row["x"], row["y"]
        return 0 if None in (x, y) else x * y + 100 * (x > y)

    expected = [
        sum(
            compute_expected(other)
            for other in ROWS_OF_DATA
            if all(other[k] == row[k] for k in keys)
        )
        for row in ROWS_OF_DATA
    ]
    np.testing.assert_allclose(evaluate_formula(backend, formula), expected)


def test_total_adds_each_element_of_its_source_once(backend):
    sizes = [22, 26, 30]
    result = evaluate_formula(backend, lambda context, t, x, y: t.total(t.n_i**2) + t.W)
    assert result.tolist() == [sum(size**2 for size in sizes) + 3] * 12


@parametrize_backends(ALL_ENGINES)
def test_lookup_matches_null_and_uses_default(backend):
    def formula(context, t, x, y):
        lookup, _ = read_background({"u": 2, None: 5, "other": 9}, context)
        return replace(lookup, default=-1)

    assert evaluate_formula(backend, formula).tolist() == [2, 2, 5, -1] * 3


@parametrize_backends(ALL_ENGINES)
def test_require_returns_value_or_reports_failing_keys(backend):
    def formula(context, t, x, y, holds):
        error = v.ErrorTemplate("It's \"{", '}\\ 100%".', t.set + t.feature)
        return v.Require(t.n, holds(t, x), error)

    passed = evaluate_formula(backend, lambda *args: formula(*args, lambda t, x: t.n > 0))
    assert passed.tolist() == list(DATA["n"])
    with backend.raises_value_error('It\'s "{null, null}\\ 100%".'):  # a null condition is not true
        evaluate_formula(
            backend,
            lambda *args: formula(
                *args, lambda t, x: v.where((t.n > 2) & (t.n < 4), math.nan, 1) > 0
            ),
        )
