"""The statistics of the features, and the selection of the refinements that tell something new."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._comparison.adjustment import adjust_p_values
from tidyweights._comparison.columns.layouts import Layout
from tidyweights._comparison.design import Design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.statistics import Statistics, compute_statistics
from tidyweights._comparison.sums import Sums, concatenate_sums

#: Tests are scored in batches of about this many sums, which bounds the memory.
_BATCH_SIZE = 100_000


class _Scored(NamedTuple):
    base: Statistics
    #: Only those that may be significant. `p_value` is the largest of their tests'.
    refinements: Statistics


def score_features(
    design: Design, tests: Iterable[tuple[Layout, Sums]], options: ComparisonOptions
) -> Statistics:
    """Return the rows of the result. Features are numbered through all layouts."""
    parts, batch, size, offset = [], list[tuple[Layout, Sums]](), 0, 0
    for layout, sums in tests:
        if size > _BATCH_SIZE:
            parts.append(_score_batch(design, batch, offset, options))
            batch, size, offset = [], 0, offset + sum(len(x.codes) for x, _ in batch)
        batch.append((layout, sums))
        size += len(sums.counts.cell)
    parts.append(_score_batch(design, batch, offset, options))

    base = adjust_p_values(_concatenate([part.base for part in parts]), options)
    refinements = _concatenate([part.refinements for part in parts])
    # A maximum of p-values has no tails for "fdr" to count.
    method = replace(options, adjust="bonferroni" if options.adjust == "bonferroni" else "bh")
    scores = adjust_p_values(refinements, method).scores
    refinements = refinements._replace(scores=scores | {"p_value": scores["own_p_value"]})
    shown = np.flatnonzero(scores["p_adjusted"] < 1 - options.level)
    return _concatenate([base, _take(refinements, shown)])


def _score_batch(
    design: Design, batch: Sequence[tuple[Layout, Sums]], offset: int, options: ComparisonOptions
) -> _Scored:
    statistics = compute_statistics(design, concatenate_sums([sums for _, sums in batch]), options)
    starts = np.cumsum([0, *(len(layout.codes) for layout, _ in batch)])
    layouts = [layout for layout, _ in batch]
    test_feature = np.concatenate(
        [x.test_feature + i for x, i in zip(layouts, starts, strict=False)]
    )
    is_row_test = np.concatenate([np.arange(len(x.test_feature)) < len(x.codes) for x in layouts])
    tests_per_feature = np.bincount(test_feature, minlength=starts[-1])
    is_base = tests_per_feature.take(test_feature) == 1

    # A refinement must differ in one direction from the table and from each parent.
    feature = FactorizedKeys(test_feature.take(statistics.feature), starts[-1])
    pairs = combine_keys(
        [design.group.take(statistics.cell), design.set.take(statistics.cell), feature]
    )
    scores, p_max = statistics.scores, np.zeros(pairs.size)
    np.maximum.at(p_max, pairs.codes, scores["p_value"])
    votes = np.bincount(pairs.codes, np.sign(scores["keyness"]), pairs.size).take(pairs.codes)
    p = np.where(abs(votes) == tests_per_feature.take(feature.codes), p_max.take(pairs.codes), 1)

    def select_tests(is_test: Array, is_kept: Array | bool, scores: dict[str, Array]) -> Statistics:
        test_counts = statistics.test_counts * is_test
        selected = statistics._replace(
            feature=feature.codes + offset,
            scores=scores,
            test_counts=test_counts.sum(keepdims=True),
        )
        return _take(selected, np.flatnonzero(is_test.take(statistics.feature) & is_kept))

    refined = scores | {"p_value": p, "own_p_value": scores["p_value"]}
    return _Scored(
        select_tests(is_base, True, scores),
        select_tests(is_row_test & ~is_base, p < 1 - options.level, refined),
    )


def _take(statistics: Statistics, rows: IntArray) -> Statistics:
    cell, feature, scores, is_mirror, test_counts = statistics
    scores = {name: values.take(rows) for name, values in scores.items()}
    return Statistics(
        cell.take(rows), feature.take(rows), scores, is_mirror.take(rows), test_counts
    )


def _concatenate(parts: Sequence[Statistics]) -> Statistics:
    cell, feature, scores, is_mirror, test_counts = zip(*parts, strict=True)
    return Statistics(
        np.concatenate(cell),
        np.concatenate(feature),
        {name: np.concatenate([part[name] for part in scores]) for name in scores[0]},
        np.concatenate(is_mirror),
        np.concatenate(test_counts),
    )
