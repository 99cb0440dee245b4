"""Parsing of the words and phrases that a caller names: queries, stop words and dictionaries."""

import re
from collections.abc import Iterable

import polars as pl

from tidyweights._text.options import MAX_NGRAM_LENGTH, WordOptions
from tidyweights._text.tokenizer import normalize_entries, split_words

WILDCARD = r"[*?]"


def parse_entries(entries: Iterable[str], options: WordOptions) -> pl.DataFrame:
    """Return each `entry` normalized `whole`, and `split` into words as a text is.

    Both are needed, because ICU or a `pattern` may split a word differently out of context.
    """
    entry, df = pl.col("entry"), pl.DataFrame({"entry": list(entries)}, {"entry": pl.String})
    return df.with_columns(
        whole=normalize_entries(entry, options), split=_join_words(entry, options)
    )


def parse_globs(name: str, entries: Iterable[str], options: WordOptions) -> pl.DataFrame:
    """Like `parse_entries`, but `split` keeps wildcards. `name` is the argument, for errors."""
    entry, piece = pl.col("entry"), pl.col("piece")
    df = parse_entries(entries, options)
    pieces = df.filter(entry.str.contains(WILDCARD)).unique("entry")
    separators = r"\s" if options.has_custom_tokens else r"\s\-‐‑"
    words = (
        pl.when(piece.str.contains(WILDCARD))
        .then(normalize_entries(piece, options))
        .otherwise(_join_words(piece, options))
    )
    globs = (
        pieces.select(entry, piece=entry.str.extract_all(f"[^{separators}]+"))
        .explode("piece")
        .with_columns(piece=words)
        .filter(piece != "")
        .group_by("entry")
        .agg(split=piece.str.join(" "))
    )
    df = df.update(globs, on="entry")
    for text, _, split in df.iter_rows():
        if not split and not options.has_custom_tokens:
            raise ValueError(
                f"{name}={text!r} contains no word. To find emoji or punctuation, pass "
                "social=True or punctuation=True."
            )
        if split.count(" ") >= MAX_NGRAM_LENGTH:
            raise ValueError(f"{name}={text!r:.60} has more than {MAX_NGRAM_LENGTH} words.")
    return df


def translate_glob(glob: str) -> str:
    """Return the regular expression, in which `*` is any characters and `?` is one."""
    wildcards = {"*": ".*", "?": "."}
    parts = (wildcards.get(part) or pl.escape_regex(part) for part in re.split(r"([*?])", glob))
    return f"(?s)^{''.join(parts)}$"


def _join_words(text: pl.Expr, options: WordOptions) -> pl.Expr:
    if options.has_token_lists:
        return normalize_entries(text, options).str.strip_chars()
    return split_words(text, options).list.join(" ")
