"""From texts to integer token codes.

Texts are split at ASCII whitespace into *pieces*, which are dictionary-encoded. The Unicode rules
then run once on each distinct piece. With `pattern`, which may match whitespace, a piece is a text.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tidyweights._backends.numpy.factorize import (
    Array,
    IntArray,
    combine_keys,
    compute_offsets,
    factorize_arrow,
)
from tidyweights._backends.numpy.parallel import map_in_threads
from tidyweights._text import boundaries, normalization
from tidyweights._text.options import WordOptions
from tidyweights._validation.progress import track_progress

#: Texts are processed in batches of about this size, which bounds the temporary memory.
BATCH_BYTES = 2_000_000
_BYTES_PER_TOKEN = 6


class Tokens(NamedTuple):
    #: An index into `vocabulary` for each token, in reading order.
    codes: IntArray
    #: Text `i` has the tokens from `offsets[i]` to `offsets[i + 1]`.
    offsets: IntArray
    vocabulary: pl.Series
    #: Whether an n-gram cannot continue after each token. None unless requested.
    is_phrase_end: Array | None


class _Pieces(NamedTuple):
    """The dictionary-encoded pieces of a batch of texts."""

    offsets: IntArray
    codes: Any
    dictionary: Any


def normalize_entries(text: pl.Expr, options: WordOptions) -> pl.Expr:
    if options.has_token_lists:
        return normalization.lowercase_text(text, options.locale) if options.lowercase else text
    text = normalization.decode_entities(text) if options.social else text
    return normalization.normalize_text(text, options)


def _prepare_text(text: pl.Expr, options: WordOptions) -> pl.Expr:
    text = normalize_entries(text, options)
    return boundaries.insert_breaks(text) if options.pattern is None else text


def _build_pattern(options: WordOptions) -> str:
    word = boundaries.WORD
    if options.pattern is not None:
        # The newline ends a comment of a verbose pattern, and `(?x)` keeps it from matching.
        word = f"(?{'i' * options.lowercase}:{options.pattern}(?x)\n)"
    signs = [_get_signs(options)] * options.punctuation
    return "|".join([boundaries.SOCIAL] * options.social + [word] + signs)


def _get_signs(options: WordOptions) -> str:
    return boundaries.SIGNS_BESIDE_SOCIAL if options.social else boundaries.SIGNS


def split_words(text: pl.Expr, options: WordOptions) -> pl.Expr:
    """Return a list of each text's words. A token from a list is one word."""
    if options.has_token_lists:
        return drop_empty_items(pl.concat_list(normalize_entries(text, options)))
    words = _prepare_text(text, options).str.extract_all(_build_pattern(options))
    if options.social or options.punctuation:
        words = words.list.eval(pl.element().str.replace_all(normalization.BREAK, "", literal=True))
    return words if options.pattern is None else drop_empty_items(words)


def split_gaps_and_words(text: pl.Expr, options: WordOptions) -> pl.Expr:
    """Return each normalized text as a list of gap, word, gap and so on, which ends with a gap."""
    may_be_empty = options.pattern is not None
    return normalization.split_matches(
        _prepare_text(text, options), _build_pattern(options), may_be_empty
    )


def drop_empty_items(lists: pl.Expr) -> pl.Expr:
    return lists.list.filter(pl.element() != "")


def estimate_bytes(texts: pl.Series) -> pl.Series:
    sizes = (
        texts.str.len_bytes() if texts.dtype == pl.String else _BYTES_PER_TOKEN * texts.list.len()
    )
    return sizes.fill_null(0).cast(pl.Int64)


def split_batches(texts: pl.Series, batch_bytes: int) -> list[slice]:
    """Return at least one slice of `texts`."""
    batch_numbers = estimate_bytes(texts).cum_sum() // batch_bytes
    stops = batch_numbers.unique_counts().cum_sum().to_list() or [0]
    return [*map(slice, [0, *stops], stops, strict=False)]


def tokenize_texts(texts: pl.Series, options: WordOptions, *, find_phrase_ends: bool) -> Tokens:
    size = int(estimate_bytes(texts).sum())

    def map_batches[T, R](function: Callable[[T], R], items: Any) -> list[R]:
        return list(map_in_threads(function, items, size // _BYTES_PER_TOKEN))

    # polars stays on this thread, because a caller on polars' pool could otherwise deadlock.
    slices = split_batches(texts, min(BATCH_BYTES, size // 2 + 1))
    batches = (
        texts[x].to_arrow() for x in track_progress(slices, len(slices), "batch", options.progress)
    )
    pieces = map_batches(lambda batch: _encode_pieces(batch, options), batches)
    distinct_codes, distinct = _encode_strings(pa.chunked_array([x.dictionary for x in pieces]))
    piece_tokens, vocabulary, has_leading_break = _tokenize_pieces(
        distinct, options, find_phrase_ends and options.phrases
    )
    starts = np.cumsum([0, *(len(batch.dictionary) for batch in pieces)])

    def expand_batch(index: int) -> tuple[IntArray, IntArray, Array]:
        batch, pieces[index] = pieces[index], None  # type: ignore[call-overload]
        piece_codes = distinct_codes[starts[index] : starts[index + 1]].take(batch.codes)
        lists = piece_tokens.take(piece_codes)
        flagged_codes, piece_offsets = lists.values.to_numpy(), lists.offsets.to_numpy()
        offsets, is_end = piece_offsets.take(batch.offsets), np.zeros(0, bool)
        if find_phrase_ends:
            is_end = np.append(False, (flagged_codes & 1).astype(bool))
            is_end[offsets] = is_end[piece_offsets[:-1][has_leading_break.take(piece_codes)]] = True
        return flagged_codes >> 1, np.diff(offsets), is_end[1:]

    codes, lengths, is_end = map(
        np.concatenate, zip(*map_batches(expand_batch, range(len(pieces))), strict=True)
    )
    if find_phrase_ends and options.phrases and (options.has_custom_tokens or options.punctuation):
        signs = (
            f"^(?:{_get_signs(options)})$" if options.punctuation else boundaries.PUNCTUATION_TOKEN
        )
        is_punctuation = vocabulary.str.contains(signs).to_numpy().take(codes)
        is_end |= is_punctuation | np.roll(is_punctuation, -1)
    return Tokens(codes, compute_offsets(lengths), vocabulary, is_end if find_phrase_ends else None)


def _encode_pieces(texts: Any, options: WordOptions) -> _Pieces:
    if options.pattern is not None:
        return _Pieces(np.arange(len(texts) + 1), np.arange(len(texts)), texts)
    if options.has_token_lists:
        lengths = pc.list_value_length(texts).fill_null(0).to_numpy()
        encoded = pc.dictionary_encode(texts.flatten(), null_encoding="encode")
        return _Pieces(compute_offsets(lengths), encoded.indices.to_numpy(), encoded.dictionary)
    offsets, pieces = _split_after_whitespace(texts)
    encoded = pc.dictionary_encode(pieces)
    return _Pieces(
        offsets, encoded.indices.to_numpy(), pc.ascii_rtrim_whitespace(encoded.dictionary)
    )


def _split_after_whitespace(texts: Any) -> tuple[IntArray, Any]:
    """Return each text's first piece, and the pieces with their trailing whitespace.

    They share the texts' bytes. Arrow's own kernel copies them, and takes four times as long.
    """
    texts = texts.fill_null("") if texts.null_count else texts
    _, offsets, buffer = texts.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    data = np.frombuffer(buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    offsets, is_space = offsets - offsets[0], (data == 32) | (data - 9 < 5)
    is_start = np.ones(len(data) + 1, bool)
    np.greater(is_space[:-1], is_space[1:], out=is_start[1:-1])
    is_start[offsets] = True
    starts = np.flatnonzero(is_start)
    buffers = [None, pa.py_buffer(starts), pa.py_buffer(data)]
    return starts.searchsorted(offsets), pa.Array.from_buffers(
        pa.large_string(), len(starts) - 1, buffers
    )


def _encode_strings(strings: Any) -> tuple[IntArray, pl.Series]:
    """Return a code for each string of an Arrow array, and the distinct strings."""
    keys = combine_keys([factorize_arrow(strings)])
    return keys.codes, pl.Series("text", strings.take(keys.find_first_rows()), pl.String)


def _tokenize_pieces(
    pieces: pl.Series, options: WordOptions, find_breaks: bool
) -> tuple[Any, pl.Series, Array]:
    """Return each piece's tokens, the vocabulary, and whether each piece ends a preceding phrase.

    A token is `2 * code`, plus 1 if a phrase ends after it.
    """
    text, query = pl.col("text").fill_null(""), pieces.to_frame().lazy()
    is_end, has_leading_break = pl.lit(False), pl.lit(False)
    if find_breaks and not options.has_token_lists:
        parts = pl.col("parts").list
        query = query.select(
            parts=split_gaps_and_words(text + " " if options.pattern is None else text, options)
        )
        has_leading_break = parts.first().str.contains(boundaries.PUNCTUATION)
        query = query.with_columns(word=parts.gather_every(2, 1), gap=parts.gather_every(2, 2))
        is_end = boundaries.is_phrase_end(pl.col("word"), pl.col("gap"))
    else:
        query = query.select(word=split_words(text, options))
    table = query.with_columns(has_leading_break=has_leading_break).collect(engine="streaming")
    lists = table.lazy().select(pl.col("^word|gap$"))
    words = (
        lists.explode(pl.selectors.all(), empty_as_null=False)
        .select("word", is_end=is_end)
        .collect(engine="in-memory")
    )
    codes, vocabulary = _encode_strings(words["word"].to_arrow())
    offsets = compute_offsets(table["word"].list.len().to_numpy())
    tokens = (2 * codes + words["is_end"].to_numpy()[: len(codes)]).astype(np.int32)
    return (
        pa.LargeListArray.from_arrays(offsets, tokens),
        vocabulary,
        table["has_leading_break"].to_numpy(),
    )
