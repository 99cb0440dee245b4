"""The tools take Arrow's types as keys and as carried columns, and give the same types back."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import tidyweights as tw

LETTERS = pa.array(["x", "y", "z", None])
VIEWS = LETTERS.cast(pa.string_view())
#: Three ascending values, then a null.
KEYS = {
    "dictionary": pa.DictionaryArray.from_arrays(pa.array([1, 2, 0, None], "i1"), list("zxy")),
    "ordered": pa.DictionaryArray.from_arrays([0, 1, 2, None], list("zxy"), ordered=True),
    "from polars": pa.table(pl.DataFrame({"f": pl.Series(LETTERS).cast(pl.Categorical)}))["f"],
    "uuid": pa.array([*(uuid.UUID(int=i).bytes for i in (1, 2, 3)), None], pa.uuid()),
    "string view": VIEWS,
    "binary view": LETTERS.cast(pa.binary()).cast(pa.binary_view()),
    "runs": pc.run_end_encode(LETTERS),
    "struct": pa.StructArray.from_arrays(
        [pa.array([1, 1, 2, 2]), VIEWS], ["a", "b"], mask=LETTERS.is_null()
    ),
    "decimal": pa.array([*map(decimal.Decimal, ("1.5", "2", "10")), None]),
    "time": pa.array([*map(datetime.time, (1, 2, 3)), None]),
}
PASSTHROUGH_COLUMNS = KEYS | {
    "list of views": pa.array([["x"], ["x", "y"], [], None], pa.list_(pa.string_view())),
    "list view": pa.array([["x"], ["x", "y"], [], None], pa.list_view(pa.string())),
    "vector": pa.array([[1, 2], [1, 3], [0, 0], None], pa.list_(pa.float32(), 2)),
    "map": pa.array([{"x": 1}, {"x": 2}, {}, None], pa.map_(pa.string(), pa.int8())),
}
keys = pytest.mark.parametrize("values", KEYS.values(), ids=KEYS)


def take_chunks(values, *rows):
    """A column with a chunk for each row."""
    return pa.chunked_array(
        [chunk for i in rows for chunk in pa.chunked_array(values[i : i + 1]).chunks]
    )


def assert_same(actual, expected):
    assert (actual.type, actual.to_pylist()) == (expected.type, expected.to_pylist())


@keys
def test_keys(values):
    table = pa.table(
        {"s": [1, 1, 1, 1, 2], "f": take_chunks(values, 3, 1, 0, 1, 2), "n": [2, 1, 2, 1, 5]}
    )
    counts = tw.count_features(table, "s", "f", "n")
    assert_same(counts["f"], take_chunks(values, 2, 3, 1, 0))
    assert counts["n"].to_pylist() == [5, 2, 2, 2]
    assert_same(tw.top_features(table, "s", "f", "n")["f"], take_chunks(values, 0, 1, 3, 2))
    assert_same(tw.top_features(table, "f", "s", "n")["f"], take_chunks(values, 0, 1, 2, 3))
    assert_same(tw.complete_counts(table, "s", "f")["f"][5:], take_chunks(values, 2, 3, 1, 0))


@keys
@pytest.mark.parametrize("feature", ["f", ["g", "f"]])
def test_labels(values, feature):
    table = pa.table(
        {"s": [1] * 4, "g": [1] * 4, "f": take_chunks(values, 3, 1, 0, 2), "n": [4, 2, 1, 3]}
    )
    matrix, sets, features = tw.to_sparse(table, "s", feature)
    assert matrix.toarray().tolist() == [[1, 2, 3, 4]]
    again = tw.to_sparse(table[:2], "s", feature, features=features)
    assert again.matrix.toarray().tolist() == [[0, 2, 0, 4]]
    assert tw.from_sparse(matrix, sets, features).n.tolist() == [1, 2, 3, 4]


@keys
def test_items_of_lists(values):
    lists = [pa.ListArray.from_arrays([0, 1], each) for each in take_chunks(values, 1, 0, 0).chunks]
    counts = tw.count_features(pa.table({"s": [1] * 3, "f": pa.chunked_array(lists)}), "s", "f")
    assert_same(counts["f"], take_chunks(values, 0, 1))


@pytest.mark.parametrize("values", PASSTHROUGH_COLUMNS.values(), ids=PASSTHROUGH_COLUMNS)
@pytest.mark.parametrize("library", ["arrow", "pandas"])
def test_passthrough_columns(values, library):
    def get_passthrough(function, *args):
        if library == "arrow":
            return function(table, "s", "f", *args)["c"]
        df = pd.DataFrame({k: pd.arrays.ArrowExtensionArray(table[k]) for k in table.column_names})
        return pa.array(function(df, "s", "f", *args)["c"].array)

    table = pa.table({"s": [1, 1, 1, 1, 2], "f": list("xxyyx"), "n": [2, 2, 1, 1, 1]})
    table = table.append_column("c", take_chunks(values, 0, 0, 0, 1, 2))
    assert_same(get_passthrough(tw.top_features, "n"), take_chunks(values, 0, 3, 2))
    assert_same(get_passthrough(tw.complete_counts), take_chunks(values, 0, 0, 0, 1, 2, 3))


@pytest.mark.release
def test_string_column_above_2_gb():
    rows = 2200
    texts = pa.chunked_array([[f"{i:04}" + "x" * 2**20] for i in range(rows)], pa.string())
    table = pa.table({"s": np.arange(rows) // (rows - 1), "f": range(rows), "t": texts})
    table = table.append_column("n", pa.array(range(rows)))

    def get_prefixes(result):
        assert result["t"].type == pa.string()
        return [
            start and int(start) for start in pc.utf8_slice_codeunits(result["t"], 0, 4).to_pylist()
        ]

    every = list(range(rows))
    assert get_prefixes(tw.top_features(table, "s", "f", "n", 2)) == [2198, 2197, 2199]
    assert get_prefixes(tw.top_features(table, "s", "t", "n", rows, lowest=True)) == every
    assert get_prefixes(tw.complete_counts(table, "s", "f")) == every + [None] * rows
    assert get_prefixes(tw.count_features(table, "s", "t")) == every
    assert tw.count_features(table, "s", "f").num_rows == rows
