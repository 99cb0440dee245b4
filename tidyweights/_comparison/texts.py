"""Comparing the words of sets of texts."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal, cast

import numpy as np
import polars as pl

from tidyweights._comparison.count_matrix import (
    build_unit_indicator,
    read_row_weights,
    sum_count_matrix,
)
from tidyweights._comparison.design import build_design
from tidyweights._comparison.options import Adjust, ComparisonOptions, validate_comparison_options
from tidyweights._comparison.results import compare_sums, label_from_table
from tidyweights._comparison.sums import concatenate_sums
from tidyweights._comparison.word_counts import count_blocks, merge_identical_texts
from tidyweights._expressions.columns import Column
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.forks import guard_fork
from tidyweights._text.features import extract_features
from tidyweights._text.options import (
    Dictionary,
    Locale,
    WordOptions,
    cast_texts,
    resolve_text,
    validate_word_options,
)
from tidyweights._validation.types import AnyFrame, Names
lazy from tidyweights._comparison.engine import Engine
lazy from tidyweights._comparison.text_batches import compare_on_engine


@guard_fork
def compare_texts[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    text: Hashable,
    *,
    unit: Names | None = None,
    reference: Hashable | None = None,
    by: Names | None = None,
    strata: Names | None = None,
    trend: bool = False,
    weight: Hashable | None = None,
    min_count: float = 5,
    adjust: Adjust = "fdr",
    level: float = 0.95,
    ngram: int | tuple[int, int] | Literal["auto"] = 1,
    lowercase: bool = True,
    stop_words: str | Iterable[str] | None = None,
    stem: str | None = None,
    dictionary: Dictionary | None = None,
    pattern: str | None = None,
    phrases: bool = True,
    social: bool = False,
    punctuation: bool = False,
    locale: Locale | None = None,
    progress: bool | None = None,
) -> FrameT:
    """Test which words each set's texts use more or less than the others': one row a pair.

    The result is that of `compare_sets`, with the feature in the column `word`.

    Parameters
    ----------
    df
        A pandas, polars, PyArrow, DuckDB or Spark table with a text in each row.
    set, reference, by, strata, trend, min_count, adjust, level
        As in `compare_sets`.
    unit
        What was sampled, if it is coarser than a row: the author of several texts, or the
        document that these are the lines of. By default each row is a unit, except that identical
        texts of five or more words in a set and stratum are one. For pairs, use `strata`.
    weight
        The column of each row's sampling weight. Its scale does not matter.
    ngram
        As in `count_words`, and each length is scored apart. "auto" takes the words and phrases
        of up to 12 words that reach `min_count`, less each that has 90% of its occurrences inside
        one longer phrase. With "auto" or a `dictionary`, rates are shares of the word tokens.
    text, lowercase, stop_words, stem, dictionary, pattern, phrases, social, punctuation, locale
        As in `count_words`, but `phrases` is on.
    progress
        As in `count_words`.

    Examples
    --------
    >>> from tidyweights import compare_texts, datasets
    >>> speeches = datasets.state_of_the_union()
    >>> result = compare_texts(speeches.assign(recent=speeches.year > 1990), "recent", "text")
    >>> result.query("recent").word.head(3).tolist()
    ['pass', 'country', 'get']
    """
    word_options = validate_word_options(
        ngram=ngram,
        lowercase=lowercase,
        stop_words=stop_words,
        stem=stem,
        dictionary=dictionary,
        pattern=pattern,
        phrases=phrases,
        social=social,
        punctuation=punctuation,
        locale=locale,
        progress=progress,
    )
    options = validate_comparison_options(
        df,
        set,
        unit=unit,
        reference=reference,
        by=by,
        strata=strata,
        trend=trend,
        weight=weight,
        min_count=min_count,
        adjust=adjust,
        level=level,
    )
    options.reject_collisions(*word_options.label_types)
    column, word_options = resolve_text(options.resolver, text, word_options)

    def compare_rows(frame: Any) -> Any:
        if isinstance(frame, EagerFrame):
            return compare_words(frame, column, options, word_options)
        return compare_on_engine(Engine(frame, options), column, word_options)

    return cast("FrameT", options.run(compare_rows, word_options.label_types))


def compare_words(
    frame: EagerFrame, column: Column, options: ComparisonOptions, word_options: WordOptions
) -> Any:
    design, units = build_design(frame, options)
    texts = cast_texts(frame.to_polars(column), column.name)
    tokens, blocks = extract_features(texts, word_options, options.min_count)
    if units.of_row is None:
        units = merge_identical_texts(texts, np.diff(tokens.offsets), units.cell)
    assert units.of_row is not None
    indicator = build_unit_indicator(units.of_row, *read_row_weights(frame, options))
    sums, labels = [], []
    for block, counts, sizes in count_blocks(indicator, tokens, blocks):
        scope = np.zeros(len(block.words), np.int32)
        sums.append(sum_count_matrix(counts, sizes, scope, units.cell))
        labels.append(
            block.words.to_frame("word").with_columns(ngram=pl.lit(block.ngram, pl.Int64))
        )
    table = pl.concat(labels, rechunk=True).select(list(word_options.label_types))
    return compare_sums(design, concatenate_sums(sums), label_from_table(table), options)
