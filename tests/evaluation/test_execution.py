"""When the work runs: lazily, and in the order of the rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import tidyweights as tw
from tests.backends import (
    BACKENDS,
    assert_scores,
    get_duckdb_connection,
    get_spark_session,
    parametrize_backends,
)
from tests.verb_cases import parametrize_calls, parametrize_verbs


def generate_counts(rows, sets=50, features=20_000):
    rng = np.random.default_rng(0)
    s, f = rng.integers(sets, size=rows), rng.integers(features, size=rows)
    return pd.DataFrame({"s": s.astype(str), "f": f.astype(str), "n": rng.integers(1, 9, rows)})


def build_unreadable_frame(backend):
    """A frame that raises if any query reads it."""
    names = ["s", "f", "label", "group"]
    if backend is BACKENDS["duckdb"]:
        key = "CASE WHEN range < 0 THEN 'A' ELSE error('was read') END"
        keys = ", ".join(f'{key} AS "{name}"' for name in names)
        return get_duckdb_connection().sql(f"SELECT {keys}, 1 AS n FROM range(1)")

    def read():
        raise RuntimeError("was read")

    schema = dict.fromkeys(names, pl.String) | {"n": pl.Int64}
    return pl.defer(read, schema=schema)


@parametrize_backends(["lazy-streaming", "lazy-joins", "duckdb"])
@parametrize_calls
def test_lazy_call_reads_no_data(backend, verb, reference, options):
    scored = verb(
        build_unreadable_frame(backend), set="s", feature="f", **options, **backend.options
    )
    with pytest.raises(Exception, match="was read"):
        backend.collect(scored)


@parametrize_backends(["lazy-in-memory", "lazy-streaming", "lazy-joins"])
@parametrize_verbs
@pytest.mark.parametrize("assume_unique", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_pushdown_does_not_change_scores(backend, verb, assume_unique, tmp_path):
    df = generate_counts(2_000, 5, 300)
    (df.drop_duplicates(["s", "f"]) if assume_unique else df).to_parquet(tmp_path / "counts")
    options = {"set": "s", "feature": "f", "assume_unique": assume_unique} | backend.options
    scored = verb(pl.scan_parquet(tmp_path / "counts"), **options)
    whole = scored.collect()
    for step in (
        lambda df: df.filter(s="1"),
        lambda df: df.filter(f="7"),
        lambda df: df.filter(pl.col("n") > 4),
        lambda df: df.head(5),
        lambda df: df.select(pl.len()),
        lambda df: df.select("f"),
        lambda df: df.select(pl.last()),
    ):
        assert_frame_equal(step(scored).collect(engine=backend.engine), step(whole), rel_tol=1e-9)


@pytest.mark.slow
@parametrize_backends(["polars", "lazy-in-memory", "lazy-streaming", "lazy-joins"])
def test_lookups_keep_order_of_large_table(backend):
    table = pa.Table.from_pandas(generate_counts(500_000))
    options = {"reference": "3", "prior": {str(w): w for w in range(0, 30_000, 2)}}
    expected = BACKENDS["pandas"].get_scores(tw.bind_log_odds, table, **options)
    assert_scores(backend.get_scores(tw.bind_log_odds, table, **options), expected)


@pytest.mark.slow
@parametrize_backends([name for name, backend in BACKENDS.items() if not backend.is_sql])
@pytest.mark.parametrize("repeats", [False, True])
def test_rows_keep_their_order_and_scores_in_large_table(backend, repeats):
    df = (
        generate_counts(500_000)
        if repeats
        else generate_counts(750_000).drop_duplicates(["s", "f"]).head(500_000)
    )
    assert len(df) == 500_000
    scores = backend.get_scores(tw.bind_tf_idf, pa.Table.from_pandas(df, preserve_index=False))
    tf = df.groupby(["s", "f"]).n.transform("sum") / df.groupby("s").n.transform("sum")
    idf = np.log(50 / df.groupby("f").s.transform("nunique"))
    np.testing.assert_allclose(scores["tf_idf"], tf * idf, rtol=1e-12)


@parametrize_verbs
def test_lazy_result_can_be_pickled(verb):
    scored = verb(pl.LazyFrame(generate_counts(200, 3, 40)), set="s", feature="f")
    assert_frame_equal(pickle.loads(pickle.dumps(scored)).collect(), scored.collect())


def test_lazy_result_rereads_its_source(tmp_path):
    """Nothing that one run learns about the rows may outlive it."""
    path = tmp_path / "counts.csv"
    path.write_text("s,f,n\na,x,1\nb,y,3\n")
    scored = tw.bind_tf_idf(pl.scan_csv(path), set="s", feature="f")
    assert scored.collect()["tf"].to_list() == [1, 1]
    path.write_text("s,f,n\na,x,1\na,x,1\na,y,2\nb,y,0\n")
    assert scored.collect()["tf"].to_list() == [0.5, 0.5, 0.5, 0]


@pytest.mark.slow
@pytest.mark.xdist_group("spark")
def test_cached_spark_frame_stays_cached():
    df = get_spark_session().range(4).selectExpr("id % 2 AS s", "id AS f", "id AS n").cache()
    tw.bind_log_odds(df, "s", "f")
    assert df.storageLevel.useMemory
    assert not get_spark_session().catalog.listTables()


@parametrize_backends(["duckdb", "spark"])
def test_calls_with_lookups_can_be_chained(backend):
    data = {"s": list("AABB"), "f": list("xyxy"), "n": [1, 2, 3, 9]}

    def chain_verbs(df):
        df = tw.bind_log_odds(df, "s", "f", reference="A", prior={"x": 3}, suffix="_a")
        return tw.bind_log_odds(df, "s", "f", reference="B")

    actual = pl.DataFrame(backend.collect(chain_verbs(backend.build_frame(data)))).sort("n")
    assert_frame_equal(actual, chain_verbs(pl.DataFrame(data)), rel_tol=1e-9)
