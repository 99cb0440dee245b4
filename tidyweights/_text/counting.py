"""From text to a table of word counts."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any, cast

import polars as pl

from tidyweights._backends.polars.dialect import collect_query
from tidyweights._backends.query.table import Table
from tidyweights._expressions.columns import Column, Keys, get_key_names
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.forks import guard_fork
from tidyweights._frames.query import QueryFrame
from tidyweights._frames.sql import SqlFrame
from tidyweights._text.groups import count_groups
from tidyweights._text.options import (
    Dictionary,
    Locale,
    WordOptions,
    cast_texts,
    resolve_text,
    validate_word_options,
)
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.types import AnyFrame, Names
lazy from tidyweights._text.batches import count_in_batches, learn_corpus


@guard_fork
def count_words[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    text: Hashable,
    *,
    ngram: int | tuple[int, int] = 1,
    lowercase: bool = True,
    stop_words: str | Iterable[str] | None = None,
    stem: str | None = None,
    dictionary: Dictionary | None = None,
    pattern: str | None = None,
    phrases: bool = False,
    social: bool = False,
    punctuation: bool = False,
    locale: Locale | None = None,
    progress: bool | None = None,
) -> FrameT:
    """Count the words of each set's texts: the `set` columns, `word` and `n`, largest first.

    Words end at Unicode's word boundaries, so "1,500,000", "U.S" and "don't" stay whole. Scripts
    that are written without spaces are split by dictionary. `concordance` shows a word in context.

    Parameters
    ----------
    df
        A pandas, polars, PyArrow, DuckDB or Spark table.
    set
        The column, or list of columns, to count within.
    text
        The column of texts, or of lists of tokens, which are taken as they are but for
        `lowercase`. A null adds nothing.
    ngram
        Count runs of this many words, at most 100, joined by a space. They never cross rows.
        A pair such as (1, 3) counts each length, and adds the column `ngram`.
    lowercase
        Whether to lowercase the texts and stop words.
    stop_words
        Words to leave out, along with each n-gram that holds one: a language such as "english",
        a list, or an open file with one on each line. They are split as the texts are, and an
        entry of several words drops the n-gram equal to it.
    stem
        A language, to merge the forms of a word. `word` shows the most frequent form.
    dictionary
        Count categories instead of words: `{"care": ["compassion*", "health care"]}`. In an entry,
        `*` is any characters and `?` is one. Within a category, the longest match counts once.
    pattern
        A regular expression that matches a word instead, in the syntax of polars. It sees the
        normalized text, and ignores case unless `lowercase` is False.
    phrases
        Stop n-grams at punctuation, and allow stop words inside them, as in "war on want".
    social
        Keep each URL, e-mail address, #tag, @name and emoji as one word, and decode HTML entities.
    punctuation
        Count each run of punctuation and symbols, such as `**` or `?!`, as a token.
    locale
        "tr" or "az", to lowercase I to ı as Turkish and Azerbaijani do.
    progress
        Whether to show a progress bar. None shows one after two seconds in a terminal or notebook.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidyweights import count_words
    >>> lines = pd.DataFrame({"who": ["Lear"], "says": ["Never, never, never! I’ll come."]})
    >>> count_words(lines, "who", "says", stop_words=["come"])
        who   word  n
    0  Lear  never  3
    1  Lear   i'll  1
    """
    options = validate_word_options(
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
    if options.is_auto:
        raise ValueError("ngram='auto' applies to `compare_texts`. Pass lengths, such as (1, 3).")
    resolver = ColumnResolver(df)
    frame: Any = resolver.frame
    sets = resolver.resolve_keys("set", set)
    resolver.reject_collisions(*options.label_types, "n")
    column, options = resolve_text(resolver, text, options)

    def count_rows(frame: EagerFrame) -> Any:
        groups = frame.factorize(sets)
        rows, counts = count_groups(cast_texts(frame.to_polars(column), text), groups, options)
        keys = {key.name: frame.take(key, rows) for key in sets}
        return frame.build_frame(
            keys | {name: counts[name] for name in (*options.label_types, "n")}
        )

    if isinstance(frame, EagerFrame):
        return cast("FrameT", count_rows(frame))
    schema = {key.name: key for key in sets} | options.label_types | {"n": int}
    compute = partial(_count_on_engine, frame, sets, column, options)
    if isinstance(frame, SqlFrame):
        frame.reject_case_conflicts(schema)
        return cast("FrameT", compute())
    return cast("FrameT", frame.defer(compute, schema))


def _count_on_engine(frame: QueryFrame, sets: Keys, text: Column, options: WordOptions) -> Any:
    keys, options = get_key_names(sets), learn_corpus(frame, text, options)
    rows = Table(frame.dialect, frame.to_query(sets))
    frame, table = count_in_batches(frame, rows, keys, text, options)
    columns = [(key.name, key.key_name) for key in sets] + [(x, x) for x in options.label_types]
    if isinstance(frame, SqlFrame):
        return frame.select(
            table.query, [*columns, ("n", "CAST(total AS BIGINT)")], "ORDER BY total DESC"
        )
    ties = pl.min("row").over(keys), pl.min("position").over("ngram", "word"), "ngram"
    query = table.query.sort(-pl.col("total"), *ties)
    return collect_query(
        frame.select(query, [(k, pl.col(x)) for k, x in [*columns, ("n", "total")]])
    )
