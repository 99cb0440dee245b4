import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, parametrize_backends

DATA = {"s": ["B", "A", "B", None], "g": [1, 2, 2, 1], "f": list("yxxz"), "n": [1, 2, 3, 0]}


@parametrize_backends(LOCAL_BACKENDS)
def test_labels_are_sorted_and_null_is_last(backend):
    matrix, sets, features = tw.to_sparse(backend.build_frame(DATA), "s", "f")
    assert isinstance(matrix, sparse.csr_array)
    assert matrix.toarray().tolist() == [[2, 0, 0], [3, 1, 0], [0, 0, 0]]
    assert (matrix.nnz, matrix.indices.dtype) == (3, np.int32)
    assert (sets[:2].tolist(), sets.isna()[2], features.tolist()) == (["A", "B"], True, list("xyz"))


@parametrize_backends(["pandas", "polars"])
def test_sparse_round_trip(backend):
    table = tw.to_sparse(backend.build_frame(DATA)[:3], ["s", "g"], "f")
    rows = [(("A", 2), "x", 2), (("B", 1), "y", 1), (("B", 2), "x", 3)]
    assert list(tw.from_sparse(*table).itertuples(index=False)) == rows
    df = tw.from_sparse(*table, library="polars")
    assert df.unnest("set").rows() == [(*s, f, n) for s, f, n in rows]
    assert tw.bind_tf_idf(df, set="set", feature="feature")["tf"].to_list() == [1, 1, 1]


def test_keys_of_type_that_no_index_has():
    halves = pd.DataFrame({"s": np.array([2.5, 1], "float16"), "f": "x", "n": [3, 4]})
    wide = pl.DataFrame({"s": pl.Series([10**30, 1], dtype=pl.Int128), "f": "x", "n": [3, 4]})
    for df, labels in ((halves, [1, 2.5]), (wide, [1, 10**30])):
        matrix, sets, _ = tw.to_sparse(df, "s", "f")
        assert (matrix.toarray().tolist(), list(sets)) == ([[4], [3]], labels)


def test_value_past_63_bits_is_rejected():
    with pytest.raises(ValueError, match="64-bit"):
        tw.to_sparse(pd.DataFrame({"s": 1, "f": 1, "n": np.array([2**63], "uint64")}), "s", "f")


def test_from_sparse_sums_duplicates_without_mutating_input():
    matrix = sparse.csr_array(([1, 2, 0], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    assert tw.from_sparse(matrix, library="polars").rows() == [(0, 1, 3)]
    assert matrix.nnz == 3


@parametrize_backends(["pandas", "polars"])
def test_errors(backend):
    with pytest.raises(ValueError, match=r"repeat a pair.*count_features"):
        tw.to_sparse(backend.build_frame(DATA), "g", "f")
    with pytest.raises(ValueError, match="value='n'"):
        tw.to_sparse(backend.build_frame(DATA | {"n": [1, None, 1, 1]}), "s", "f")
    with pytest.raises(ValueError, match="`features` has 1 labels, but the matrix has 2 columns"):
        tw.from_sparse(np.eye(2), features=["x"])


@parametrize_backends(LOCAL_BACKENDS)
def test_given_labels_fix_rows_and_columns(backend):
    df = backend.build_frame(DATA | {"n": [1, 2, 3, 4]})
    table = tw.to_sparse(df, "s", "f", sets=[None, "C", "B"], features=["z", "new", "x"])
    assert table.matrix.toarray().tolist() == [[4, 0, 0], [0, 0, 0], [0, 0, 3]]
    assert (table.features.tolist(), table.features.name) == (["z", "new", "x"], "f")
    assert table.matrix.indices.dtype == np.int32
    matrix, sets, _ = tw.to_sparse(df, ["s", "g"], "f", sets=[("B", 2), ("A", 1), (None, 1)])
    assert (matrix.toarray().tolist(), sets.names) == ([[3, 0, 0], [0] * 3, [0, 0, 4]], ["s", "g"])


@parametrize_backends(LOCAL_BACKENDS)
def test_labels_of_one_matrix_fit_another(backend):
    first = tw.to_sparse(backend.build_frame(DATA | {"n": [1, 2, 3, 4]}), ["s", "g"], "f")
    batch = backend.build_frame({"s": [None, "C"], "g": [1, 1], "f": ["y", "y"], "n": [7, 8]})
    for sets in (first.sets, first.sets.swaplevel()):
        matrix, *_ = tw.to_sparse(batch, ["s", "g"], "f", sets=sets, features=first.features)
        assert matrix.toarray().tolist() == [[0] * 3] * 3 + [[0, 7, 0]]
    empty = backend.build_frame(pa.table(DATA).slice(0, 0))
    assert tw.to_sparse(empty, "s", "f", features=first.features).matrix.shape == (0, 3)
    assert tw.to_sparse(batch, ["s", "g"], "f", sets=[], features=[]).matrix.shape == (0, 0)


@pytest.mark.parametrize(
    "labels",
    [{"x": 1, "y": 0}, *(make(["y", "x"]) for make in (np.array, pd.Series, pl.Series, pa.array))],
)
def test_label_container_types(labels):
    matrix, _, features = tw.to_sparse(pd.DataFrame(DATA), "s", "f", sets=["B"], features=labels)
    assert (matrix.toarray().tolist(), features.tolist()) == ([[1, 3]], ["y", "x"])
    for library in ("pandas", "polars"):
        assert list(tw.from_sparse(matrix, None, labels, library=library)["feature"]) == ["y", "x"]


def test_tuples_of_several_lengths_stay_labels():
    labels = [("new", "york"), ("york",)]
    table = tw.from_sparse([[1, 2]], features=labels)
    assert table.feature.tolist() == labels
    assert tw.to_sparse(table, "set", "feature", features=labels[::-1]).matrix[0, 0] == 2


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"x", "y"}, "is a set, but it must give the labels in order"),
        ("xy", "is a str"),
        (pd.DataFrame({"f": ["x", "y"]}), "one column of a frame"),
        ({0: "x", 1: "y"}, "its values must be the labels' positions"),
    ],
)
def test_labels_without_order_are_rejected(labels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tw.from_sparse(np.eye(2), features=labels)
    with pytest.raises((TypeError, ValueError), match=message):
        tw.to_sparse(pd.DataFrame(DATA), "s", "f", features=labels)


@parametrize_backends(["pandas", "polars"])
def test_labels_that_cannot_match_are_rejected(backend):
    with pytest.raises(ValueError, match="`features` .* 'x'"):
        tw.to_sparse(backend.build_frame(DATA), "s", "f", features=list("xyx"))
    with pytest.raises(ValueError, match="`features` .* integer.* 'f'"):
        tw.to_sparse(backend.build_frame(DATA), "s", "f", features=range(3))
    with pytest.raises(ValueError, match="`sets` has 'A'"):
        tw.to_sparse(backend.build_frame(DATA), ["s", "g"], "f", sets=["A"])


@parametrize_backends(["pandas", "polars"])
def test_document_without_words_keeps_its_row(backend):
    texts = ["the sea and the ship", "", "the ball", "...", "ship ahoy"]
    counts = tw.count_words(backend.build_frame({"doc": range(5), "text": texts}), "doc", "text")
    matrix, _, words = tw.to_sparse(counts, "doc", "word", sets=range(5))
    theirs = TfidfVectorizer().fit(texts)
    assert words.tolist() == theirs.get_feature_names_out().tolist()
    np.testing.assert_allclose(TfidfTransformer().fit(matrix).idf_, theirs.idf_)


def test_vectorizers_vocabulary_names_its_columns():
    vectorizer = CountVectorizer()
    table = tw.from_sparse(
        vectorizer.fit_transform(["zebra zebra ant"]), None, vectorizer.vocabulary_
    )
    assert dict(zip(table.feature, table.n, strict=True)) == {"ant": 1, "zebra": 2}
