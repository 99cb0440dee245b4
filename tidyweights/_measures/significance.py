"""The keyness test, from sums over units to a statistic, a p-value and an interval.

`bind_keyness` evaluates these expressions in its graph, and the comparisons on arrays. The step
numbers are those of docs/keyness.md.
"""

from collections.abc import Callable
from functools import reduce
from math import inf, nan, pi
from math import log as log_float
from operator import add, mul
from statistics import NormalDist
from typing import Any, NamedTuple

from tidyweights._expressions.nodes import (
    Expression,
    Operand,
    clip_lower,
    clip_upper,
    erfc,
    exp,
    log,
    log1p,
    maximum,
    minimum,
    sqrt,
    where,
)
from tidyweights._expressions.request import Scores
from tidyweights._measures.power_sums import PowerSums

#: With fewer degrees of freedom, the Student correction is anticonservative on text.
MIN_STUDENT_DF = 7


class ContingencyTable(NamedTuple):
    """[[a, b], [c, d]]: the set above its baseline, and the feature left of all others."""

    a: Expression
    b: Expression
    c: Expression
    d: Expression
    has_evidence: Expression


def build_contingency_table(
    y: Expression, n: Expression, y_: Expression, n_: Expression
) -> ContingencyTable:
    """Return the table, in which a cell that is only the rounding error of a total is 0."""
    cells = (n - y, n), (y_, y + y_), (n_ - y_, n + n_)
    b, c, d = (where(cell > 1e-13 * total, cell, 0) for cell, total in cells)
    return ContingencyTable(y, b, c, d, (n > 0) & (c + d > 0) & (y + c > 0) & (b + d > 0))


class NullMoments[T](NamedTuple):
    """Sums over strata for the score `U = sum(contrast_u * y_u)` under the null hypothesis."""

    #: The variance of U if tokens are independent, and as estimated from the units' residuals.
    binomial: T
    variance: T
    #: The residuals' second and third moments, whose ratio is the typical burst size.
    m2: T
    m3: T
    #: `binomial`, with the contrast's third moment in place of its second.
    skew: T


def compute_residual_moments(counts: PowerSums[Expression], sizes: PowerSums[Expression]) -> Scores:
    """Return a stratum's sums of `(y_u - r n_u)^k`, expanded so that zeros need no rows."""
    r = counts.y / sizes.y
    return {
        "binomial": counts.y * clip_lower(1 - r, 0),
        "m2": counts.yy - r * (2 * counts.yn - r * sizes.yy),
        "m3": counts.yyy - r * (3 * counts.yyn - r * (3 * counts.ynn - r * sizes.yyy)),
    }


def compute_corrections(sizes: PowerSums[Expression]) -> Scores:
    """Return a stratum's factors for the estimated rate: `N / (N - 1)` for units of size 1."""
    concentration = sizes.yy / sizes.y**2
    has_several_units = concentration < 1 - 1e-9
    return {
        "tokens": where(has_several_units, 1 / (1 - minimum(1 / sizes.y, concentration)), 1),
        "units": where(has_several_units, 1 / (1 - concentration), 0),
    }


def combine_moments(
    c2: Any, c3: Any, corrections: Any, moments: Any, sum_products: Callable[[Any, Any], Any] = mul
) -> NullMoments[Any]:
    """Weight each stratum's `moments` by the contrast's second and third moments in it."""
    return NullMoments(
        sum_products(c2 * corrections["tokens"], moments["binomial"]),
        sum_products(c2 * corrections["units"], moments["m2"]),
        sum_products(c2, moments["m2"]),
        sum_products(c2, moments["m3"]),
        sum_products(c3 * corrections["tokens"], moments["binomial"]),
    )


def compute_contrast_moments(h: Any) -> tuple[Any, Any]:
    """Return the second and third moments of membership in a set with the share `h`."""
    c2 = h * (1 - h)
    return c2, c2 * (1 - 2 * h)


def _estimate_variance(null: NullMoments[Expression]) -> tuple[Expression, Expression, Expression]:
    """Return the variance of U, its ratio to the binomial variance, and the burst size."""
    variance = maximum(null.variance, null.binomial)
    dispersion = variance / null.binomial
    burst_size = where(null.m2 > 1e-6 * null.binomial, null.m3 / null.m2, 0)
    return variance, dispersion, maximum(burst_size, dispersion)


def _compute_tail_factor(t: Expression) -> Expression:
    """Return the Poisson deviance over z^2, where `t` is z times the skewness. 1 for `t <= 0`."""
    t = clip_lower(t, 0)
    return where(t < 1e-3, 1 - t / 3 + t**2 / 6, 2 * ((1 + t) * log1p(t) - t) / t**2)


def _compute_deviance(observed: Expression, relative_excess: Expression) -> Expression:
    """Return `observed * ln(observed / expected)`, without cancellation in a large table."""
    return where(relative_excess > -1, observed * log1p(relative_excess), 0)


def compute_trend_test(
    U: Expression, kurtosis: Expression, null: NullMoments[Expression]
) -> Scores:
    """Return Cochran and Armitage's test, with steps 2 and 3."""
    variance, _, burst_size = _estimate_variance(null)
    sign = where(U < 0, -1, 1)
    # A symmetric but peaked contrast has heavy tails on both sides.
    asymmetry = maximum(
        sign * null.skew / null.binomial, sqrt(clip_lower(kurtosis / null.binomial, 0))
    )
    statistic = U**2 / variance * _compute_tail_factor(sign * U * burst_size * asymmetry / variance)
    return {"keyness": where(null.binomial > 0, sign * statistic, 0)}


def compute_keyness_test(
    table: ContingencyTable,
    level: float,
    null: NullMoments[Expression] | None = None,
    weight: Expression | None = None,
    df: Expression | None = None,
    trend_keyness: Expression | None = None,
) -> Scores:
    """Test `table`. Without `null`, tokens are independent, and the statistic is the plain G2.

    `weight` is the sum of the Mantel-Haenszel weights, and `df` the number of units less that of
    strata. `trend_keyness` replaces the table's own statistic.
    """
    a, b, c, d, has_evidence = table
    n1, n0, hits, misses = a + b, c + d, a + c, b + d
    N = n1 + n0
    H, H_, R, S = n1 / N, n0 / N, a * d / N, b * c / N

    # 1. Each cell differs from its expectation by the same amount, up to sign.
    excess, deficit = R - S, S - R
    cells = (
        (a, excess / (hits * H)),
        (b, deficit / (misses * H)),
        (c, deficit / (hits * H_)),
        (d, excess / (misses * H_)),
    )
    G2 = 2 * clip_lower(reduce(add, (_compute_deviance(*cell) for cell in cells)), 0)

    design_effect: Operand = 1.0
    scale: Operand = 1.0
    inflation: Operand = NormalDist().inv_cdf((1 - level) / 2) ** 2
    statistic, scores = G2, {}
    if null is not None and weight is not None and df is not None:
        # 2. Rao and Scott's design effect. `scale * G2` is the statistic for independent tokens.
        has_evidence &= null.binomial > 0
        variance, dispersion, burst_size = _estimate_variance(null)
        table_weight = n1 * H_
        table_variance = table_weight * (hits / N) * (misses / N)
        U = excess * (weight / table_weight)
        design_effect = variance / table_variance * (table_weight / weight) ** 2
        scale, z2 = dispersion / design_effect, U**2 / variance

        # 3. The tail of the units' bursts, relative to that of the scaled table.
        t_units = U / variance * burst_size * (null.skew / null.binomial)
        t_table = excess / table_variance * (H_ - H)
        skew_factor = clip_upper(_compute_tail_factor(t_units) / _compute_tail_factor(t_table), 1)
        statistic = G2 / design_effect * skew_factor

        # 4. With few units, the null variance includes the effect itself.
        student = (1.5 - df) * log1p(0 - clip_upper(minimum(statistic, z2) / df, 1 - 1e-9))
        statistic = where(
            df >= MIN_STUDENT_DF, minimum(maximum(statistic, student), scale * G2), statistic
        )

        burstiness = clip_lower(dispersion * (df - z2) / clip_lower(df - 1, 1), 1)
        scores["burstiness"] = where(has_evidence, burstiness, 1)
        df = clip_upper(clip_lower(df, 2), 1e6)
        inflation = (df - 1) * (exp(inflation / (df - 1.5)) - 1) * burstiness / scale

    if trend_keyness is None:
        # 5. A p-value is at least the probability of the observed table, by Stirling's formula.
        width = 2 * pi * scale
        ratios = (
            (1 + width * x) / (1 + width * y) for x, y in ((n1, a), (n0, d), (hits, c), (misses, b))
        )
        probability = sqrt(reduce(mul, ratios) / (1 + width * N)) * exp(G2 * scale / -2)
        p_value = clip_upper(maximum(probability, erfc(sqrt(statistic / 2))), 1)
    else:
        statistic = where(trend_keyness * excess > 0, sqrt(trend_keyness**2), 0)
        p_value = erfc(sqrt(statistic / 2))

    # 6. Sato's interval excludes 0 exactly if `spread < excess^2`, which is made to match the test.
    model = ((a + d + 1) * S + (b + c + 1) * R) / N * inflation
    log_p = log(clip_upper(clip_lower(p_value, 1e-300), 1 - level / 2))
    implied = excess**2 * (log_float(1 - level) / log_p)
    spread = where(p_value < 1 - level, minimum(model, implied), maximum(model, implied))
    root = 2 * R * S + spread + sqrt(spread * (4 * R * S + spread))
    low, high = where(R > 0, log(2 * R**2 / root), -inf), where(S > 0, log(root / (2 * S**2)), inf)
    estimate = log((a + H) * (d + H_) / ((b + H) * (c + H_)))
    estimate = where(root > 0, minimum(high, maximum(low, estimate)), estimate)

    # 7. The smallest attainable p-value of each tail has all occurrences on one side.
    def compute_tail_minimum(share: Expression, is_observed: Expression) -> Expression:
        bound = exp(log(share) * (hits / design_effect))
        return where(has_evidence, where(is_observed, minimum(bound, p_value), bound), 1)

    return {
        "keyness": where(has_evidence & (statistic > 0), where(excess < 0, -1, 1) * statistic, 0),
        "p_value": where(has_evidence, p_value, 1),
        "log_odds_ratio": where(has_evidence, estimate, 0),
        "conf_low": where(has_evidence, low, nan),
        "conf_high": where(has_evidence, high, nan),
        **scores,
        "p_min_upper": compute_tail_minimum(H, excess > 0),
        "p_min_lower": compute_tail_minimum(H_, excess < 0),
    }
