"""Selection of the passages for a page's rows."""

import numpy as np
import polars as pl

from tidyweights._explorer import limits
from tidyweights._explorer.corpus import Corpus
from tidyweights._text.passages import extract_passages


def select_passages(
    corpus: Corpus, rows: pl.DataFrame, words: pl.DataFrame, examples: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return `rows` with the passage indices `here` and `elsewhere`, and the passages.

    Rows get passages in order of `priority`, up to the limits. The others have null.
    """
    slots = rows.filter(pl.col("priority") < limits.MAX_PASSAGE_COUNT)
    slots = slots.select("priority", "group", "word", "set")
    sample = _sample_occurrences(corpus, words.join(slots, "word", "semi"), examples)
    here = slots.join(sample, ["word", "set"], maintain_order="right")
    if corpus.options.reference is not None:
        sample = sample.join(
            corpus.sets.filter("is_reference"), "set", "semi", maintain_order="left"
        )
    # At most `examples` of a word's first occurrences are in the row's own set.
    elsewhere = (
        slots.rename({"set": "own_set"})
        .join(
            _limit_rows(sample, 3 * examples, "group", "word"),
            ["group", "word"],
            maintain_order="right",
        )
        .filter(pl.col("set") != pl.col("own_set"))
        .unique(["priority", "context"], keep="first", maintain_order=True)
    )
    sides = {"here": here, "elsewhere": _limit_rows(elsewhere, examples, "priority")}
    keys = ["position", "length"]
    used = pl.concat(side.select("priority", "set", "row", *keys) for side in sides.values())
    used = used.sort("priority", *keys).unique(keys, keep="first", maintain_order=True)
    passages = _extract_texts(corpus, used.head(limits.MAX_PASSAGE_COUNT + 1))
    size = pl.sum_horizontal(pl.col("left", "match", "right").str.len_bytes()).cum_sum()
    is_over = (size > limits.MAX_PASSAGE_BYTES) | (pl.row_index() >= limits.MAX_PASSAGE_COUNT)
    end = passages.select(pl.col("priority").filter(is_over).min()).item()
    is_included = pl.col("priority") < (limits.MAX_PASSAGE_COUNT if end is None else end)
    # In reading order, overlapping passages are adjacent and compress well.
    passages = passages.filter(is_included).sort(keys).with_row_index("passage")
    for name, side in sides.items():
        lists = side.join(passages, keys).group_by("priority").agg(pl.col("passage").sort())
        rows = (
            rows.join(lists, "priority", "left", maintain_order="left")
            .with_columns(pl.when(is_included).then(pl.col("passage").fill_null([])).alias(name))
            .drop("passage")
        )
    return rows, passages.select("set", "row", "left", "match", "right")


def _limit_rows(df: pl.DataFrame, count: int, *keys: str) -> pl.DataFrame:
    return df.filter(pl.row_index().over(keys) < count)


def _sample_occurrences(corpus: Corpus, words: pl.DataFrame, examples: int) -> pl.DataFrame:
    """Return up to `examples` distinct contexts of each word in each set, from the most units."""
    columns = {"group": corpus.group_codes, "set": corpus.set_codes, "unit": corpus.unit_codes}
    texts = pl.DataFrame(columns).with_columns(row=pl.row_index().cast(pl.Int32))
    texts = texts.filter(
        pl.col("set") >= 0, pl.struct("set", corpus.texts.hash()).is_first_distinct()
    )
    found = pl.concat(corpus.locate_occurrences(block, words) for block in corpus.blocks)
    found = found.join(texts, "row").with_columns(random=pl.col("position").hash())
    found = found.sort("random", "length").with_columns(turn=pl.row_index().over("word", "unit"))
    # Spare occurrences replace those that repeat a context.
    found = _limit_rows(found.sort("turn", maintain_order=True), 4 * examples, "word", "set")
    found = found.with_columns(context=_hash_contexts(corpus, found))
    found = found.unique(["word", "set", "context"], keep="first", maintain_order=True)
    found = found.with_columns(rank=pl.row_index().over("word", "set"))
    return found.filter(pl.col("rank") < examples).sort("turn", "rank", "random")


def _hash_contexts(corpus: Corpus, found: pl.DataFrame) -> pl.Series:
    """Return a polynomial hash of the tokens in each occurrence's window."""
    rows, starts, lengths = (found[name].to_numpy() for name in ("row", "position", "length"))
    low, high = corpus.tokens.offsets[rows], corpus.tokens.offsets[rows + 1]
    hashes = np.zeros(len(found), np.int64)
    for distance in range(1, limits.WINDOW_SIZE + 1):
        for index in (starts - distance, starts + lengths - 1 + distance):
            codes = corpus.tokens.codes.take(index, mode="clip")
            hashes = hashes * 1_000_003 + np.where((low <= index) & (index < high), codes + 1, 0)
    return pl.Series(hashes)


def _extract_texts(corpus: Corpus, found: pl.DataFrame) -> pl.DataFrame:
    """Add the adjacent slices `left`, `match` and `right`, with "…" where the text continues."""
    rows, positions, lengths = (found[name].to_numpy() for name in ("row", "position", "length"))
    starts, limit = positions - corpus.tokens.offsets[rows], limits.MAX_TEXT_LENGTH
    df = extract_passages(
        corpus.texts, rows, starts, lengths, corpus.word_options, limits.WINDOW_SIZE
    )
    df = df.with_columns(pl.col("left", "match", "right").str.replace_all(r"\s{2,}|[\t\n\r]", " "))

    def build_ellipsis(side: str) -> pl.Expr:
        is_cut = pl.col(f"is_{side}_cut") | (pl.col(side).str.len_chars() > limit)
        return pl.when(is_cut).then(pl.lit("…")).otherwise(pl.lit(""))

    return found.hstack(
        df.select(
            left=build_ellipsis("left") + pl.col("left").str.tail(limit),
            match=pl.col("match").str.head(limit),
            right=pl.col("right").str.head(limit) + build_ellipsis("right"),
        )
    )
