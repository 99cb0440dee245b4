"""The operations on rows that `compare_columns` needs, in memory or on an engine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from math import prod

import numpy as np

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray
from tidyweights._comparison.columns.encoding import Encoding
from tidyweights._comparison.columns.layouts import (
    Layout,
    build_column_layout,
    build_combination_layout,
)
from tidyweights._comparison.columns.variables import Variable
from tidyweights._comparison.design import Design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.sums import CellSums, Sums

type Encoded[T] = tuple[Variable, Encoding, T]


class AtomCounter[T](ABC):
    """`T` gives the atoms of a column's rows."""

    options: ComparisonOptions
    design: Design
    #: The number of units in each cell, and the total count of the rows.
    unit_counts: Array
    total: float
    #: The amount of work in one column, for the choice of a thread count.
    local_row_count = 0

    @abstractmethod
    def encode(self, variable: Variable) -> Encoded[T]:
        """Raise `SkippedColumn` if the variable is not to be compared."""

    @abstractmethod
    def coarsen(self, encoding: Encoding, atoms: T) -> T:
        """Replace each atom by its `base` feature."""

    @abstractmethod
    def count_atoms(self, atoms: Sequence[T], sizes: Sequence[int]) -> CellSums:
        """Sum by cell and the columns' packed atoms, as if each row were a unit."""

    @abstractmethod
    def sum_units(
        self, atoms: Sequence[T], sizes: Sequence[int], packed: IntArray, layout: Layout
    ) -> Sums:
        """Sum the tests over the units of `unit`. `packed` has the atom of each row of `layout`."""

    def sum_tests(self, columns: Sequence[Encoded[T]]) -> tuple[Layout, Sums]:
        """Return the tests of one column, or of a combination of coarsened columns."""
        (variable, encoding, _), atoms = columns[0], [column[2] for column in columns]
        sizes = [x.base_count for _, x, _ in columns] if len(columns) > 1 else [len(encoding.base)]
        sums, min_count = self.count_atoms(atoms, sizes), self.options.min_count
        if len(columns) == 1:
            packed: IntArray = np.arange(prod(sizes))
            counts = np.bincount(sums.column, sums.values.count, len(packed))
            layout = build_column_layout(encoding, counts, min_count, variable.is_list)
        else:
            packed, indices = np.unique(sums.column, return_inverse=True)
            sums, counts = sums._replace(column=indices), np.bincount(indices, sums.values.count)
            codes = map(FactorizedKeys, np.unravel_index(packed, sizes), sizes, strict=True)
            layout = build_combination_layout([*codes], counts, min_count)
        if self.options.unit:
            return layout, self.sum_units(atoms, sizes, packed, layout)
        return layout, layout.sum_atoms(sums)
