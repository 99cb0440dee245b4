"""`ngram="auto"`: the frequent n-grams that are not fragments of a longer one."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import polars as pl

from tidyweights._backends.numpy.factorize import Array, IntArray, compute_offsets
from tidyweights._text.ngrams import NgramLevel, iterate_levels
from tidyweights._text.tokenizer import Tokens

MAX_PHRASE_LENGTH = 12
#: An n-gram is a fragment if this share of its occurrences is inside one longer phrase.
FRAGMENT_SHARE = 0.9


def select_phrases(
    levels: Sequence[NgramLevel], counts: Sequence[Array], min_count: float
) -> list[Array]:
    """Return whether each n-gram of each level up to `MAX_PHRASE_LENGTH` is a feature.

    `levels` has one more level, which finds the passages that are longer than the limit. Such a
    passage is represented by its first words, so an n-gram that ends later in it is a fragment.
    """
    links = [*map(_link_levels, levels, levels[1:], strict=False)]
    limits = [FRAGMENT_SHARE * count for count in counts]
    # A phrase must recur, whatever `min_count` is.
    is_kept = [count >= max(min_count, min(i + 1, 2)) for i, count in enumerate(counts)]
    overflow = counts[-1] * is_kept[-1]
    for index, (_, suffixes) in reversed([*enumerate(links)]):
        longer, overflow = overflow, np.zeros_like(counts[index])
        np.maximum.at(overflow, suffixes, longer)
        is_kept[index] &= overflow < limits[index]

    # Shorter levels come first, so each is read before a longer one changes it.
    for level in range(1, MAX_PHRASE_LENGTH):
        phrases = np.flatnonzero(is_kept[level])
        parts = phrases[None]
        for index, (prefixes, suffixes) in reversed([*enumerate(links[:level])]):
            parts = np.vstack([prefixes[parts], suffixes[parts[-1]]])
            inside = (parts[:, None] == parts).sum(axis=1) * counts[level][phrases]
            is_kept[index][parts[inside >= limits[index][parts]]] = False
    return is_kept[:-1]


def select_listed_phrases(ngrams: pl.DataFrame, min_count: float) -> tuple[str, ...]:
    """Select from a table of the frequent n-grams, `word` and `n`, by taking each as a text."""
    lists = ngrams["word"].str.split(" ")
    words = lists.explode(empty_as_null=False)
    lengths = lists.list.len().to_numpy().astype(np.int64)
    offsets, is_end = compute_offsets(lengths), np.zeros(len(words), bool)
    is_end[offsets[1:] - 1] = True
    codes = (words.rank("dense") - 1).cast(pl.Int32).to_numpy()
    tokens = Tokens(codes, offsets, words.unique().sort(), is_end)
    levels = [*islice(iterate_levels(tokens, 0), MAX_PHRASE_LENGTH + 1)]
    counts, entries = [], []
    for level in levels:
        rows = np.flatnonzero(lengths == level.length)
        indices = (
            offsets[rows]
            if level.positions is None
            else level.positions.searchsorted(offsets[rows])
        )
        codes = level.codes.codes.take(indices)
        counts.append(np.bincount(codes, ngrams["n"].to_numpy()[rows], level.codes.size))
        entries.append((rows, codes))
    pairs = zip(entries, select_phrases(levels, counts, min_count), strict=False)
    return tuple(ngrams["word"][np.concatenate([rows[is_kept[x]] for (rows, x), is_kept in pairs])])


def _link_levels(shorter: NgramLevel, longer: NgramLevel) -> tuple[IntArray, IntArray]:
    """Return the codes in `shorter` of the prefix and suffix of each n-gram of `longer`."""
    assert longer.positions is not None
    starts = longer.positions.take(longer.codes.find_first_rows())
    indices = starts if shorter.positions is None else shorter.positions.searchsorted(starts)
    return shorter.codes.codes.take(indices), shorter.codes.codes.take(indices + 1)
