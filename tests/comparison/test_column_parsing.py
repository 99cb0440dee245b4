"""Numbers and dates as people and spreadsheets write them give the result of the clean column."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import parametrize_backends, raises_error
from tests.comparison.test_compare_columns import count_values

AMOUNTS = np.arange(-20, 80) * 137.5
DAYS = pd.date_range("2023-11-20", periods=100)


def swap_separators(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "format_number",
    [
        "{:,.2f}".format,
        " {} ".format,
        "{:.6E}".format,
        "{:+.1f}%".format,
        "${:,.2f}".format,
        "USD {:.2f}".format,
        "{:.1f} kg".format,
        "{:.1f} m²".format,
        lambda x: str(x).replace("1", "１"),
        lambda x: f"-£{-x:,.2f}" if x < 0 else f"£{x:,.2f}",
        lambda x: f"({-x:,.2f})" if x < 0 else f"{x:,.2f}",
        lambda x: swap_separators(f"{x:,.2f} €"),
        lambda x: swap_separators(f"{x:g}"),
        lambda x: f"{x:,.1f}".replace(",", "\u202f").replace(".", ",").replace("-", "−"),
        lambda x: f"{x:,.1f}".replace(",", "'"),
    ],
)
def test_formatted_numbers(format_number):
    expected = count_values([*AMOUNTS, None]) | {"#DIV/0!": 1}
    assert count_values([*map(format_number, AMOUNTS), " ", "#DIV/0!"]) == expected


@pytest.mark.parametrize(
    "date_format",
    ["%F", "%F %T", "%FT%TZ", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%-m/%-d/%y", "%d.%m.%Y",
     "%d.%m.%y", "%d-%b-%y", "%b %d, %Y", "%-d %B %Y", "%m/%d/%Y %I:%M %p"],
)  # fmt: skip
def test_formatted_dates(date_format):
    assert count_values([*DAYS.strftime(date_format), ""]) == count_values([*DAYS, None])


def test_integers_with_thousands_separators():
    numbers = np.arange(100) * 91
    assert count_values([f"{x:,}" for x in numbers]) == count_values(numbers)


def test_frequent_placeholder_keeps_its_text():
    assert count_values([*map(str, AMOUNTS), *["NA"] * 50]) == count_values(AMOUNTS) | {"NA": 50}


@pytest.mark.parametrize(
    "texts",
    [
        [f"{x:05}" for x in range(20)],
        ["2.0", "2.1", "2.10"],
        ["1.0", "2.0"],
        ["Q1", "Q2"],
        ["5 kg", "5 lb"],
    ],
)
def test_codes_and_versions_remain_text(texts):
    assert count_values(texts) == dict.fromkeys(texts, 1)


@pytest.mark.parametrize(
    ("texts", "fragment"),
    [
        ([f"{x % 12 + 1:02}/{x // 12 + 1:02}/2024" for x in range(100)], "'02/01/2024' may be"),
        ([swap_separators(f"{x * 91:,}") for x in range(100)], "'1.001' may be 1.001 or 1001"),
    ],
)
def test_column_with_two_readings_is_reported(texts, fragment):
    df = pd.DataFrame({"s": np.arange(100) % 2, "x": texts, "k": "a"})
    with pytest.warns(match=f"'x' has two readings: {fragment}"):
        tw.compare_columns(df, "s")
    with raises_error(ValueError, "'x'", fragment):
        tw.compare_columns(df, "s", "x")


@parametrize_backends(["pandas", "polars", "arrow", "lazy-streaming", "duckdb"])
def test_bins_by_column(backend):
    data = {"s": [0] * 100, "x": AMOUNTS, "day": DAYS, "k": np.arange(100) // 2}
    rows = backend.get_rows(
        tw.compare_columns, data, "s", bins={"x": [0, 1e4], "day": ["2023-12-31"], "k": 2}
    )
    assert {row[1:4] for row in rows} == {
        ("x", "-2750 to 0", 21),
        ("x", "137.5 to 9900", 72),
        ("x", "10,037.5 to 10,862.5", 7),
        ("day", "2023-11-20 to 2023-12-31", 42),
        ("day", "2024-01-01 to 2024-02-27", 58),
        ("k", "0 to 24", 50),
        ("k", "25 to 49", 50),
    }


def test_libraries_agree_on_unusual_types():
    codes = np.arange(120) % 24
    table = pa.table(
        {
            "s": codes < 8,
            "dictionary": pa.array([f"c{x}" for x in codes]).dictionary_encode(),
            "decimal": pa.array(codes / 4).cast(pa.decimal128(9, 2)),
            "zoned": pd.Timestamp("2021-11-07", tz="America/New_York")
            + pd.to_timedelta(codes, "h"),
            "duration": pd.to_timedelta(codes, "min"),
            "float32": np.float32(codes / 10),
            "struct": [{"a": int(x % 2), "b": {"c": f"x{x % 3}"}} for x in codes],
        }
    )
    frames = [
        table,
        table.to_pandas(),
        table.to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame(table),
    ]
    results = [
        pa.table(tw.compare_columns(df, "s", table.column_names[1:])).to_pylist() for df in frames
    ]
    assert all(result == results[0] for result in results)
    assert {row["column"] for row in results[0]} == {
        *table.column_names[1:-1],
        "struct.a",
        "struct.b.c",
    }
