"""The part that polars, DuckDB and Spark frames share: a query over aliased columns."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from tidyweights._backends.query.dialect import Dialect, Expr, Query
from tidyweights._backends.query.joins import Source, plan_joins
from tidyweights._backends.query.table import Table
from tidyweights._expressions.columns import Column, Keys
from tidyweights._expressions.request import EvaluationRequest, Scores
from tidyweights._frames.base import EagerFrame, Frame

#: A query's result with more rows than this is not fetched.
MAX_FETCH_ROWS = 10_000_000
#: Maps an iterator of Arrow record batches to another.
type BatchFunction = Callable[[Iterator[Any]], Iterator[Any]]


class FetchLimitError(ValueError):
    def __init__(self, limit: int) -> None:
        super().__init__(
            f"The call would fetch more than the limit of {limit:,} rows from the engine. Filter "
            "df, raise `min_count`, or use fewer sets or strata."
        )


class QueryFrame(Frame):
    dialect: Dialect
    #: The input, with each column under its `alias`.
    source: Query
    #: Whether the input is known to be a stored table, which gives the same rows on each scan.
    is_stored = False

    @abstractmethod
    def can_be_nan(self, column: Column) -> bool: ...

    @abstractmethod
    def select(self, query: Query, columns: Sequence[tuple[Hashable, Expr]]) -> Any:
        """Return a native frame with a column for each name and expression."""

    @abstractmethod
    def fetch(self, table: Table, names: Sequence[str], limit: int | None = None) -> EagerFrame:
        """Run a query on this frame. Raise `FetchLimitError` past `limit`, or `MAX_FETCH_ROWS`."""

    @abstractmethod
    def defer(self, compute: Callable[[], Any], schema: Mapping[Any, Any]) -> Any:
        """Return the result of `compute`, of the kind that `fetch` wraps, as a native lazy frame.

        `schema` maps each name to a Python type, or to the input column whose type it has.
        """

    @abstractmethod
    def to_position(self, column: Column) -> Expr:
        """Return a float that ascends with a key of numbers, dates or timestamps."""

    @abstractmethod
    def append_field(self, column: Column, index: int, name: str) -> QueryFrame:
        """Append a field of a struct column."""

    @abstractmethod
    def append_items(self, column: Column, *, distinct: bool = False) -> QueryFrame:
        """Repeat each row for each item of a list column, and append the item.

        With `distinct`, each row gives its distinct non-null items, and then one null.
        """

    @abstractmethod
    def map_batches(
        self,
        table: Table,
        names: Sequence[str],
        function: BatchFunction,
        added: Any,
        kept: Sequence[str],
    ) -> tuple[QueryFrame, Table]:
        """Apply `function` to the columns `names`, and return a frame and a table of its output.

        That has the input's columns `kept`, followed by those of the Arrow schema `added`.
        """

    def to_table(self) -> Table:
        """Return the rows under their own names, which this package must have generated."""
        return Table(self.dialect, self.source).copy(**{str(x.name): x.alias for x in self.columns})

    def to_query(self, keys: Keys, columns: Keys = ()) -> Query:
        return self.dialect.add_columns(self.source, self._copy_keys(keys))

    def from_query(self, query: Query, keys: Keys, names: list[str]) -> Any:
        columns = [(key.name, key.key_name) for key in keys] + [(name, name) for name in names]
        return self.select(query, [(name, self.dialect.column(alias)) for name, alias in columns])

    def _copy_keys(self, keys: Keys) -> dict[str, Expr]:
        copies = {key: self.dialect.column(key.alias) for key in keys}
        return {
            key.key_name: self.dialect.nan_to_null(copy) if self.can_be_nan(key) else copy
            for key, copy in copies.items()
        }

    def _evaluate_with_joins(
        self, request: EvaluationRequest, scores: Scores, origin: Query | None = None
    ) -> Any:
        other_columns = [column.alias for column in self.columns if column not in request.columns]
        source = Source(self.source, self._copy_keys(request.keys), other_columns, origin)
        return self._select_scores(request, *plan_joins(self.dialect, source, request, scores))

    def _select_scores(
        self, request: EvaluationRequest, query: Query, scores: Mapping[str, Expr]
    ) -> Any:
        kept = [(key.name, key.key_name) for key in request.result_keys]
        kept = kept or [(c.name, c.alias) for c in self.columns if c.name not in scores]
        columns = [(name, self.dialect.column(alias)) for name, alias in kept]
        return self.select(query, [*columns, *scores.items()])
