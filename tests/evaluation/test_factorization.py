"""Large tables use other factorization algorithms than small ones."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import BACKENDS, assert_scores, parametrize_backends
from tidyweights._backends.numpy.factorize import MAX_CODES_PER_ROW
from tidyweights._backends.numpy.hash_table import MIN_ROW_COUNT
from tidyweights._backends.numpy.parallel import ROWS_PER_THREAD

ROWS = max(MIN_ROW_COUNT, 2 * ROWS_PER_THREAD) + 10_000


def assert_totals(keys, column):
    """With each row its own feature, `tf` is 1 over the number of rows with that key."""
    df = pd.DataFrame({"s": pd.arrays.ArrowExtensionArray(column), "f": range(ROWS)})
    scores = tw.bind_tf_idf(df, set="s", feature="f", n=None)
    sizes = Counter(keys)
    np.testing.assert_array_equal(scores["tf"], [1 / sizes[key] for key in keys])


def generate_strings(length):
    """Many strings of about one length, and among them some that padding could confuse."""
    rng = np.random.default_rng(length)
    keys = [str(i).rjust(length, "x") for i in rng.integers(90_000, size=ROWS)]
    edge_cases = [None, "", "\0", "\0\0", "ÿ", "null", "é" * 40]
    edge_cases += [
        "y" * size + end for size in (7, 8, 15, 16, 31, 32, 63, 64) for end in ("", "\0", "z")
    ]
    for row in rng.integers(ROWS, size=3_000):
        keys[row] = edge_cases[row % len(edge_cases)]
    return keys


@pytest.mark.parametrize(
    "length", [8, *(pytest.param(n, marks=pytest.mark.slow) for n in (5, 9, 16, 30, 64, 65))]
)
def test_many_distinct_strings_stay_distinct(length):
    keys = generate_strings(length)
    assert_totals(keys, pa.array(keys, pa.large_string()))


@pytest.mark.parametrize("dtype", [pa.string(), pa.large_string(), pa.string_view()])
def test_strings_in_slices_and_chunks(dtype):
    keys = generate_strings(12)
    whole = pa.array(["cut off", *keys], dtype)[1:]
    assert_totals(keys, pa.chunked_array([whole[:9], whole[9:9], whole[9:70_001], whole[70_001:]]))


@pytest.mark.parametrize("length", [5, 12])
def test_inline_and_heap_polars_string_views(length):
    keys = [key for key in generate_strings(length) if key is not None]
    column = pl.Series(["cut off", *keys])[1:]
    df = pl.DataFrame({"s": pl.concat([column[:70_001], column[70_001:]])}).with_row_index("f")
    sizes = Counter(keys)
    tf = tw.bind_tf_idf(df, set="s", feature="f", n=None)["tf"]
    np.testing.assert_array_equal(tf, [1 / sizes[key] for key in keys])


@pytest.mark.parametrize("filler", [None, ""])
def test_long_runs_of_null_or_empty_strings(filler):
    keys = [filler] * 80_000 + generate_strings(12)[80_000:]
    chunks = [keys[:80_000], keys[80_000:]]
    assert_totals(keys, pa.chunked_array(chunks, pa.large_string()))


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint64])
@pytest.mark.parametrize("distinct", [40, 10**9])
def test_sparse_integer_keys_stay_distinct(dtype, distinct):
    limits = np.iinfo(dtype)
    step = (limits.max - limits.min) // distinct
    indices = np.random.default_rng(0).integers(distinct, size=ROWS).tolist()
    keys = [limits.min + index * step for index in indices]
    assert_totals(keys, pa.array(np.array(keys, dtype)))


@pytest.mark.parametrize("sets", [MAX_CODES_PER_ROW, 50 * MAX_CODES_PER_ROW], ids=["flags", "sort"])
@pytest.mark.parametrize("repeated", [0, ROWS // 2 - 2, ROWS // 2 - 1, ROWS // 2, ROWS - 2])
def test_single_duplicate_pair_is_detected(sets, repeated):
    f = np.append(np.arange(ROWS - 1), repeated)
    df = pd.DataFrame({"s": f * sets // ROWS, "f": f}).sample(frac=1, random_state=0)
    tf = tw.bind_tf_idf(df, set="s", feature="f", n=None, scheme="sklearn").tf
    np.testing.assert_array_equal(tf, 1 + (df.f == repeated))


KEYS = {
    "small": lambda key: key,
    "unsigned": lambda key: key.cast(pl.UInt16),
    "negative": lambda key: key - 20,
    "offset": lambda key: key + 10**15,
    "wide": lambda key: key * 10**9,
    "huge": lambda key: key.cast(pl.UInt64) + 2**63,
    "null": lambda key: key.replace(7, None),
    "categorical": lambda key: key.cast(str).cast(pl.Categorical),
    "enum": lambda key: key.cast(str).cast(pl.Enum([str(i) for i in range(30_000)])),
    "hashed": lambda key: key.hash(),
    "text": lambda key: key.replace(7, None).cast(str),
    "float": lambda key: (key / 3).replace(1.0, float("nan")),
    "date": lambda key: key.cast(pl.Date),
    "struct": lambda key: key.map_batches(lambda s: pl.DataFrame({"a": s % 9, "b": s}).to_struct()),
}


@pytest.mark.slow
@parametrize_backends(["polars", "lazy-streaming"])
@pytest.mark.parametrize("key_type", KEYS)
def test_polars_keys_score_as_strings_do(backend, key_type):
    rng = np.random.default_rng(0)
    columns = {"s": 50, "f": 20_000, "n": 4}
    df = pl.DataFrame({name: rng.integers(size, size=ROWS) for name, size in columns.items()})
    strings = pd.DataFrame(df.to_dict()).astype({"s": str, "f": str})
    df = df.with_columns(KEYS[key_type](pl.col("s", "f")))
    actual = backend.get_scores(tw.bind_bm25, df.to_arrow())
    assert_scores(actual, BACKENDS["pandas"].get_scores(tw.bind_bm25, pa.table(strings)))
