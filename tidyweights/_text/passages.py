"""Extraction of the passages around tokens, in the source text's spelling."""

import numpy as np
import polars as pl

from tidyweights._backends.numpy.factorize import IntArray
from tidyweights._text.normalization import map_offsets_to_source
from tidyweights._text.options import WordOptions
from tidyweights._text.tokenizer import (
    BATCH_BYTES,
    drop_empty_items,
    split_batches,
    split_gaps_and_words,
)


def extract_passages(
    texts: pl.Series,
    rows: IntArray,
    starts: IntArray,
    lengths: IntArray,
    options: WordOptions,
    window: int,
) -> pl.DataFrame:
    """Return `left`, `match` and `right` for `lengths` tokens from the token `starts` of `rows`.

    The three are adjacent slices of the text, and each side has up to `window` tokens.
    `is_left_cut` and `is_right_cut` tell whether the text continues.
    """
    distinct_rows, text_indices = np.unique(rows, return_inverse=True)
    df, text = texts.gather(distinct_rows).to_frame("text"), pl.col("text")
    # Token i runs from boundary 2i to boundary 2i + 1.
    first, reach = 2 * starts.astype(np.int64), 2 * min(window, 2**40)
    last = first + 2 * lengths - 1
    edges = np.column_stack([first - reach, first, last, last + reach])
    for batch in split_batches(df["text"], BATCH_BYTES):
        in_batch = np.flatnonzero((batch.start <= text_indices) & (text_indices < batch.stop))
        edges[in_batch] = _find_offsets(
            df[batch], text_indices[in_batch] - batch.start, edges[in_batch], options
        )
    if options.has_token_lists:
        df = df.select(drop_empty_items(text).list.join(" "))
    else:
        offsets = pl.DataFrame({"row": text_indices.repeat(4), "offset": edges.ravel()})
        offsets = offsets.with_columns(is_end=pl.int_range(pl.len()) % 4 >= 2)
        edges = map_offsets_to_source(offsets, df["text"], options).reshape(-1, 4)

    def slice_text(index: int) -> pl.Expr:
        # Slicing by characters would count them from the start of the text each time.
        size = pl.Series((edges[:, index + 1] - edges[:, index]).clip(0))
        return text.cast(pl.Binary).bin.slice(pl.Series(edges[:, index]), size).cast(pl.String)

    return df[text_indices].select(
        left=slice_text(0),
        match=slice_text(1),
        right=slice_text(2),
        is_left_cut=pl.Series(edges[:, 0] > 0),
        is_right_cut=text.str.len_bytes() > pl.Series(edges[:, 3]),
    )


def _find_offsets(
    df: pl.DataFrame, rows: IntArray, boundaries: IntArray, options: WordOptions
) -> IntArray:
    """Convert token `boundaries` to byte offsets in the normalized texts, clipped to their ends."""
    text, size = pl.col("text"), pl.element().str.len_bytes().cast(pl.Int64)
    if options.has_token_lists:
        ends = (size + 1).cum_sum()
        offsets = drop_empty_items(text).list.eval(
            pl.concat_list(ends - size - 1, ends - 1).explode()
        )
    else:
        offsets = split_gaps_and_words(text, options).list.eval(size.cum_sum())
    lists = df.select(offsets).to_series()
    counts = lists.list.len().to_numpy().astype(np.int64)
    indices = (counts.cumsum() - counts)[rows, None] + boundaries.clip(0, counts[rows, None] - 1)
    result: IntArray = np.where(
        boundaries < 0, 0, lists.explode(empty_as_null=False).to_numpy().take(indices)
    )
    return result
