"""The groups of an in-memory table under each grouping set."""

from collections.abc import Callable
from operator import call
from typing import Protocol

import numpy as np

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._backends.numpy.parallel import map_in_threads
from tidyweights._expressions.columns import ROWS, Column, GroupingSet, Keys
from tidyweights._expressions.nodes import Lookup


class ColumnSource(Protocol):
    """Read access to the columns of an in-memory table."""

    @property
    def row_count(self) -> int: ...

    def prepare_factorization(self, key: Column) -> Callable[[], FactorizedKeys]:
        """Return a thread-safe task that factorizes `key`. All nulls and NaNs share a code."""

    def to_numpy(self, column: Column) -> Array:
        """Return a numeric array in which null is NaN, without a copy if possible."""

    def is_not_null(self, key: Column) -> Array: ...

    def get_cell(self, column: Column, row: int) -> object: ...

    def look_up(self, lookup: Lookup, rows: IntArray) -> Array:
        """Return the value of `lookup` for each of `rows`."""


def factorize_columns(source: ColumnSource, keys: Keys) -> list[FactorizedKeys]:
    """Factorize each of `keys`, concurrently."""
    tasks = [*map(source.prepare_factorization, keys)]
    return list(map_in_threads(call, tasks, source.row_count if len(keys) > 1 else 0))


class GroupIndex:
    """Factorizes each key column once, and derives all groups from those codes."""

    def __init__(self, source: ColumnSource) -> None:
        self.source = source
        self._codes: dict[GroupingSet, FactorizedKeys] = {}
        self._first_rows: dict[GroupingSet, IntArray] = {}
        self._parents: dict[tuple[GroupingSet, GroupingSet], IntArray] = {}

    def factorize(self, keys: Keys) -> list[FactorizedKeys]:
        new_keys = tuple(key for key in keys if frozenset({key}) not in self._codes)
        for key, codes in zip(new_keys, factorize_columns(self.source, new_keys), strict=True):
            self._codes[frozenset({key})] = codes
        return [self._codes[frozenset({key})] for key in keys]

    def get_codes(self, grouping: GroupingSet) -> FactorizedKeys:
        if grouping not in self._codes:
            keys = self.factorize(tuple(sorted(grouping)))
            self._codes[grouping] = keys[0] if len(keys) == 1 else combine_keys(keys)
        return self._codes[grouping]

    def get_group_count(self, grouping: GroupingSet) -> int:
        if grouping == ROWS:
            return self.source.row_count
        return self.get_codes(grouping).size if grouping else 1

    def get_first_rows(self, grouping: GroupingSet) -> IntArray:
        """Return the first row of each group, or -1 for an unused code."""
        if grouping == ROWS or not grouping:
            return np.arange(self.get_group_count(grouping))
        if grouping not in self._first_rows:
            self._first_rows[grouping] = self.get_codes(grouping).find_first_rows()
        return self._first_rows[grouping]

    def get_parent_codes(self, fine: GroupingSet, coarse: GroupingSet) -> IntArray:
        """Return the `coarse` code of each `fine` group. An unused group gets the code `size`."""
        codes, size = self.get_codes(coarse)
        if fine == ROWS:
            return codes
        if (fine, coarse) not in self._parents:
            rows = self.get_first_rows(fine)
            self._parents[fine, coarse] = np.where(rows < 0, size, codes[rows].astype(np.intp))
        return self._parents[fine, coarse]
