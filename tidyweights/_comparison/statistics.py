"""From `Sums` to the unadjusted scores of each pair."""

from functools import partial
from math import nan
from typing import Any, NamedTuple

import numpy as np

from tidyweights._backends.numpy.evaluator import evaluate_arrays
from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._comparison.design import Design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.pairs import Cells, Entries, Features, Pairs, index_sums, select_pairs
from tidyweights._comparison.pools import (
    pool_strata,
    pool_with_reference,
    prepare_products,
    sum_pool_sizes,
)
from tidyweights._comparison.sums import Sums
from tidyweights._comparison.thirds import HIGHEST, MIDDLE, assign_thirds
from tidyweights._comparison.trend import compute_trend_keyness, merge_thirds
from tidyweights._expressions.columns import format_names
from tidyweights._expressions.nodes import Expression, where
from tidyweights._expressions.request import Scores
from tidyweights._measures.baseline import PairCounts
from tidyweights._measures.log_odds import compute_log_odds
from tidyweights._measures.priors import build_capped_prior
from tidyweights._measures.significance import (
    build_contingency_table,
    combine_moments,
    compute_contrast_moments,
    compute_keyness_test,
)
from tidyweights._validation.lookup_tables import format_missing_value


class Statistics(NamedTuple):
    #: For each pair: a design cell of its set, its feature in `Sums`, and its scores.
    cell: IntArray
    feature: IntArray
    scores: dict[str, Array]
    #: True for a pair whose test is that of another pair: the second of two sets.
    is_mirror: Array
    #: The number of tests of each feature, including those of the pairs that have no row.
    test_counts: Array


def complete_design(design: Design, unit_counts: Array, options: ComparisonOptions) -> Design:
    """Check that the cells with units allow the comparison, and assign the thirds of a trend."""
    if not (has_units := unit_counts > 0).any():
        return assign_thirds(design, unit_counts, options) if options.trend else design
    if options.reference is not None and not design.is_reference[has_units].any():
        message = format_missing_value("reference", options.reference, options.set)
        raise ValueError(f"{message} Rows without counts are ignored.")
    if options.trend:
        design = assign_thirds(design, unit_counts, options)
        has_units &= design.set.codes != MIDDLE
    if options.strata:
        cells = np.flatnonzero(has_units)
        strata = combine_keys([design.group.take(cells), design.stratum.take(cells)])
        sides = combine_keys([strata, design.set.take(cells)]).find_first_rows()
        is_informative = np.bincount(strata.codes.take(sides), minlength=strata.size) > 1
        if options.reference is not None:
            is_informative &= np.bincount(strata.codes, design.is_reference.take(cells)) > 0
        if not is_informative.any():
            raise ValueError(
                f"No stratum of strata={format_names(options.strata)} has both sides of "
                f"set={format_names(options.set)}, so nothing can be compared. Use coarser strata. "
                "For repeated observations within one set, use `unit`."
            )
    return design


def compute_statistics(design: Design, sums: Sums, options: ComparisonOptions) -> Statistics:
    cells, entries, features = index_sums(design, sums, options)
    has_reference, inputs = options.reference is not None, dict[str, Any]()
    if options.trend:
        trend_keyness = compute_trend_keyness(design, cells, entries)
        cells, entries = merge_thirds(design, cells, entries)

    # The weight of a stratum is 0 if it lacks the set or its baseline.
    pool_sizes, corrections = sum_pool_sizes(cells, has_reference)
    h = cells.sizes.y / pool_sizes.y
    is_informative = h < 1 - 1e-12
    c2, c3 = (moment * is_informative for moment in compute_contrast_moments(h))
    in_baseline = cells.is_reference | (not has_reference)
    pairs = _select_pairs(cells, entries, features, in_baseline, pool_sizes.y / cells.sizes.y)
    pools = (
        pool_with_reference(cells, entries, pairs) if has_reference else pool_strata(cells, entries)
    )
    sum_products = prepare_products(cells, pairs, pools, has_reference)
    own_cell, own = entries.cell.take(pairs.entries), entries.counts

    def sum_cells(values: Array) -> Array:
        return np.bincount(cells.set.codes, values, cells.set.size).take(pairs.set)

    def sum_entries(values: Array, weights: Array | None = None) -> Array:
        values = values.take(pairs.entries) * (1 if weights is None else weights.take(own_cell))
        return np.bincount(pairs.entry_pair.codes, values, pairs.entry_pair.size).astype(float)

    y, n, weight = sum_entries(own.y), sum_cells(cells.sizes.y), sum_cells(c2 * pool_sizes.y)
    n_ = sum_cells((pool_sizes.y - cells.sizes.y) * is_informative)
    counts = {
        "n": y if own.count is own.y else sum_entries(own.count),
        "units": sum_entries(own.units),
    }
    if cells.is_stratified:
        # Both sides' rates are standardized to the Mantel-Haenszel weights.
        expected = sum_products(h * is_informative, pools.counts.y)
        in_set = sum_entries(own.y, (1 - h) * is_informative)
        in_baseline_y = expected - sum_entries(own.y, h * is_informative)
        n = np.where(weight > 0, sum_cells(cells.sizes.y * is_informative), n)
        divisor = np.where(weight > 0, weight, 1)
        y, y_ = np.where(weight > 0, in_set * n / divisor, y), in_baseline_y * n_ / divisor
        shown = np.flatnonzero((counts["n"] > 0) | (expected >= 1))
    else:
        y_ = sum_products(np.ones(len(h)), pools.counts.y) - y

    if options.has_units or options.strata or options.trend:
        inputs["null"] = combine_moments(
            c2, c3, corrections, pools.compute_moments(pool_sizes), sum_products
        )
        inputs |= {"weight": weight, "df": sum_cells((pool_sizes.units - 1) * is_informative)}
    if options.trend:
        is_highest = sum_cells(design.set.codes.take(cells.design_cell) == HIGHEST) > 0
        inputs["trend_keyness"] = trend_keyness.take(pairs.feature) * np.where(is_highest, 1, -1)
    formula = partial(_score_pairs, options=options)
    scores = counts | evaluate_arrays(formula, y=y, n=n, y_=y_, n_=n_, **inputs)
    if options.has_units:
        scores |= _compute_unit_rates(
            cells, entries, pairs, in_baseline, counts["units"], has_reference
        )

    first_cells = cells.set.find_first_rows()
    set_group = cells.group.take(first_cells)
    set_counts = np.bincount(set_group.codes, ~cells.is_reference.take(first_cells), set_group.size)
    is_mutual = ((set_counts == 2) & (not has_reference)).take(features.group)
    test_counts = np.where(is_mutual, 1, set_counts.take(features.group))
    test_counts = np.bincount(features.source_code, test_counts, len(sums.feature_scope))
    if not cells.is_stratified:
        shown = np.arange(len(y))
    else:
        scores = {name: values.take(shown) for name, values in scores.items()}
    feature = FactorizedKeys(pairs.feature.take(shown), len(features.group))
    is_mirror = is_mutual.take(feature.codes) & (
        feature.find_first_rows().take(feature.codes) != np.arange(len(shown))
    )
    cell = cells.design_cell.take(first_cells).take(pairs.set.take(shown))
    return Statistics(
        cell, features.source_code.take(feature.codes), scores, is_mirror, test_counts
    )


def _select_pairs(
    cells: Cells, entries: Entries, features: Features, in_baseline: Array, min_y: Array
) -> Pairs:
    """Return the pairs that occur or may be expected once. `min_y` is `1 / h` for each cell."""
    baseline_y = np.bincount(
        entries.feature.codes,
        entries.counts.y * in_baseline.take(entries.cell),
        entries.feature.size,
    )
    set_min_y = np.full(cells.set.size, np.inf)
    np.minimum.at(set_min_y, cells.set.codes, min_y)
    return select_pairs(cells, entries, features, baseline_y, set_min_y)


def _score_pairs(
    y: Expression,
    n: Expression,
    y_: Expression,
    n_: Expression,
    options: ComparisonOptions,
    **inputs: Any,
) -> Scores:
    table = build_contingency_table(y, n, y_, n_)
    scores = compute_keyness_test(table, options.level, **inputs)
    if "z_score" in options.score_types:
        counts = PairCounts(y, n, table.c, n_, y + table.c, n + n_, table.has_evidence)
        scores["z_score"] = compute_log_odds(counts, build_capped_prior(counts))["z_score"]
    return scores | {"rate": y / n, "rate_other": where(n_ > 0, table.c / n_, nan)}


def _compute_unit_rates(
    cells: Cells, entries: Entries, pairs: Pairs, in_baseline: Array, m: Array, has_reference: bool
) -> dict[str, Array]:
    """Return the share of each side's units that have the feature, over all strata."""
    D = np.bincount(cells.set.codes, cells.sizes.units, cells.set.size)
    group_D = np.bincount(cells.group.codes, cells.sizes.units * in_baseline, cells.group.size)
    D_ = group_D.take(cells.group.codes.take(cells.set.find_first_rows())) - D * (not has_reference)
    feature_m = np.bincount(
        entries.feature.codes,
        entries.counts.units * in_baseline.take(entries.cell),
        entries.feature.size,
    )
    m_ = feature_m.take(pairs.feature) - m * (not has_reference)
    return {
        "unit_rate": m / D.take(pairs.set),
        "unit_rate_other": m_ / np.where(D_ > 0, D_, nan).take(pairs.set),
    }
