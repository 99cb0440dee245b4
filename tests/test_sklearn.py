import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import tidyweights as tw
from tests.backends import ROOT
from tests.test_docs import run_example
from tidyweights.sklearn import InformationWeightTransformer

X = np.array([[2, 1, 0, 1], [1, 0, 1, 4], [0, 3, 1, 1]])


@pytest.mark.filterwarnings("ignore:Skipping check")
def test_check_estimator():
    assert {result["status"] for result in check_estimator(InformationWeightTransformer())} <= {
        "passed",
        "skipped",
    }


@pytest.mark.parametrize("column", ["transformer_chapters", "transformer_chapters_by_book"])
def test_vectorizers(column):
    matrix, sets, words = tw.to_sparse(tw.datasets.austen(True), ["book", "chapter"], "word")
    labels = sets.get_level_values("book") if column.endswith("book") else None
    model = InformationWeightTransformer(1e-4, approximate_prior=True).fit(matrix, labels)
    expected = pd.read_parquet(ROOT / "tests/data/expected_vectorizers.parquet").set_index("word")
    np.testing.assert_allclose(model.information_weights_, expected[column][words], rtol=1e-6)


def test_labels_and_groups_are_those_of_verb():
    labels, groups = np.array(["a", None, "b"]), np.array(["p", "p", "q", "q"])
    df = tw.from_sparse(X).assign(y=lambda df: labels[df.set], g=lambda df: groups[df.feature])
    df = tw.bind_information_weight(df, "set", "feature", target="y", feature_group="g")
    weighted = InformationWeightTransformer().fit_transform(X, labels, column_groups=groups)
    np.testing.assert_allclose(weighted[X > 0], df.n_weighted)


@pytest.mark.parametrize(
    "y",
    [
        [0.3, 0.3, 2.2],
        [[0.3], [None], [2.2]],
        [[1, 0], [1, 1], [0, 1]],
        [[0.5, 1], [2, 1], [0, 1]],
        sparse.csr_array([[1, 0], [1, 1], [0, 1]]),
    ],
)
def test_target_that_is_not_one_class_row_is_ignored(y):
    ours, plain = (InformationWeightTransformer().fit_transform(X, each) for each in (y, None))
    np.testing.assert_array_equal(ours, plain)


@pytest.mark.parametrize("y", [[1.0, np.nan, 2.0], [[-1], [None], [2]], [1, pd.NA, "b"]])
def test_classes_of_any_type(y):
    ours, named, plain = (
        InformationWeightTransformer().fit_transform(X, each)
        for each in (y, ["a", None, "b"], None)
    )
    np.testing.assert_allclose(ours, named)
    assert not np.allclose(ours, plain)


def test_empty_rows_and_columns_count():
    model = InformationWeightTransformer(1, approximate_prior=True, weight_power=1)
    padded = np.pad(X, (0, 1))
    P0, y_w = X.sum(axis=1, keepdims=True) / X.sum(), X.sum(axis=0)
    P, c = (X + P0) / (y_w + 1), 1 / (y_w + 1)
    iw = (P * np.log(P / P0) * (X > 0)).sum(axis=0) + c * np.log(c) * (padded[:, :4] == 0).mean(
        axis=0
    )
    iw = np.append(iw.clip(0), 0)
    np.testing.assert_allclose(model.fit(padded).information_weights_, iw / iw.mean())


def test_duplicate_entries_are_summed_and_input_is_kept():
    matrix = sparse.csr_array(([1.0, 1, 1, 1, 1], [0, 0, 1, 0, 2], [0, 3, 5]))
    weighted = InformationWeightTransformer().fit_transform(matrix)
    assert matrix.data.tolist() == [1] * 5
    expected = InformationWeightTransformer().fit_transform(matrix.toarray())
    np.testing.assert_allclose(weighted.toarray(), expected)


def test_in_pickled_pipeline():
    texts = ["the sea and the ship", "the ship sails", "the ball and the dance", "the dance ends"]
    pipeline = make_pipeline(CountVectorizer(), InformationWeightTransformer(), MultinomialNB())
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(texts, ["navy", "navy", "town", "town"])))
    assert pipeline.predict(["the ship", "the dance"]).tolist() == ["navy", "town"]
    assert sparse.issparse(pipeline[:2].transform(texts))
    assert pipeline[:2].get_feature_names_out()[:2].tolist() == ["and", "ball"]


@pytest.mark.release
def test_weightings_example_supports_documented_advice():
    lines = run_example("weightings.py", "--splits", "1").replace("*", " ").splitlines()
    rows = {name: [*map(float, cells)] for name, *cells in (x.rsplit(None, 3) for x in lines[1:])}
    page = (ROOT / "docs" / "weights.md").read_text("utf-8")
    assert all(f"\n{name} " in page for name in rows)
    for task in (1, 2):
        assert rows["raw counts"][task] < rows["tf-idf"][task] < rows["iw, power 2"][task]


def test_boolean_frame_gives_the_same_result_as_integers():
    one_hot = pd.get_dummies(pd.Series(list("xyx")))
    actual, expected = (
        InformationWeightTransformer().fit_transform(x) for x in (one_hot, one_hot.to_numpy(int))
    )
    np.testing.assert_array_equal(actual, expected)
