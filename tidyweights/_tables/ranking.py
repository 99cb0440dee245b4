"""The specification of a ranking, which polars and SQL each implement as one query."""

from collections.abc import Hashable
from typing import NamedTuple

from tidyweights._expressions.columns import Column, Keys
from tidyweights._expressions.nodes import ErrorTemplate


class Ranking(NamedTuple):
    #: The `by` and `set` columns.
    sets: Keys
    features: Keys
    score: Column
    #: The column that is summed over a pair's rows. It may be `score`.
    n: Column | None
    k: int
    lowest: bool

    def is_passthrough(self, column: Column) -> bool:
        """Return whether `column` becomes null where the rows of a pair disagree on it."""
        return column not in (*self.sets, *self.features, self.score, self.n)


def build_conflict_error(score: Hashable) -> ErrorTemplate:
    return ErrorTemplate(
        f"{score=} differs between rows of the same set and feature. If df was scored with `by`, "
        "pass the same `by` here. For a result of `compare_columns`, pass "
        "feature=['column', 'value']. If these are counts, sum them first with "
        f"count_features(df, set, feature, n={score!r})."
    )
