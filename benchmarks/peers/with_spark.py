"""The weighted log odds as a PySpark user would write it: with pairs summed, and no checks."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def bind_log_odds(df: DataFrame) -> DataFrame:
    def sum_by(name: str, *keys: str) -> DataFrame:
        return df.groupBy(*keys).agg(F.sum("n").cast("double").alias(name))

    y, y_w, n_i, N = map(F.col, ["y", "y_w", "n_i", "total"])
    c = 2 / F.least(y_w, N - y_w)
    k, k_ = (F.least(F.lit(1), 10 * size / N + c) for size in (n_i, N - n_i))
    u, u_ = y + k * y_w, y_w - y + k_ * y_w
    v, v_ = n_i + k * N - u, N - n_i + k_ * N - u_
    delta = F.log(u / v) - F.log(u_ / v_)
    z = delta / F.sqrt(1 / u + 1 / u_ + (1 - k) / v + (1 - k_) / v_)
    return (
        df.join(sum_by("y", "s", "f"), ["s", "f"])
        .join(sum_by("n_i", "s"), "s")
        .join(sum_by("y_w", "f"), "f")
        .crossJoin(sum_by("total"))
        .select("s", "f", "n", delta.alias("log_odds"), z.alias("z_score"))
    )
