"""Each verb as a polars user would write it with `.over()`, with no checks.

Each query also sums repeated pairs, and counts each pair once where that matters.
"""

from math import log, pi

import polars as pl

from benchmarks.peers.keyness import QUANTILE

n, y, y_w, n_i, N, K, d_w = map(pl.col, ["n", "y", "y_w", "n_i", "N", "K", "d_w"])


def add_totals[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame, *names: str) -> Frame:
    known = {
        "n_i": n.sum().over("s"),
        "y_w": n.sum().over("f"),
        "N": n.sum(),
        "K": pl.col("s").n_unique(),
        "W": pl.col("f").n_unique(),
        "d_w": pl.col("s").n_unique().over("f"),
        "rows": pl.len().over("s", "f"),
    }
    return df.with_columns(y=n.sum().over("s", "f"), **{name: known[name] for name in names})


def bind_log_odds[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame) -> Frame:
    c, k, k_, u, u_, v, v_, delta = map(pl.col, ["c", "k", "k_", "u", "u_", "v", "v_", "log_odds"])
    return (
        add_totals(df, "n_i", "y_w", "N")
        .with_columns(c=2 / pl.min_horizontal(y_w, N - y_w))
        .with_columns(k=(10 * n_i / N + c).clip(0, 1), k_=(10 * (N - n_i) / N + c).clip(0, 1))
        .with_columns(u=y + k * y_w, u_=y_w - y + k_ * y_w)
        .with_columns(v=n_i + k * N - u, v_=N - n_i + k_ * N - u_)
        .with_columns(log_odds=(u / v).log() - (u_ / v_).log())
        .select(
            *"sfn", delta, z_score=delta / (1 / u + 1 / u_ + (1 - k) / v + (1 - k_) / v_).sqrt()
        )
    )


def bind_keyness[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame) -> Frame:
    b, c, d, h, G2, p, R, S = map(pl.col, ["b", "c", "d", "h", "G2", "p", "R", "S"])
    model, implied, spread, root, low, high = map(pl.col, ["m", "i", "v", "root", "low", "high"])
    cells = (y, y_w * h), (b, (N - y_w) * h), (c, y_w * (1 - h)), (d, (N - y_w) * (1 - h))
    terms = [pl.when(o > 0).then(o * (o / e).log()).otherwise(0) for o, e in cells]
    floor = 1 / (1 + 2 * pi * N)
    for margin, cell in ((n_i, y), (N - n_i, d), (y_w, c), (N - y_w, b)):
        floor *= (1 + 2 * pi * margin) / (1 + 2 * pi * cell)
    return (
        add_totals(df, "n_i", "y_w", "N", "K", "W")
        .with_columns(b=n_i - y, c=y_w - y, d=N - n_i - y_w + y, h=n_i / N)
        .with_columns(G2=(2 * pl.sum_horizontal(terms)).abs(), R=y * (d / N), S=b * (c / N))
        .with_columns(p=pl.max_horizontal(floor.sqrt() * (G2 / -2).exp(), (G2 / 2).sqrt().erfc()))
        .with_columns(
            m=((y + d + 1) * S + (b + c + 1) * R) / N * QUANTILE,
            i=(R - S) ** 2 * log(0.05) / p.clip(1e-300, 0.525).log(),
        )
        .with_columns(v=pl.when((p < 0.05) == (model < implied)).then(model).otherwise(implied))
        .with_columns(root=2 * R * S + spread + (spread * (4 * R * S + spread)).sqrt())
        .with_columns(low=(2 * R**2 / root).log(), high=(root / (2 * S**2)).log())
        .select(
            *"sfn",
            keyness=G2 * (R - S).sign(),
            p_value=p.clip(upper_bound=1),
            p_adjusted=(p * K * pl.col("W")).clip(upper_bound=1),
            log_odds_ratio=((y + h) * (d + 1 - h) / ((b + h) * (c + 1 - h))).log().clip(low, high),
            conf_low=low,
            conf_high=high,
        )
    )


def bind_tf_idf[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame) -> Frame:
    df = add_totals(df, "n_i", "K", "d_w").select(*"sfn", tf=y / n_i, idf=(K / d_w).log())
    return df.with_columns(tf_idf=pl.col("tf") * pl.col("idf"))


def bind_bm25[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame) -> Frame:
    idf = (1 + (K - d_w + 0.5) / (d_w + 0.5)).log()
    score = idf * y * 2.2 / (y + 1.2 * (0.25 + 0.75 * n_i * K / N))
    return add_totals(df, "n_i", "N", "K", "d_w").select(*"sfn", bm25=score)


def bind_information_weight[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame) -> Frame:
    P0, P, c, absent, iw = map(pl.col, ["P0", "P", "c", "absent", "iw"])
    mean = iw.filter(pl.col("f").is_first_distinct()).mean()
    return (
        add_totals(df, "n_i", "y_w", "N", "rows")
        .with_columns(P0=n_i / N, c=0.1 / (y_w + 0.1))
        .with_columns(P=(y + 0.1 * P0) / (y_w + 0.1), absent=c * c.log())
        .with_columns(term=(P * (P / P0).log() - absent * P0) / pl.col("rows"))
        .with_columns(iw=pl.col("term").sum().over("f") + absent)
        .select(*"sfn", iw, n_weighted=n * (iw / mean) ** 2)
    )


def bind_weights[Frame: (pl.DataFrame, pl.LazyFrame)](df: Frame, table: Frame) -> Frame:
    joined = df.join(table, "f", "left", maintain_order="left")
    return joined.select(*"sfn", n_weighted=n * pl.col("weight").fill_null(0))


def count_features(df: pl.DataFrame) -> pl.DataFrame:
    return df.group_by("s", "f").len("n").sort("n", descending=True)


def top_features(df: pl.DataFrame) -> pl.DataFrame:
    return df.sort("z_score", descending=True).group_by("s").head(10)


def count_words(df: pl.DataFrame, key: str) -> pl.DataFrame:
    words = df.lazy().select(key, word=pl.col("t").str.to_lowercase().str.extract_all(r"\w+"))
    return words.explode("word").group_by(key, "word").len("n").sort("n", descending=True).collect()
