"""The pairs of set and feature that have a row, selected without a sets x features grid."""

from typing import NamedTuple

import numpy as np

from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    expand_ranges,
    match_keys,
    rank_values,
)
from tidyweights._comparison.design import Design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.sums import Sums
from tidyweights._measures.power_sums import PowerSums


class Cells(NamedTuple):
    """The non-empty cells in each scope. A *group* here is a `by` group in one scope."""

    design_cell: IntArray
    #: Each group has its own codes for strata, and a consecutive range of codes for sets.
    group: FactorizedKeys
    set: FactorizedKeys
    stratum: FactorizedKeys
    is_reference: Array
    sizes: PowerSums[Array]
    is_stratified: bool


class Entries(NamedTuple):
    """The positive counts of the tested features. Each group has its own codes for features."""

    cell: IntArray
    feature: FactorizedKeys
    counts: PowerSums[Array]


class Features(NamedTuple):
    group: IntArray
    #: The feature's code in `Sums`.
    source_code: IntArray


class Pairs(NamedTuple):
    set: IntArray
    feature: IntArray
    #: The entries outside the reference, and the pair of each.
    entries: IntArray
    entry_pair: FactorizedKeys


def index_sums(
    design: Design, sums: Sums, options: ComparisonOptions
) -> tuple[Cells, Entries, Features]:
    """Drop the empty cells and the features below `min_count`, and number the rest."""
    is_ranked = np.ones(len(design.rows), bool) if design.trend is None else design.trend.rank >= 0
    kept = np.flatnonzero((sums.sizes.values.y > 0) & is_ranked.take(sums.sizes.cell))
    design_cell, scope = sums.sizes.cell.take(kept), sums.sizes.column.take(kept)
    group = combine_keys([design.group.take(design_cell), FactorizedKeys(scope, sums.scope_count)])
    sets = combine_keys([group, design.set.take(design_cell)], sort=True)
    stratum = combine_keys([group, design.stratum.take(design_cell)])
    sizes = sums.sizes.values.take(kept)

    counts = sums.counts
    source = FactorizedKeys(counts.column, len(sums.feature_scope))
    feature = (
        combine_keys([design.group.take(counts.cell), source]) if design.group.size > 1 else source
    )
    is_counted = (counts.values.y > 0) & is_ranked.take(counts.cell)
    is_tested = (
        np.bincount(feature.codes, counts.values.count * is_counted, feature.size)
        >= options.min_count
    )
    kept = np.flatnonzero(is_tested.take(feature.codes) & is_counted)
    feature = combine_keys([feature.take(kept)])
    source = source.take(kept)
    values = counts.values.take(kept)
    keys = [
        FactorizedKeys(counts.cell.take(kept), len(design.rows)),
        FactorizedKeys(sums.feature_scope.take(source.codes), sums.scope_count),
    ]
    cell = match_keys(keys, [design_cell, scope])
    if options.weight is not None:
        scale = (np.bincount(group.codes, sizes.count) / np.bincount(group.codes, sizes.y)).take(
            group.codes
        )
        sizes, values = sizes.scale_weights(scale), values.scale_weights(scale.take(cell))

    rows = feature.find_first_rows()
    return (
        Cells(
            design_cell,
            group,
            sets,
            stratum,
            design.is_reference.take(design_cell),
            sizes,
            bool(options.strata),
        ),
        Entries(cell, feature, values),
        Features(group.codes.take(cell.take(rows)), source.codes.take(rows)),
    )


def select_pairs(
    cells: Cells, entries: Entries, features: Features, baseline_y: Array, min_y: Array
) -> Pairs:
    """Return the pairs that occur, and those for which `baseline_y[feature] >= min_y[set]`."""
    first_cells = cells.set.find_first_rows()
    sets = np.flatnonzero(~cells.is_reference.take(first_cells))

    # In order of group and descending count, the features that reach a set's minimum are a range.
    ranks, size = rank_values(-np.concatenate([min_y.take(sets), baseline_y]))
    group_starts = cells.group.codes.take(first_cells.take(sets)).astype(np.int64) * size
    sort_keys = features.group.astype(np.int64) * size + ranks[len(sets) :]
    order = np.argsort(sort_keys)
    starts = sort_keys.searchsorted(group_starts, sorter=order)
    lengths = sort_keys.searchsorted(group_starts + ranks[: len(sets)], "right", order) - starts

    own = np.flatnonzero(~cells.is_reference.take(entries.cell))
    set_codes = np.append(cells.set.codes.take(entries.cell.take(own)), sets.repeat(lengths))
    feature_codes = np.append(
        entries.feature.codes.take(own), order.take(expand_ranges(starts, lengths))
    )
    pairs = combine_keys(
        [
            FactorizedKeys(set_codes, cells.set.size),
            FactorizedKeys(feature_codes, entries.feature.size),
        ]
    )
    rows = pairs.find_first_rows()
    return Pairs(
        set_codes.take(rows),
        feature_codes.take(rows),
        own,
        FactorizedKeys(pairs.codes[: len(own)], pairs.size),
    )
