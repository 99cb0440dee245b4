"""The tests of a column or a combination: a feature within a scope, both unions of atoms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    expand_ranges,
)
from tidyweights._comparison.columns.encoding import FIRST_VALUE, NULL, OTHER, Encoding
from tidyweights._comparison.sums import CellSums, Sums, sum_by_cell


class Layout(NamedTuple):
    """A feature has one test for its row. A refinement has another within each of its parents."""

    #: Indicator matrices of atoms x tests, and atoms x scopes.
    members: sparse.csr_array
    scopes: sparse.csr_array
    test_scope: IntArray
    #: The first tests are those of the rows, in the order of the features.
    test_feature: IntArray
    #: Each feature's code in the `Encoding` of each column: features x columns.
    codes: IntArray

    def sum_atoms(self, atoms: CellSums) -> Sums:
        """Return the sums of the tests, where each row is a unit and so the atoms' sums add up."""

        def sum_members(matrix: sparse.csr_array) -> CellSums:
            lengths = np.diff(matrix.indptr).take(atoms.column)
            columns = matrix.indices.take(expand_ranges(matrix.indptr.take(atoms.column), lengths))
            rows = np.arange(len(lengths)).repeat(lengths)
            cells = FactorizedKeys(atoms.cell.take(rows), int(atoms.cell.max(initial=0)) + 1)
            return sum_by_cell(
                cells, FactorizedKeys(columns, matrix.shape[1]), atoms.values.take(rows)
            )

        counts, sizes = sum_members(self.members), sum_members(self.scopes)
        return Sums(counts, sizes, self.test_scope, self.scopes.shape[1])


def build_column_layout(
    encoding: Encoding, counts: Array, min_count: float, is_list: bool
) -> Layout:
    """Null is tested among all rows, and any other value among the non-null rows.

    In a list column each row has `NULL` or `OTHER`, and also an atom for each distinct item.
    """
    atoms, base_count = np.arange(len(encoding.base)), encoding.base_count
    members = _build_matrix(
        np.append(atoms, encoding.members[:, 0]),
        np.append(encoding.base, base_count + encoding.members[:, 1]),
        (len(atoms), len(encoding.labels)),
    )
    totals = counts @ members
    totals[OTHER] = 0
    features = np.flatnonzero((totals >= min_count) & (totals > 0))
    refined = np.flatnonzero(features >= base_count)
    all_rows = atoms < (FIRST_VALUE if is_list else len(atoms))
    # The scopes are the features, followed by all rows and the non-null rows.
    totals_matrix = sparse.csr_array(np.column_stack([all_rows, all_rows & (atoms != NULL)]))
    scope = np.append(
        len(encoding.labels) + (features != NULL), encoding.parents[features[refined] - base_count]
    )
    used, test_scope = np.unique(scope, return_inverse=True)
    test_feature = np.append(np.arange(len(features)), refined)
    scopes = sparse.hstack([members, totals_matrix], format="csr")[:, used]
    return Layout(
        members[:, features[test_feature]], scopes, test_scope, test_feature, features[:, None]
    )


def build_combination_layout(
    codes: Sequence[FactorizedKeys], counts: Array, min_count: float
) -> Layout:
    """An atom here is a combination of the columns' features, which `codes` has.

    A scope omits the rows that are null in a column in which the feature is not.
    """
    table = np.column_stack([keys.codes for keys in codes])
    atom_count, depth = table.shape
    features = np.flatnonzero((counts >= min_count) & (counts > 0) & (table != OTHER).all(axis=1))
    patterns = (table != NULL) @ (1 << np.arange(depth))
    required, row_scope = np.unique(patterns[features], return_inverse=True)
    pairs = [np.nonzero(patterns[:, None] & required == required)]
    test_scope, scope_count = [row_scope], len(required)
    for index in range(depth):
        parent = combine_keys([*codes[:index], *codes[index + 1 :]])
        is_valid = table[:, index] != NULL
        used, scope = np.unique((2 * parent.codes + is_valid)[features], return_inverse=True)
        numbers = np.full(2 * parent.size, -1)
        numbers[used] = scope_count + np.arange(len(used))
        for column in (
            numbers[2 * parent.codes],
            np.where(is_valid, numbers[2 * parent.codes + 1], -1),
        ):
            pairs.append((np.flatnonzero(column >= 0), column[column >= 0]))
        test_scope.append(scope_count + scope)
        scope_count += len(used)
    test_feature = np.tile(np.arange(len(features)), depth + 1)
    test_count = len(test_feature)
    rows, columns = map(np.concatenate, zip(*pairs, strict=True))
    return Layout(
        _build_matrix(features[test_feature], np.arange(test_count), (atom_count, test_count)),
        _build_matrix(rows, columns, (atom_count, scope_count)),
        np.concatenate(test_scope),
        test_feature,
        table[features],
    )


def _build_matrix(rows: IntArray, columns: IntArray, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.int8), (rows, columns)), shape)
