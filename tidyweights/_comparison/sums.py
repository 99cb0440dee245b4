"""The sufficient statistics of a comparison: sums over the units of each cell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._backends.numpy.parallel import map_in_threads
from tidyweights._measures.power_sums import PowerSums


class CellSums(NamedTuple):
    """A sparse cells x columns table of `PowerSums`."""

    cell: IntArray
    column: IntArray
    values: PowerSums[Array]


class Sums(NamedTuple):
    """A *scope* is a denominator: the words, the bigrams, or the non-null rows of a column."""

    #: By feature, and by scope. For a scope, `y` and `n` are both the unit's size.
    counts: CellSums
    sizes: CellSums
    #: The scope of each feature.
    feature_scope: IntArray
    scope_count: int

    def count_units(self, cell_count: int) -> Array:
        """Return the number of units in each cell, in its largest scope."""
        counts = np.zeros(cell_count)
        np.maximum.at(counts, self.sizes.cell, self.sizes.values.units)
        return counts


def sum_by_code(values: PowerSums[Array], keys: FactorizedKeys) -> PowerSums[Array]:
    """Sum each array within each code of `keys`."""
    codes = keys.codes.astype(np.intp, copy=False)
    arrays = {id(array): array for array in values}
    sums = map_in_threads(lambda x: np.bincount(codes, x, keys.size), arrays.values(), len(codes))
    by_id = dict(zip(arrays, sums, strict=True))
    return values.map(lambda array: by_id[id(array)].astype(float, copy=False))


def sum_by_cell(cell: FactorizedKeys, column: FactorizedKeys, values: PowerSums[Array]) -> CellSums:
    entries = combine_keys([cell, column])
    rows = entries.find_first_rows()
    return CellSums(cell.codes.take(rows), column.codes.take(rows), sum_by_code(values, entries))


def concatenate_sums(parts: Sequence[Sums]) -> Sums:
    """Combine sums of the same design. Features and scopes are numbered in the order of `parts`."""
    if len(parts) == 1:
        return parts[0]
    feature_offsets = np.cumsum([0, *(len(part.feature_scope) for part in parts)])
    scope_offsets = np.cumsum([0, *(part.scope_count for part in parts)])

    def concatenate(tables: list[CellSums], offsets: IntArray) -> CellSums:
        columns = [table.column + offset for table, offset in zip(tables, offsets, strict=False)]
        values = PowerSums(
            *map(np.concatenate, zip(*(table.values for table in tables), strict=True))
        )
        return CellSums(
            np.concatenate([table.cell for table in tables]), np.concatenate(columns), values
        )

    scopes = [
        part.feature_scope + offset for part, offset in zip(parts, scope_offsets, strict=False)
    ]
    return Sums(
        concatenate([part.counts for part in parts], feature_offsets),
        concatenate([part.sizes for part in parts], scope_offsets),
        np.concatenate(scopes),
        int(scope_offsets[-1]),
    )
