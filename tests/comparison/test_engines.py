"""DuckDB, Spark and a LazyFrame give the results of pandas."""

import datetime as dt
import gc
import sys
import tempfile
from functools import cache
from string import ascii_letters

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import (
    BACKENDS,
    ON_SPARK,
    get_duckdb_connection,
    parametrize_backends,
    raises_error,
)
from tidyweights._comparison.columns import engine
from tidyweights._comparison.options import SCORE_COLUMNS
from tidyweights._frames import query, spool
from tidyweights._text import batches
from tidyweights._validation import progress

LAZY_ENGINES = ["lazy-streaming", "duckdb", "spark"]
ROW_COUNT = 1500


@cache
def build_table():
    rng = np.random.default_rng(0)
    words = [
        "the",
        "job",
        "jobs",
        "Jobs,",
        "health",
        "care",
        "of",
        "war.",
        "我们",
        "running",
        "runs",
    ]
    texts = [" ".join(rng.choice(words, rng.integers(9))) for _ in range(ROW_COUNT // 2)]
    a, b = rng.choice(["x", "y", None], ROW_COUNT), rng.choice([*"pq"], ROW_COUNT)
    code, size = rng.integers(100, 130, ROW_COUNT), rng.lognormal(0, 3, ROW_COUNT)
    is_cause = ((a == "x") & (b == "p")) | (code == 107) | (size > np.quantile(size, 0.96))
    failed = rng.random(ROW_COUNT) < np.where(is_cause, 0.9, 0.1)
    stock = np.where(failed & (code < 110), "; sent from my small phone", "")
    seconds = rng.integers(10**8, size=ROW_COUNT).tolist()
    columns = {
        "g": rng.choice(["g", None], ROW_COUNT).tolist(),
        "s": np.where(failed, "failed", rng.choice(["ok", "slow"], ROW_COUNT)),
        "year": 2000 + rng.integers(12, size=ROW_COUNT) + 5 * failed,
        "k": rng.choice([0.5, 1.5, np.nan], ROW_COUNT),
        "u": rng.integers(200, size=ROW_COUNT),
        "w": rng.integers(5, size=ROW_COUNT) / 2,
        "n": rng.integers(4, size=ROW_COUNT),
        "text": np.char.add(rng.choice(texts, ROW_COUNT), stock),
        "a": a.tolist(),
        "b": b,
        "code": code,
        "size": np.where(code == 101, np.nan, np.where(code == 102, np.inf, size * (code < 122))),
        "time": [dt.datetime(2020, 1, 1) + dt.timedelta(seconds=x) for x in seconds],
        "day": [dt.date(2020, 1, 1) + dt.timedelta(x % 50) for x in seconds],
        "price": [f"${x % 9000:,}" if x % 30 else "" for x in seconds],
        "tags": [None if x % 7 == 0 else [*"aab"[: x % 4], None][: x % 5] for x in seconds],
        "meta": [{"os": "ab"[x % 2], "load": x / 7} for x in seconds],
    }
    return pa.table(columns)


def sort_rows(table):
    df = table.to_pandas()
    keys = [name for name in df if name not in SCORE_COLUMNS]
    df = df.astype(dict.fromkeys(keys, object))
    return df.sort_values(keys, key=lambda x: x.map(str), ignore_index=True)


SETS, TEXTS, COLUMNS = tw.compare_sets, tw.compare_texts, tw.compare_columns
DICTIONARY = {"work": ["job*", "run*"], "care": ["health care", "care"]}
#: Spark runs those that are marked with True.
CALLS = [
    (True, tw.count_features, ("s", "tags"), {"n": "n"}),
    (False, tw.count_features, (["s", "k"], "a"), {}),
    (False, tw.count_features, ("s", "a"), {"n": "w"}),
    (
        True,
        tw.count_words,
        (["s", "g"], "text"),
        {"ngram": (1, 2), "stem": "english", "stop_words": "english"},
    ),
    (False, tw.count_words, ("s", "tags"), {}),
    (False, tw.count_words, ("s", "text"), {"dictionary": DICTIONARY}),
    (False, SETS, ("s", ["a", "b"]), {"unit": None, "reference": "ok"}),
    (False, SETS, ("s", "code", "w"), {"unit": None, "strata": "k"}),
    (True, SETS, ("s", "code"), {"unit": "u", "strata": "k", "by": "g", "min_count": 35}),
    (True, SETS, ("year", "a", None), {"unit": "u", "trend": True}),
    (True, TEXTS, ("s", "text"), {"strata": "k", "weight": "w", "ngram": (1, 2)}),
    (
        True,
        TEXTS,
        ("year", "text"),
        {"trend": True, "unit": "u", "weight": "w", "dictionary": DICTIONARY},
    ),
    (False, TEXTS, ("s", "text"), {"ngram": "auto", "stem": "english", "stop_words": ["of"]}),
    (False, TEXTS, ("s", "text"), {"ngram": (2, 3), "unit": "u", "by": "g", "reference": "ok"}),
    (False, TEXTS, ("s", "tags"), {}),
    (True, COLUMNS, ("s", ["a", "b", "size"]), {"depth": 2, "strata": "k"}),
    (True, COLUMNS, ("year", ["time", "tags", "meta.os"]), {"trend": True, "unit": "u"}),
    (
        False,
        COLUMNS,
        ("s", ["a", "b", "code", "day", "price"]),
        {"depth": 3, "weight": "w", "n": "n"},
    ),
    (
        False,
        COLUMNS,
        ("s", ["a", "b", "size", "tags", "meta"]),
        {"depth": 2, "unit": "u", "weight": "w", "by": "g"},
    ),
]


@pytest.mark.parametrize(
    ("name", "function", "args", "options"),
    [
        pytest.param(
            name, *call, id=f"{name}-{call[0].__name__}-{index}", marks=ON_SPARK * (name == "spark")
        )
        for index, (on_spark, *call) in enumerate(CALLS)
        for name in LAZY_ENGINES[: 2 + on_spark]
    ],
)
def test_results_equal_those_of_pandas(monkeypatch, name, function, args, options):
    monkeypatch.setattr(batches, "BATCH_BYTES", 10_000)
    monkeypatch.setattr(engine, "_BUCKET_COUNT", 16_384 if name == "spark" else 50)
    backend, table = BACKENDS[name], build_table()
    df = backend.build_frame(table)
    result = function(df, *args, **options)
    assert type(result) is type(df)
    expected = BACKENDS["pandas"].collect(function(table.to_pandas(), *args, **options))
    assert len(expected) > 1
    actual, expected = sort_rows(backend.collect(result)), sort_rows(expected)
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-7, atol=1e-9)


@parametrize_backends(["lazy-streaming", "duckdb"])
def test_columns_with_more_distinct_values_than_are_fetched(monkeypatch, backend):
    monkeypatch.setattr(engine, "MAX_DISTINCT_VALUES", 100)
    steps = np.arange(ROW_COUNT)
    notes = [f"note {'abc'[x % 3] * x}" if x % 5 else "none" for x in steps]
    data = {"s": steps % 2, "row": steps, "bytes": steps**2, "note": notes}
    with pytest.warns(match="'row' is an id"):
        rows = [x.get_rows(COLUMNS, data, "s") for x in (backend, BACKENDS["pandas"])]
    assert sorted(row[:4] for row in rows[0]) == sorted(row[:4] for row in rows[1])
    with backend.raises_value_error("'x'", "Cast it"):
        backend.get_rows(
            COLUMNS, {"s": np.arange(20_000) % 2, "x": np.arange(20_000).astype(str)}, "s", "x"
        )


@parametrize_backends(["pandas", "lazy-streaming", "duckdb"])
def test_nearly_identical_texts_are_distinct_units(backend):
    """The last byte of each 8 differs, which a weak hash confuses."""
    texts = [f"word xx{a}word xx{b} and some more" for a in ascii_letters for b in ascii_letters]
    rows = backend.get_rows(TEXTS, {"s": [1] * len(texts), "t": texts}, "s", "t")
    assert [row[3] for row in rows if row[1] == "more"] == [len(texts)]


@parametrize_backends(LAZY_ENGINES)
def test_large_fetch_is_refused(monkeypatch, backend):
    monkeypatch.setattr(query, "MAX_FETCH_ROWS", 20)
    with backend.raises_value_error("limit of 20 rows", "`min_count`"):
        backend.get_rows(SETS, build_table().select(["s", "code", "n"]), "s", "code", unit=None)


@parametrize_backends(["lazy-streaming", "duckdb"])
@pytest.mark.parametrize(
    ("counts", "fragment"), [([0.5] * 4, "proportions"), ([1, 2, -3, 4], "-3")]
)
def test_invalid_counts_are_rejected(backend, counts, fragment):
    with backend.raises_value_error("n='n'", fragment):
        backend.get_rows(SETS, {"s": [*"aabb"], "f": [*"xyxy"], "n": counts}, "s", "f", unit=None)


@parametrize_backends(["lazy-streaming", "duckdb"])
@pytest.mark.parametrize("function", [tw.count_words, TEXTS, COLUMNS])
def test_empty_table(backend, function):
    assert backend.get_rows(function, build_table().slice(0, 0), "s", "text") == []


def test_result_is_plotted_and_case_conflicts_are_rejected():
    relation = BACKENDS["duckdb"].build_frame(build_table())
    figure = tw.plot_keyness(COLUMNS(relation, "s", ["a", "b"], depth=2), "s", ["column", "value"])
    assert any(
        "x" in x.get_text() and "p" in x.get_text() for x in figure.axes[0].get_yticklabels()
    )
    with raises_error(ValueError, "'Word'", "ignores case"):
        tw.count_words(relation.project("s AS Word, text"), "Word", "text")


@pytest.mark.parametrize("config", [{}, {"enable_external_access": False}], ids=str)
def test_duckdb_types_and_collations(config):
    connection = pytest.importorskip("duckdb").connect(config=config)
    rows = connection.sql(
        """SELECT (['z', 'y', 'x'])[i % 3 + 1]::ENUM('z', 'y', 'x') AS s, 'word' AS t,
        (['p', 'P'])[i % 2 + 1] COLLATE NOCASE AS c FROM range(1, 61) r(i)"""
    )
    assert TEXTS(rows, "s", "t", trend=True).select("s").fetchall() == [("z",), ("x",)]
    assert tw.count_words(rows, "c", "t").select("n").fetchall() == [(60,)]


def test_duckdb_intervals_and_infinite_times():
    rows = get_duckdb_connection().sql(
        """SELECT 1 AS s, to_minutes(i) AS wait, if(i > 50, 'infinity', DATE '2020-01-01' + i::INT)
        AS expiry FROM range(1, 61) r(i)"""
    )
    assert {*COLUMNS(rows, "s", bins=2).select("value, n").fetchall()} == {
        ("1m to 30m", 30),
        ("31m to 1h", 30),
        ("2020-01-02 to 2020-01-31", 30),
        ("2020-02-01 to inf", 30),
    }


def test_lazy_result_may_have_any_column_names():
    df = pl.LazyFrame({"*": [1], "^a$": ["x"], "t": ["word"]})
    assert tw.count_words(df, ["*", "^a$"], "t").collect().rows() == [(1, "x", "word", 1)]


def test_spool_lives_as_long_as_the_result(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "mkdtemp", lambda prefix: tempfile.mkdtemp(dir=tmp_path))
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect() as connection:
        counts = tw.count_words(connection.sql("SELECT 1 AS s, 'a b a' AS t"), "s", "t").filter(
            "n > 1"
        )
        gc.collect()
        assert counts.fetchall() == [(1, "a", 2)]
        del counts
    gc.collect()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("function", [tw.count_words, TEXTS, COLUMNS])
@pytest.mark.parametrize(
    ("option", "is_terminal", "delay", "is_shown"),
    [
        (True, False, 2, True),
        (None, False, 0, False),
        (None, True, 0, True),
        (None, True, 60, False),
        (False, True, 0, False),
    ],
)
def test_progress_bar(monkeypatch, capsys, function, option, is_terminal, delay, is_shown):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay)
    function(pl.DataFrame({"s": [1, 2] * 5, "t": "word"}), "s", "t", progress=option)
    assert ("tidyweights" in capsys.readouterr().err) == is_shown
