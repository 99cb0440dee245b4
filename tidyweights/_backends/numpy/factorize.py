"""Keys as integer codes, and operations on those codes."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
lazy from scipy import sparse

from tidyweights._backends.numpy.hash_table import encode_keys
from tidyweights._backends.numpy.parallel import run_in_blocks, split_blocks

type Array = NDArray[Any]
type IntArray = NDArray[np.integer[Any]]

#: A dense table over all possible codes replaces hashing up to this many codes per row.
MAX_CODES_PER_ROW = 4


class FactorizedKeys(NamedTuple):
    """A code in `range(size)` for each row, equal where the keys are. Some codes may be unused."""

    codes: IntArray
    size: int

    def take(self, rows: IntArray) -> FactorizedKeys:
        return FactorizedKeys(self.codes.take(rows), self.size)

    def find_first_rows(self) -> NDArray[np.intp]:
        """Return the first row of each code, or -1 for an unused code."""
        rows = np.full(self.size, -1)
        for block in reversed(split_blocks(slice(0, len(self.codes)))):
            codes = self.codes[block][::-1].astype(np.intp)  # Other index dtypes are slower.
            rows[codes] = np.arange(block.stop - 1, block.start - 1, -1)
        return rows

    def rank(self, argsort: Callable[[IntArray], IntArray]) -> FactorizedKeys:
        """Return dense codes in the order of `argsort`, which receives the keys' first rows."""
        first_rows = self.find_first_rows()
        used = np.flatnonzero(first_rows >= 0)
        ranks = np.empty(self.size, np.intp)
        ranks[used.take(argsort(first_rows.take(used)))] = np.arange(len(used))
        return FactorizedKeys(ranks.take(self.codes), len(used))


def factorize_arrow(keys: Any) -> FactorizedKeys:
    """Factorize an Arrow array, chunked or not. Null gets a code too."""
    return FactorizedKeys(*encode_keys(pa.chunked_array(keys)))


def factorize_integers(values: IntArray) -> FactorizedKeys:
    """Factorize integers. If their range is at most their count, the codes are their offsets."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if values.dtype not in (np.bool_, np.uint64) and low >= 0 and high <= len(values):
        return FactorizedKeys(values, high + 1)
    if high - low <= len(values) and high < 2**63:
        codes = np.subtract(values, low, dtype=np.int64, casting="unsafe")
        return FactorizedKeys(codes, high - low + 1)
    return factorize_arrow(pa.array(values.astype(np.int64, copy=False)))


def rank_values(values: Array) -> FactorizedKeys:
    """Return the dense ranks of numbers."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return FactorizedKeys(ranks, len(distinct))


def pack_keys(keys: Sequence[FactorizedKeys]) -> FactorizedKeys:
    """Return new codes that sort by the first key, then the second, and so on. Many are unused."""
    while len(keys) > 2 and prod(key.size for key in keys) >= 2**63:
        keys = [rank_values(pack_keys(keys[:2]).codes), *keys[2:]]
    size = prod(key.size for key in keys)
    packed: IntArray = np.empty(len(keys[0].codes), np.int32 if size < 2**31 else np.int64)

    def fill_block(block: slice) -> None:
        output = packed[block]
        output[:] = keys[0].codes[block]
        for key in keys[1:]:
            output *= key.size
            np.add(output, key.codes[block], out=output, casting="unsafe")

    run_in_blocks(fill_block, len(packed))
    return FactorizedKeys(packed, size)


def combine_keys(keys: Sequence[FactorizedKeys], *, sort: bool = False) -> FactorizedKeys:
    """Factorize the combinations of keys, with no unused code. `sort` keeps the codes' order."""
    packed, size = pack_keys(keys)
    if size > MAX_CODES_PER_ROW * len(packed):
        return rank_values(packed) if sort else factorize_arrow(pa.array(packed, pa.int64()))
    used = np.flatnonzero(_flag_codes(packed, size))
    dense = np.empty(size, packed.dtype)
    dense[used] = np.arange(len(used))
    run_in_blocks(lambda rows: dense.take(packed[rows], out=packed[rows], mode="clip"), len(packed))
    return FactorizedKeys(packed, len(used))


def has_duplicates(keys: Sequence[FactorizedKeys]) -> bool:
    """Return whether two rows are equal in all `keys`."""
    packed, size = pack_keys(keys)
    if size <= MAX_CODES_PER_ROW * len(packed):
        return int(np.count_nonzero(_flag_codes(packed, size))) < len(packed)
    packed.sort()
    return bool((packed[1:] == packed[:-1]).any())


def _flag_codes(codes: IntArray, size: int) -> NDArray[np.bool_]:
    is_used = np.zeros(size, bool)
    run_in_blocks(lambda rows: is_used.__setitem__(codes[rows].astype(np.intp), True), len(codes))
    return is_used


def compute_offsets(lengths: IntArray) -> IntArray:
    """Return the start of each of consecutive ranges, and then the end of the last."""
    return np.cumulative_sum(lengths, dtype=np.int64, include_initial=True)


def expand_ranges(starts: IntArray, lengths: IntArray) -> IntArray:
    """Return the concatenation of `range(start, start + length)` for each start and length."""
    indices: IntArray = (starts - lengths.cumsum() + lengths).repeat(lengths)
    indices += np.arange(len(indices), dtype=indices.dtype)
    return indices


def match_keys(keys: Sequence[FactorizedKeys], table: Sequence[IntArray]) -> IntArray:
    """Return, for each row of `keys`, the row of `table` with the same codes, or -1."""
    table_size = len(table[0])
    stacked = [
        FactorizedKeys(np.append(codes, key.codes), key.size)
        for codes, key in zip(table, keys, strict=True)
    ]
    codes, size = combine_keys(stacked)
    return FactorizedKeys(codes[:table_size], size).find_first_rows().take(codes[table_size:])


def build_indicator(groups: FactorizedKeys, values: Array | None = None) -> sparse.csr_array:
    """Return the groups x rows matrix that sums the rows of each group, times `values`."""
    row_count = len(groups.codes)
    values = np.ones(row_count, np.int32) if values is None else values
    offsets = np.arange(row_count + 1, dtype=np.int32)
    return sparse.csc_array(
        (values, groups.codes.astype(np.int32), offsets), (groups.size, row_count)
    ).tocsr()
