"""The test against other packages' tests, exact tests, shuffled labels and planted effects."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable, Table

import tidyweights as tw


def compare_tables(tables, **options):
    """Return the row of the first set and feature, for strata x sets x features counts."""
    k, s, f = np.indices(np.shape(tables)).reshape(3, -1)
    df = pd.DataFrame({"k": k, "s": s, "f": f, "n": np.ravel(tables)})
    return tw.compare_sets(df, "s", "f", unit=None, min_count=1, **options).query("f == 0").iloc[0]


@pytest.mark.parametrize("seed", range(5))
def test_strata_match_statsmodels(seed):
    """Ours is a G2 on the standardized table, so it equals the Mantel-Haenszel test to first order.

    That leaves 3% in z. The standardized odds ratio is marginal and has a pseudocount, where
    theirs is conditional, which leaves 3% in its logarithm at rates below 15%.
    """
    rng = np.random.default_rng(seed)
    sizes, odds = rng.integers(300, 1500, (6, 2)), rng.uniform(0.03, 0.1, (6, 1)) * [1.5, 1]
    hits = rng.binomial(sizes, odds / (1 + odds))
    tables = np.stack([hits, sizes - hits], axis=2)
    row, expected = compare_tables(tables, strata="k"), StratifiedTable(list(tables))
    assert row.log_odds_ratio == pytest.approx(expected.logodds_pooled, rel=0.03)
    assert stats.norm.isf(row.p_value / 2) == pytest.approx(
        stats.norm.isf(expected.test_null_odds().pvalue / 2), rel=0.03
    )
    assert [row.conf_low, row.conf_high] == pytest.approx(
        expected.logodds_pooled_confint(), abs=0.02
    )


def test_strata_remove_simpsons_paradox():
    tables = [[[81, 6], [234, 36]], [[192, 71], [55, 25]]]  # Charig et al. (1986), kidney stones.
    assert compare_tables(tables).keyness < 0 < compare_tables(tables, strata="k").keyness


@pytest.mark.parametrize(
    ("gains", "losses"), [(15, 5), (30, 18), (12, 2), (9, 0), (38, 0), (60, 20)]
)
def test_pairs_match_mcnemar_mid_p(gains, losses):
    """An asymptotic p-value against an exact one: z agrees to 10% from 9 discordant pairs."""
    pairs = (
        [[[1, 0], [0, 1]]] * gains
        + [[[0, 1], [1, 0]]] * losses
        + [[[0, 1], [0, 1]]] * 200
        + [[[1, 0], [1, 0]]] * 5
    )
    exact = stats.binom(gains + losses, 0.5)
    mid_p = 2 * exact.cdf(losses) - exact.pmf(losses)
    assert stats.norm.isf(compare_tables(pairs, strata="k").p_value / 2) == pytest.approx(
        stats.norm.isf(mid_p / 2), rel=0.1
    )


@pytest.mark.parametrize(
    "table", [[[0, 300], [5, 495]], [[7, 93], [0, 900]], [[4, 0], [30, 200]], [[0, 50], [20, 30]]]
)
def test_zero_cell_matches_fisher_mid_p(table):
    """Twice the one-sided mid-p is the table's probability. Stirling's formula is within 2%."""
    (a, b), (c, d) = table
    exact = stats.hypergeom.pmf(a, a + b + c + d, a + c, a + b)
    assert compare_tables([table]).p_value == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("hits", [[20, 26, 31, 40], [50, 41, 44, 30], [10, 14, 12, 15]])
def test_trend_matches_cochran_armitage(hits):
    """Equal groups have equally spaced ranks and no skewness, so the two tests are the same."""
    table = np.column_stack([hits, np.subtract(200, hits)])
    expected = Table(table).test_ordinal_association()
    assert compare_tables([table], trend=True).p_value == pytest.approx(expected.pvalue, rel=1e-9)


@pytest.mark.parametrize("level", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(
    "options",
    [{"set": "recent"}, {"set": "party", "strata": "era"}, {"set": "year", "trend": True}],
    ids=str,
)
def test_interval_excludes_zero_exactly_if_significant(options, level):
    df = tw.datasets.state_of_the_union().assign(
        recent=lambda x: x.year > 1990, era=lambda x: x.year // 20
    )
    result = tw.compare_texts(df, text="text", level=level, **options).dropna(subset="conf_low")
    assert ((result.conf_low > 0) | (result.conf_high < 0)).equals(result.p_value < 1 - level)
    assert result.log_odds_ratio.between(result.conf_low, result.conf_high).all()


def test_six_replicates_detect_planted_changes():
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(4, 1, 2000), (12, 1))
    means[:6, :20] /= 8
    counts = tw.from_sparse(rng.poisson(means * rng.gamma(100, 0.01, means.shape)))
    result = tw.compare_sets(counts.assign(arm=counts["set"] < 6), "arm", "feature", unit="set")
    found = result.query("arm and p_adjusted < 0.05")
    assert (found.feature < 20).sum() >= 18
    assert found.query("feature < 20").log_odds_ratio.median() == pytest.approx(-np.log(8), abs=0.1)


def build_survey(rng, row_count=600):
    """Return answers that depend on `site` and on the weight, as do the labels on `site`."""
    site, weight = rng.integers(4, size=row_count), rng.lognormal(0, 0.8, row_count)
    df = pd.DataFrame(
        rng.random((row_count, 25)) < 0.1 + 0.1 * site[:, None] + 0.1 * (weight > 1)[:, None]
    )
    dose = rng.binomial(4, 0.2 + 0.2 * site)
    return df.assign(s=rng.choice(3, row_count, p=[0.6, 0.3, 0.1]), site=site, w=weight, dose=dose)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"weight": "w"},
        {"n": "n"},
        {"reference": 0},
        {"by": "site"},
        {"set": "dose", "trend": True, "strata": "site"},
        {"set": "dose", "trend": True, "strata": "site", "weight": "w"},
    ],
    ids=str,
)
def test_null_tables_rarely_have_discovery(options):
    """At a true rate of 5%, more than 11 of 100 runs has a probability below 0.005."""
    discoveries = 0
    for seed in range(100):
        df, columns = build_survey(np.random.default_rng(seed)), list(range(25))
        if "n" in options:
            df, columns = df.value_counts(["s", *range(8)]).reset_index(name="n"), list(range(8))
        discoveries += (
            tw.compare_columns(df, **{"set": "s", "columns": columns} | options).p_adjusted.min()
            < 0.05
        )
    assert discoveries <= 11
