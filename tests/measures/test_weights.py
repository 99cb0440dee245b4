"""Weights fitted on one table and applied to another."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

import tidyweights as tw
from tests import dense
from tests.backends import BACKENDS, FRAME_TYPES, ROOT, parametrize_backends, raises_error
from tests.measures.test_peers import BOOKS, R, flatten_grid
from tests.measures.test_properties import build_table, generate_groups
from tests.verb_cases import CALLS

DATA = {"s": list("AABBB"), "f": ["x", "y", "x", None, "x"], "n": [1, 2, 3, 4, 5]}
FITS = [
    (reference, options | {"measure": "idf"} if verb is tw.bind_tf_idf else options)
    for verb, reference, options in CALLS
    if verb in (tw.bind_tf_idf, tw.bind_information_weight)
]


def fit_on_backend(backend, data, **options):
    df = backend.build_frame(data)
    weights = tw.fit_weights(df, **{"set": "s", "feature": "f"} | backend.options | options)
    assert type(weights) is type(df)
    return weights


@pytest.mark.parametrize(
    ("reference", "options"), FITS, ids=lambda x: getattr(x, "__name__", str(x))
)
def test_fitted_weight_matches_verb_factor(backend, reference, options):
    rows = generate_groups(12)
    weights = backend.collect(fit_on_backend(backend, build_table(rows), by="g", **options))
    assert weights.column_names == ["g", "f", "weight"]
    found = {(g, f): weight for g, f, weight in zip(*weights.to_pydict().values(), strict=True)}
    assert len(weights) == len(found) == len({(row["g"], row["f"]) for row in rows})

    own = {name: value for name, value in options.items() if name != "measure"}
    scores = dense.columns(reference, rows, by="g", **own)
    expected = scores.get("n_weighted") or np.multiply(scores["idf"], [row["n"] for row in rows])
    weighted = [row["n"] * found[row["g"], row["f"]] for row in rows]
    np.testing.assert_allclose(weighted, expected, rtol=1e-9, atol=1e-12)
    applied = backend.get_scores(tw.bind_weights, build_table(rows), weights=weights, by="g")
    np.testing.assert_allclose(applied["n_weighted"], expected, rtol=1e-9, atol=1e-12)


def test_scikit_learn_on_new_data(backend):
    train, test = np.random.default_rng(0).poisson(0.8, (2, 20, 30))
    weights = fit_on_backend(backend, flatten_grid(train), measure="idf", scheme="sklearn")
    scores = backend.get_scores(tw.bind_weights, flatten_grid(test), weights=weights, norm="l2")
    expected = TfidfTransformer().fit(train).transform(test).toarray().ravel()
    np.testing.assert_allclose(scores["n_weighted"], expected, rtol=1e-9)


def test_weights_match_tidytext(backend):
    weights = fit_on_backend(backend, BOOKS, measure="idf")
    scores = backend.get_scores(tw.bind_weights, BOOKS, weights=weights, norm="total")
    np.testing.assert_allclose(scores["n_weighted"], R["tf_idf"], rtol=1e-9, atol=1e-15)


@parametrize_backends([*FRAME_TYPES, "spark"])
def test_weights_work_across_frame_types(backend):
    data = DATA | {"f2": [1, 1, 1, None, 2]}
    weights = fit_on_backend(backend, data, feature=["f", "f2"], measure="idf", assume_unique=True)
    rows = {*zip(*backend.collect(weights).to_pydict().values(), strict=True)}
    assert {row[:2] for row in rows} == {("x", 1), ("y", 1), (None, None), ("x", 2)}
    for other in (backend, BACKENDS["pandas"], BACKENDS["lazy-streaming"]):
        scores = other.get_scores(tw.bind_weights, data, feature=["f", "f2"], weights=weights)
        np.testing.assert_allclose(scores["n_weighted"], np.log(2) * np.array([0, 2, 0, 4, 5]))


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_weights_round_trip_through_file(library, suffix, tmp_path):
    words, path = tw.datasets.austen(library=library), tmp_path / f"weights.{suffix}"
    weights = tw.fit_weights(words, "book", "word")
    if library == "pandas":
        getattr(weights, f"to_{suffix}")(path, index=False)
    else:
        getattr(weights, f"write_{suffix}")(path)
    read = getattr(pd if library == "pandas" else pl, f"read_{suffix}")(path)
    np.testing.assert_allclose(
        tw.bind_weights(words, "book", "word", weights=read)["n_weighted"],
        tw.bind_information_weight(words, "book", "word")["n_weighted"],
        rtol=1e-12,
    )


def test_unseen_features_get_zero_weight(backend):
    data = {"s": [1] * 1000, "f": ["new"] * 1000, "n": [1] * 1000}
    assert not backend.get_scores(tw.bind_weights, data, weights={"x": 1}, norm="l2")[
        "n_weighted"
    ].any()


def test_empty_table_has_no_weights(backend):
    weights = fit_on_backend(backend, pa.table(DATA).slice(0, 0))
    assert backend.collect(weights).to_pydict() == {"f": [], "weight": []}
    assert not backend.get_scores(tw.bind_weights, DATA, weights=weights)["n_weighted"].any()


def test_weights_that_share_no_feature_with_large_table(backend):
    data = {"s": [1] * 1001, "f": ["x"] * 1001, "n": [1] * 1001}
    with backend.raises_value_error("`weights`"):
        backend.get_scores(tw.bind_weights, data, weights={"X": 1})
    assert not backend.get_scores(tw.bind_weights, data, weights={"x": 0})["n_weighted"].any()


@parametrize_backends(["pandas", "polars", "lazy-streaming", "duckdb"])
@pytest.mark.parametrize(
    ("weights", "error_type", "fragment"),
    [
        ({"f": ["x", "q", "q"], "weight": [1, 2, 2]}, ValueError, "key 'q'"),
        ({"f": ["x", None, None], "weight": [1, 2, 3]}, ValueError, "key 'null'"),
        ({"f": ["x", "q"], "weight": [1, -2]}, ValueError, "value -2"),
        ({"f": ["x", "q"], "weight": [1, None]}, ValueError, "'weight'"),
        ({"f": [1], "weight": [1]}, ValueError, "integer"),
        ({"f": ["x"], "idf": [1]}, ValueError, "'weight'"),
        ({"f": ["x"], "weight": ["1"]}, TypeError, "string"),
    ],
)
def test_invalid_weights_are_rejected(backend, weights, error_type, fragment):
    with raises_error(error_type, "`weights`", fragment):
        tw.bind_weights(backend.build_frame(DATA), "s", "f", weights=backend.build_frame(weights))


@pytest.mark.parametrize(
    ("options", "error_type", "fragment"),
    [
        ({"measure": "bm25"}, ValueError, "measure='bm25'"),
        ({"scheme": "sklearn"}, TypeError, "scheme='sklearn'"),
        ({"measure": "idf", "target": "s"}, TypeError, "target='s'"),
        ({"feature": "weight"}, ValueError, "feature='weight'"),
    ],
)
def test_invalid_fit_options_are_rejected(options, error_type, fragment):
    with raises_error(error_type, fragment):
        fit_on_backend(BACKENDS["pandas"], DATA | {"weight": DATA["f"]}, **options)


@pytest.mark.parametrize(("word", "keep_default_na"), [("null", True), ("NA", True), (None, False)])
@pytest.mark.parametrize("feature", ["f", ["g", "f"]])
def test_key_changed_by_csv_round_trip_is_rejected(backend, word, keep_default_na, feature):
    data = {"s": [1, 1, 2, 2], "g": [1] * 4, "f": [word, "a", "a", "b"], "n": [5, 1, 2, 3]}
    text = tw.fit_weights(pd.DataFrame(data), "s", feature).to_csv(index=False)
    weights = pd.read_csv(io.StringIO(text), keep_default_na=keep_default_na)
    with backend.raises_value_error(f"{word or 'null'}'", "CSV"):
        backend.get_scores(tw.bind_weights, data, feature=feature, weights=weights)


def test_group_without_weights_is_rejected(backend):
    weights = pd.DataFrame({"g": "en", "f": ["x"], "weight": [2.0]})
    with backend.raises_value_error("`weights`", "'fr'", "'g'"):
        backend.get_scores(
            tw.bind_weights, DATA | {"g": ["en"] * 4 + ["fr"]}, by="g", weights=weights
        )


@parametrize_backends(FRAME_TYPES)
def test_float_weights_match_decimal_keys(backend):
    data = {"s": [1, 1], "f": [Decimal("0.10"), Decimal("0.50")], "n": [1, 1]}
    assert backend.get_scores(tw.bind_weights, data, weights={0.1: 2, 0.5: 3})[
        "n_weighted"
    ].tolist() == [2, 3]


def test_version_1_weights_file_gives_same_scores(backend):
    """The file is the output of `fit_weights` on `DATA` in release 0.2.0."""
    weights = pd.read_parquet(ROOT / "tests" / "data" / "weights_version_1.parquet")
    expected = BACKENDS["pandas"].get_scores(tw.bind_information_weight, DATA)["n_weighted"]
    np.testing.assert_allclose(
        backend.get_scores(tw.bind_weights, DATA, weights=weights)["n_weighted"], expected
    )
