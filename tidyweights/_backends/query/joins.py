"""Totals as aggregates and joins: the plan for streaming polars, DuckDB and Spark.

Each grouping set has a table of its totals. A total is summed from the rows or from a finer
table, after a join to the coarser totals that its addend depends on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from tidyweights._backends.query.builder import QueryBuilder
from tidyweights._backends.query.dialect import Dialect, Expr, Query
from tidyweights._expressions.columns import GRAND_TOTAL, ROWS, GroupingSet, get_key_names
from tidyweights._expressions.nodes import (
    Constant,
    ErrorTemplate,
    Expression,
    Function,
    Require,
    Total,
)
from tidyweights._expressions.request import EvaluationRequest, Scores
from tidyweights._expressions.traversal import batch_totals, list_nodes

NONDETERMINISTIC_SOURCE = ErrorTemplate(
    "df returned different rows on a second scan, as a random sample or an unordered limit does. "
    "This engine scans df several times, so write it to a file or table first."
)


class Source(NamedTuple):
    query: Query
    #: The keys, by `key_name`. Each scan adds them, so that they are not stored twice.
    keys: Mapping[str, Expr]
    #: The columns that are passed through to the result.
    other_columns: list[str]
    #: A simpler query with the same rows, for the totals. It has only the columns that are read.
    origin: Query | None = None


def plan_joins(
    dialect: Dialect, source: Source, request: EvaluationRequest, scores: Scores
) -> tuple[Query, dict[str, Expr]]:
    """Return a query with the result's rows, and an expression on it for each score."""
    plan = _JoinPlan(dialect, source, request, scores)
    for totals in batch_totals(scores.values(), key=lambda total: (total.source, total.grouping)):
        plan.add_totals(totals)
    grouping = request.get_result_grouping(request.assume_unique)
    builder = plan.join_totals(grouping, [*scores.values()], is_result=True)
    if dialect.rescans_source:
        other_columns = source.other_columns if source.origin is None else []
        builder, scores = plan.verify_source(builder, scores, other_columns)
    return builder.translate_scores(scores)


class _JoinPlan:
    def __init__(
        self, dialect: Dialect, source: Source, request: EvaluationRequest, scores: Scores
    ) -> None:
        # Nearly every scan reads the validated counts, so they are defined once.
        checks = [node for node in list_nodes(scores.values()) if isinstance(node, Require)]
        counts = [check for check in checks if check.error.value_column]
        rows = QueryBuilder(dialect, source.query)
        self._source = self._origin = rows.translate(counts)[0]
        if source.origin is not None:
            self._origin = replace(rows, query=source.origin).translate(counts)[0]
        self._keys, self._dialect, self._cell = source.keys, dialect, request.cell
        self._aliases = [column.alias for column in request.columns]
        self._scan_numbers = count(1)
        self._tables: dict[GroupingSet, QueryBuilder] = {}
        self._row_counts: dict[GroupingSet, Total] = {}

    def add_totals(self, totals: list[Total]) -> None:
        """Add totals that share their `source` and `grouping` to that grouping set's table."""
        source, grouping = totals[0].source, totals[0].grouping
        if source == ROWS and grouping >= self._cell and grouping not in self._row_counts:
            self._row_counts[grouping] = Total(Constant(1), ROWS, grouping)
            totals = [*totals, self._row_counts[grouping]]
        builder = self.join_totals(source, [total.addend for total in totals])
        builder, addends = self._translate_addends(builder, totals)
        names: dict[Expression, str] = {total: next(builder.names) for total in totals}

        # If the input has all earlier totals of this table, carrying them over saves a join.
        earlier = self._tables[grouping].columns if grouping in self._tables else {}
        carried = earlier if grouping and earlier.keys() <= builder.columns.keys() else {}
        sums, keys = dict(zip(names.values(), addends, strict=True)), _get_join_keys(grouping)
        query = self._dialect.aggregate(builder.query, keys, sums, [*carried.values()])
        table = replace(builder, query=query, columns={**carried, **names})
        self._tables[grouping] = self._join(table, grouping) if earlier and not carried else table

    def join_totals(
        self, grouping: GroupingSet, roots: Sequence[Expression], *, is_result: bool = False
    ) -> QueryBuilder:
        """Return a row for each group of `grouping`, with the totals that `roots` depend on."""
        if grouping != ROWS and grouping not in self._tables:
            self.add_totals([Total(Constant(1), ROWS, grouping)])
        builder = self._scan(is_result=is_result) if grouping == ROWS else self._tables[grouping]
        missing = [node for node in builder.list_missing_nodes(roots) if isinstance(node, Total)]
        for coarse in sorted({t.grouping for t in missing}, key=lambda x: (len(x), sorted(x))):
            totals = [total for total in missing if total.grouping == coarse]
            is_cell = grouping == ROWS and coarse in self._row_counts
            if is_cell and all(total.addend.grouping == ROWS for total in totals):
                builder = self._join_duplicates(builder, totals)
            else:
                builder = self._join(builder, coarse)
        return builder

    def _scan(self, other_columns: Sequence[str] = (), *, is_result: bool = False) -> QueryBuilder:
        source = self._source if is_result else self._origin
        names = [*self._aliases, *other_columns]
        query = self._dialect.scan(source.query, next(self._scan_numbers), names)
        return source.with_query(self._dialect.add_columns(query, self._keys), {})

    def _translate_addends(
        self, builder: QueryBuilder, totals: list[Total]
    ) -> tuple[QueryBuilder, list[Expr]]:
        builder, expressions = builder.translate([total.addend for total in totals])
        return builder, [
            self._dialect.to_float(expression) if total.addend.is_condition else expression
            for total, expression in zip(totals, expressions, strict=True)
        ]

    def _join(self, builder: QueryBuilder, grouping: GroupingSet) -> QueryBuilder:
        table, keys = self._tables[grouping], _get_join_keys(grouping)
        query = self._dialect.join(builder.query, table.query, keys, [*table.columns.values()])
        return builder.with_query(query, table.columns)

    def _join_duplicates(self, rows: QueryBuilder, totals: list[Total]) -> QueryBuilder:
        """Join only the cells that have several rows. Any other row is its own total."""
        dialect, grouping = self._dialect, totals[0].grouping
        table, zero = self._tables[grouping], dialect.literal(0)
        row_count = dialect.column(table.columns[self._row_counts[grouping]])
        is_duplicate = dialect.apply(Function.GREATER, row_count, dialect.literal(1))
        names = [table.columns[total] for total in totals]
        duplicates = dialect.filter(table.query, is_duplicate)
        query = dialect.join(rows.query, duplicates, _get_join_keys(grouping), names)
        rows, addends = self._translate_addends(rows.with_query(query, {}), totals)
        sums = {
            total: dialect.fill_null(dialect.column(name), dialect.fill_null(addend, zero))
            for total, name, addend in zip(totals, names, addends, strict=True)
        }
        return rows.with_columns(dict(sums.items()))

    def verify_source(
        self, result: QueryBuilder, scores: Scores, other_columns: list[str]
    ) -> tuple[QueryBuilder, Scores]:
        """Make each score raise unless its totals were joined and two scans have equal checksums.

        One scan reads the aggregates' columns, and the other the result's.
        """
        dialect, checksums = self._dialect, []
        totals = {node.grouping: node for node in result.columns if isinstance(node, Total)}
        for sign, rows in ((1, self._scan()), (-1, self._scan(other_columns))):
            # Opposite signs keep an optimizer from merging the two aggregates.
            hashes = dialect.hash_rows(self._aliases)
            addend = dialect.apply(Function.MULTIPLY, hashes, dialect.literal(sign))
            name, checksum = next(result.names), Total(Constant(sign), ROWS, GRAND_TOTAL)
            table = dialect.aggregate(rows.query, [], {name: addend})
            result = result.with_query(
                dialect.join(result.query, table, [], [name]), {checksum: name}
            )
            checksums.append(checksum)
        is_valid = (checksums[0] + checksums[1]) ** 2 <= 0
        for total in totals.values():
            is_valid &= total >= total  # Not true for null.
        error = NONDETERMINISTIC_SOURCE
        return result, {name: Require(score, is_valid, error) for name, score in scores.items()}


def _get_join_keys(grouping: GroupingSet) -> list[str]:
    return get_key_names(sorted(grouping))
