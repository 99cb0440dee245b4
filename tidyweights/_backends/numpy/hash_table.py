"""Factorization of high-cardinality strings and integers, with a vectorized hash table.

Arrow probes one key at a time, so it stalls on memory once its table exceeds the cache. Here the
first key to hash to a slot owns it, and Arrow factorizes the few keys that collide. Keys are
compared in full, so the hash affects only the speed.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tidyweights._backends.numpy.parallel import BLOCK_SIZE, map_in_threads, split_blocks

MIN_ROW_COUNT = 200_000
_SAMPLE_SIZE = 4096
#: The byte widths that strings are padded to.
_WIDTHS = (8, 16, 32, 64)
#: A 16-byte string view holds its length, and then up to this many bytes, zero-padded.
_INLINE_WIDTH = 12
#: An arbitrary odd multiplier for each 8-byte word of a key.
_MULTIPLIERS = np.full(8, 0x9E3779B97F4A7C15, np.uint64).cumprod()


def encode_keys(keys: Any) -> tuple[NDArray[np.int32], int]:
    """Return a code for each value of a chunked array, null included, and the number of codes."""
    row_count = len(keys)
    if row_count < MIN_ROW_COUNT or not (width := _choose_width(keys)):
        return _encode_with_arrow(keys)
    table, codes = _HashTable(row_count, width), np.empty(row_count, np.int32)
    blocks = split_blocks(slice(0, row_count), min(BLOCK_SIZE, row_count // 10))
    batches = map_in_threads(lambda block: _hash_batch(keys[block], width), blocks, row_count)
    overflow_rows, overflow_keys = [], []
    for block, batch in zip(blocks, batches, strict=True):
        codes[block], overflow = table.insert(batch)
        overflow_rows.append(overflow + block.start)
        overflow_keys.append(_take_keys(batch, overflow))
    overflow_codes, size = _encode_with_arrow(pa.chunked_array(overflow_keys))
    codes[np.concatenate(overflow_rows)] = overflow_codes + table.size
    return codes, table.size + size


def _choose_width(keys: Any) -> int | None:
    """Return the byte width that fits 90% of a sample, or None if Arrow will be faster."""
    sample = keys.slice(len(keys) // 2, _SAMPLE_SIZE)
    if len(pc.unique(sample)) < _SAMPLE_SIZE / 2:
        return None
    if sample.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return 8 if sample.type == pa.int64() else None
    lengths = pc.binary_length(sample.cast(pa.large_string())).fill_null(0).to_numpy()
    length = np.quantile(lengths, 0.9)
    if keys.type == pa.string_view() and length <= _INLINE_WIDTH and not keys.null_count:
        return _INLINE_WIDTH
    return next((width for width in _WIDTHS if width >= length), None)


def _encode_with_arrow(keys: Any) -> tuple[NDArray[np.int32], int]:
    if not len(keys):
        return np.zeros(0, np.int32), 0
    chunks = pc.dictionary_encode(keys, null_encoding="encode").chunks
    # `to_numpy` would import pandas.
    parts = [np.from_dlpack(chunk.indices) for chunk in chunks if len(chunk)]
    return np.concatenate(parts), len(chunks[-1].dictionary)


class _Batch(NamedTuple):
    keys: Any
    #: A row of 8-byte words for each key.
    words: NDArray[np.uint64]
    #: True where the key is null or longer than its row of `words`.
    is_overflow: NDArray[np.bool_]
    hashes: NDArray[Any]


def _hash_batch(keys: Any, width: int) -> _Batch:
    is_fixed_width = keys.type == pa.int64() or width == _INLINE_WIDTH
    keys = keys if is_fixed_width else keys.cast(pa.large_string())
    keys = keys.chunk(0) if keys.num_chunks == 1 else keys.combine_chunks()
    word_count = ceil(width / 8)
    if is_fixed_width:
        words = np.frombuffer(keys.buffers()[1], np.uint64, (keys.offset + len(keys)) * word_count)
        words = words.reshape(-1, word_count)[keys.offset :]
        is_overflow = (words.view(np.int32)[:, 0] > width) & (width == _INLINE_WIDTH)
    else:
        words, is_overflow = _pad_strings(keys, width)
    if keys.null_count:
        is_overflow |= keys.is_null().to_numpy(zero_copy_only=False)
    return _Batch(keys, words, is_overflow, words @ _MULTIPLIERS[:word_count])


def _take_keys(batch: _Batch, rows: NDArray[np.intp]) -> Any:
    if batch.keys.type != pa.string_view():  # PyArrow 27 has no `take` kernel for views.
        return batch.keys.take(rows)
    buffers = [None, pa.py_buffer(batch.words[rows]), *batch.keys.buffers()[2:]]
    return pa.Array.from_buffers(pa.string_view(), len(rows), buffers).cast(pa.large_string())


def _pad_strings(strings: Any, width: int) -> tuple[NDArray[np.uint64], NDArray[np.bool_]]:
    """Return `width` bytes of each string, padded with 0xFF (invalid UTF-8), and the overflows."""
    _, offsets, data = strings.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(strings) + 1, strings.offset * 8)
    data = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    buffer = np.concatenate([data, np.zeros(width, np.uint8)])
    windows: Any = np.ndarray(len(data) + 1, f"V{width}", buffer, strides=1)
    words = windows[offsets[:-1] - offsets[0]].view(np.uint64).reshape(len(strings), -1)
    lengths = np.diff(offsets)
    padding = np.triu(np.full((width + 1, width), 0xFF, np.uint8)).view(np.uint64)
    words |= padding.take(lengths, axis=0, mode="clip")
    return words, lengths > width


class _HashTable:
    def __init__(self, row_count: int, width: int) -> None:
        bits = min(row_count.bit_length() + 1, max(22, row_count.bit_length() - 1))
        self._shift = np.uint64(64 - bits)
        self._slot_codes = np.full(1 << bits, -1, np.int32)
        self._code_words = np.empty((row_count, ceil(width / 8)), np.uint64)
        self.size = 0

    def insert(self, batch: _Batch) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """Return a code for each key, and the indices of the keys whose codes are invalid."""
        slots = (batch.hashes >> self._shift).view(np.intp)
        codes = self._slot_codes.take(slots, mode="clip")
        new_rows = np.flatnonzero(codes < 0)
        new_slots = slots.take(new_rows)
        self._slot_codes[new_slots] = new_rows  # The last write to each slot wins.
        owners = new_rows.compress(self._slot_codes.take(new_slots) == new_rows)
        start, self.size = self.size, self.size + len(owners)
        self._slot_codes[slots.take(owners)] = np.arange(start, self.size, dtype=np.int32)
        codes[new_rows] = self._slot_codes.take(new_slots)

        batch.words.take(owners, axis=0, out=self._code_words[start : self.size], mode="clip")
        differs = self._code_words.take(codes, axis=0, mode="clip") != batch.words
        collides = differs.view(f"u{differs.shape[1]}").ravel() != 0
        return codes, np.flatnonzero(batch.is_overflow | collides)
