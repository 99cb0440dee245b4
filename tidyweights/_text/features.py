"""From texts to the occurrences of their features: n-grams, phrases or dictionary categories."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._text.entries import parse_globs
from tidyweights._text.matching import TokenMatcher
from tidyweights._text.ngrams import find_incomplete, iterate_levels, spell_ngrams
from tidyweights._text.options import WordOptions
from tidyweights._text.phrases import MAX_PHRASE_LENGTH, select_phrases
from tidyweights._text.tokenizer import Tokens, tokenize_texts


class Occurrences(NamedTuple):
    """The occurrences of features that share a denominator, in reading order."""

    #: The result's `ngram`, if it has that column.
    ngram: int
    #: The index of each one's first token, or None if every token is an occurrence.
    positions: IntArray | None
    #: The number of tokens in each, or in all.
    lengths: IntArray | int
    #: Indices into `words`.
    codes: IntArray
    words: pl.Series
    #: The denominator of each text.
    sizes: IntArray

    def to_matrix(self, offsets: IntArray) -> sparse.csr_array:
        """Return texts x features with an entry for each occurrence. A product sums duplicates."""
        offsets = offsets if self.positions is None else self.positions.searchsorted(offsets)
        ones, shape = np.ones(len(self.codes), np.int32), (len(offsets) - 1, len(self.words))
        return sparse.csr_array((ones, self.codes, offsets.astype(np.int32)), shape)


def extract_features(
    texts: pl.Series, options: WordOptions, min_count: float = 0
) -> tuple[Tokens, Iterator[Occurrences]]:
    """Tokenize `texts`, and return their features. Those below `min_count` may be omitted."""
    has_phrases = options.is_auto or options.dictionary is not None or options.lengths[-1] > 1
    matcher = TokenMatcher(tokenize_texts(texts, options, find_phrase_ends=has_phrases), options)
    if options.dictionary is not None:
        return matcher.tokens, iter([_find_categories(matcher)])
    if options.listed_phrases is not None:
        return matcher.tokens, iter([_find_listed(matcher, options.listed_phrases)])
    return matcher.tokens, (_find_phrases if options.is_auto else _find_ngrams)(matcher, min_count)


def _find_ngrams(matcher: TokenMatcher, min_count: float) -> Iterator[Occurrences]:
    tokens, lengths = matcher.merge_forms(), matcher.options.lengths
    levels = iterate_levels(tokens, 0 if matcher.has_spaced_words else min_count)
    for level in islice(levels, lengths.start - 1, lengths.stop - 1):
        is_excluded = matcher.find_excluded(level.length)
        level = level.exclude(is_excluded)
        if level.length > 1:
            is_incomplete = find_incomplete(tokens, level.length)
            is_excluded = is_incomplete if is_excluded is None else is_incomplete | is_excluded
        codes, words = _merge_homographs(matcher, *spell_ngrams(tokens, level))
        sizes = _count_by_text(tokens, is_excluded)
        yield Occurrences(level.length, level.positions, level.length, codes, words, sizes)


def _find_phrases(matcher: TokenMatcher, min_count: float) -> Iterator[Occurrences]:
    tokens = matcher.merge_forms()
    levels = [*islice(iterate_levels(tokens, max(min_count, 2)), MAX_PHRASE_LENGTH + 1)]
    counted = [level.exclude(matcher.find_excluded(level.length)) for level in levels[:-1]]
    counts = [level.count_occurrences() for level in (*counted, levels[-1])]
    is_selected = select_phrases(levels, counts, min_count)
    parts, words = [], pl.Series(dtype=pl.String)
    for level, is_kept in zip(counted, is_selected, strict=True):
        level = level.filter(is_kept.take(level.codes.codes))
        codes, level_words = spell_ngrams(tokens, level)
        parts.append((level.positions, np.full(len(codes), level.length), codes + len(words)))
        words.append(level_words)
    columns = [*map(np.concatenate, zip(*parts, strict=True))]
    order = np.argsort(columns[0], kind="stable")
    positions, lengths, codes = (column.take(order) for column in columns)
    codes, words = _merge_homographs(matcher, codes, words.rechunk())
    yield Occurrences(1, positions, lengths, codes, words, _count_words(matcher))


def _find_listed(matcher: TokenMatcher, phrases: Sequence[str]) -> Occurrences:
    matches = matcher.find_counted(phrases, has_wildcards=False).sort("position")
    return _wrap_matches(matcher, matches, phrases)


def _wrap_matches(
    matcher: TokenMatcher, matches: pl.DataFrame, words: Iterable[str]
) -> Occurrences:
    positions, lengths, codes = (matches[x].to_numpy() for x in ("position", "length", "entry"))
    labels = pl.Series(list(words), dtype=pl.String)
    return Occurrences(1, positions, lengths, codes, labels, _count_words(matcher))


def _merge_homographs(
    matcher: TokenMatcher, codes: IntArray, words: pl.Series
) -> tuple[IntArray, pl.Series]:
    """Give one code to the token "new york" and the bigram of "new" and "york"."""
    if not matcher.has_spaced_words:
        return codes, words
    return (words.rank("dense") - 1).cast(pl.Int32).to_numpy().take(codes), words.unique().sort()


def _find_categories(matcher: TokenMatcher) -> Occurrences:
    """Within a category, a match that is inside another is not counted."""
    dictionary = matcher.options.dictionary
    assert dictionary is not None
    entries = [entry for category in dictionary.values() for entry in category]
    category = np.arange(len(dictionary), dtype=np.int32).repeat([*map(len, dictionary.values())])
    table = parse_globs("dictionary", entries, matcher.options).with_columns(category=category)
    table = table.unpivot(["whole", "split"], index="category").unique(["category", "value"])
    parts = []
    # An entry such as "?" names a punctuation token.
    for (is_glob,), part in table.group_by(pl.col("value").str.contains(r"[^*?]").alias("glob")):
        matches = matcher.find_counted(part["value"].to_list(), has_wildcards=is_glob)
        parts.append(matches.with_columns(entry=part["category"].gather(matches["entry"])))
    end = pl.col("position") + pl.col("length")
    matches = pl.concat(parts).sort("position", "length", "entry", descending=[False, True, False])
    matches = matches.filter(end > end.cum_max().shift(fill_value=0).over("entry"))
    return _wrap_matches(matcher, matches, dictionary)


def _count_words(matcher: TokenMatcher) -> IntArray:
    return _count_by_text(matcher.tokens, matcher.find_excluded(1))


def _count_by_text(tokens: Tokens, is_excluded: Array | None) -> IntArray:
    excluded = np.zeros(0, int) if is_excluded is None else np.flatnonzero(is_excluded)
    return np.diff(tokens.offsets - excluded.searchsorted(tokens.offsets))
