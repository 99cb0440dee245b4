"""A source that gives other rows each time is scored as it stands, or refused."""

import numpy as np
import polars as pl
import pytest

import tidyweights as tw
from tests.backends import BACKENDS, get_duckdb_connection, get_spark_session

TABLE = "(SELECT i % 20 AS s, (hash(i) % {})::INT AS f, 1 + i % 7 AS n FROM range(50000) r(i))"
#: With few features, every read has all the keys, and only the totals differ.
features = pytest.mark.parametrize("features", [5, 99_999])


def assert_correct_or_rejected(backend, scored):
    try:
        rows = backend.collect(scored).to_pandas()
    except Exception as error:
        assert backend is not BACKENDS["duckdb"]
        assert "second scan" in str(error)
    else:
        assert len(rows) > 1000
        np.testing.assert_allclose(
            rows.z_score, tw.bind_log_odds(rows, "s", "f").z_score, atol=1e-9
        )


@features
@pytest.mark.parametrize("clause", ["USING SAMPLE 5000 ROWS", "WHERE random() < 0.1", "LIMIT 5000"])
def test_duckdb(clause, features):
    source = get_duckdb_connection().sql(f"FROM {TABLE.format(features)} {clause}")
    assert_correct_or_rejected(BACKENDS["duckdb"], tw.bind_log_odds(source, "s", "f"))


@features
@pytest.mark.parametrize("backend_name", ["auto", "streaming"])
@pytest.mark.parametrize("source", ["shuffled", "unordered", "python"])
def test_polars(source, backend_name, features):
    df = get_duckdb_connection().sql(f"FROM {TABLE.format(features)}").pl().with_row_index()
    source = {
        "shuffled": df.lazy().filter(pl.int_range(pl.len()).shuffle() < 5000),
        "unordered": df.lazy().unique("index").head(5000),
        "python": pl.defer(lambda: df.sample(5000), schema=df.schema),
    }[source]
    assert_correct_or_rejected(
        BACKENDS["lazy-joins"], tw.bind_log_odds(source, "s", "f", backend=backend_name)
    )


@pytest.mark.slow
@pytest.mark.xdist_group("spark")
@pytest.mark.parametrize("source", ["random", "wide limit"])
def test_spark(source):
    df = get_spark_session().range(50_000).selectExpr("id % 20 s", "hash(id) % 5 f", "1 + id % 7 n")
    source = {
        "random": df.filter("CAST(reflect('java.lang.Math', 'random') AS DOUBLE) < 0.1"),
        "wide limit": df.selectExpr("hash(s, f) other", "*").repartition(7).limit(5000),
    }[source]
    assert_correct_or_rejected(BACKENDS["spark"], tw.bind_log_odds(source, "s", "f"))
