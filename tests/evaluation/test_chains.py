"""Chained verbs, and DuckDB's settings and sources."""

import numpy as np
import polars as pl
import pytest

import tidyweights as tw
from tests.backends import BACKENDS, parametrize_backends, raises_error

rng = np.random.default_rng(0)
COUNTS = pl.DataFrame(
    {x: rng.integers(size, size=300) for x, size in {"s": 4, "u": 5, "f": 30, "n": 4}.items()}
)
VERBS = [
    (tw.bind_log_odds, {}),
    (tw.bind_keyness, {"unit": "u"}),
    (tw.bind_tf_idf, {}),
    (tw.bind_information_weight, {}),
    (tw.bind_bm25, {"n": "n_weighted"}),
    (tw.bind_keyness, {"unit": None, "reference": 0, "suffix": "_2"}),
]


def apply_verbs(df, verbs=VERBS, between=lambda df: df, **options):
    for verb, own_options in verbs:
        df = between(verb(df, set="s", feature="f", **own_options, **options))
    return df


def assert_equal_scores(table, verbs=VERBS):
    actual, expected = (
        x.sort("s", "u", "f", "n") for x in (pl.DataFrame(table), apply_verbs(COUNTS, verbs))
    )
    assert actual.columns == expected.columns
    np.testing.assert_allclose(
        actual.to_numpy(), expected.to_numpy(), rtol=1e-5, atol=1e-9
    )  # For `erfc`.


@parametrize_backends(["lazy-joins", "duckdb", "spark"])
def test_chain_equals_the_eager_result(backend):
    verbs = VERBS[:3] if backend is BACKENDS["spark"] else VERBS
    df = apply_verbs(backend.build_frame(COUNTS), verbs, **backend.options)
    assert_equal_scores(backend.collect(df), verbs)


@pytest.mark.parametrize(
    "between", [lambda df: df, lambda df: df.filter(pl.col("n") >= 0)], ids=["direct", "filtered"]
)
def test_streaming_scans_grow_linearly(between):
    def count_scans(verb_count):
        scans = []
        source = pl.defer(lambda: scans.append(1) or COUNTS, schema=COUNTS.schema)
        apply_verbs(source, VERBS[:1] * verb_count, between, backend="streaming").collect()
        return len(scans)

    assert 0 < count_scans(8) <= 8 * count_scans(1)


@pytest.mark.parametrize("setting", ["ieee_floating_point_ops = false", "integer_division = true"])
def test_duckdb_settings_change_nothing(setting):
    connection = pytest.importorskip("duckdb").connect()
    connection.execute(f"SET {setting}")
    relation = connection.from_arrow(COUNTS.to_arrow())
    assert_equal_scores(apply_verbs(relation).to_arrow_table())
    results = (
        tw.compare_columns(df, "s", "x").select("n")
        for df in (relation.project("s, f / 7e0 AS x"), COUNTS.with_columns(x=pl.col("f") / 7))
    )
    assert sorted(next(results).fetchall()) == sorted(next(results).rows())


@pytest.mark.parametrize(
    ("sql", "is_copied"),
    [
        ("FROM counts", False),
        ("FROM counts USING SAMPLE 50%", True),
        ("SELECT s, f, random() AS n FROM counts", True),
    ],
)
def test_duckdb_copies_only_a_source_that_may_change(sql, is_copied):
    connection = pytest.importorskip("duckdb").connect()
    connection.from_arrow(COUNTS.to_arrow()).create("counts")
    plan = tw.bind_tf_idf(connection.sql(sql), set="s", feature="f").explain(format="json")
    assert (plan.count("memory.main.counts") == 1) == is_copied


def test_comparison_of_a_random_sample_is_refused():
    connection = pytest.importorskip("duckdb").connect()
    rows = connection.sql(
        "SELECT range % 9 AS s, range % 7 AS f FROM range(100000) WHERE random() < 0.5"
    )
    with raises_error(ValueError, "different rows on a second scan"):
        tw.compare_sets(rows, "s", "f", None, unit=None)
