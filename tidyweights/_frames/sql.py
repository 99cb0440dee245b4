"""The part that the DuckDB and Spark adapters share."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from tidyweights._backends.numpy.factorize import Array
from tidyweights._backends.query.table import Table
from tidyweights._backends.special import expand_special_function
from tidyweights._backends.sql.dialect import SOURCE_TABLE, SqlDialect
from tidyweights._backends.sql.statement import Step, build_statement, format_select_list
from tidyweights._expressions.columns import Column, Keys
from tidyweights._expressions.nodes import LookupTable
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._expressions.traversal import rewrite_nodes
from tidyweights._frames import query as queries
from tidyweights._frames.arrow_types import decode_arrow
from tidyweights._frames.base import Backend, DataType, EagerFrame
from tidyweights._frames.query import QueryFrame
lazy from tidyweights._frames.arrow import ArrowFrame

#: By the prefix of a type's name in either engine.
_DATA_TYPES: dict[tuple[str, ...], DataType] = {
    ("float", "double", "decimal"): "float",
    ("boolean",): "boolean",
    ("string", "varchar", "char", "enum"): "string",
    ("date",): "date",
    ("timestamp with",): "timestamp with time zone",
    ("timestamp",): "timestamp",
    ("list", "array", "map"): "list",
    ("null", "void"): "null",
}
_INTEGER_TYPES = ("tinyint", "smallint", "int", "integer", "bigint", "hugeint")


class SqlFrame(QueryFrame):
    dialect: SqlDialect
    source = Step(f"SELECT * FROM {SOURCE_TABLE}")

    def __init__(self, df: Any, type_names: list[str]) -> None:
        self.names, self.type_names = list(df.columns), type_names
        self._native = self._rename(df, (column.alias for column in self.columns))

    @abstractmethod
    def _rename(self, native: Any, names: Iterable[str]) -> Any:
        """Rename all columns, by position."""

    @abstractmethod
    def _prepare(self, sql: str, lookup_table: Any, /) -> Any:
        """Return the lazy result of a statement."""

    @abstractmethod
    def _to_arrow(self, native: Any, limit: int) -> Any:
        """Run a query. Past `limit` rows, raise `FetchLimitError` before any is transferred."""

    @abstractmethod
    def _get_collation_template(self, key: Column) -> str:
        """Return SQL that gives the column `{}` the collation of `key`."""

    def get_type(self, column: Column, *, first_only: bool = False) -> DataType:
        name = self.type_names[column.position]
        if name.removeprefix("u") in _INTEGER_TYPES:
            return "integer"
        return next(
            (x for prefixes, x in _DATA_TYPES.items() if name.startswith(prefixes)), "object"
        )

    def can_be_nan(self, column: Column) -> bool:
        return self.type_names[column.position] in ("float", "double")

    def select(self, query: Step, columns: Sequence[tuple[Hashable, str]], order: str = "") -> Any:
        selected = format_select_list({f"r{i}": sql for i, (_, sql) in enumerate(columns)})
        root = Step(f"SELECT {selected} FROM {query.name} {order}", (query,))
        tables = [step.table for step in root.list_steps() if step.table is not None]
        lookup_table = pa.concat_tables(tables, promote_options="default") if tables else None
        result = self._prepare(build_statement(root, self.dialect.cte_hint), lookup_table)
        return self._rename(result, [str(name) for name, _ in columns])

    def collect(self, columns: Keys) -> EagerFrame:
        native = self._native.select(*(column.alias for column in columns))
        table = self._to_arrow(native, queries.MAX_FETCH_ROWS)
        arrays = [table[c.alias] if c in columns else pa.nulls(len(table)) for c in self.columns]
        return ArrowFrame(pa.table(arrays, names=self.names))

    def peek(self) -> EagerFrame:
        return ArrowFrame(self._to_arrow(self._native.limit(0), 0))

    def _select_names(self, table: Table, names: Sequence[str]) -> Any:
        return self.select(table.query, [(name, name) for name in names])

    def fetch(self, table: Table, names: Sequence[str], limit: int | None = None) -> EagerFrame:
        limit = limit or queries.MAX_FETCH_ROWS
        return ArrowFrame(self._to_arrow(self._select_names(table, names), limit))

    def defer(self, compute: Callable[[], Any], schema: Mapping[Any, Any]) -> Any:
        """Neither engine can call Python for a whole result, so it is computed now."""
        self.reject_case_conflicts(schema)
        arrays = [*map(decode_arrow, compute().columns)]
        names = [f"r{index}" for index in range(len(arrays))]
        query = self.dialect.load_table(pa.table(arrays, names))
        return self.select(query, [*zip(schema, names, strict=True)])

    def reject_case_conflicts(self, names: Iterable[Hashable]) -> None:
        """Raise if two columns of a result differ only in case."""
        by_lowercase: dict[str, Hashable] = {}
        for name in names:
            if (other := by_lowercase.setdefault(str(name).lower(), name)) != name:
                raise ValueError(
                    f"The new column {name!r} conflicts with column {other!r}, because this "
                    "engine ignores case. Rename that column."
                )

    def build_lookup_table(
        self, keys: Keys, source: EagerFrame, columns: Keys, values: Array
    ) -> LookupTable:
        arrays = [decode_arrow(source.to_arrow(column)) for column in columns]
        return LookupTable(
            [*zip(arrays, map(self._get_collation_template, keys), strict=True)], values
        )

    def evaluate(self, request: EvaluationRequest, backend: Backend) -> Any:
        if backend != "auto":
            raise ValueError(f"{backend=} cannot run on DuckDB or Spark. Omit `backend`.")
        scores = rewrite_nodes(request.build_scores(request.assume_unique), expand_special_function)
        by_lowercase = {name.lower(): name for name in scores}
        for column in request.result_keys or self.columns:
            if (name := by_lowercase.get(str(column.name).lower(), column.name)) != column.name:
                raise ValueError(
                    f"The new column {name!r} conflicts with column {column.name!r}, because this "
                    "engine ignores case. Rename that column, or pass `suffix`."
                )
        return self._evaluate_with_joins(request, scores)


def format_order(*names: str) -> str:
    return f"ORDER BY {', '.join(f'{name} ASC NULLS LAST' for name in names)}"
