"""N-grams as integer codes. Only those that reach `min_count` become strings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._text.tokenizer import Tokens


class NgramLevel(NamedTuple):
    """Occurrences of the n-grams of one length, in reading order."""

    length: int
    #: The index of each one's first token, or None if every token is an occurrence.
    positions: IntArray | None
    codes: FactorizedKeys

    def filter(self, is_kept: Array) -> NgramLevel:
        kept = np.flatnonzero(is_kept)
        positions = kept if self.positions is None else self.positions.take(kept)
        return NgramLevel(self.length, positions, self.codes.take(kept))

    def exclude(self, is_excluded: Array | None) -> NgramLevel:
        """Drop the occurrences that start at the tokens where `is_excluded`."""
        if is_excluded is None:
            return self
        return self.filter(
            ~(is_excluded if self.positions is None else is_excluded[self.positions])
        )

    def count_occurrences(self) -> IntArray:
        return np.bincount(self.codes.codes, minlength=self.codes.size)


def iterate_levels(tokens: Tokens, min_count: float) -> Iterator[NgramLevel]:
    """Yield all words, and then the n-grams of each length that reach `min_count`.

    A frequent n-gram has a frequent prefix and suffix, so only those are extended.
    """

    def drop_rare(level: NgramLevel) -> NgramLevel:
        return level.filter((level.count_occurrences() >= min_count).take(level.codes.codes))

    level = NgramLevel(1, None, FactorizedKeys(tokens.codes, len(tokens.vocabulary)))
    yield level
    level = drop_rare(level)
    while True:
        assert level.positions is not None and tokens.is_phrase_end is not None
        is_extended = np.diff(level.positions) == 1
        if level.length == 1:
            is_extended &= ~tokens.is_phrase_end.take(level.positions[:-1])
        prefixes = np.flatnonzero(is_extended)
        codes = combine_keys([level.codes.take(prefixes), level.codes.take(prefixes + 1)])
        level = NgramLevel(level.length + 1, level.positions.take(prefixes), codes)
        if min_count > 1:
            level = drop_rare(level)
            level = level._replace(codes=combine_keys([level.codes]))
        yield level


def find_incomplete(tokens: Tokens, length: int) -> Array:
    """Return whether the phrase ends fewer than `length` tokens after each position."""
    assert tokens.is_phrase_end is not None
    is_incomplete = np.zeros(len(tokens.codes), bool)
    for offset in range(length - 1):
        is_incomplete[: -offset or None] |= tokens.is_phrase_end[offset:]
    return is_incomplete


def spell_ngrams(tokens: Tokens, level: NgramLevel) -> tuple[IntArray, pl.Series]:
    """Return a code for each occurrence, and each code's words joined by spaces."""
    if level.length == 1:
        return level.codes.codes, tokens.vocabulary
    assert level.positions is not None
    keys = combine_keys([level.codes])
    starts = level.positions.take(keys.find_first_rows())
    parts = {
        str(i): tokens.vocabulary.gather(tokens.codes[starts + i]) for i in range(level.length)
    }
    return keys.codes, pl.DataFrame(parts).select(
        pl.concat_str(pl.all(), separator=" ")
    ).to_series()
