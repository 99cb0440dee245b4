"""A slow reference for the keyness test, from each unit's residual in exact fractions.

It checks the package's sparse algebra. tests/comparison/test_validity.py checks the method.
"""

from fractions import Fraction
from math import erfc, exp, expm1, inf, log, log1p, nan, pi, prod, sqrt
from typing import NamedTuple

from scipy.stats import norm


class Unit(NamedTuple):
    #: 1 in the set and 0 in the baseline, or the rank for a trend.
    x: Fraction
    stratum: object
    y: Fraction
    n: Fraction


NO_EVIDENCE = {
    "keyness": 0, "p_value": 1, "log_odds_ratio": 0, "conf_low": nan, "conf_high": nan,
    "burstiness": 1, "tail_minima": (1, 1),
}  # fmt: skip


def split_strata(units):
    """Return the strata in which `x` varies."""
    strata = [[u for u in units if u.stratum == k and u.n] for k in {u.stratum for u in units}]
    return [stratum for stratum in strata if len({u.x for u in stratum}) > 1]


def compute_score_moments(strata):
    """Return U, its variance, the dispersion, the burst size, the skewness and the kurtosis."""
    U = binomial = variance = m2 = m3 = skew = kurtosis = 0
    for units in strata:
        N, T = sum(u.n for u in units), sum(u.y for u in units)
        mean = sum(u.x * u.n for u in units) / N
        c2, c3, c4 = (sum((u.x - mean) ** k * u.n for u in units) / N for k in (2, 3, 4))
        concentration = sum((u.n / N) ** 2 for u in units)
        residuals = [u.y - u.n * T / N for u in units]
        tokens = T * (1 - T / N) / (1 - min(1 / N, concentration))
        U += sum((u.x - mean) * u.y for u in units)
        binomial = binomial + c2 * tokens
        skew = skew + c3 * tokens
        kurtosis = kurtosis + (c4 - 3 * c2**2) * tokens
        variance += c2 * sum(e**2 for e in residuals) / (1 - concentration)
        m2, m3 = m2 + c2 * sum(e**2 for e in residuals), m3 + c2 * sum(e**3 for e in residuals)
    if not binomial:
        return None
    variance = max(variance, binomial)
    burst_size = max(variance / binomial, m3 / m2 if m2 > binomial / 10**6 else 0)
    return U, variance, variance / binomial, burst_size, skew / binomial, kurtosis / binomial


def compute_tail_factor(t):
    if t < 1e-3:
        return 1 - max(t, 0) / 3 + max(t, 0) ** 2 / 6
    return 2 * ((1 + t) * log1p(t) - t) / t**2


def compute_trend(units):
    if (moments := compute_score_moments(split_strata(units))) is None:
        return 0
    U, variance, _, burst_size, skew, kurtosis = moments
    sign = 1 if U > 0 else -1
    t = abs(U) * burst_size * max(sign * skew, sqrt(max(kurtosis, 0))) / variance
    return sign * U**2 / variance * compute_tail_factor(t)


def standardize_table(units):
    """Return the cells of the Mantel-Haenszel table and the total weight, or None."""
    strata, weight, sums, sizes = split_strata(units), 0, [0, 0], [0, 0]
    for stratum in strata:
        y, n = (
            [sum(getattr(u, name) for u in stratum if u.x == x) for x in (0, 1)] for name in "yn"
        )
        w = n[0] * n[1] / sum(n)
        weight += w
        for x in (0, 1):
            sums[x], sizes[x] = sums[x] + w * y[x] / n[x], sizes[x] + n[x]
    if not strata:
        return None
    a, c = (sums[x] / weight * sizes[x] for x in (1, 0))
    return a, sizes[1] - a, c, sizes[0] - c, weight


def compute_test(units, level=0.95, *, is_plain=False, trend=None):
    """Return the scores of one pair. `is_plain` takes the tokens as independent."""
    table, moments = standardize_table(units), compute_score_moments(split_strata(units))
    if table is None or moments is None:
        return NO_EVIDENCE
    a, b, c, d, weight = table
    n1, n0, N = a + b, c + d, a + b + c + d
    r, H = (a + c) / N, n1 / N
    expected = [n1 * r, n1 * (1 - r), n0 * r, n0 * (1 - r)]
    G2 = max(0, 2 * sum(o * log(o / e) for o, e in zip(table, expected, strict=False) if o))
    statistic, design_effect, scale, burstiness = G2, 1, 1, 1
    quantile = norm.isf((1 - level) / 2) ** 2
    if not is_plain:
        U, variance, dispersion, burst_size, skew, _ = moments
        design_effect = variance / (r * (1 - r) * (1 / n1 + 1 / n0) * weight**2)
        scale, z2 = dispersion / design_effect, U**2 / variance
        t_table = U * (1 - 2 * H) / sqrt(variance * N * r * (1 - r) * H * (1 - H) / design_effect)
        factor = compute_tail_factor(U * burst_size * skew / variance) / compute_tail_factor(
            t_table
        )
        statistic = G2 / design_effect * min(1, factor)
        df = sum(len(stratum) - 1 for stratum in split_strata(units))
        if df >= 7:
            student = -(df - 1.5) * log1p(-min(statistic / df, z2 / df, 1 - 1e-9))
            statistic = min(max(statistic, student), scale * G2)
        burstiness = max(1, dispersion * (df - z2) / max(df - 1, 1))
        quantile = (max(df, 2) - 1) * expm1(quantile / (max(df, 2) - 1.5))

    R, S = a * d / N, b * c / N
    if trend is None:
        top, bottom = (
            [1 + 2 * pi * scale * x for x in cells]
            for cells in ((n1, n0, a + c, b + d), (a, b, c, d, N))
        )
        floor = sqrt(prod(top) / prod(bottom)) * exp(-scale * G2 / 2)
        p = min(1, max(floor, erfc(sqrt(statistic / 2))))
    else:
        statistic = abs(trend) if trend * (R - S) > 0 else 0
        p = erfc(sqrt(statistic / 2))

    model = ((a + d + 1) * S + (b + c + 1) * R) / N * quantile * burstiness / scale
    implied = (R - S) ** 2 * log(1 - level) / log(min(max(p, 1e-300), 1 - level / 2))
    spread = min(model, implied) if p < 1 - level else max(model, implied)
    root = 2 * R * S + spread + sqrt(spread * (4 * R * S + spread))
    low, high = log(2 * R**2 / root) if R else -inf, log(root / (2 * S**2)) if S else inf
    bounds = [float(share) ** float((a + c) / design_effect) for share in (H, 1 - H)]
    return {
        "keyness": statistic if R > S else -statistic,
        "p_value": p,
        "log_odds_ratio": min(high, max(low, log((a + H) * (d + 1 - H) / ((b + H) * (c + 1 - H))))),
        "conf_low": low,
        "conf_high": high,
        "burstiness": burstiness,
        "tail_minima": (min(bounds[0], p if R > S else 1), min(bounds[1], p if R < S else 1)),
    }
