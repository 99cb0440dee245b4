"""What `unit` means to `bind_keyness`. Its values are checked with the other options'."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyweights as tw
from tests import dense
from tests.backends import ALL_ENGINES, BACKENDS, assert_scores, parametrize_backends
from tests.measures.test_properties import (
    QUICK_SETTINGS,
    TABLE_STRATEGY,
    build_row,
    build_table,
    parametrize_in_memory,
)

DATA = {"s": list("AAAABBBB"), "f": list("xyxyxyxy"), "n": [9, 1, 1, 9, 4, 6, 3, 8]}
DATA |= {"u": [1, 1, 2, 2, 1, 1, 2, 2]}


@parametrize_in_memory
@pytest.mark.parametrize("options", [{}, {"reference": "A"}], ids=str)
@QUICK_SETTINGS
@given(rows=TABLE_STRATEGY, rng=st.randoms(use_true_random=False))
def test_splitting_renaming_and_empty_units_change_nothing(backend, options, rows, rng):
    expected = dense.columns(dense.keyness, rows, unit="label", **options)
    names = {
        s: dict(zip(["p", "q", None], rng.sample("abc", 3), strict=True))
        for s in {r["s"] for r in rows}
    }
    halves = [r | {"n": r["n"] / 2, "label": names[r["s"]][r["label"]]} for r in rows] * 2
    empty = [build_row(r["s"], r["f"], "g", "empty", 0) for r in rows]
    scores = backend.get_scores(
        tw.bind_keyness, build_table(halves + empty), unit="label", **options
    )
    assert_scores({name: column[: len(rows)] for name, column in scores.items()}, expected)


@parametrize_backends(ALL_ENGINES)
def test_unit_may_name_set_too(backend):
    expected = BACKENDS["pandas"].get_scores(tw.bind_keyness, DATA, unit="u")
    assert expected["burstiness"].min() > 4
    assert_scores(backend.get_scores(tw.bind_keyness, DATA, unit=["s", "u"]), expected)


def test_one_unit_per_set_is_not_significant(backend):
    data = {"s": list("AABB"), "f": list("xyxy"), "n": [900, 100, 100, 900]}
    scores = backend.get_scores(tw.bind_keyness, data, unit="s")
    rows = [dict(zip(data, each, strict=True)) for each in zip(*data.values(), strict=True)]
    assert_scores(scores, dense.columns(dense.keyness, rows, unit="s"))
    assert scores["p_value"].min() > 0.05


@pytest.mark.parametrize("options", [{}, {"reference": "small"}, {"reference": "large"}], ids=str)
def test_burst_in_one_unit_is_not_significant(backend, options):
    """Only one of 200 units has x, 30 times. The chance that it is the small set is 1 in 200."""
    rows = [{"s": "small", "u": 0, "f": "x", "n": 30}, {"s": "small", "u": 0, "f": "y", "n": 70}]
    rows += [
        {"s": "large", "u": u, "f": f, "n": 100 * (f == "y")} for u in range(199) for f in "xy"
    ]
    data = {name: [each[name] for each in rows] for name in rows[0]}
    scores = backend.get_scores(tw.bind_keyness, data, unit="u", **options)
    assert_scores(scores, dense.columns(dense.keyness, rows, unit="u", **options))
    # One burst is far from the asymptotic regime, so only the order of magnitude can agree.
    assert scores["p_value"].min() > 1 / 200 / 10


def test_units_of_one_token_are_not_bursty(backend):
    tokens = {name: np.repeat(DATA[name], DATA["n"]) for name in "sf"} | {"u": np.arange(41)}
    scores = backend.get_scores(tw.bind_keyness, tokens, n=None, unit="u")
    np.testing.assert_allclose(scores["burstiness"], 1)
