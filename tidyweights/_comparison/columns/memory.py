"""Counting the atoms of a table in memory."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    factorize_arrow,
    factorize_integers,
    pack_keys,
)
from tidyweights._comparison.columns.binning import Histogram, cut_histogram
from tidyweights._comparison.columns.counter import AtomCounter, Encoded
from tidyweights._comparison.columns.encoding import (
    FIRST_VALUE,
    NULL,
    OTHER,
    Encoding,
    encode_ranges,
    encode_values,
    has_whole_numbers,
)
from tidyweights._comparison.columns.layouts import Layout
from tidyweights._comparison.columns.variables import Variable, inspect_values, read_values
from tidyweights._comparison.count_matrix import (
    build_unit_indicator,
    read_row_weights,
    sum_count_matrix,
)
from tidyweights._comparison.design import build_design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.sums import CellSums, Sums
from tidyweights._frames.base import EagerFrame
from tidyweights._measures.power_sums import expand_items

_BUCKET_COUNT = 1000


class RowAtoms(NamedTuple):
    atoms: IntArray
    #: The row of each atom, for a list column. Otherwise each row has one.
    rows: IntArray | None = None


class MemoryCounter(AtomCounter[RowAtoms]):
    def __init__(self, frame: EagerFrame, options: ComparisonOptions) -> None:
        self.frame, self.options, self.local_row_count = frame, options, frame.row_count
        self.design, self._units = build_design(frame, options)
        self._weights, self._counts = read_row_weights(frame, options)
        unit, cell = self._units
        self._cell = cell if unit is None else cell.take(unit.codes)
        self.unit_counts = np.bincount(self._cell.codes, self._counts, cell.size)
        self.total = float(self.unit_counts.sum())
        if unit is not None:
            has_rows = np.bincount(unit.codes, self._counts, unit.size) > 0
            self.unit_counts = np.bincount(cell.codes, has_rows, cell.size)

    def encode(self, variable: Variable) -> Encoded[RowAtoms]:
        values = read_values(self.frame, variable.column, variable.path)
        variable = inspect_values(variable, values.type)
        if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
            values = pc.if_else(pc.is_nan(values), None, values)
        if variable.is_list:
            return variable, *self._encode_lists(variable, values)
        is_continuous = pa.types.is_timestamp(values.type) or (
            pa.types.is_floating(values.type)
            and not all(has_whole_numbers(x.drop_null()) for x in (values[:100], values))
        )
        if is_continuous and self._counts is None:
            encoding, atoms = _encode_sorted(variable, values)
        else:
            encoding, atoms = self._encode_distinct(variable, *_factorize(values), self._counts)
        return variable, encoding, RowAtoms(atoms.astype(np.min_scalar_type(len(encoding.base))))

    def _encode_distinct(
        self, variable: Variable, codes: IntArray, distinct: Any, counts: Array | None
    ) -> tuple[Encoding, IntArray]:
        row_counts = np.bincount(codes, minlength=len(distinct))
        totals = row_counts if counts is None else np.bincount(codes, counts, len(distinct))
        used = np.flatnonzero(
            ~distinct.is_null(nan_is_null=True).to_numpy(False) & (row_counts > 0)
        )
        atoms = np.full(len(distinct), NULL, np.int32)
        encoding, atoms[used] = encode_values(
            variable,
            distinct.take(used),
            totals[used],
            int(row_counts[used].sum()),
            self.options.min_count,
        )
        return encoding, atoms.take(codes)

    def _encode_lists(self, variable: Variable, lists: Any) -> tuple[Encoding, RowAtoms]:
        codes, distinct = _factorize(lists.flatten())
        rows = np.arange(len(lists)).repeat(pc.list_value_length(lists).fill_null(0).to_numpy())
        keys = [FactorizedKeys(rows, len(lists)), FactorizedKeys(codes, len(distinct))]
        first = combine_keys(keys).find_first_rows()
        codes, rows = codes.take(first), rows.take(first)
        counts = None if self._counts is None else self._counts.take(rows)
        encoding, atoms = self._encode_distinct(variable, codes, distinct, counts)
        markers, is_item = np.where(lists.is_valid(), OTHER, NULL), atoms >= FIRST_VALUE
        rows = np.append(np.arange(len(lists)), rows[is_item])
        return encoding, RowAtoms(np.append(markers, atoms[is_item]), rows)

    def coarsen(self, encoding: Encoding, atoms: RowAtoms) -> RowAtoms:
        return RowAtoms(encoding.base.astype(np.min_scalar_type(encoding.base_count))[atoms.atoms])

    def count_atoms(self, atoms: Sequence[RowAtoms], sizes: Sequence[int]) -> CellSums:
        rows = slice(None) if atoms[0].rows is None else atoms[0].rows
        keys = [FactorizedKeys(x.atoms, size) for x, size in zip(atoms, sizes, strict=True)]
        packed, size = pack_keys([*keys, FactorizedKeys(self._cell.codes[rows], self._cell.size)])
        distinct = None
        if size > len(packed):
            distinct, packed = np.unique(packed, return_inverse=True)
        packed = packed.astype(np.intp, copy=False)
        sums = self._addends.map(lambda x: np.bincount(packed, None if x is None else x[rows]))
        used = np.flatnonzero(sums.count)
        column, cell = np.divmod(used if distinct is None else distinct[used], self._cell.size)
        return CellSums(cell, column, sums.map(lambda x: x[used].astype(float)))

    @cached_property
    def _addends(self) -> Any:
        if self._weights is None:
            return expand_items(self._counts)
        counts = np.ones(len(self._weights)) if self._counts is None else self._counts
        return expand_items(counts, self._weights)

    @cached_property
    def _indicator(self) -> sparse.csr_array:
        assert self._units.of_row is not None
        return build_unit_indicator(self._units.of_row, self._weights, self._counts)

    def sum_units(
        self, atoms: Sequence[RowAtoms], sizes: Sequence[int], packed: IntArray, layout: Layout
    ) -> Sums:
        codes = pack_keys(
            [FactorizedKeys(x.atoms, n) for x, n in zip(atoms, sizes, strict=True)]
        ).codes
        if len(atoms) > 1:  # Only a row of weight 0 can be absent, and it adds nothing.
            codes = packed.searchsorted(codes).clip(max=len(packed) - 1)
        rows = np.arange(len(codes)) if atoms[0].rows is None else atoms[0].rows
        shape = self.frame.row_count, len(packed)
        matrix = self._indicator @ sparse.csr_array(
            (np.ones(len(rows), np.int32), (rows, codes)), shape
        )
        counts, scopes = ((matrix @ x).tocoo(copy=False) for x in (layout.members, layout.scopes))
        return sum_count_matrix(counts, scopes, layout.test_scope, self._units.cell)


def _factorize(values: Any) -> tuple[IntArray, Any]:
    """Return a code for each row, and each code's value, which may be null or unused."""
    if pa.types.is_dictionary(values.type):
        distinct = pa.concat_arrays([values.dictionary, pa.nulls(1, values.dictionary.type)])
        return values.indices.cast(pa.int64()).fill_null(len(distinct) - 1).to_numpy(), distinct
    if pa.types.is_integer(values.type) and not values.null_count:
        keys = factorize_integers(values.to_numpy())
    else:
        keys = factorize_arrow(values)
    rows = keys.find_first_rows()
    return keys.codes.astype(np.intp, copy=False), values.take(pa.array(rows, mask=rows < 0))


def _encode_sorted(variable: Variable, values: Any) -> tuple[Encoding, IntArray]:
    """Encode floats or timestamps, which are faster to sort than to hash."""
    is_float = pa.types.is_floating(values.type)
    numbers = values if is_float else values.cast(pa.int64())
    ordered = np.sort(numbers.drop_null().to_numpy())

    def build_buckets(edges: IntArray) -> Histogram:
        low, high = (pa.array(ordered[x]).cast(values.type) for x in (edges[:, 0], edges[:, 1] - 1))
        starts, stops = edges.T
        return pa.table({"low": low, "high": high, "count": stops - starts, "start": starts})

    def split_buckets(buckets: Histogram) -> Histogram:
        parts = []
        for start, count in zip(
            buckets["start"].to_numpy(), buckets["count"].to_numpy(), strict=True
        ):
            probes = ordered[start : start + count : count // _BUCKET_COUNT + 1]
            sides = [ordered.searchsorted(probes, side) for side in ("left", "right")]
            edges = np.unique(np.concatenate([*sides, [start + count]]))
            parts.append(np.column_stack([edges[:-1], edges[1:]]))
        return build_buckets(np.concatenate(parts))

    histogram = split_buckets(pa.table({"start": [0], "count": [len(ordered)]}))
    histogram, ranges = cut_histogram(histogram, variable.bins, split_buckets)
    encoding, bucket_atoms = encode_ranges(histogram, ranges)
    atoms, x = np.full(len(values), FIRST_VALUE, np.int16), numbers.fill_null(0).to_numpy()
    for start in histogram["start"].to_numpy()[1:][np.diff(bucket_atoms) > 0]:
        atoms += x >= ordered[start]
    return encoding, atoms * values.is_valid().to_numpy(False) if values.null_count else atoms
