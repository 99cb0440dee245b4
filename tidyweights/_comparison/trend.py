"""`trend=True`: the test on all units' ranks, and the table of the lowest and highest third."""

import numpy as np

from tidyweights._backends.numpy.evaluator import evaluate_arrays
from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, combine_keys
from tidyweights._comparison.design import Design
from tidyweights._comparison.pairs import Cells, Entries
from tidyweights._comparison.pools import pool_strata, sum_pool_sizes
from tidyweights._comparison.sums import sum_by_cell, sum_by_code
from tidyweights._comparison.thirds import MIDDLE
from tidyweights._measures.significance import combine_moments, compute_trend_test


def compute_trend_keyness(design: Design, cells: Cells, entries: Entries) -> Array:
    """Return the signed statistic of each feature, positive if its rate rises."""
    assert design.trend is not None
    pool_sizes, corrections = sum_pool_sizes(cells, has_reference=False)
    shares, strata = cells.sizes.y / pool_sizes.y, cells.stratum.codes

    def average_cells(values: Array) -> Array:
        return np.bincount(strata, shares * values).take(strata)

    ranks = design.trend.rank.take(cells.design_cell)
    contrast = np.where(shares < 1, ranks - average_cells(ranks), 0)
    c2, c3, c4 = (average_cells(contrast**power) for power in (2, 3, 4))
    pools = pool_strata(cells, entries)
    moments = pools.compute_moments(pool_sizes)

    def sum_products(weights: Array, values: Array) -> Array:
        return np.bincount(pools.row.codes, weights.take(pools.cell) * values, pools.row.size)

    return evaluate_arrays(
        compute_trend_test,
        U=np.bincount(
            entries.feature.codes,
            contrast.take(entries.cell) * entries.counts.y,
            entries.feature.size,
        ),
        kurtosis=sum_products((c4 - 3 * c2**2) * corrections["tokens"], moments["binomial"]),
        null=combine_moments(c2, c3, corrections, moments, sum_products),
    )["keyness"]


def merge_thirds(design: Design, cells: Cells, entries: Entries) -> tuple[Cells, Entries]:
    """Return one cell for each stratum's lowest and highest third, and drop the middle."""
    kept = np.flatnonzero(design.set.codes.take(cells.design_cell) != MIDDLE)
    merged = combine_keys([cells.set.take(kept), cells.stratum.take(kept)])
    first = kept.take(merged.find_first_rows())
    new_codes = np.full(len(cells.design_cell), -1)
    new_codes[kept] = merged.codes
    thirds = cells._replace(
        design_cell=cells.design_cell.take(first),
        group=cells.group.take(first),
        set=combine_keys([cells.set.take(first)], sort=True),
        stratum=cells.stratum.take(first),
        is_reference=cells.is_reference.take(first),
        sizes=sum_by_code(cells.sizes.take(kept), merged),
    )
    cell = FactorizedKeys(new_codes.take(entries.cell), merged.size)
    kept = np.flatnonzero(cell.codes >= 0)
    sums = sum_by_cell(cell.take(kept), entries.feature.take(kept), entries.counts.take(kept))
    return thirds, Entries(
        sums.cell, FactorizedKeys(sums.column, entries.feature.size), sums.values
    )
