"""The tables that are timed."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import tidyweights as tw

DATA_DIRECTORY = Path(
    os.environ.get("TIDYWEIGHTS_DATA", Path(__file__).parents[2] / "shared" / "data")
)
M = 1_000_000


def generate_pairs(
    row_count: int, set_count: int, feature_count: int, keys: str, order: str, prefix: str = "word"
) -> pl.DataFrame:
    """Return distinct pairs `s` and `f`, and `n`. With many sets, the features are Zipfian."""
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, feature_count + 1) if set_count > 100 else np.ones(feature_count)
    draw_count = int(row_count * 1.8)
    f = rng.permutation(feature_count).repeat(rng.multinomial(draw_count, weights / weights.sum()))
    pairs = pl.Series(rng.integers(set_count, size=draw_count) * feature_count + f).unique().sort()
    s, f = np.divmod(pairs.sample(row_count, shuffle=True, seed=0).to_numpy(), feature_count)
    df = pl.DataFrame({"s": s, "f": f, "n": rng.zipf(2, row_count).clip(1, 10_000)})
    if order == "by set":
        df = df.sort("s", maintain_order=True)
    elif order == "by count":
        df = df.sort("n", descending=True, maintain_order=True)
    if keys != "integer":
        df = df.with_columns(s="doc" + pl.col("s").cast(str), f=prefix + pl.col("f").cast(str))
    if keys == "categorical":
        df = df.with_columns(pl.col(key).cast(pl.Categorical(key)) for key in "sf")
    return df


def read_table(name: str, **columns: str) -> pl.DataFrame:
    return pl.read_parquet(DATA_DIRECTORY / f"{name}.parquet").select(**columns)


def generate_unit_counts(row_count: int, feature_count: int = 0) -> pl.DataFrame:
    """Return about `row_count` rows: 8 sets `s`, 300 rows a unit `u`, and Zipfian features."""
    rng, draw_count = np.random.default_rng(0), int(row_count * 1.45)
    weights = 1 / np.arange(1, (feature_count or row_count // 10) + 1)
    f = rng.choice(len(weights), draw_count, p=weights / weights.sum())
    df = pl.DataFrame({"u": np.sort(rng.integers(row_count // 300, size=draw_count)), "f": f})
    df = df.group_by("u", "f", maintain_order=True).agg(n=pl.len().cast(pl.Int64))
    return df.with_columns(s="set" + (pl.col("u") % 8).cast(str), f="word" + pl.col("f").cast(str))


def generate_wide(row_count: int, seed: int = 0) -> pl.DataFrame:
    """Return 5 sets `s` and 20 columns. The first 10 or 12 have each kind of column too."""
    rng = np.random.default_rng(seed)

    def draw_labels(count: int) -> pl.Series:
        return "label " + pl.Series(rng.integers(count, size=row_count)).cast(str)

    columns = {"s": draw_labels(5), "age": rng.integers(18, 90, row_count)}
    columns["joined"] = np.datetime64("2020-01-01", "us") + rng.integers(
        10**14, size=row_count
    ).astype("m8[us]")
    for index, count in enumerate((3, 12, 5)):
        amounts = np.where(rng.random(row_count) < 0.1, np.nan, rng.lognormal(3, 1, row_count))
        columns |= {f"text{count}": draw_labels(count), f"flag{index}": rng.random(row_count) < 0.3}
        columns |= {f"amount{index}": amounts, f"grade{index}": rng.integers(1, 6, row_count)}
    columns |= {f"text{count}": draw_labels(count) for count in (2, 8, 50, 200, 1000)}
    return pl.DataFrame(columns | {"visits": rng.poisson(20, row_count)})


def read_texts(copies: range = range(1), *, is_short: bool = False) -> pl.DataFrame:
    """Return the addresses, or their sentences, as texts `t` of parties `s` with an index `d`.

    A copy has 1.8M tokens. Each has its own spelling of the long words, so the vocabulary grows.
    """
    df = tw.datasets.state_of_the_union("polars", since=1790).select(s="party", t="text")
    text = pl.col("t")
    if is_short:
        df = df.with_columns(text.str.split(". ")).explode("t")
    suffixes = [
        "".join(chr(97 + int(digit)) for digit in str(copy)) * (copy > 0) for copy in copies
    ]
    parts = (df.with_columns(text.str.replace_all("[a-z]{9,}", "${0}" + x)) for x in suffixes)
    return pl.concat(parts, rechunk=True).with_row_index("d")


PAIRS = {
    "1k": lambda: (
        tw.datasets.austen(library="polars").select(s="book", f="word", n="n").sample(1000, seed=0)
    ),
    "bigrams": partial(read_table, "austen_bigram_counts", s="book", f="bigram", n="n"),
    "recipes": partial(read_table, "recipe_counts", s="recipe", f="ingredient", n="n"),
    "1M": partial(generate_pairs, M, 3_000, 50_000, "string", "shuffled"),
    "10M-string": partial(generate_pairs, 10 * M, 30_000, 500_000, "string", "shuffled"),
    "10M-category": partial(generate_pairs, 10 * M, 40, 500_000, "categorical", "by set"),
    "10M-integer": partial(generate_pairs, 10 * M, 30_000, 500_000, "integer", "by count"),
    # Not used for tuning: few sets, and many long features.
    "10M-held-out": partial(
        generate_pairs, 10 * M, 12, 2 * M, "string", "by count", "/catalogue/item/"
    ),
}
UNIT_COUNTS = {
    "recipes": partial(read_table, "recipe_counts", s="cuisine", u="recipe", f="ingredient", n="n"),
    "300k": partial(generate_unit_counts, 300_000),
    "3M": partial(generate_unit_counts, 3 * M),
}
TEXTS = {
    "long-2M": read_texts,
    "short-2M": partial(read_texts, is_short=True),
    "long-18M": partial(read_texts, range(10)),
    "short-18M": partial(read_texts, range(10), is_short=True),
    # Not used for tuning.
    "novels": lambda: read_table("austen_lines", s="book", t="text").with_row_index("d"),
}
