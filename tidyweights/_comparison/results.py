"""From scored pairs to the result: adjusted, sorted, and in the input's frame type."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    pack_keys,
    rank_values,
)
from tidyweights._comparison.adjustment import adjust_p_values
from tidyweights._comparison.design import Design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.statistics import Statistics, complete_design, compute_statistics
from tidyweights._comparison.sums import Sums
from tidyweights._expressions.columns import Keys
from tidyweights._frames.base import EagerFrame


class FeatureLabels(NamedTuple):
    """The feature columns of a result."""

    #: Returns the ranks of some feature codes, which break ties.
    rank: Callable[[IntArray], FactorizedKeys]
    #: Returns the columns for some feature codes.
    take: Callable[[IntArray], Mapping[Hashable, Any]]


def label_from_keys(
    frame: EagerFrame, keys: Keys, codes: Sequence[FactorizedKeys], rows: IntArray
) -> FeatureLabels:
    """Label each feature with `keys` at its element of `rows`. `codes` has them factorized."""

    def rank_features(features: IntArray) -> FactorizedKeys:
        indices = rows.take(features)
        pairs = zip(keys, codes, strict=True)
        return combine_keys(
            [frame.rank(key, x.take(indices), indices) for key, x in pairs], sort=True
        )

    return FeatureLabels(
        rank_features, lambda x: {key.name: frame.take(key, rows.take(x)) for key in keys}
    )


def label_from_table(table: pl.DataFrame) -> FeatureLabels:
    """Label each feature with its row of `table`."""

    def rank_features(features: IntArray) -> FactorizedKeys:
        order = table[features].select(pl.arg_sort_by(table.columns, nulls_last=True)).to_series()
        return FactorizedKeys(order.arg_sort().to_numpy().astype(np.intp), len(features))

    return FeatureLabels(rank_features, lambda features: {x.name: x for x in table[features]})


def compare_sums(
    design: Design, sums: Sums, labels: FeatureLabels, options: ComparisonOptions
) -> Any:
    design = complete_design(design, sums.count_units(len(design.rows)), options)
    return build_result(
        design, adjust_p_values(compute_statistics(design, sums, options), options), labels, options
    )


def build_result(
    design: Design, statistics: Statistics, labels: FeatureLabels, options: ComparisonOptions
) -> Any:
    """Return the pairs sorted by group, set, descending keyness and feature."""
    cell, scores = statistics.cell, statistics.scores
    features = combine_keys(
        [FactorizedKeys(statistics.feature, int(statistics.feature.max(initial=0)) + 1)]
    )
    feature_ranks = labels.rank(statistics.feature.take(features.find_first_rows())).take(
        features.codes
    )
    keys = [
        design.group.take(cell),
        design.set.take(cell),
        rank_values(-scores["keyness"]),
        feature_ranks,
    ]
    order = np.argsort(pack_keys(keys).codes)
    rows = design.rows.take(cell.take(order))
    columns = {key.name: design.frame.take(key, rows) for key in design.keys}
    if design.trend is not None:
        columns[options.set[0].name] = design.trend.labels.take(cell.take(order))
    columns |= labels.take(statistics.feature.take(order))
    columns |= {
        name: _cast_scores(scores[name].take(order), dtype)
        for name, dtype in options.score_types.items()
    }
    return design.frame.build_frame(columns)


def _cast_scores(values: Array, dtype: type) -> Array:
    if dtype is int and values.max(initial=0) >= 2**53:
        raise ValueError(
            f"`n` sums to {values.max():.3g}, which 64-bit floats cannot hold exactly. Cast it to "
            "floats."
        )
    return values.astype(dtype, copy=False)
