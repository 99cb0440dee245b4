"""The input of a back end."""

from collections.abc import Callable
from typing import NamedTuple

from tidyweights._expressions.columns import ROWS, GroupingSet, Keys
from tidyweights._expressions.nodes import Expression

type Scores = dict[str, Expression]


class EvaluationRequest(NamedTuple):
    #: The key columns, and all columns that the expressions read.
    keys: Keys
    columns: Keys
    by: GroupingSet
    #: The keys within which duplicate rows are summed: `by`, `set`, `feature` and `unit`.
    cell: GroupingSet
    assume_unique: bool
    #: Builds the expressions. Its argument is whether each cell is known to have one row.
    build_scores: Callable[[bool], Scores]
    #: If not empty, the result has one row for each combination of these keys.
    result_keys: Keys = ()

    def get_result_grouping(self, is_unique: bool) -> GroupingSet:
        grouping = frozenset(self.result_keys) or ROWS
        return ROWS if is_unique and grouping >= self.cell else grouping
