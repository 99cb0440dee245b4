import math
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import ALL_ENGINES, BACKENDS, LOCAL_BACKENDS, parametrize_backends

parametrize_rankers = parametrize_backends(
    ["pandas", "arrow", "polars", "lazy-streaming", "duckdb"]
)

DATA = {
    "s": ["B", "B", "B", "B", "B", None, "A", "A", "A"],
    "f": ["z", "z", None, "y", "x", "x", "x", "y", "z"],
    "z_score": [5.0, 5.0, 1.0, 1.0, 1.0, -2.0, float("nan"), None, 0.0],
}


@parametrize_rankers
def test_one_row_pair_and_ties_by_feature(backend):
    rows = backend.get_rows(tw.top_features, DATA, "s", "f", k=3)
    assert rows == [("A", "z", 0), ("B", "z", 5), ("B", "x", 1), ("B", "y", 1), (None, "x", -2)]


@parametrize_rankers
def test_lowest_and_by(backend):
    data = DATA | {"g": [1, 1, 1, 1, 2, 2, 2, 2, 2]}
    rows = backend.get_rows(tw.top_features, data, "s", "f", k=1, lowest=True, by="g")
    assert rows == [("B", "y", 1, 1), ("A", "z", 0, 2), ("B", "x", 1, 2), (None, "x", -2, 2)]


@parametrize_rankers
def test_conflicting_scores_are_rejected_at_any_rank(backend):
    data = {"s": [1] * 99, "f": [0, *range(98)], "w": list(range(99))}
    with backend.raises_value_error("score='w'"):
        backend.get_rows(tw.top_features, data, "s", "f", "w", k=1)


@parametrize_backends([*LOCAL_BACKENDS, "duckdb", "spark"])
def test_duplicate_rows_are_merged(backend):
    large_integer = 2**60 + 1
    data = {
        "s": list("aaaab"),
        "f": list("xyxxy"),
        "n": pa.array([100, 2, 100, None, 9], pa.int8()),
        "doc": [1, large_integer, 2, 1, large_integer],
        "tag": ["p", "q", "p", "p", None],
        "note": ["p", "q", None, "p", "r"],
        "z_score": [3.0, 1.0, 3.0, 3.0, 0.0],
    }
    assert backend.get_rows(tw.top_features, data, "s", "f") == [
        ("a", "x", 200, None, "p", None, 3),
        ("a", "y", 2, large_integer, "q", "q", 1),
        ("b", "y", 9, large_integer, None, "r", 0),
    ]


@parametrize_backends(["arrow", "polars", *ALL_ENGINES[:2], "duckdb", "spark"])
def test_nested_passthrough_columns(backend):
    data = {"s": [1] * 4, "f": list("xxyy"), "z_score": [2.0, 2.0, 1.0, 1.0]}
    data["list"] = [[1, 2], [1, 2], [1, 2], [1]]
    data["struct"] = [{"a": [1]}, {"a": [2]}, {"a": [3]}, {"a": [3]}]
    data["map"] = pa.array([{0: i} for i in (1, 1, 1, 2)], pa.map_(pa.int64(), pa.int64()))
    x, y = (row[3:] for row in backend.get_rows(tw.top_features, data, "s", "f"))
    assert (x[:2], len(x[2]), y) == (([1, 2], None), 1, (None, {"a": [3]}, None))


@parametrize_rankers
def test_ranking_by_count_ranks_by_its_sum(backend):
    data = {"s": [1] * 4, "f": list("xyxx"), "n": [2.5, 4, 2.5, math.nan]}
    assert backend.get_rows(tw.top_features, data, "s", "f", "n") == [(1, "x", 5), (1, "y", 4)]
    data["w"] = data.pop("n")
    assert backend.get_rows(tw.top_features, data, "s", "f", "w", 1, n="w", lowest=True) == [
        (1, "y", 4)
    ]


def test_column_called_n_need_not_hold_counts():
    df = pd.DataFrame({"s": 1, "f": 2, "n": [3, 3], "z_score": 0.0})
    assert tw.top_features(df, "s", "f", n=None).n.tolist() == [3]
    assert tw.top_features(df, "s", "n").n.tolist() == [3]
    assert tw.top_features(df.assign(n="noun"), "s", "f").n.tolist() == ["noun"]
    with pytest.raises(ValueError, match="n='count'"):
        tw.top_features(df, "s", "f", n="count")


def test_ties_among_keys_of_several_types():
    df = pd.DataFrame({"s": 1, "f": [None, "a", 10, (1, 2), 9], "z_score": 0})
    assert tw.top_features(df, "s", "f").f.tolist() == [9, 10, (1, 2), "a", None]


def test_default_score():
    df = pd.DataFrame({"s": 1, "f": list("xyz"), "bm25": [1, 0, 0], "keyness": [0, 1, 0]})
    assert tw.top_features(df, "s", "f", k=1).f.item() == "y"
    assert tw.top_features(df.assign(z_score=[0, 0, 1]), "s", "f", k=1).f.item() == "z"
    with pytest.raises(ValueError, match="score=None"):
        tw.top_features(df[["s", "f"]], "s", "f")


@pytest.mark.parametrize("score", ["p_value", "p_adjusted", "p_value_2"])
def test_largest_p_values_are_rejected(score):
    df = pd.DataFrame({"s": 1, "f": list("xy"), score: [0.9, 0.1], "keyness_2": 0})
    with pytest.raises(ValueError, match="score='keyness"):
        tw.top_features(df, "s", "f", score)
    assert tw.top_features(df, "s", "f", score, 1, lowest=True).f.item() == "y"


def test_named_index_levels_are_merged_as_columns_are():
    df = pd.DataFrame({"s": 1, "f": list("xxy"), "doc": [1, 2, 3], "n": [1, 2, 4]})
    top = tw.top_features(df.set_index(["s", "doc"]), "s", "f", "n").reset_index()
    assert (top.n.tolist(), top.doc.isna().tolist(), top.doc[0]) == ([4, 3], [False, True], 3)


@parametrize_backends(["duckdb", "spark"])
def test_collated_keys(backend):
    df = backend.build_frame({"s": list("aAaB"), "f": list("XxYy"), "n": [5, 3, 7, 1]})
    if backend is BACKENDS["spark"]:
        df = df.selectExpr("s COLLATE UTF8_LCASE s", "f COLLATE UTF8_LCASE f", "n")
    else:
        df = df.project("s COLLATE NOCASE s, f COLLATE NOCASE f, n")
    rows = backend.collect(tw.top_features(df, "s", "f", "n", 1)).to_pylist()
    assert [(row["s"] + row["f"]).lower() + str(row["n"]) for row in rows] == ["ax8", "by1"]


def test_lazy_plan_has_no_python():
    plan = tw.top_features(pl.LazyFrame(DATA), "s", "f").explain()
    assert "python" not in plan.lower()


def test_pandas_index_and_order_of_ordered_categories_are_kept():
    df = pd.DataFrame(DATA, index=list("abcdefghi"))
    df["s"] = pd.Categorical(df.s, ["B", "A"], ordered=True)
    assert tw.top_features(df, "s", "f", k=1).index.tolist() == ["a", "i", "f"]


@parametrize_rankers
@pytest.mark.parametrize("k", [1, 4, 10**12])
@pytest.mark.parametrize("repeats", [0, 30])
def test_ranking_matches_sorted(backend, k, repeats):
    rng = random.Random(0)
    scores = [-math.inf, -1.0, 0.0, 0.5, 2.0, math.inf]
    rows = [(s, f"w{f}", rng.choice(scores)) for s in "QAbZ" for f in range(60)]
    rng.shuffle(rows)
    data = dict(zip(DATA, zip(*rows, *rows[:repeats], strict=True), strict=True))
    best = sorted(rows, key=lambda row: (-row[2], row[1]))
    expected = [row for s in "AQZb" for row in [row for row in best if row[0] == s][:k]]
    assert backend.get_rows(tw.top_features, data, "s", "f", k=k) == expected


@parametrize_backends(["pandas", "polars", "lazy-in-memory", "duckdb"])
@pytest.mark.parametrize("sets", [1, 3, 200])
@pytest.mark.parametrize("repeats", [False, True])
def test_scores_that_barely_differ(backend, sets, repeats):
    rng = np.random.default_rng(sets)
    scores = rng.choice([-1e300, -1, -0.0, 0, 1e-300, 1, 7], 2000)
    rows = pd.DataFrame({"g": rng.integers(2, size=2000), "s": rng.integers(sets, size=2000)})
    rows["f"], rows["n"] = rng.permutation(2000), 1
    rows["z_score"] = scores * (1 + rng.integers(300, size=2000) * 2.0**-52)
    table = pd.concat([rows, rows[::3]] if repeats else [rows], ignore_index=True)
    rows["n"] = rows.f.map(table.f.value_counts())
    for lowest in (False, True):
        best = rows.sort_values(["g", "s", "z_score", "f"], ascending=[True, True, lowest, True])
        expected = list(best.groupby(["g", "s"]).head(4).itertuples(index=False))
        assert (
            backend.get_rows(tw.top_features, table, "s", "f", k=4, lowest=lowest, by="g")
            == expected
        )


@parametrize_rankers
def test_all_null_scores(backend):
    assert backend.get_rows(tw.top_features, DATA | {"z_score": [math.nan] * 9}, "s", "f") == []
