"""The pooled sums under the null hypothesis, and their weighted sums over strata.

A cell's *pool* is the units that it is compared within: its stratum, or else the cell and the
reference's cell of that stratum.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tidyweights._backends.numpy.evaluator import evaluate_arrays
from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    expand_ranges,
    match_keys,
)
from tidyweights._comparison.pairs import Cells, Entries, Pairs
from tidyweights._comparison.sums import sum_by_code
from tidyweights._measures.power_sums import PowerSums
from tidyweights._measures.significance import compute_corrections, compute_residual_moments

#: The number of elements in one dense block of sets.
_BLOCK_SIZE = 2**22


class Pools(NamedTuple):
    """A sparse matrix of sums, with a column for each pool, and a row for each feature or pair."""

    row: FactorizedKeys
    #: For each element: a cell in its pool.
    cell: IntArray
    counts: PowerSums[Array]
    #: The pool of each cell.
    pool: FactorizedKeys

    def compute_moments(self, pool_sizes: PowerSums[Array]) -> dict[str, Array]:
        sizes = pool_sizes.map(lambda array: array.take(self.cell))
        return evaluate_arrays(compute_residual_moments, counts=self.counts, sizes=sizes)


def sum_pool_sizes(cells: Cells, has_reference: bool) -> tuple[PowerSums[Array], dict[str, Array]]:
    """Return the sizes of each cell's pool, and the variance corrections for them."""
    baseline = (
        cells.sizes.map(lambda array: array * cells.is_reference) if has_reference else cells.sizes
    )
    sizes = sum_by_code(baseline, cells.stratum).take(cells.stratum.codes)
    if has_reference:
        sizes = PowerSums(
            *(
                pooled + own * ~cells.is_reference
                for pooled, own in zip(sizes, cells.sizes, strict=True)
            )
        )
    return sizes, evaluate_arrays(compute_corrections, sizes=sizes)


def _build_pools(
    row: FactorizedKeys, cell: IntArray, counts: PowerSums[Array], pool: FactorizedKeys
) -> Pools:
    elements = combine_keys([row, pool.take(cell)])
    first = elements.find_first_rows()
    return Pools(row.take(first), cell.take(first), sum_by_code(counts, elements), pool)


def pool_strata(cells: Cells, entries: Entries) -> Pools:
    """Return the sums of each feature in each stratum."""
    return _build_pools(entries.feature, entries.cell, entries.counts, cells.stratum)


def pool_with_reference(cells: Cells, entries: Entries, pairs: Pairs) -> Pools:
    """Return the sums of each pair in each of its set's cells and the reference's."""
    reference = np.flatnonzero(cells.is_reference.take(entries.cell))
    if cells.is_stratified:
        strata = cells.stratum.codes.take(entries.cell.take(reference))
        compared = np.flatnonzero(~cells.is_reference)
        counts = np.bincount(strata, minlength=cells.stratum.size)
        starts, lengths = (
            x.take(cells.stratum.codes.take(compared)) for x in (counts.cumsum() - counts, counts)
        )
        cell = compared.repeat(lengths)
        entry = reference.take(np.argsort(strata)).take(expand_ranges(starts, lengths))
        pair = match_keys(
            [cells.set.take(cell), entries.feature.take(entry)], [pairs.set, pairs.feature]
        )
    else:
        pair, cell = np.arange(len(pairs.set)), cells.set.find_first_rows().take(pairs.set)
        entry = (
            np.append(reference, -1)
            .take(entries.feature.take(reference).find_first_rows())
            .take(pairs.feature)
        )
    is_matched = (pair >= 0) & (entry >= 0)
    entry = np.append(pairs.entries, entry[is_matched])
    cell = np.append(entries.cell.take(pairs.entries), cell[is_matched])
    row = FactorizedKeys(np.append(pairs.entry_pair.codes, pair[is_matched]), len(pairs.set))
    pool = FactorizedKeys(np.arange(len(cells.design_cell)), len(cells.design_cell))
    return _build_pools(row, cell, entries.counts.take(entry), pool)


def prepare_products(
    cells: Cells, pairs: Pairs, pools: Pools, has_reference: bool
) -> Callable[[Array, Array], Array]:
    """Return a function that sums `weights[cell] * values[element]` over each pair's strata."""
    rows = np.arange(len(pairs.set)) if has_reference else pairs.feature
    if not cells.is_stratified:
        cell = cells.set.find_first_rows().take(pairs.set)
        element = pools.row.find_first_rows().take(rows)
        return lambda weights, values: weights.take(cell) * values.take(element)

    # Sets of different groups share no row or pool, so they can share a column of weights.
    set_group = cells.group.take(cells.set.find_first_rows())
    set_column = np.arange(cells.set.size) - set_group.find_first_rows().take(set_group.codes)
    set_column *= not has_reference
    cell_column, pair_column = set_column.take(cells.set.codes), set_column.take(pairs.set)
    shape = (pools.row.size, pools.pool.size)
    coordinates = (pools.row.codes, pools.pool.codes.take(pools.cell))
    width = min(max(1, _BLOCK_SIZE // max(*shape, 1)), int(set_column.max(initial=0)) + 1)

    def sum_products(weights: Array, values: Array) -> Array:
        matrix, sums = sparse.coo_array((values, coordinates), shape), np.empty(len(rows))
        for block in range(int(set_column.max(initial=0)) // width + 1):
            in_cells, in_pairs = (
                np.flatnonzero(x // width == block) for x in (cell_column, pair_column)
            )
            dense = np.zeros((shape[1], width))
            dense[pools.pool.codes[in_cells], cell_column[in_cells] % width] = weights[in_cells]
            sums[in_pairs] = (matrix @ dense)[rows[in_pairs], pair_column[in_pairs] % width]
        return sums

    return sum_products
