from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, parametrize_backends

parametrize_local = parametrize_backends(LOCAL_BACKENDS)
parametrize_list_backends = parametrize_backends(
    [name for name in LOCAL_BACKENDS if name != "pandas-categorical"]
)


@parametrize_local
def test_features(backend):
    data = {
        "s": ["A", None, "A", None],
        "f": [1.0, None, 1.0, float("nan")],
        "w": [0.5, 2, 0.25, 1],
    }
    assert backend.get_rows(tw.count_features, data, "s", "f") == [("A", 1, 2), (None, None, 2)]
    assert backend.get_rows(tw.count_features, data, "s", "f", "w") == [
        (None, None, 3),
        ("A", 1, 0.75),
    ]
    with backend.raises_value_error("value -1"):
        backend.get_rows(tw.count_features, data | {"w": [1, 1, -1, 1]}, "s", "f", "w")


@parametrize_local
def test_integer_counts_do_not_overflow(backend):
    data = {"s": [1, 1], "f": [2, 2], "n": pa.array([2 * 10**9] * 2, pa.int32())}
    ((_, _, n),) = backend.get_rows(tw.count_features, data, "s", "f", "n")
    assert (n, type(n)) == (4 * 10**9, int)


@parametrize_backends(["pandas", "polars"])
@pytest.mark.parametrize("function", [tw.count_features, partial(tw.compare_sets, unit=None)])
def test_sum_past_64_bits_is_rejected(backend, function):
    with pytest.raises(ValueError, match="64-bit"):
        backend.get_rows(function, {"s": [1, 1], "f": [2, 2], "n": [2**62] * 2}, "s", "f", "n")


@parametrize_list_backends
def test_lists_are_exploded(backend):
    data = {"s": list("BAABC"), "f": [None, ["x", "y", "x"], [], [None], []], "n": [1, 2, 3, 5, 7]}
    assert backend.get_rows(tw.count_features, data, "s", "f") == [
        ("A", "x", 2),
        ("A", "y", 1),
        ("B", None, 1),
    ]
    assert backend.get_rows(tw.count_features, data, "s", "f", "n")[:2] == [
        ("B", None, 5),
        ("A", "x", 4),
    ]
    assert backend.get_rows(tw.count_features, {"s": [1], "f": [[]]}, "s", "f") == []


@pytest.mark.parametrize("cells", [[["x"], "yz"], ["yz", ["x"]]])
def test_mixture_of_lists_and_values_is_rejected(cells):
    with pytest.raises(TypeError, match="'f'"):
        tw.count_features(pd.DataFrame({"s": 1, "f": cells}), "s", "f")


def test_items_of_python_lists_stay_as_they_are():
    large_integer = 2**60 + 1
    cells = [[("new", "york")], np.nan, [("new", "york"), ("old", "york"), 1]]
    counts = tw.count_features(pd.DataFrame({"s": 1, "f": cells}), "s", "f")
    assert counts.f.tolist() == [("new", "york"), ("old", "york"), 1]
    assert counts.n.tolist() == [2, 1, 1]
    assert (
        tw.count_features(pd.DataFrame({"s": 1, "f": [[large_integer, None]]}), "s", "f").f[0]
        == large_integer
    )
    records = pd.DataFrame({"s": 1, "f": [[{"id": 1}], [{"id": 2}, {"id": 1}]]})
    assert tw.count_features(records, "s", "f").f.tolist() == [{"id": 1}, {"id": 2}]


@parametrize_list_backends
def test_lists_are_crossed_up_to_limit(backend):
    data = {"s": [[1, 2], [2], None], "f": [["x", "y"], ["y"], ["z"]]}
    rows = backend.get_rows(tw.count_features, data, "s", "f", max_rows=5)
    assert rows == [(2, "y", 2), (1, "x", 1), (1, "y", 1), (2, "x", 1)]
    with pytest.raises(ValueError, match="5 rows, more than max_rows=4"):
        tw.count_features(backend.build_frame(data), "s", "f", max_rows=4)


@parametrize_backends(["pandas", "polars"])
def test_huge_crossing_is_rejected(backend):
    with pytest.raises(ValueError, match="4,900,000,000 rows"):
        tw.count_features(backend.build_frame(dict.fromkeys("sf", (np.arange(70_000),))), "s", "f")


@parametrize_backends(["pandas", "polars", "lazy-streaming", "lazy-in-memory"])
def test_counts_match_counter(backend):
    s, f = np.random.default_rng(0).zipf(1.5, (2, 3000)).clip(0, 40).tolist()
    expected = [(*pair, n) for pair, n in Counter(zip(s, f, strict=True)).most_common()]
    assert backend.get_rows(tw.count_features, {"s": s, "f": f}, "s", "f") == expected


def test_lazy_plan_has_no_python():
    df = pl.LazyFrame({"s": [[1]], "f": [["x"]], "n": [1]})
    assert "python" not in tw.count_features(df, "s", "f", "n").explain().lower()


@parametrize_local
def test_absent_pairs_are_added(backend):
    large_integer = 2**60 + 1
    data = {
        "id": [large_integer] * 4,
        "g": [1, 1, 1, 2],
        "s": ["A", None, "A", "C"],
        "f": list("xyxz"),
    }
    data["n"] = [1, 2, 3, 4]
    rows = backend.get_rows(tw.complete_counts, data, "s", "f", by="g")
    assert rows[:4] == list(zip(*data.values(), strict=True))
    assert rows[4:] == [(None, 1, "A", "y", 0), (None, 1, None, "x", 0)]
    assert len(backend.get_rows(tw.complete_counts, data, "s", "f")) == 10


def test_completing_keeps_pandas_dtypes_and_index_levels():
    df = pd.DataFrame({"s": pd.Categorical(["A", "B"], list("BAC")), "f": ["x", "y"]})
    df["n"] = pd.array([1, 2], "UInt8")
    assert tw.complete_counts(df.set_index("s"), "s", "f").dtypes.equals(df.dtypes)


class Counts(pd.DataFrame):
    @property
    def _constructor(self):
        return Counts


@pytest.mark.parametrize("function", [tw.complete_counts, partial(tw.top_features, score="n")])
def test_subclass_and_its_attrs_are_kept(function):
    df = Counts({"s": list("AAB"), "f": list("xxy"), "n": [1, 2, 3], "doc": [1, 2, 3]})
    df.attrs["sizes"] = np.arange(3)
    result = function(df.rename_axis(columns="role"), "s", "f")
    assert (type(result), result.columns.name, result.n.sum()) == (Counts, "role", 6)
    assert result.attrs["sizes"].tolist() == [0, 1, 2]


@parametrize_local
def test_huge_grid_is_rejected(backend):
    data = dict.fromkeys("sfn", pa.array(range(200_000)))
    with pytest.raises(ValueError, match=r"40,000,000,000 rows \(200,000 sets x 200,000 features"):
        tw.complete_counts(backend.build_frame(data), "s", "f")


@parametrize_backends(["duckdb"])
@pytest.mark.parametrize("function", [tw.complete_counts, tw.to_sparse, tw.concordance])
def test_unsupported_sql_input_is_rejected(backend, function):
    with pytest.raises(TypeError, match=f"{function.__name__} .* DuckDB or Spark. .+"):
        function(backend.build_frame({"s": ["A"], "f": ["x"], "n": [1]}), "s", "f")


@pytest.mark.parametrize(
    "function", [tw.count_features, tw.count_words, tw.complete_counts, tw.top_features]
)
@parametrize_local
def test_empty_tables(backend, function):
    empty = pa.table({"s": ["A"], "f": ["x"], "n": [1], "z_score": [1.0]}).slice(0, 0)
    assert backend.get_rows(function, empty, "s", "f") == []


@parametrize_backends(["pandas", "polars", "lazy-streaming"])
def test_integer_sums_are_exact_or_rejected(backend):
    data = {"s": [1, 1], "f": [2, 2], "n": [2**60, 1]}
    for function in (tw.count_features, tw.top_features):
        assert backend.get_rows(function, data, "s", "f", "n") == [(1, 2, 2**60 + 1)]
        with backend.raises_value_error("n='n'", "64-bit"):
            backend.get_rows(function, data | {"n": [2**62] * 2}, "s", "f", "n")
