"""Each verb as a pandas user would write it, with no checks and no summing of repeated pairs."""

import numpy as np
import pandas as pd

from benchmarks.peers.keyness import POWERS, add_powers, compute_moments, score_table


def sum_by(df: pd.DataFrame, key: str | list[str], how: str = "sum") -> pd.Series:
    return df.groupby(key, observed=True)["n"].transform(how)


def bind_log_odds(df: pd.DataFrame) -> pd.DataFrame:
    y, y_w, n_i, N = df["n"], sum_by(df, "f"), sum_by(df, "s"), df["n"].sum()
    c = 2 / np.minimum(y_w, N - y_w)
    k, k_ = (np.minimum(1, 10 * size / N + c) for size in (n_i, N - n_i))
    u, u_ = y + k * y_w, y_w - y + k_ * y_w
    v, v_ = n_i + k * N - u, N - n_i + k_ * N - u_
    delta = np.log(u / v) - np.log(u_ / v_)
    variance = 1 / u + 1 / u_ + (1 - k) / v + (1 - k_) / v_
    return df.assign(log_odds=delta, z_score=delta / np.sqrt(variance))


def bind_keyness(df: pd.DataFrame) -> pd.DataFrame:
    return _add_scores(df, df["n"], sum_by(df, "f"))


def bind_unit_keyness(df: pd.DataFrame) -> pd.DataFrame:
    """There is a row for each unit `u` and feature."""
    units = df.groupby(["s", "u"])["n"]
    sums = add_powers(df, units.transform("sum")).groupby("f")[POWERS].transform("sum")
    moments = compute_moments(sums, units.sum().to_numpy(float))
    return _add_scores(df, sum_by(df, ["s", "f"]), sums["n"], moments)


def _add_scores(df: pd.DataFrame, y: pd.Series, y_w: pd.Series, moments=None) -> pd.DataFrame:
    counts = (x.to_numpy(float) for x in (y, y_w, sum_by(df, "s")))
    scores = score_table(*counts, float(df["n"].sum()), moments)
    test_count = df["s"].nunique() * df["f"].nunique()
    return df.assign(**scores, p_adjusted=np.minimum(1, scores["p_value"] * test_count))


def bind_tf_idf(df: pd.DataFrame) -> pd.DataFrame:
    tf, idf = df["n"] / sum_by(df, "s"), np.log(df["s"].nunique() / sum_by(df, "f", "size"))
    return df.assign(tf=tf, idf=idf, tf_idf=tf * idf)


def bind_bm25(df: pd.DataFrame) -> pd.DataFrame:
    y, d_w, K = df["n"], sum_by(df, "f", "size"), df["s"].nunique()
    idf = np.log(1 + (K - d_w + 0.5) / (d_w + 0.5))
    return df.assign(
        bm25=idf * y * 2.2 / (y + 1.2 * (0.25 + sum_by(df, "s") * (0.75 * K / y.sum())))
    )


def bind_information_weight(df: pd.DataFrame) -> pd.DataFrame:
    y_w, P0 = sum_by(df, "f"), sum_by(df, "s") / df["n"].sum()
    P, c = (df["n"] + 0.1 * P0) / (y_w + 0.1), 0.1 / (y_w + 0.1)
    absent = c * np.log(c)
    iw = sum_by(df.assign(n=P * np.log(P / P0) - absent * P0), "f") + absent
    return df.assign(iw=iw, n_weighted=df["n"] * (iw / iw[~df["f"].duplicated()].mean()) ** 2)


def bind_weights(df: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    return df.assign(n_weighted=df["n"] * df.merge(table, "left", "f")["weight"].fillna(0))


def count_features(df: pd.DataFrame) -> pd.DataFrame:
    if df["f"].dtype == "category":  # for which `value_counts` would list every possible pair
        return df.groupby(["s", "f"]).size().sort_values(ascending=False).reset_index(name="n")
    return df.value_counts(["s", "f"]).reset_index(name="n")


def top_features(df: pd.DataFrame) -> pd.DataFrame:
    return df.sort_values("z_score", ascending=False).groupby("s").head(10)
