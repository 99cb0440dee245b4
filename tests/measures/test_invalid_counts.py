"""Tables that a formula would take, and score wrongly."""

from functools import partial

import pytest

import tidyweights as tw
from tests import dense
from tests.backends import assert_scores

DATA = {"s": list("AABB"), "f": list("xyxz"), "n": [1, 2, 3, 4]}
TESTS = [tw.bind_log_odds, partial(tw.bind_keyness, unit=None)]


def to_records(data):
    return [dict(zip(data, each, strict=True)) for each in zip(*data.values(), strict=True)]


@pytest.mark.parametrize("verb", TESTS, ids=["log_odds", "keyness"])
@pytest.mark.parametrize("options", [{}, {"reference": "A"}], ids=str)
def test_proportions_are_rejected(backend, verb, options):
    with backend.raises_value_error("n='n'"):
        backend.get_scores(verb, DATA | {"n": [0.33, 0.66, 0.25, 0.77]}, **options)


def test_proportions_of_units_or_in_one_group_are_rejected(backend):
    data = {"s": list("AAAABB"), "f": list("xyxyxy"), "u": [1, 1, 2, 2, 1, 1], "n": [0.4, 0.6] * 3}
    with backend.raises_value_error("proportions"):
        backend.get_scores(tw.bind_keyness, data, unit="u")
    data = {name: values * 2 for name, values in DATA.items()} | {"g": [1] * 4 + [2] * 4}
    with backend.raises_value_error("proportions"):
        backend.get_scores(tw.bind_log_odds, data | {"n": [0.5] * 4 + [7] * 4}, by="g")


@pytest.mark.parametrize(
    "change",
    [
        {"n": [1.0, 0.0, 0.0, 1.0]},
        {"n": [0.5, 0.5, 0.5, 0.53]},
        {"n": [0.5, 0.5, 0.0, 0.0]},
        {"n": [0.25, 0.75, 0.5, 0.5], "f": list("xxyy")},
    ],
    ids=["whole", "another total", "one set", "whole pairs"],
)
def test_other_fractions_are_counts(backend, change):
    expected = dense.columns(dense.log_odds, to_records(DATA | change))
    assert_scores(backend.get_scores(tw.bind_log_odds, DATA | change), expected)


@pytest.mark.parametrize("prior", [{"X": 5, "Y": 3}, {"x ": 5, "y": 3, "z": 0}], ids=str)
def test_background_that_has_under_tenth_of_tokens_is_rejected(backend, prior):
    with backend.raises_value_error("`prior`"):
        backend.get_scores(tw.bind_log_odds, DATA | {"n": [10, 2, 3, 6]}, prior=prior)


def test_background_coverage_is_measured_across_groups(backend):
    data, options = DATA | {"n": [9, 2, 3, 6], "g": [1, 2, 1, 2]}, {"prior": {"y": 3}, "by": "g"}
    expected = dense.columns(dense.log_odds, to_records(data), **options)
    assert_scores(backend.get_scores(tw.bind_log_odds, data, **options), expected)
