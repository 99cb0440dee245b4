"""A plot's input, converted once to arrays, and the selection of the rows to draw."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._expressions.nodes import NumericColumn
from tidyweights._measures.context import MeasureContext
from tidyweights._plots.key_index import KeyIndex
from tidyweights._tables.ranking import build_conflict_error
from tidyweights._validation.options import check_integer, require_extra

MAX_PANEL_COUNT, MAX_SET_COUNT, MAX_K = 24, 60, 100


class PlotTable:
    """The key columns of `context`, and its other resolved columns in `scores`, by name."""

    def __init__(self, context: MeasureContext[Any]) -> None:
        with require_extra("plot", "Plotting"):
            import matplotlib  # noqa: F401
        self.frame = frame = context.frame.collect(context.columns)
        self.groups, self.sets = KeyIndex(frame, context.by), KeyIndex(frame, context.set)
        self.features = KeyIndex(frame, context.feature)
        self.scores: dict[Hashable, Array] = {
            column.name: evaluate_columns(frame, NumericColumn(column))[0]
            for column in context.columns
            if column not in context.keys
        }

    def split_groups(self, mask: Array, requirement: str) -> tuple[list[IntArray], list[str]]:
        """Return the rows of `mask` in each `by` group, and the groups' headings, if any."""
        groups = self.groups.split_rows(np.flatnonzero(mask))
        if not groups:
            raise ValueError(f"df has nothing to draw: no row has {requirement}.")
        _check_count("by", self.groups, len(groups), MAX_PANEL_COUNT)
        return [*groups.values()], self.groups.format_labels([*groups], "{}: {}")

    def split_sets(self, groups: list[IntArray], limit: int) -> list[dict[int, IntArray]]:
        """Return the rows of each set in each group, for at most `limit` sets in total."""
        sets = [self.sets.split_rows(rows) for rows in groups]
        _check_count("set", self.sets, sum(map(len, sets)), limit)
        return sets

    def deduplicate_rows(self, rows: IntArray, keys: KeyIndex, score: Hashable) -> IntArray:
        """Return one of `rows` for each code of `keys`. Its rows must agree on `score`."""
        _, first, codes = np.unique(keys.codes[rows], return_index=True, return_inverse=True)
        values = self.scores[score][rows]
        if not np.allclose(values, values[first][codes], 1e-9, 0, equal_nan=True):
            raise ValueError(build_conflict_error(score).prefix)
        return rows[first]

    def select_top(self, rows: IntArray, score: Hashable, k: int, sign: int = 1) -> IntArray:
        """Return the `k` features of one set with the highest `sign * score`, ties in order."""
        rows = self.deduplicate_rows(rows, self.features, score)
        rows = rows[np.argsort(-sign * self.scores[score][rows], kind="stable")]
        if min(check_integer("k", k), len(rows)) > MAX_K:
            raise ValueError(f"{k=} exceeds the limit of {MAX_K} features per panel.")
        return rows[:k]

    def format_features(self, rows: IntArray) -> list[str]:
        return self.features.format_labels(self.features.codes[rows])


def _check_count(parameter: str, index: KeyIndex, count: int, limit: int) -> None:
    if count > limit:
        raise ValueError(
            f"{parameter}={index.keys[0].name!r} has {count:,} values to draw; this plot supports "
            f"at most {limit}. Filter df after scoring."
        )


def is_comparison(context: MeasureContext[Any]) -> bool:
    """Return whether the frame is a `compare_*` result, whose counts are incomplete."""
    return "rate" in context.frame.names and "rate_other" in context.frame.names


def list_features(parameter: str, values: Any, limit: int) -> list[Hashable]:
    """Return one feature or several as a list. A tuple is one feature with several columns."""
    is_scalar = isinstance(values, str | bytes | tuple) or not isinstance(values, Iterable)
    # Iteration over an Arrow array yields Arrow scalars.
    features = [values] if is_scalar else list(getattr(values, "to_pylist", lambda: values)())
    if len(features) > limit:
        raise ValueError(f"`{parameter}` has {len(features):,} features; the limit is {limit}.")
    return features
