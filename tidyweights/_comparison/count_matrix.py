"""From sparse units x features matrices to `Sums`."""

import numpy as np
from scipy import sparse

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    build_indicator,
    match_keys,
)
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.sums import CellSums, Sums, sum_by_cell
from tidyweights._frames.base import EagerFrame
from tidyweights._measures.power_sums import compute_powers


def sum_count_matrix(
    counts: sparse.coo_array,
    sizes: sparse.coo_array,
    feature_scope: IntArray,
    cell: FactorizedKeys,
    shares: Array | None = None,
) -> Sums:
    """Sum units x features `counts` and units x scopes `sizes` within the `cell` of each unit.

    Neither matrix has duplicate entries. With sampling weights both are complex: the real part is
    weighted, and the imaginary part is not. `shares` has the part of each unit that is to be
    summed.
    """
    unit_count, scope_count = sizes.shape
    if scope_count == 1:
        n = sizes.toarray().ravel().real.take(counts.row)
    else:
        keys = [
            FactorizedKeys(counts.row, unit_count),
            FactorizedKeys(feature_scope.take(counts.col), scope_count),
        ]
        n = sizes.data.real.take(match_keys(keys, [sizes.row, sizes.col]))

    def sum_matrix(matrix: sparse.coo_array, n: Array) -> CellSums:
        y = matrix.data.real.astype(float, copy=False)
        count = matrix.data.imag if np.iscomplexobj(matrix.data) else y
        columns = FactorizedKeys(matrix.col, matrix.shape[1])
        powers = compute_powers(y, n, count)
        if shares is not None:
            powers = powers.map(shares.take(matrix.row).__mul__)
        return sum_by_cell(cell.take(matrix.row), columns, powers)

    return Sums(
        sum_matrix(counts, n), sum_matrix(sizes, sizes.data.real), feature_scope, scope_count
    )


def read_row_weights(
    frame: EagerFrame, options: ComparisonOptions
) -> tuple[Array | None, Array | None]:
    """Return each row's `weight` and `n`, where they are given. A weight of 0 drops the row."""
    weights, counts = (
        None if x is None else evaluate_columns(frame, x)[0] for x in (options.weight, options.n)
    )
    if weights is not None and not weights.all():
        counts = (weights > 0) * (1.0 if counts is None else counts)
    return weights, counts


def build_unit_indicator(
    unit: FactorizedKeys, weights: Array | None, counts: Array | None
) -> sparse.csr_array:
    """Return the units x rows matrix that sums the rows' counts for `sum_count_matrix`."""
    return build_indicator(
        unit, counts if weights is None else (weights + 1j) * (1 if counts is None else counts)
    )
