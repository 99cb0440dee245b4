"""Words in their context."""

from collections.abc import Hashable, Iterable
from typing import Any, cast

import polars as pl

from tidyweights._backends.numpy.factorize import IntArray
from tidyweights._expressions.columns import Column
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.forks import guard_fork
from tidyweights._text.entries import parse_globs
from tidyweights._text.matching import TokenMatcher
from tidyweights._text.options import (
    Locale,
    cast_texts,
    check_strings,
    resolve_text,
    validate_word_options,
)
from tidyweights._text.passages import extract_passages
from tidyweights._text.tokenizer import tokenize_texts
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import check_integer
from tidyweights._validation.types import AnyFrame

_NEW_COLUMNS = ("left", "match", "right")


@guard_fork
def concordance[FrameT: AnyFrame](
    df: FrameT,
    text: Hashable,
    query: str | Iterable[str],
    *,
    window: int = 7,
    lowercase: bool = True,
    stop_words: str | Iterable[str] | None = None,
    stem: str | None = None,
    pattern: str | None = None,
    phrases: bool = False,
    social: bool = False,
    punctuation: bool = False,
    locale: Locale | None = None,
) -> FrameT:
    """Show each occurrence of a word or phrase in its context, in reading order.

    The result has the table's other columns, then `left`, `match` and `right`, in the text's own
    spelling. It has a row for each occurrence that `count_words` counts with the same options.

    Parameters
    ----------
    df
        A pandas, polars (eager or lazy) or PyArrow table.
    text
        The column of texts, or of lists of tokens, which are shown with spaces between them.
    query
        A word, a phrase, or a list of them. It is normalized and split as the texts are. In a
        word, `*` is any characters and `?` is one, so `*` alone is any one word.
    window
        How many words to show on each side.
    lowercase, stop_words, stem, pattern, phrases, social, punctuation, locale
        What counts as a word or phrase, as in `count_words`. With `stem`, every form matches.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidyweights import concordance
    >>> says = "Nothing will come of nothing: speak again."
    >>> concordance(pd.DataFrame({"who": ["Lear"], "says": [says]}), "says", "nothing", window=2)
        who     left    match          right
    0  Lear           Nothing      will come
    0  Lear  come of  nothing  : speak again
    """
    options = validate_word_options(
        lowercase=lowercase,
        stop_words=stop_words,
        stem=stem,
        pattern=pattern,
        phrases=phrases,
        social=social,
        punctuation=punctuation,
        locale=locale,
    )
    window = check_integer("window", window, 0)
    queries = check_strings("query", [query] if isinstance(query, str) else query, "or one string")
    resolver = ColumnResolver(df)
    frame: Any = resolver.require_local("concordance", "Filter the texts there, and fetch them.")
    column, options = resolve_text(resolver, text, options)
    for name in _NEW_COLUMNS:
        if name in frame.names and name != column.name:
            raise ValueError(f"Column {name!r} would be replaced by a result column. Rename it.")
    entries = parse_globs("query", queries, options)

    def search_rows(frame: EagerFrame) -> Any:
        texts = cast_texts(frame.to_polars(column), text)
        tokens = tokenize_texts(texts, options, find_phrase_ends=True)
        positions, lengths = _find_queries(TokenMatcher(tokens, options), entries)
        rows = tokens.offsets.searchsorted(positions, "right") - 1
        passages = extract_passages(
            texts, rows, positions - tokens.offsets[rows], lengths, options, window
        )
        passages = passages.with_columns(pl.col("left", "right").str.strip_chars())
        added = {
            Column(i, name): passages[name] for i, name in enumerate(_NEW_COLUMNS, len(frame.names))
        }
        return frame.take_rows(rows, frame.share_strings(rows, column) | {column: None} | added)

    if isinstance(frame, EagerFrame):
        return cast("FrameT", search_rows(frame))
    schema: dict[Hashable, Any] = {c.name: c for c in frame.columns if c != column}
    schema |= dict.fromkeys(_NEW_COLUMNS, str)
    return cast(
        "FrameT", frame.defer(lambda: search_rows(frame.collect(tuple(frame.columns))), schema)
    )


def _find_queries(matcher: TokenMatcher, entries: pl.DataFrame) -> tuple[IntArray, IntArray]:
    """Return the position and length of each distinct match, in reading order."""
    parts = []
    # A query that is spelled as a counted n-gram means that n-gram, even if it has a `*` or `?`.
    for name, has_wildcards in (("whole", False), ("whole", True), ("split", True)):
        matches = matcher.find_counted(entries[name].to_list(), has_wildcards=has_wildcards)
        parts.append(matches.select("position", "length"))
        entries = entries.remove(pl.row_index().is_in(matches["entry"].implode()))
        if entries.is_empty():
            break
    matches = pl.concat(parts).unique().sort("position", "length")
    return matches["position"].to_numpy(), matches["length"].to_numpy()
