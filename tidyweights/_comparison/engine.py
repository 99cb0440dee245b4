"""The design and sums of a comparison, computed by DuckDB, Spark or polars' streaming engine."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tidyweights._backends.numpy.factorize import Array
from tidyweights._backends.query.joins import NONDETERMINISTIC_SOURCE
from tidyweights._backends.query.table import Table, refer
from tidyweights._comparison.design import build_design, reject_coarse_unit
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.sums import CellSums
from tidyweights._expressions.columns import ROWS, Column, Keys, get_key_names
from tidyweights._expressions.nodes import Constant, Expression, Lookup, where
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.query import QueryFrame
from tidyweights._measures.power_sums import PowerSums, compute_powers


class FetchedSums(NamedTuple):
    #: The keys that were grouped by, apart from the cell's, in their order.
    keys: EagerFrame
    #: Its `column` has the index of each row.
    sums: CellSums


class Engine:
    """Fetches the cells at once, and then any sums by cell."""

    def __init__(self, frame: QueryFrame, options: ComparisonOptions) -> None:
        self.frame, self.options = frame, options
        self.cell_names, self.key_names = map(get_key_names, (options.cell_keys, options.keys))
        #: The names of the unit's keys that are not also the cell's.
        self.unit_names = self.key_names[len(self.cell_names) :]
        #: A row's number of observations, and their sampling weight.
        self.count = Constant(1, ROWS) if options.n is None else options.n
        self.weight = options.weight
        if self.weight is not None:
            self.count = self.count * where(self.weight > 0, 1, 0)
        totals = self.scan().aggregate(self.cell_names, {"total": self.count})
        cells = frame.fetch(totals, [*self.cell_names, "total"])
        row_totals = cells.to_numpy(cells.columns[-1])
        if not frame.is_stored:
            _verify_totals(row_totals, frame.fetch(totals, ["total"]))

        def move_keys(keys: Keys) -> Keys:
            return tuple(Column(options.cell_keys.index(key), key.name) for key in keys)

        by, sets, strata = map(move_keys, (options.by, options.set, options.strata))
        cell_options = replace(options, by=by, set=sets, strata=strata, unit=())
        self.design, units = build_design(cells, cell_options)
        self.cell_totals = np.bincount(units.cell.codes, row_totals, units.cell.size)
        codes = units.cell.codes.astype(float)
        lookup = frame.build_lookup_table(options.cell_keys, cells, cell_options.cell_keys, codes)
        #: The code of a row's cell.
        self.cell = Lookup(options.cell_keys, lookup, -1)
        if options.trend and options.unit:
            counts = (
                self.count_distinct(self.scan(), x)
                for x in (options.by + options.strata + options.unit, options.keys)
            )
            reject_coarse_unit(self.design, options, *counts)

    def count_distinct(self, rows: Table, keys: Keys) -> int:
        one, names = Constant(1, ROWS), get_key_names(dict.fromkeys(keys))
        total = self.frame.fetch(
            rows.aggregate(names, {"rows": one}).aggregate([], {"total": one}), ["total"]
        )
        return int(total.to_numpy(total.columns[0])[0])

    def scan(self, keys: Keys = ()) -> Table:
        """Return the rows, with the comparison's keys and `keys` under their `key_name`."""
        query = self.frame.to_query(tuple(dict.fromkeys(self.options.keys + keys)))
        return Table(self.frame.dialect, query)

    def read_from(self, frame: QueryFrame, *, has_cell_codes: bool = False) -> Engine:
        """Return an engine for a frame that extends the input, or has `cell` in place of keys."""
        engine = copy(self)
        engine.frame, engine.cell_names = frame, ["cell"] if has_cell_codes else self.cell_names
        return engine

    def fetch_sums(
        self,
        table: Table,
        keys: Sequence[str],
        addends: PowerSums[Expression],
        min_count: float | None = None,
    ) -> FetchedSums:
        """Sum by cell and `keys`.

        With `min_count`, rarer keys are dropped, and keys that the engine takes as equal are
        spelled alike.
        """
        fields = {id(x): f"sum_{name}" for name, x in reversed(addends._asdict().items())}
        names = addends.map(lambda x: fields[id(x)])
        table = table.aggregate([*self.cell_names, *keys], dict(zip(names, addends, strict=True)))
        table = table.filter(refer(names.count) > 0)
        if min_count is not None:
            labels = {f"label_{key}": key for key in keys}
            totals = table.aggregate(keys, {"total": refer(names.count)}).copy(**labels)
            table = table.join(totals, keys, ["total", *labels]).filter(refer("total") >= min_count)
            keys = [*labels]
        table = table if self.cell_names == ["cell"] else table.assign(cell=self.cell)
        frame = self.frame.fetch(table, [*keys, "cell", *fields.values()])
        arrays = {str(column.name): frame.to_numpy(column) for column in frame.columns[len(keys) :]}
        if arrays["cell"].min(initial=0) < 0:
            raise ValueError(NONDETERMINISTIC_SOURCE.prefix)
        values = names.map(arrays.__getitem__)
        cell = arrays["cell"].astype(np.intp)
        return FetchedSums(frame, CellSums(cell, np.arange(len(cell)), values))

    def fetch_unit_sums(
        self,
        counts: Table,
        sizes: Table,
        features: Sequence[str],
        scopes: Sequence[str],
    ) -> tuple[FetchedSums, FetchedSums]:
        """Return the sums by `scopes` and `features`, and by `scopes`.

        Both tables have the units' keys, `scopes`, and the weighted and raw counts `y` and `raw`.
        """
        unit = [*self.cell_names, *self.unit_names, *scopes]
        y, size = refer("y"), refer("size")
        raw, sums = (y, {}) if self.weight is None else (refer("raw"), {"raw": refer("raw")})
        sizes = sizes.aggregate(unit, {"size": y} | sums)
        counts = counts.aggregate([*unit, *features], {"y": y} | sums).join(sizes, unit, ["size"])
        count_powers = compute_powers(y, size, raw)
        size_powers = compute_powers(size, size, size if self.weight is None else raw)
        min_count = self.options.min_count
        return (
            self.fetch_sums(counts, [*scopes, *features], count_powers, min_count),
            self.fetch_sums(sizes, scopes, size_powers),
        )


def _verify_totals(totals: Array, repeated: EagerFrame) -> None:
    """Raise if a second scan gave other totals, in any order."""
    first, second = np.sort(totals), np.sort(repeated.to_numpy(repeated.columns[0]))
    if len(first) != len(second) or not np.allclose(first, second, rtol=1e-9, atol=0):
        raise ValueError(NONDETERMINISTIC_SOURCE.prefix)


def read_codes(fetched: FetchedSums, position: int = 0) -> CellSums:
    """Return the sums, with a numeric key as their `column`."""
    codes = fetched.keys.to_numpy(fetched.keys.columns[position]).astype(np.int64)
    return fetched.sums._replace(column=codes)
