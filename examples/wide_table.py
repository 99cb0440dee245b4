"""Find what sets each group of a table's rows apart: values, tails and combinations of columns.

Without a file, it explains the failures among 200,000 simulated events. There are four causes:
one customer, the largest 0.5% of payloads, one combination of three columns, and a missing token.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

import tidyweights as tw


def simulate_events(row_count: int = 200_000) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    events = pl.DataFrame(
        {
            "customer_id": rng.integers(1000, 1300, row_count),
            "payload": rng.lognormal(7, 1, row_count).round(),
            "region": rng.choice(["us", "eu", "asia", "africa", "oceania"], row_count),
            "version": rng.choice(["1.0", "1.1", "2.0", "2.1"], row_count),
            "platform": rng.choice(["ios", "android", "web"], row_count),
            "token": pl.Series(
                rng.choice(["bearer", "cookie", ""], row_count, p=[0.6, 0.395, 0.005])
            ),
            "latency": rng.exponential(80, row_count),
            "day": np.datetime64("2026-01-01") + rng.integers(90, size=row_count).astype("m8[D]"),
            "method": rng.choice(["GET", "POST", "PUT"], row_count),
            "cached": rng.random(row_count) < 0.3,
        }
    ).with_columns(pl.col("token").replace("", None))
    risk = (
        pl.when(customer_id=1042)
        .then(0.7)
        .when(pl.col("payload") > pl.col("payload").quantile(0.995))
        .then(0.7)
        .when(region="eu", version="2.0", platform="ios")
        .then(0.25)
        .when(pl.col("token").is_null())
        .then(0.5)
        .otherwise(0.01)
    )
    return events.with_columns(
        status=pl.when(risk > rng.random(row_count)).then(pl.lit("failed")).otherwise(pl.lit("ok"))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, help="a CSV file with commas, or Parquet")
    parser.add_argument("--set", default="status", help="the column that has the groups")
    parser.add_argument("--unit", help="the column of what was sampled, if that has several rows")
    parser.add_argument("--depth", type=int, default=3, help="the most columns in a combination")
    args = parser.parse_args()
    if args.path is None:
        df = simulate_events()
    elif not args.path.is_file():
        parser.error(f"{args.path} is not a file")
    elif args.path.suffix.lower() == ".parquet":
        df = pl.read_parquet(args.path)
    else:
        df = pl.read_csv(args.path, infer_schema_length=None)
    try:
        result = tw.compare_columns(df, args.set, unit=args.unit, depth=args.depth)
    except (TypeError, ValueError) as error:
        parser.error(str(error))

    found = result.filter(pl.col("p_adjusted") < 0.05, pl.col("keyness") > 0)
    if found.is_empty():
        print("No group stands out in any column.")
    for (group,), rows in found.partition_by(args.set, as_dict=True).items():
        print(f"{args.set}: {group}")
        best = rows.head(10).select(
            "column", pl.col("value").fill_null("missing"), "rate", "rate_other"
        )
        for column, value, rate, other in best.iter_rows():
            print(f"  {column} is {value}: {rate:.1%} here, against {other:.1%} elsewhere")


if __name__ == "__main__":
    main()
