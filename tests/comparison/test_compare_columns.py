import datetime as dt
from decimal import Decimal
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import BACKENDS, LOCAL_BACKENDS, parametrize_backends
from tests.comparison.dense_comparison import assert_matches, compute_comparison

rng, ROWS = np.random.default_rng(0), 120
DAY = dt.date(2020, 1, 1)
TABLE = {
    "g": rng.choice(["p", None], ROWS).tolist(),
    "s": rng.choice(["a", "b", None], ROWS).tolist(),
    "t": rng.choice([1, 2], ROWS, p=[0.8, 0.2]).tolist(),
    "u": rng.choice([*range(5), None], ROWS).tolist(),
    "text": rng.choice(["x", "y", "", None], ROWS, p=[0.6, 0.2, 0.05, 0.15]).tolist(),
    "flag": rng.choice([True, False, None], ROWS).tolist(),
    "grade": rng.choice([1, 2, 30, None], ROWS).tolist(),
    "size": [x / 2 if x < 100 else None for x in rng.permutation(ROWS).tolist()],
    "day": [DAY + dt.timedelta(x) for x in rng.permutation(ROWS).tolist()],
}
FORMATTERS = {
    "text": str,
    "flag": lambda x: str(x).lower(),
    "grade": str,
    "size": lambda x: ["0 to 24.5", "25 to 49.5"][x >= 25],
    "day": lambda x: ["2020-01-01 to 2020-02-29", "2020-03-01 to 2020-04-29"][x.month > 2],
}
OPTIONS = {"rows": {}, "units": {"unit": "u", "reference": (None, 1)}}


@cache
def compute_expected(case):
    rows = [
        {
            "g": (row["g"], name),
            "s": (row["s"], row["t"]),
            "f": None if row[name] is None else format_value(row[name]),
            "n": 1,
            "u": row["u"],
            "row": i,
        }
        for i, row in enumerate(pa.table(TABLE).to_pylist())
        for name, format_value in FORMATTERS.items()
    ]
    # Null is tested among all rows, and the other values among the non-null ones.
    options = {"unit": "row", "adjust": "bonferroni"} | OPTIONS[case]
    expected = compute_comparison([row for row in rows if row["f"] is not None], **options)
    expected |= {k: x for k, x in compute_comparison(rows, **options).items() if k[2] is None}
    return {
        key: {k: x for k, x in row.items() if k != "p_adjusted"} for key, row in expected.items()
    }


@parametrize_backends([*LOCAL_BACKENDS, "duckdb"])
@pytest.mark.parametrize("case", OPTIONS)
def test_matches_dense_reference(backend, case):
    df, columns = backend.build_frame(TABLE), None if case == "units" else list(FORMATTERS)
    result = tw.compare_columns(df, ["s", "t"], columns, bins=2, by="g", **OPTIONS[case])
    assert type(result) is type(df)
    assert_matches(
        backend.collect(result),
        compute_expected(case),
        lambda r: ((r["g"], r["column"]), (r["s"], r["t"]), r["value"]),
    )


def count_values(column, **options):
    df = pd.DataFrame({"s": 0, "x": column})
    result = tw.compare_columns(df, "s", "x", min_count=1, **options)
    return {None if pd.isna(x) else x: n for x, n in zip(result.value, result.n, strict=True)}


STEPS = [*range(1, 21)]


@pytest.mark.parametrize(
    ("column", "counts"),
    [
        (STEPS, {"1 to 10": 10, "11 to 20": 10}),
        (STEPS[:10] * 2, dict.fromkeys(map(str, STEPS[:10]), 2)),
        ([0] * 2000 + STEPS, {"0": 2000, "1 to 10": 10, "11 to 20": 10}),
        ([99] * 80 + STEPS, {"1 to 10": 10, "11 to 20": 10, "99": 80}),
        (np.array(STEPS) / 3, {"0.33 to 3.33": 10, "3.67 to 6.67": 10}),
        (np.array(STEPS) / 3e3, {"0.0003 to 0.0033": 10, "0.0037 to 0.0067": 10}),
        ([-np.inf, *STEPS, np.inf, np.nan], {"-inf to 10": 11, "11 to inf": 11, None: 1}),
        (np.float32([0.1, 0.1, -0.0, 0]), {"0.1": 2, "0": 2}),
        ([Decimal("1.50"), None], {"1.5": 1, None: 1}),
        ([2**62, 2**62 + 1], {str(2**62): 1, str(2**62 + 1): 1}),
        (pd.Categorical(STEPS), dict.fromkeys(map(str, STEPS), 1)),
        (pd.cut([1, 1, 5], [0, 2, 9]), {"(0, 2]": 2, "(2, 9]": 1}),
        ([1, "1", "a", None], {"1": 2, "a": 1, None: 1}),
        ([None, None], {None: 2}),
        (pd.to_timedelta(STEPS, "h"), {"1h to 10h": 10, "11h to 20h": 10}),
        (pd.period_range("2020-01", periods=2, freq="M"), {"2020-01": 1, "2020-02": 1}),
        (
            pd.date_range("2020-01-01 09:30", periods=20, tz="Asia/Tokyo"),
            {"2020-01-01 to 2020-01-10": 10, "2020-01-11 to 2020-01-20": 10},
        ),
        (pd.to_datetime(["2020-01-01 09:30", None]), {"2020-01-01 09:30:00": 1, None: 1}),
    ],
)
def test_values_and_ranges(column, counts):
    assert count_values(column, bins=2) == counts


def test_ranges_are_those_of_qcut():
    x = pd.Series(np.random.default_rng(1).integers(200, size=999))
    ranges = x.groupby(pd.qcut(x, 7)).agg(["min", "max", "size"]).to_numpy()
    assert count_values(x, bins=7) == {f"{low} to {high}": n for low, high, n in ranges}


@parametrize_backends(["pandas", "lazy-streaming", "arrow"])
def test_default_column_selection(backend):
    rng, left = np.random.default_rng(2), np.arange(600) < 150
    table = {
        "id": np.sort(rng.choice(900, 600, replace=False)),  # as the sets are, so it tells them
        "key": [f"user {i}" for i in range(600)],
        "comment": [f"Call back in {x} minutes." for x in rng.random(600)],
        "tags": [["a"]] * 600,
        "left": left,
        "joined": [DAY + dt.timedelta(x) for x in rng.integers(900, size=600).tolist()],
        "email": np.where(rng.random(600) < np.where(left, 0.6, 0.1), None, "given"),
        "paid": rng.random(600) < 0.5,
        "country": ["NZ"] * 600,
    }
    with pytest.warns(match=r"(?s)'id' is an id.*'key'.*'comment' has no value.*'tags' has lists"):
        result = backend.collect(tw.compare_columns(backend.build_frame(table), "left")).to_pandas()
    assert set(result.column) == {"joined", "email", "paid", "country"}
    assert set(result.query("p_adjusted < 0.001").column) == {"email"}
    best = result.query("left").iloc[0]
    assert best.column == "email" and pd.isna(best.value)
    assert best.rate == pytest.approx(pd.isna(table["email"][left]).mean())
    assert result.query("column == 'country'").keyness.tolist() == [0, 0]
    assert len(backend.get_rows(tw.compare_columns, table, "left", "id")) == 8
    assert (
        len(backend.get_rows(tw.compare_columns, {"left": left, "paid": table["id"]}, "left")) == 8
    )


@pytest.mark.slow
def test_noise_rarely_has_discovery():
    def has_discovery(rng):
        df = pd.DataFrame(np.c_[rng.integers(5, size=(500, 20)), rng.normal(size=(500, 20))])
        df["s"] = rng.choice(3, 500, p=[0.6, 0.3, 0.1])
        return tw.compare_columns(df, "s").p_adjusted.min() < 0.05

    assert sum(has_discovery(np.random.default_rng(seed)) for seed in range(100)) <= 10


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"bins": 1}, ValueError, "bins=1"),
        ({"columns": []}, ValueError, "no column to compare"),
        ({"depth": 4}, ValueError, "depth=4"),
        ({"columns": [["value", "tags"]]}, TypeError, "depth=2"),
        ({"bins": {"other": 3}}, ValueError, "'other'"),
        ({"bins": {"value": [2, 1]}}, ValueError, "ascending"),
        ({"columns": "s"}, ValueError, "columns='s'"),
        ({"columns": "valeu"}, ValueError, "Did you mean 'value'"),
        ({"by": "value"}, ValueError, "by='value'"),
    ],
)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.LazyFrame])
def test_invalid_arguments(frame, options, error, message):
    with pytest.raises(error, match=message):
        tw.compare_columns(frame({"s": [1], "value": [2], "tags": [[3]]}), "s", **options)


def test_columns_may_be_pandas_index():
    df = pd.DataFrame(TABLE)
    assert set(tw.compare_columns(df, "s", df.columns[-2:]).column) == {"size", "day"}


def test_lazy_table_with_many_numeric_columns():
    df = pl.LazyFrame({"s": [1, 2] * 20, **{f"x{i}": np.arange(40) / 3 for i in range(60)}})
    assert len(tw.compare_columns(df, "s").collect(engine="streaming")) == 2 * 60 * 4


def test_columns_may_have_internal_names():
    table = {name: ["a"] * 6 for name in ("s", "x", "n", "value", "column", "range", "*")}
    rows = BACKENDS["polars"].get_rows(tw.compare_columns, table, "s")
    assert [row[1] for row in rows] == sorted(table.keys() - {"s"})


@pytest.mark.parametrize("dtype", ["float64", "Int64"])
def test_ids_and_arrow_index_are_skipped(dtype):
    ids = pd.Series([None, 1, 1, *range(3, 100)], dtype=dtype)
    df = pd.DataFrame({"s": ["a"] * 50 + ["b"] * 50, "user_id": ids, "k": 1}).drop(7)
    for table in (df, pa.Table.from_pandas(df)):
        with pytest.warns(match="'user_id' is an id"):
            assert pa.table(tw.compare_columns(table, "s"))["column"].to_pylist() == ["k", "k"]
