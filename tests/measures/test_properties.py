"""Every option against the dense reference, on random tables with every kind of mess."""

import random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyweights as tw
from tests import dense
from tests.backends import assert_scores, parametrize_backends
from tests.verb_cases import BACKGROUND, parametrize_calls

SCHEMA = pa.schema(
    [*((name, pa.string()) for name in ("s", "f", "g", "label", "group")), ("n", pa.float64())]
)
SETS, FEATURES, LABELS = ["A", "B", "C", None], ["u", "v", "w", "x", None], ["p", "q", None]
GROUPS = {"u": "one", "v": "one", "w": None, "x": None, None: "one"}
COUNTS = [0, 0, 1, 1, 2, 3, 7, 40, 0.1, 0.7, 2.5]

QUICK_SETTINGS = settings(max_examples=12, derandomize=True, deadline=None, database=None)
parametrize_in_memory = parametrize_backends(
    ["pandas", pytest.param("lazy-streaming", marks=pytest.mark.slow)]
)


def build_row(s, f, g, label, n):
    return {"s": s, "f": f, "g": g, "label": label, "group": GROUPS[f], "n": n}


def build_table(rows):
    return pa.Table.from_pylist(rows, SCHEMA)


ROW_STRATEGY = st.builds(
    build_row, *map(st.sampled_from, (SETS, FEATURES, ["g", None], LABELS, COUNTS))
)
#: The set "A" always has a row, for the reference, and of a feature that the background has.
TABLE_STRATEGY = st.lists(ROW_STRATEGY, max_size=16).map(
    lambda rows: [*rows, build_row("A", "u", "g", "p", 2 + sum(each["n"] for each in rows) // 8)]
)


def generate_groups(count):
    """The groups range from one row up, so they take in lone sets, lone features and zeros."""
    rng = random.Random(0)
    rows = [
        build_row(
            rng.choice(SETS[:sets]),
            rng.choice(FEATURES[:features]),
            g,
            *map(rng.choice, (LABELS, COUNTS)),
        )
        for g in [None, *map(str, range(count))]
        for sets, features in [(rng.randint(1, 4), rng.randint(1, 5))]
        for _ in range(rng.randint(1, 14))
    ]
    rng.shuffle(rows)
    return rows


@parametrize_calls
def test_many_small_groups_match_reference(backend, verb, reference, options):
    rows = generate_groups(60)
    scores = backend.get_scores(verb, build_table(rows), by="g", **options)
    assert_scores(scores, dense.columns(reference, rows, by="g", **options))


@parametrize_calls
def test_assume_unique_changes_nothing_on_unique_pairs(backend, verb, reference, options):
    rng = random.Random(1)
    rows = [
        build_row(s, f, "g", *map(rng.choice, (LABELS, COUNTS))) for s in SETS for f in FEATURES
    ][:-3]
    if options.get("unit"):  # then it is each unit's pairs that are unique
        rows += [each | {"label": "another"} for each in rows[::2]]
    scores = backend.get_scores(verb, build_table(rows), assume_unique=True, **options)
    assert_scores(scores, dense.columns(reference, rows, **options))


@parametrize_in_memory
@parametrize_calls
@QUICK_SETTINGS
@given(
    rows=TABLE_STRATEGY,
    extra=st.lists(ROW_STRATEGY, max_size=4),
    rng=st.randoms(use_true_random=False),
)
def test_shuffling_splitting_and_zero_rows_change_no_score(
    backend, verb, reference, options, rows, extra, rng
):
    expected = dense.columns(reference, rows, **options)
    assert_scores(backend.get_scores(verb, build_table(rows), **options), expected)

    parts = [(i, share) for i in range(len(rows)) for share in rng.choice([[1], [0.25, 0.75]])]
    rng.shuffle(parts)
    duplicated = [rows[i] | {"n": rows[i]["n"] * share} for i, share in parts]
    if reference is not dense.tidylo:
        duplicated += [each | {"n": 0} for each in extra]
    scores = backend.get_scores(verb, build_table(duplicated), **options)
    reordered = {
        name: [column[i] * (share if name == "n_weighted" else 1) for i, share in parts]
        for name, column in expected.items()
    }
    assert_scores({name: column[: len(parts)] for name, column in scores.items()}, reordered)


@parametrize_in_memory
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"balance_prior": True},
        {"prior_strength": 3},
        {"prior_strength": "auto"},
        {"prior": 0.01},
        {"uninformative": True},
        {"prior": BACKGROUND},
        {"prior": BACKGROUND, "prior_strength": 1e5},
    ],
    ids=str,
)
@QUICK_SETTINGS
@given(
    counts=st.lists(st.integers(1, 30), min_size=12, max_size=12),
    scales=st.permutations([1, 30, 1000]),
    comparison=st.sampled_from([{}, {"compare": "all"}, {"reference": "A"}]),
)
def test_z_score_has_sign_of_difference_in_rates(backend, options, counts, scales, comparison):
    grid = np.reshape(counts, (3, 4)) * np.c_[scales]
    rows = [build_row(SETS[i], FEATURES[w], "g", "p", int(n)) for (i, w), n in np.ndenumerate(grid)]
    scores = backend.get_scores(tw.bind_log_odds, build_table(rows), **options, **comparison)
    for each, z in zip(rows, scores["z_score"], strict=True):
        y, n, y_, n_ = dense.Grid(rows).get_sides(each["s"], each["f"], **comparison) or (
            0,
            1,
            0,
            1,
        )
        assert np.sign(z.round(11)) == np.sign(float(y / n - y_ / n_))


@parametrize_in_memory
@QUICK_SETTINGS
@given(st.lists(st.sets(st.integers(0, 7), min_size=3, max_size=3), min_size=1, max_size=6))
def test_iw_is_idf_with_equal_sets_even_use_and_no_prior(backend, sets):
    data = {"s": np.arange(len(sets)).repeat(3), "f": [w for each in sets for w in each]}
    iw = backend.get_scores(tw.bind_information_weight, data, n=None, prior_strength=0)["iw"]
    np.testing.assert_allclose(
        iw, backend.get_scores(tw.bind_tf_idf, data, n=None)["idf"], atol=1e-14
    )


@parametrize_calls
def test_scores_stay_finite_at_ends_of_range(backend, verb, reference, options):
    rng = random.Random(2)
    counts = [0, 5e-324, 1e-200, 1e-50, 1e-17, 1, 1e17, 1e50]
    rows = [
        build_row(
            rng.choice(SETS), rng.choice(FEATURES), str(g), *map(rng.choice, (LABELS, counts))
        )
        for g in range(300)
        for _ in range(rng.randint(1, 8))
    ]
    for name, column in backend.get_scores(verb, build_table(rows), by="g", **options).items():
        assert name.startswith("conf_") or np.isfinite(column).all()
