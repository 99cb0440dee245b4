"""Unicode normalization, and the mapping of offsets back to the source text."""

import html
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from tidyweights._backends.numpy.factorize import IntArray
from tidyweights._text.options import WordOptions

#: Soft hyphens, direction marks, byte-order marks and the like. Mongolian spells with U+180E.
INVISIBLE = r"[\p{wb=Format}&&\p{Default_Ignorable_Code_Point}--\u180e]"
#: Two invisible characters. Normalized text has neither, so they can serve as markers.
BREAK, SEPARATOR = "\u00ad", "\u2060"

_LIGATURES = "ĲĳǄǅǆǇǈǉǊǋǌǱǲǳﬀﬁﬂﬃﬄﬅﬆ"
_FULL_WIDTH = "".join(filter(str.isalnum, map(chr, range(ord("０"), ord("ｚ") + 1))))
_FULL_WIDTH += "＇．＿＃＠"  # The signs that occur in words and tags.
_REPLACEMENTS = {char: unicodedata.normalize("NFKC", char) for char in _LIGATURES + _FULL_WIDTH}
_REPLACEMENTS |= {"‘": "'", "’": "'"}

#: Common characters that only lowercasing changes, and not in length. They skip normalization.
STABLE_CHARACTERS = (
    r"[\x00-\xac\xae-\u012f\u0134-\u017f\u0390-\u0482\u05d0-\u05ea\u0620-\u064a\u2010-\u2017"
    r"\u201a-\u2027\u3001\u3002\u3041-\u3096\u30a1-\u30fc\u4e00-\u9fff\uac00-\ud7a3]"
)
#: What NFC may merge with the character before: marks, and the later parts of a Korean syllable.
_ATTACHED = rf"[\p{{M}}\p{{gcb=V}}\p{{gcb=T}}{INVISIBLE}]"
#: An HTML entity, which scraped text may have escaped again.
_ENTITY = r"&(?:amp;)*(#?[0-9A-Za-z]{1,32};)"


def decode_entities(text: pl.Expr) -> pl.Expr:
    def decode(texts: pl.Series) -> pl.Series:
        rows = texts.str.contains(_ENTITY).arg_true()
        decoded = [re.sub(_ENTITY, lambda x: html.unescape(f"&{x[1]}"), x) for x in texts[rows]]
        return texts.clone().scatter(rows, decoded) if decoded else texts

    return text.map_batches(decode, pl.String, is_elementwise=True)


def lowercase_text(text: pl.Expr, locale: str | None) -> pl.Expr:
    if locale is not None:  # NFC comes first, to tell a bare I from one with a mark
        text = text.str.normalize("NFC").str.replace_all("I", "ı", literal=True)
    return text.str.to_lowercase().str.replace_all("i\u0307+", "i")  # İ leaves a dot.


def normalize_text(text: pl.Expr, options: WordOptions) -> pl.Expr:
    """Return NFC, with plain apostrophes and letters, and without invisible characters."""

    def apply_case(text: pl.Expr) -> pl.Expr:
        return lowercase_text(text, options.locale) if options.lowercase else text

    not_ascii = pl.when(text.str.len_bytes() > text.str.len_chars()).then(text)
    is_unstable = not_ascii.str.contains(f"[^{STABLE_CHARACTERS}]")
    replaced = pl.when(is_unstable).then(text).otherwise(pl.lit(""))
    replaced = replaced.str.replace_all(INVISIBLE, "").str.replace_many(_REPLACEMENTS)
    return (
        pl.when(is_unstable)
        .then(apply_case(replaced).str.normalize("NFC"))
        .otherwise(apply_case(text))
    )


def split_matches(text: pl.Expr, pattern: str, may_be_empty: bool = False) -> pl.Expr:
    """Return normalized text as a list of gap, match of `pattern`, gap and so on to a last gap."""
    marked = text.str.replace_all(pattern, SEPARATOR + "${0}" + SEPARATOR)
    if may_be_empty:  # An empty match is two separators, and so are the ends of two that touch.
        marked = marked.str.replace_all(
            f"{SEPARATOR}{SEPARATOR}|({SEPARATOR}[^{SEPARATOR}]+{SEPARATOR})", "${1}"
        )
    return marked.str.replace_all(BREAK, "", literal=True).str.split(SEPARATOR)


def map_offsets_to_source(
    offsets: pl.DataFrame, texts: pl.Series, options: WordOptions
) -> IntArray:
    """Convert each byte `offset` in the normalized text of its `row` to one in the source text.

    An offset inside a replaced character, as between the f and i of a ligature, moves to that
    character's end if `is_end`, and otherwise to its start.
    """
    text, source = pl.col("text"), pl.DataFrame({"row": np.arange(len(texts)), "text": texts})
    stable = STABLE_CHARACTERS if options.locale is None else f"[{STABLE_CHARACTERS}--I]"
    has_unstable_capital = text.str.contains(rf"[\p{{Changes_When_Lowercased}}\u0307--{stable}]")
    changed = (
        source.lazy()
        .with_columns(decode_entities(text) if options.social else text)
        .filter(text.str.contains(f"[^{stable}]"))
        .filter(
            has_unstable_capital | (normalize_text(text, replace(options, lowercase=False)) != text)
        )
    )
    pattern = rf"(?s).{_ATTACHED}+|[^{stable}]"
    result = _undo_replacements(offsets, changed, pattern, lambda x: normalize_text(x, options))
    if options.social:
        changed = source.lazy().filter(text.str.contains(_ENTITY))
        offsets = offsets.with_columns(offset=result)
        result = _undo_replacements(offsets, changed, _ENTITY, decode_entities)
    return result


def _undo_replacements(
    offsets: pl.DataFrame,
    texts: pl.LazyFrame,
    pattern: str,
    transform: Callable[[pl.Expr], pl.Expr],
) -> IntArray:
    """Return the offsets as they were before `transform` replaced the matches of `pattern`."""
    piece, offset = pl.col("piece"), pl.col("offset")
    # The text is not normalized, so it may contain the markers. These substitutes have their sizes.
    unmarked = pl.col("text").str.replace_many([BREAK, SEPARATOR], ["\u061c", "\ufeff"])
    size, new_size = (x.str.len_bytes().cast(pl.Int64) for x in (piece, pl.col("new")))
    changes = (
        texts.select("row", piece=split_matches(unmarked, pattern))
        .explode("piece")
        .with_columns(new=transform(piece))
        .select("row", size=size, new_size=new_size, changed=piece != pl.col("new"))
        .with_columns(
            end=pl.col("size").cum_sum().over("row"),
            new_end=pl.col("new_size").cum_sum().over("row"),
            is_match=pl.int_range(pl.len()).over("row") % 2 == 1,
        )
        .filter("changed", "is_match")
        .with_columns(new_start=pl.col("new_end") - pl.col("new_size"))
    )
    moved = (
        pl.when(offset >= pl.col("new_end"))
        .then(offset - pl.col("new_end") + pl.col("end"))
        .when(pl.col("is_end") & (offset > pl.col("new_start")))
        .then("end")
        .otherwise(pl.col("end") - pl.col("size"))
    )
    joined = (
        offsets.lazy()
        .with_row_index()
        .sort("offset")
        .join_asof(
            changes, left_on="offset", right_on="new_start", by="row", check_sortedness=False
        )
    )
    return (
        joined.sort("index").select(offset=moved.fill_null(offset)).collect()["offset"].to_numpy()
    )
