"""The keyness test on NumPy arrays or pandas Series, for the peers."""

import numpy as np
from scipy.special import erfc, xlogy

QUANTILE = 1.959963984540054**2


def compute_tail_factor(t):
    t = np.maximum(t, 1e-4)
    return 2 * ((1 + t) * np.log1p(t) - t) / t**2


@np.errstate(divide="ignore", invalid="ignore")
def score_table(a, y_w, n_i, N, moments=None):
    """`moments` has the squared and cubed residuals' sums, sum((n_u / N)^2) and the unit count."""
    b, c, d, h, r = n_i - a, y_w - a, N - n_i - y_w + a, n_i / N, y_w / N
    cells = (a, n_i * r), (b, n_i * (1 - r)), (c, y_w * (1 - h)), (d, (N - y_w) * (1 - h))
    G2 = statistic = np.abs(2 * sum(xlogy(o, o / e) for o, e in cells))
    U, R, S, scale, inflation, scores = a - y_w * h, a * d / N, b * c / N, 1, QUANTILE, {}
    if moments is not None:
        m2, m3, concentration, unit_count = moments
        binomial, scale, df = y_w * (1 - r), 1 - 1 / N, unit_count - 1
        effect = np.maximum(m2 / (1 - concentration) / binomial, 1 / scale)
        t, z2 = U * (1 - 2 * h) / (h * (1 - h) * binomial), U**2 / (h * (1 - h) * binomial * effect)
        burst = np.maximum(m3 / m2, effect * scale)
        factor = compute_tail_factor(t * burst / effect) / compute_tail_factor(t)
        statistic = G2 / effect * np.minimum(1, factor)
        student = (1.5 - df) * np.log1p(-np.minimum(np.minimum(statistic, z2) / df, 1 - 1e-9))
        statistic = np.minimum(np.maximum(statistic, student), scale * G2)
        scores["burstiness"] = np.maximum(1, effect * scale * (df - z2) / (df - 1))
        inflation = (df - 1) * np.expm1(QUANTILE / (df - 1.5)) * scores["burstiness"] / scale
    w = 2 * np.pi * scale
    margins = (1 + w * n_i) * (1 + w * (N - n_i)) * (1 + w * y_w) * (1 + w * (N - y_w))
    floor = np.sqrt(margins / ((1 + w * a) * (1 + w * b) * (1 + w * c) * (1 + w * d) * (1 + w * N)))
    p = np.minimum(1, np.maximum(floor * np.exp(-scale * G2 / 2), erfc(np.sqrt(statistic / 2))))
    model = ((a + d + 1) * S + (b + c + 1) * R) / N * inflation
    implied = U**2 * np.log(0.05) / np.log(np.clip(p, 1e-300, 0.525))
    spread = np.where(p < 0.05, np.minimum(model, implied), np.maximum(model, implied))
    root = 2 * R * S + spread + np.sqrt(spread * (4 * R * S + spread))
    low, high = np.log(2 * R**2 / root), np.log(root / (2 * S**2))
    estimate = np.clip(np.log((a + h) * (d + 1 - h) / ((b + h) * (c + 1 - h))), low, high)
    tested = {"keyness": statistic * np.sign(U), "p_value": p, "log_odds_ratio": estimate}
    return tested | {"conf_low": low, "conf_high": high} | scores


def compute_moments(sums, n_u):
    """`sums` has each feature's sums of powers of `y` and the units' sizes `n_u`."""
    N = n_u.sum()
    r = sums["n"] / N
    m2 = sums["yy"] - 2 * r * sums["yn"] + r**2 * (n_u**2).sum()
    m3 = sums["yyy"] - 3 * r * sums["yyn"] + 3 * r**2 * sums["ynn"] - r**3 * (n_u**3).sum()
    return m2, m3, (n_u**2).sum() / N**2, len(n_u)


def add_powers(df, n_u):
    y = df["n"].astype(float)
    return df.assign(yy=y * y, yn=y * n_u, yyy=y * y * y, yyn=y * y * n_u, ynn=y * n_u * n_u)


POWERS = ["n", "yy", "yn", "yyy", "yyn", "ynn"]
