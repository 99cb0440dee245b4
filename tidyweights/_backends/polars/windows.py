"""Totals as polars windows, `.sum().over()`: the plan for a LazyFrame.

The first window over a grouping set also gives each group an *id*: its first row number. Later
windows group by ids, which is faster than by keys. An addend that is coarser than the rows is
added once for each group, on the row whose number is the id.

Rows are numbered within `by`, and every window names it, so that polars can push a later filter on
`by` down to the scan.
"""

from itertools import chain, combinations

import polars as pl

from tidyweights._backends.polars.dialect import POLARS
from tidyweights._backends.query.builder import QueryBuilder
from tidyweights._expressions.columns import GRAND_TOTAL, ROWS, GroupingSet
from tidyweights._expressions.nodes import Expression, Total
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._expressions.traversal import list_stages

_ROW = "row"


def plan_windows(
    source: pl.LazyFrame, request: EvaluationRequest
) -> tuple[pl.LazyFrame, dict[str, pl.Expr]]:
    """Return a query with the result's rows, and an expression on it for each score."""
    scores = request.build_scores(request.assume_unique)
    grouping = request.get_result_grouping(request.assume_unique)
    stages = list_stages(scores.values())
    windows = _WindowPlan(source, request.by, stages, grouping)
    for totals in stages:
        windows.add_totals(totals)
    return windows.select_groups(grouping).translate_scores(scores)


class _WindowPlan:
    def __init__(
        self, source: pl.LazyFrame, by: GroupingSet, stages: list[list[Total]], result: GroupingSet
    ) -> None:
        # polars does not push a filter on a key through a window over the key's copy.
        schema = source.collect_schema() if by else {}
        self._by = by
        self._by_names = [k.key_name if schema[k.alias].is_float() else k.alias for k in sorted(by)]
        row = self._apply_window(pl.int_range(pl.len(), dtype=pl.UInt32))
        self._builder = QueryBuilder(POLARS, source.with_columns(row.alias(_ROW)))
        #: The id column of each grouping set.
        self._ids: dict[GroupingSet, str] = {}

        totals = [*chain(*stages)]
        groupings = sorted({total.grouping for total in totals}, key=lambda x: (len(x), sorted(x)))
        #: A grouping set that is the union of two others is grouped by their ids.
        self._components: dict[GroupingSet, tuple[GroupingSet, GroupingSet]] = {}
        for grouping in groupings:
            smaller = [
                other for other in groupings if other < grouping and other not in self._components
            ]
            if components := next(
                (p for p in combinations(smaller, 2) if p[0] | p[1] == grouping), None
            ):
                self._components[grouping] = components
        self._required_ids = {
            result,
            *(total.source for total in totals),
            *chain(*self._components.values()),
        }
        self._required_ids |= {total.grouping for total in chain(*stages[1:])}

    def add_totals(self, totals: list[Total]) -> None:
        """Add totals that do not depend on each other."""
        self._add_windows([], [total.source for total in totals])
        deferred = [
            t for t in totals if any(map(self._lacks_ids, self._components.get(t.grouping, ())))
        ]
        components = [part for total in deferred for part in self._components[total.grouping]]
        self._add_windows([total for total in totals if total not in deferred], components)
        self._add_windows(deferred, [])

    def select_groups(self, grouping: GroupingSet) -> QueryBuilder:
        if grouping == ROWS:
            return self._builder
        self._add_windows([], [grouping])
        return self._builder.with_query(self._builder.query.filter(self._is_first(grouping)), {})

    def _lacks_ids(self, grouping: GroupingSet) -> bool:
        return grouping in self._required_ids and grouping not in (
            *self._ids,
            ROWS,
            GRAND_TOTAL,
            self._by,
        )

    def _is_first(self, grouping: GroupingSet) -> pl.Expr:
        return pl.col(_ROW) == (0 if grouping == self._by else pl.col(self._ids[grouping]))

    def _apply_window(self, aggregate: pl.Expr, *keys: str) -> pl.Expr:
        names = [*self._by_names, *keys]
        return aggregate.over(names) if names else aggregate

    def _add_windows(self, totals: list[Total], other_groupings: list[GroupingSet]) -> None:
        """Add `totals`, and the missing ids of their groups and of `other_groupings`."""
        groupings = dict.fromkeys([*(total.grouping for total in totals), *other_groupings])
        ids = {
            grouping: next(self._builder.names)
            for grouping in groupings
            if self._lacks_ids(grouping)
        }
        if not totals and not ids:
            return
        builder, addends = self._builder.translate([total.addend for total in totals])

        # The streaming engine has a fast window for plain columns, so expressions become columns.
        inputs: dict[str, pl.Expr] = {}

        def add_input(expression: pl.Expr) -> str:
            if expression.meta.is_column():
                return expression.meta.output_name()
            inputs[name := next(builder.names)] = expression
            return name

        keys = {
            grouping: [*map(add_input, self._get_window_keys(grouping))]
            for grouping in groupings
            if grouping != ROWS
        }

        def apply_window(aggregate: pl.Expr, grouping: GroupingSet) -> pl.Expr:
            return self._apply_window(aggregate, *keys[grouping]) if grouping else aggregate

        names: dict[Expression, str] = {total: next(builder.names) for total in totals}
        windows = {name: apply_window(pl.min(_ROW), grouping) for grouping, name in ids.items()}
        for total, addend in zip(totals, addends, strict=True):
            summed = pl.sum(add_input(self._mask_duplicates(total, addend)))
            windows[names[total]] = apply_window(summed, total.grouping).cast(pl.Float64)
        # The optimizer would spread a `with_columns` over several steps, and group anew in each.
        query = builder.query.with_columns(**inputs).select(pl.all(), **windows)
        self._builder = builder.with_query(query, names)
        self._ids |= ids

    def _get_window_keys(self, grouping: GroupingSet) -> list[pl.Expr]:
        """Return the keys of a window over `grouping`, without `by`."""
        if grouping in self._ids:
            return [pl.col(self._ids[grouping])]
        if grouping in self._components and all(
            part in self._ids for part in self._components[grouping]
        ):
            high, low = (
                pl.col(self._ids[part]).cast(pl.UInt64) for part in self._components[grouping]
            )
            return [high * 2**32 + low]
        return [pl.col(key.key_name) for key in sorted(grouping - self._by)]

    def _mask_duplicates(self, total: Total, addend: pl.Expr) -> pl.Expr:
        """Return `addend` on one row of each group of `total.source`, and 0 elsewhere."""
        if total.addend.is_condition:
            is_counted = addend if total.source == ROWS else addend & self._is_first(total.source)
            return is_counted.cast(pl.UInt32)
        if total.source == ROWS:
            return addend
        return pl.when(self._is_first(total.source)).then(addend).otherwise(0.0)
