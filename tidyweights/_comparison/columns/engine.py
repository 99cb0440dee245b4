"""Counting the atoms of a table on an engine, which returns only values, histograms and sums."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._backends.query.table import Table, refer
from tidyweights._comparison.columns.binning import Histogram, cut_histogram
from tidyweights._comparison.columns.counter import AtomCounter, Encoded
from tidyweights._comparison.columns.encoding import (
    FIRST_VALUE,
    MAX_DISTINCT_VALUES,
    NULL,
    OTHER,
    Encoding,
    encode_ranges,
    encode_values,
    reject_id,
)
from tidyweights._comparison.columns.layouts import Layout
from tidyweights._comparison.columns.variables import (
    Variable,
    inspect_values,
    is_ordered_type,
    read_values,
)
from tidyweights._comparison.engine import Engine, read_codes
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.sums import CellSums, Sums
from tidyweights._expressions.columns import ROWS, Column
from tidyweights._expressions.nodes import (
    Constant,
    Expression,
    IsNotNull,
    Lookup,
    clip_lower,
    clip_upper,
    floor,
    where,
)
from tidyweights._frames import wrap_frame
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.query import FetchLimitError, QueryFrame
from tidyweights._measures.power_sums import expand_items

#: A bucket is split into this many of equal width.
_BUCKET_COUNT = 16_384
_ONE = Constant(1, ROWS)
_BUCKET_COLUMNS = ("low", "high", "count", "rows", "fractions", "start", "stop")


class ColumnAtoms(NamedTuple):
    """A column of `frame`, and the atom of each value or interval of it."""

    frame: QueryFrame
    column: Column
    atoms: IntArray
    #: Either the values as a frame's first column, or the positions at which intervals start.
    values: EagerFrame | Array
    #: If `column` has the items of a list column: that column.
    lists: Column | None = None

    def build_expression(self) -> Expression:
        """Return the atom of each row, or NaN for an item that is not a feature."""
        column, atom = self.column, Constant(FIRST_VALUE, ROWS)
        if not isinstance(self.values, EagerFrame):
            x, steps = _get_position(column), np.diff(self.atoms, prepend=FIRST_VALUE)
            pairs = zip(self.values[steps > 0], steps[steps > 0], strict=True)
            terms = (where(x >= float(start), float(step), 0) for start, step in pairs)
            return where(IsNotNull(column), reduce(add, terms, atom), NULL)
        rows = np.flatnonzero(self.atoms != OTHER)
        values = wrap_frame(self.values.take_rows(rows)).peek()
        keys, codes = (values.columns[0],), self.atoms[rows].astype(float)
        table = self.frame.build_lookup_table((column,), values, keys, codes)
        if self.lists is None:
            return where(IsNotNull(column), Lookup((column,), table, OTHER), NULL)
        marker = where(IsNotNull(self.lists), OTHER, NULL)
        return where(IsNotNull(column), Lookup((column,), table, np.nan), marker)


def _get_position(column: Column) -> Expression:
    return refer(f"position_{column.position}")


class EngineCounter(AtomCounter[ColumnAtoms]):
    def __init__(self, frame: QueryFrame, options: ComparisonOptions) -> None:
        self._engine = engine = Engine(frame, options)
        self.options, self.design = options, engine.design
        self.unit_counts, self.total = engine.cell_totals, float(engine.cell_totals.sum())
        if options.unit and options.trend:
            units = engine.scan().aggregate(engine.key_names, {"y": engine.count})
            sums = engine.fetch_sums(units, [], expand_items(refer("y") > 0)).sums
            self.unit_counts = np.bincount(sums.cell, sums.values.count, len(self.unit_counts))
        # Struct fields become columns of this frame.
        self._frame, self._schema = frame, frame.peek()

    def encode(self, variable: Variable) -> Encoded[ColumnAtoms]:
        dtype = read_values(self._schema, variable.column, variable.path).type
        variable, column = inspect_values(variable, dtype), variable.column
        for index, name in variable.path:
            self._frame = self._frame.append_field(column, index, name)
            column = self._frame.columns[-1]
        frame, lists = self._frame, None
        if variable.is_list:
            frame, lists = frame.append_items(column, distinct=True), column
            column = frame.columns[-1]
        rows = self._engine.read_from(frame).scan((column,)).filter(IsNotNull(column))
        has_positions = is_ordered_type(dtype) and not (
            pa.types.is_time(dtype) or pa.types.is_duration(dtype)
        )
        if has_positions and (result := self._encode_histogram(variable, rows, column)):
            return variable, result[0], ColumnAtoms(frame, column, *result[1:])

        counts = rows.aggregate([column.key_name], {"count": self._engine.count, "rows": _ONE})
        names, is_complete = [column.key_name, "count", "rows"], True
        try:
            fetched = frame.fetch(counts, names, MAX_DISTINCT_VALUES)
        except FetchLimitError:  # A sample of the rare values shows whether they are numbers.
            counts, is_complete = counts.add_native(hash=frame.dialect.hash_rows(names[:1])), False
            is_kept = where(refer("count") >= self.options.min_count, 0, refer("hash") ** 2) < 64**2
            fetched = frame.fetch(counts.filter(is_kept), names)
        values = read_values(fetched, fetched.columns[0])
        values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
        totals, row_counts = map(fetched.to_numpy, fetched.columns[1:])
        encoding, atoms = encode_values(
            variable, values, totals, row_counts.sum(), self.options.min_count
        )
        if not is_complete and (atoms[totals < self.options.min_count] != OTHER).any():
            raise ValueError(
                f"Column {variable.name!r} has over {MAX_DISTINCT_VALUES:,} distinct values of "
                f"type {dtype}, too many to fetch and parse. Cast it to numbers or timestamps."
            )
        return variable, encoding, ColumnAtoms(frame, column, atoms, fetched, lists)

    def _encode_histogram(
        self, variable: Variable, rows: Table, column: Column
    ) -> tuple[Encoding, IntArray, Array] | None:
        """Return None for whole numbers that are few enough to be fetched."""
        frame, key, x = self._frame, column.key_name, _get_position(column)
        rows = self._add_position(rows, frame, column).filter(self._engine.count > 0)
        rows = rows.assign(start=x, stop=x).copy(low=key, high=key)

        def fetch_buckets(rows: Table, keys: list[str]) -> Histogram:
            sums = {"count": self._engine.count, "rows": _ONE, "fractions": x > floor(x)}
            buckets = rows.aggregate(keys, sums, ["high", "stop"], ["low", "start"])
            fetched = frame.fetch(buckets.filter(refer("rows") > 0), _BUCKET_COLUMNS)
            arrays = [read_values(fetched, column) for column in fetched.columns]
            return pa.table(arrays, _BUCKET_COLUMNS).sort_by("low")

        def split_buckets(buckets: Histogram) -> Histogram:
            """If the buckets have few rows, group them by value, which saves a scan."""
            terms, ends = [], (buckets[name].to_pylist() for name in ("start", "stop"))
            for index, (start, stop) in enumerate(zip(*ends, strict=True)):
                share = (x - start) / ((stop - start) or 1.0)
                number = floor(share * _BUCKET_COUNT) + (1 + index * (_BUCKET_COUNT + 1))
                terms.append(where((x >= start) & (x <= stop), number, 0))
            numbered = rows.assign(bucket=reduce(add, terms)).filter(refer("bucket") > 0)
            is_small = buckets["rows"].to_numpy().sum() <= 10 * _BUCKET_COUNT
            return fetch_buckets(numbered, [key if is_small else "bucket"])

        histogram = fetch_buckets(rows, [])
        if not len(histogram):
            return None
        (whole,) = histogram.drop(["low", "high"]).to_pylist()
        if not whole["fractions"] and not pa.types.is_temporal(histogram["low"].type):
            if whole["stop"] - whole["start"] < MAX_DISTINCT_VALUES:
                return None
            count = self._engine.read_from(frame).count_distinct(rows, (column,))
            if count <= MAX_DISTINCT_VALUES:
                return None
            reject_id(variable, whole["start"], whole["stop"], count, whole["rows"])
        histogram, ranges = cut_histogram(histogram, variable.bins, split_buckets)
        return *encode_ranges(histogram, ranges), histogram["start"].to_numpy()

    def _add_position(self, rows: Table, frame: QueryFrame, column: Column) -> Table:
        """Add a finite float that ascends with the column."""
        raw = f"raw_position_{column.position}"
        position = clip_upper(clip_lower(refer(raw), -1e300), 1e300)
        rows = rows.add_native(**{raw: frame.to_position(column)})
        return rows.assign(**{f"position_{column.position}": position})

    def coarsen(self, encoding: Encoding, atoms: ColumnAtoms) -> ColumnAtoms:
        return atoms._replace(atoms=encoding.base.take(atoms.atoms))

    def _scan_atoms(
        self, columns: Sequence[ColumnAtoms], sizes: Sequence[int]
    ) -> tuple[Engine, Table]:
        """Return their engine, and the rows with the columns' packed atoms in `atom`."""
        frame, lists = (
            (columns[0].frame, (columns[0].lists,)) if columns[0].lists else (self._frame, ())
        )
        engine = self._engine.read_from(frame)
        rows = engine.scan((*(x.column for x in columns), *lists))
        packed: Any = 0
        for column, size in zip(columns, sizes, strict=True):
            if not isinstance(column.values, EagerFrame):
                rows = self._add_position(rows, frame, column.column)
            packed = packed * size + column.build_expression()
        rows = rows.assign(atom=packed)
        return engine, rows.filter(refer("atom") >= 0) if lists else rows

    def count_atoms(self, atoms: Sequence[ColumnAtoms], sizes: Sequence[int]) -> CellSums:
        engine, rows = self._scan_atoms(atoms, sizes)
        return read_codes(
            engine.fetch_sums(rows, ["atom"], expand_items(engine.count, engine.weight))
        )

    def sum_units(
        self, atoms: Sequence[ColumnAtoms], sizes: Sequence[int], packed: IntArray, layout: Layout
    ) -> Sums:
        (engine, rows), dialect = self._scan_atoms(atoms, sizes), self._frame.dialect
        sums = {
            "raw": engine.count,
            "y": engine.count * (1 if engine.weight is None else engine.weight),
        }
        rows = rows.aggregate([*engine.key_names, "atom"], sums)

        def join_members(matrix: sparse.coo_array, **columns: IntArray) -> Table:
            table = pa.table({"atom": packed.take(matrix.row).astype(float)} | columns)
            members = Table(dialect, dialect.load_table(table))
            return rows.join(members, ["atom"], [*columns]).filter(refer("scope") >= 0)

        members, scopes = layout.members.tocoo(), layout.scopes.tocoo()
        counts, totals = engine.fetch_unit_sums(
            join_members(members, scope=layout.test_scope.take(members.col), test=members.col),
            join_members(scopes, scope=scopes.col),
            ["test"],
            ["scope"],
        )
        return Sums(read_codes(counts, 1), read_codes(totals), layout.test_scope, scopes.shape[1])
