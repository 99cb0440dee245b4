"""Strata, trends, weights and duplicate texts, against the dense reference."""

from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import rankdata

import tidyweights as tw
from tests.backends import parametrize_backends, raises_error
from tests.comparison.dense_comparison import assert_matches, compute_comparison
from tidyweights._comparison import pools

FRAMES = ["pandas", "polars", "lazy-streaming", "arrow"]


def generate_rows():
    """Return counts in which some strata lack a set, and one group lacks the reference."""
    rng = np.random.default_rng(1)
    return [
        {"g": g, "s": s, "k": k, "u": u, "f": f, "n": int(n)}
        for g, sets in {"p": "abcd", "q": "ab", None: "bc"}.items()
        for u in range(24)
        for s, k in [(rng.choice([*sets]), rng.choice(["x", "y", "z", None, "w"]))]
        for f, n in enumerate(rng.poisson(rng.gamma(2, [2, 1, 0.3, 0.15, 0.1, 0.02])))
    ]


ROWS = generate_rows()


@parametrize_backends(FRAMES)
@pytest.mark.parametrize(
    "options",
    [{"unit": "u"}, {"unit": "u", "reference": "a", "adjust": "bh"}, {"unit": None}],
    ids=str,
)
def test_strata_match_dense_reference(backend, options):
    result = tw.compare_sets(
        backend.build_frame(pa.Table.from_pylist(ROWS)), "s", "f", by="g", strata="k", **options
    )
    table = backend.collect(result)
    assert "z_score" not in table.column_names
    assert_matches(table, compute_comparison(ROWS, **options), lambda r: (r["g"], r["s"], r["f"]))


def test_block_size_does_not_change_results(monkeypatch):
    df = pd.DataFrame(ROWS)
    expected = tw.compare_sets(df, "s", "f", unit="u", by="g", strata="k")
    monkeypatch.setattr(pools, "_BLOCK_SIZE", 1)
    pd.testing.assert_frame_equal(
        tw.compare_sets(df, "s", "f", unit="u", by="g", strata="k"), expected
    )


@parametrize_backends(FRAMES)
@pytest.mark.parametrize("strata", [None, "k"])
@pytest.mark.parametrize("reference", [None, 2001])
def test_trend_matches_dense_reference(backend, strata, reference):
    # No unit is empty, so each group has the same 24 ranks.
    rows = [row | {"year": 2000 + row["u"] // 2, "n": row["n"] + (not row["f"])} for row in ROWS]
    table = pa.Table.from_pylist([*rows, rows[0] | {"year": None}])
    result = tw.compare_sets(
        backend.build_frame(table),
        "year",
        "f",
        unit="u",
        by="g",
        strata=strata,
        trend=True,
        reference=reference,
    )
    thirds = {0: "2000 to 2003", 1: None, 2: "2008 to 2011"}
    ranks = rankdata(np.arange(24) // 2)
    rows = [row | {"s": thirds[row["u"] // 8], "rank": Fraction(ranks[row["u"]])} for row in rows]
    rows = [{name: x for name, x in row.items() if name != "k" or strata} for row in rows]
    expected = compute_comparison(
        rows, "u", trend=True, **({"reference": thirds[0]} if reference else {})
    )
    assert_matches(backend.collect(result), expected, lambda r: (r["g"], r["year"], r["f"]))


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([9, 9, 10, 11, 100, 200], ["9", "100 to 200"]),
        ([0.5, *[1.0] * 18, 2.5], ["0.5", "2.5"]),
        (
            pd.date_range("2020-01-01", periods=6),
            ["2020-01-01 to 2020-01-02", "2020-01-05 to 2020-01-06"],
        ),
        (pd.Categorical([*"zzyyxx"], [*"zyx"], ordered=True), ["z", "x"]),
    ],
    ids=["integers", "ties", "dates", "categories"],
)
def test_trend_labels_are_ordered_ranges(values, labels):
    df = pd.DataFrame({"x": values, "text": "word"})
    for table in (df, pa.table(df), pl.from_pandas(df).cast({pl.Categorical: pl.Enum([*"zyx"])})):
        result = tw.compare_texts(table, "x", "text", trend=True)
        assert pa.table(tw.top_features(result, "x", "word"))["x"].to_pylist() == labels


@parametrize_backends(["pandas", "lazy-streaming", "duckdb"])
def test_unit_that_spans_the_values_of_a_trend_is_rejected(backend):
    data = {"year": range(24), "president": np.arange(24) // 4, "text": ["word"] * 24}
    with backend.raises_value_error("unit='president'", "set='year'"):
        backend.get_rows(tw.compare_texts, data, "year", "text", trend=True, unit="president")
    rows = backend.get_rows(
        tw.compare_texts, data, "year", "text", trend=True, unit=["year", "president"]
    )
    assert rows == backend.get_rows(tw.compare_texts, data, "year", "text", trend=True)


def build_texts():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice([*"abcde"], 4, p=[0.5, 0.2, 0.15, 0.1, 0.05])) for _ in range(40)]
    return pd.DataFrame(
        {
            "s": rng.choice([*"xyz"], 40),
            "k": rng.integers(3, size=40),
            "author": rng.integers(4, size=40),
            "w": rng.integers(0, 9, 40) / 4,
            "text": texts,
        }
    )


@pytest.mark.parametrize("unit", [None, "author"])
def test_weights_match_dense_reference_at_any_scale(unit):
    df = build_texts()
    rows = [
        {"s": r.s, "k": r.k, "w": r.w, "u": r.author if unit else r.Index, "f": word, "n": 1}
        for r in df.itertuples()
        if r.w
        for word in r.text.split()
    ]
    expected = compute_comparison(rows, "u")
    for scale in (1, 1e6):
        result = tw.compare_texts(
            df.assign(w=df.w * scale), "s", "text", strata="k", weight="w", unit=unit
        )
        assert_matches(pa.table(result), expected, lambda r: (None, r["s"], r["word"]))


@parametrize_backends(FRAMES)
def test_identical_long_texts_in_a_cell_are_one_unit(backend):
    texts = (
        [f"train {i} was late again" for i in range(40)]
        + ["an otter boarded the train"] * 9
        + ["hello otter"] * 3
    )
    df = pd.DataFrame(
        {
            "s": [*"ab"] * 20 + ["a"] * 8 + ["b"] * 4,
            "t": texts,
            "u": [*range(40), *[40] * 9, 41, 42, 43],
        }
    )
    assert backend.get_rows(tw.compare_texts, df, "s", "t") == backend.get_rows(
        tw.compare_texts, df, "s", "t", unit="u"
    )
    result = tw.compare_texts(df.assign(u=df.index), "s", "t", unit="u")
    assert result.query("word == 'otter'").units.tolist() == [8, 4]


@pytest.mark.slow
def test_many_pairs_need_no_grid():
    rng, pair_count = np.random.default_rng(0), 200_000
    units = np.arange(2 * pair_count).repeat(3)
    df = pd.DataFrame(
        {"pair": units // 2, "s": units % 2, "f": rng.integers(20_000, size=len(units))}
    )
    df.loc[(df.s == 1) & (df.pair < 38) & (df.index % 3 == 0), "f"] = -1
    for options in ({}, {"reference": 0}):
        result = tw.compare_sets(df, "s", "f", None, unit="pair", strata="pair", **options)
        assert result.query("s == 1 and p_adjusted < 1e-4").f.tolist() == [-1]


@pytest.mark.parametrize(
    ("options", "error_type", "fragments"),
    [
        ({"strata": "id"}, ValueError, ["strata='id'", "set='s'"]),
        ({"strata": "s"}, ValueError, ["strata='s'"]),
        ({"trend": True}, TypeError, ["trend=True", "set='s'"]),
        ({"trend": True, "set": ["x", "id"]}, ValueError, ["trend=True", "set=['x', 'id']"]),
        ({"trend": True, "set": "constant"}, ValueError, ["trend=True", "set='constant'"]),
        ({"trend": True, "set": "id", "reference": 30}, ValueError, ["reference=30"]),
        ({"set": "x"}, ValueError, ["set='x'", "trend=True"]),
        ({"set": "time"}, ValueError, ["set='time'", "trend=True"]),
        ({"weight": "negative"}, ValueError, ["weight='negative'", "-1"]),
    ],
    ids=str,
)
def test_invalid_designs_are_rejected(options, error_type, fragments):
    df = pd.DataFrame({"s": [*"ab"] * 30, "id": range(60), "x": np.arange(60) / 7, "text": "word"})
    df = df.assign(constant=1, negative=-1, time=pd.date_range("2020", periods=60))
    with raises_error(error_type, *fragments):
        tw.compare_texts(df, **{"set": "s", "text": "text"} | options)
