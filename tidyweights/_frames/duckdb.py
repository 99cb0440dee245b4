"""The adapter for DuckDB relations."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import duckdb
import pyarrow as pa

from tidyweights._backends.query.table import Table
from tidyweights._backends.sql.dialect import DUCKDB, LOOKUP_TABLE, SOURCE_TABLE
from tidyweights._backends.sql.statement import format_select_list
from tidyweights._expressions.columns import Column
from tidyweights._frames.query import BatchFunction, FetchLimitError, QueryFrame
from tidyweights._frames.sql import SqlFrame
lazy from tidyweights._frames.spool import BATCH_ROWS, spool_batches

_LIMIT_MARKER = "tidyweights: too many rows"


class DuckDBFrame(SqlFrame):
    dialect = DUCKDB

    def __init__(self, df: Any) -> None:
        super().__init__(df, [dtype.id for dtype in df.types])
        self.is_stored = _is_stored_table(df)
        self.source = replace(self.source, is_stored=self.is_stored)

    def _get_collation_template(self, key: Column) -> str:
        """A column's type does not show its collation, but an expression inherits it."""
        is_text = self.type_names[key.position] == "varchar"
        return (
            f"coalesce({{}}, (SELECT {key.alias} FROM {SOURCE_TABLE} LIMIT 0))" if is_text else "{}"
        )

    def _rename(self, native: Any, names: Iterable[str]) -> Any:
        quoted = (name.replace('"', '""') for name in names)
        return native.project(", ".join(f'#{i} AS "{name}"' for i, name in enumerate(quoted, 1)))

    def _prepare(self, sql: str, tidyweights_lookup: Any) -> Any:
        try:  # A replacement scan finds `LOOKUP_TABLE` among this function's variables.
            return self._native.query(SOURCE_TABLE, sql)
        except duckdb.CatalogException:  # The connection has replacement scans disabled.
            if tidyweights_lookup is None:
                raise
        is_spool = not isinstance(tidyweights_lookup, pa.Table)
        table = tidyweights_lookup.to_table() if is_spool else tidyweights_lookup
        literals = map(_format_literal, table.columns, duckdb.from_arrow(table).types, strict=True)
        selected = format_select_list(dict(zip(table.column_names, literals, strict=True)))
        return self._native.query(SOURCE_TABLE, sql.replace(LOOKUP_TABLE, f"(SELECT {selected})"))

    def _to_arrow(self, native: Any, limit: int) -> Any:
        check = f"if(count(*) OVER () > {limit}, error('{_LIMIT_MARKER}'), true)"
        try:
            checked = native.query(SOURCE_TABLE, f"FROM {SOURCE_TABLE} QUALIFY {check}")
            table = checked.to_arrow_table()
        except duckdb.InvalidInputException as error:
            if _LIMIT_MARKER in str(error):
                raise FetchLimitError(limit) from None
            raise
        return pa.table([*map(_order_enum, table.columns)], table.column_names)

    def to_position(self, column: Column) -> str:
        key = column.key_name
        if self.get_type(column) in ("integer", "float"):
            return self.dialect.to_float(key)
        return f"coalesce(epoch_us({key})::DOUBLE, if({key} > DATE '1970-01-01', 1e300, -1e300))"

    def append_field(self, column: Column, index: int, name: str) -> QueryFrame:
        return DuckDBFrame(
            self._native.project(f"*, struct_extract_at({column.alias}, {index + 1}) AS field")
        )

    def append_items(self, column: Column, *, distinct: bool = False) -> QueryFrame:
        items = f"list_append(list_distinct({column.alias}), NULL)" if distinct else column.alias
        return DuckDBFrame(self._native.project(f"*, unnest({items}) AS item"))

    def map_batches(
        self,
        table: Table,
        names: Sequence[str],
        function: BatchFunction,
        added: Any,
        kept: Sequence[str],
    ) -> tuple[QueryFrame, Table]:
        """A connection cannot read a stream that one of its own queries feeds, hence the spool."""
        reader = self._select_names(table, names).to_arrow_reader(BATCH_ROWS)
        schema = pa.schema([*map(reader.schema.field, kept), *added])
        spool = spool_batches(function(iter(reader)), schema)
        templates = {key.key_name: self._get_collation_template(key) for key in self.columns}
        selected = {name: templates.get(name, "{}").format(name) for name in schema.names}
        frame = DuckDBFrame(
            self._prepare(f"SELECT {format_select_list(selected)} FROM {LOOKUP_TABLE}", spool)
        )
        return frame, frame.to_table()


def _order_enum(column: Any) -> Any:
    """DuckDB 2.0 exports an ENUM, which is ordered, as an unordered dictionary."""
    if not pa.types.is_dictionary(dtype := column.type):
        return column
    return column.cast(pa.dictionary(dtype.index_type, dtype.value_type, ordered=True))


def _is_stored_table(relation: Any) -> bool:
    """Return whether the plan only scans a table or Parquet files. Any function may be volatile."""
    root, *others = json.loads(relation.explain(format="json"))
    details = root["extra_info"]
    is_plain = "Sample Method" not in details and not re.search(r"\w\(", str(details))
    return root["name"] in ("SEQ_SCAN", "PARQUET_SCAN", "READ_PARQUET") and is_plain and not others


def _format_literal(column: Any, sql_type: object) -> str:
    """Return SQL for the values of an Arrow column, as hex-encoded JSON."""

    def format_value(value: object) -> str:
        return "".join(f"\\x{b:02x}" for b in value) if isinstance(value, bytes) else str(value)

    values = json.dumps(column.to_pylist(), default=format_value).encode().hex()
    return f"CAST(unnest(json_extract_string(decode(unhex('{values}')), '$[*]')) AS {sql_type})"
