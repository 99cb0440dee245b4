"""The same numbers as R, vectorizers, scikit-learn and SciPy."""

import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import chi2_contingency, hypergeom
from sklearn.feature_extraction.text import TfidfTransformer

import tidyweights as tw
from tests.backends import ALL_ENGINES, ROOT, assert_scores, get_external_data, parametrize_backends

DATA = ROOT / "tests" / "data"
CASES = json.loads((DATA / "cases.json").read_text())
R = pl.read_parquet(DATA / "expected_r.parquet")
BOOKS = R.select(s="book", f="word", n="n").to_arrow()
CHAPTERS = tw.datasets.austen(chapters=True, library="polars").join(
    pl.read_parquet(DATA / "expected_vectorizers.parquet"), on="word"
)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["shows"])
def test_cases(backend, case):
    columns = map(list, zip(*case["rows"], strict=True))
    data = dict(zip(["s", "f", "n", "unit"], columns, strict=False))
    scores = backend.get_scores(getattr(tw, case["function"]), data, **case["options"])
    assert_scores(scores, case["expected"], rtol=1e-8, atol=1e-14)
    if "p_value" in scores:
        np.testing.assert_allclose(scores["p_value"], case["expected"]["p_value"], rtol=1e-8)


@pytest.mark.parametrize(
    ("verb", "options", "columns"),
    [
        (tw.bind_log_odds, {"unweighted": False}, {"z_score": "z_2019"}),
        (tw.bind_tf_idf, {}, {"tf": "tf", "idf": "idf", "tf_idf": "tf_idf"}),
        (tw.tidylo.bind_log_odds, {}, {"log_odds_weighted": "tidylo_weighted"}),
        (
            tw.tidylo.bind_log_odds,
            {"unweighted": True},
            {"log_odds": "tidylo_log_odds", "log_odds_weighted": "tidylo_weighted"},
        ),
        (
            tw.tidylo.bind_log_odds,
            {"unweighted": True, "uninformative": True},
            {"log_odds": "tidylo_flat_log_odds", "log_odds_weighted": "tidylo_flat_weighted"},
        ),
    ],
)
def test_scores_match_r(backend, verb, options, columns):
    expected = {ours: R[theirs] for ours, theirs in columns.items()}
    assert_scores(backend.get_scores(verb, BOOKS, **options), expected)


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("iw_books", {"set": "book"}),
        ("iw_chapters", {}),
        ("iw_chapters_approximate", {"approximate_prior": True}),
        ("iw_chapters_grouped", {"feature_group": "length"}),
        ("transformer_chapters", {}),
        ("transformer_chapters_by_book", {"target": "book"}),
    ],
)
def test_vectorizers(backend, column, options):
    length = pl.when(pl.col("word").str.len_chars() > 5).then(1).otherwise(0)
    table = CHAPTERS.select("book", "chapter", "n", f="word", length=length).to_arrow()
    options = {"set": ["book", "chapter"]} | options
    if column.startswith("iw"):
        scores = backend.get_scores(tw.bind_information_weight, table, **options)
        np.testing.assert_allclose(scores["iw"], CHAPTERS[column], rtol=1e-9)
    else:
        options |= {"prior_strength": 1e-4, "approximate_prior": True}
        scores = backend.get_scores(tw.bind_information_weight, table, **options)
        np.testing.assert_allclose(
            scores["n_weighted"], CHAPTERS[column] * CHAPTERS["n"], rtol=1e-6
        )


def flatten_grid(grid):
    s, f = np.indices(grid.shape).reshape(2, -1)
    return {"s": s, "f": f, "n": grid.ravel()}


@parametrize_backends(ALL_ENGINES)
def test_tf_idf_matches_scikit_learn(backend):
    grid = np.random.default_rng(0).poisson(0.8, (20, 30))
    scores = backend.get_scores(tw.bind_tf_idf, flatten_grid(grid), scheme="sklearn")
    expected = TfidfTransformer().fit_transform(grid).toarray().ravel()
    np.testing.assert_allclose(scores["tf_idf"], expected, rtol=1e-9)


@parametrize_backends(ALL_ENGINES)
def test_keyness_matches_scipy(backend):
    grid = np.random.default_rng(0).geometric(0.03, (4, 12)) - 1
    scores = backend.get_scores(tw.bind_keyness, flatten_grid(grid), unit=None)
    for row, ((i, w), y) in enumerate(np.ndenumerate(grid)):
        n, y_w = grid[i].sum(), grid[:, w].sum()
        cells = [[y, n - y], [y_w - y, grid.sum() - n - y_w + y]]
        test = chi2_contingency(cells, correction=False, lambda_="log-likelihood")
        assert abs(scores["keyness"][row]) == pytest.approx(test.statistic, rel=1e-9)
        # The p-value's floor is the table's probability, by Stirling's formula to within 2%.
        floor = hypergeom.pmf(y, grid.sum(), y_w, n)
        tolerance = 0.02 if floor > 0.98 * test.pvalue else 1e-9
        assert scores["p_value"][row] == pytest.approx(
            max(test.pvalue, floor), rel=tolerance, abs=0
        )


@parametrize_backends(ALL_ENGINES)
def test_p_values_match_erfc_in_far_tail(backend):
    excess = np.unique(np.geomspace(1, 12_000, 150).astype(int))
    n = 200_000 + np.outer(excess, [1, -1, -1, 1]).ravel()
    data = {"g": excess.repeat(4), "s": [0, 0, 1, 1] * len(excess), "f": [0, 1] * 2 * len(excess)}
    scores = backend.get_scores(tw.bind_keyness, data | {"n": n}, by="g", unit=None)
    expected = [math.erfc(math.sqrt(abs(G2) / 2)) for G2 in scores["keyness"]]
    assert min(filter(None, expected)) < 1e-270
    np.testing.assert_allclose(scores["p_value"], expected, rtol=1e-10, atol=1e-305)


@parametrize_backends(ALL_ENGINES)
def test_bind_information_weight_matches_published_value(backend):
    recipes = pl.read_parquet(get_external_data("recipe_counts.parquet")).rename(
        {"ingredient": "f"}
    )
    iw = backend.get_scores(tw.bind_information_weight, recipes.to_arrow(), set="cuisine")["iw"]
    assert iw[recipes["f"].index_of("sake")] == pytest.approx(2.7023532028001647, rel=1e-13)


def test_top_ingredients_match_published_table(backend):
    recipes = pl.read_parquet(get_external_data("recipe_counts.parquet")).rename(
        {"ingredient": "f"}
    )
    expected = pd.read_csv(get_external_data("expected_cuisine_top3.csv"))
    options = {"target": "cuisine", "prior_strength": 1e-4, "approximate_prior": True}
    scores = backend.get_scores(
        tw.bind_information_weight, recipes.to_arrow(), set="recipe", **options
    )
    sums = tw.count_features(recipes.with_columns(**scores), "cuisine", "f", "n_weighted")
    top = tw.top_features(sums, "cuisine", "f", "n", k=3)
    assert top["cuisine"].to_list() == expected.cuisine.tolist()
    assert top["f"].to_list() == expected.ingredient.tolist()


def test_bundled_counts_are_those_of_r():
    ours = tw.datasets.austen(library="polars")
    assert ours.sort("book", "word").equals(R.select("book", "word", "n").sort("book", "word"))
    assert pa.table(tw.datasets.austen()).to_pydict() == ours.to_dict(as_series=False)
