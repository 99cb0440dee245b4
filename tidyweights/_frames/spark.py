"""The adapter for PySpark DataFrames."""

from collections.abc import Iterable, Sequence
from typing import Any

lazy from pyspark.sql.pandas.types import from_arrow_schema
lazy from pyspark.sql.types import StructType

from tidyweights._backends.query.table import Table
from tidyweights._backends.sql.dialect import LOOKUP_TABLE, SOURCE_TABLE, SPARK
from tidyweights._backends.sql.statement import STEP_PREFIX
from tidyweights._expressions.columns import Column
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._frames.base import Backend, DataType
from tidyweights._frames.query import BatchFunction, FetchLimitError, QueryFrame
from tidyweights._frames.sql import SqlFrame


class SparkFrame(SqlFrame):
    dialect = SPARK

    def __init__(self, df: Any) -> None:
        super().__init__(df, [name for _, name in df.dtypes])

    def evaluate(self, request: EvaluationRequest, backend: Backend) -> Any:
        """The plan scans its input several times, so an earlier verb's result is checkpointed."""
        native = self._native
        if hasattr(native, "_jdf"):  # Spark has no public way to read a plan without optimizing it.
            plan = native._jdf.logicalPlan().toString()
        else:
            plan = native._explain_string(extended=True)
        if f"SubqueryAlias {STEP_PREFIX}" in plan:
            self._native = native.localCheckpoint(eager=False)
        return super().evaluate(request, backend)

    def _rename(self, native: Any, names: Iterable[str]) -> Any:
        return native.toDF(*names)

    def _get_collation_template(self, key: Column) -> str:
        name = self.type_names[key.position]
        return f"CAST({{}} AS {name})" if name.startswith("string collate") else "{}"

    def can_match(self, key: Column, data_type: DataType) -> bool:
        """Spark's `timestamp` is an instant, which PySpark converts to and from naive datetimes."""
        is_instant = self.type_names[key.position] == "timestamp"
        return (is_instant and data_type.startswith("timestamp")) or super().can_match(
            key, data_type
        )

    def _prepare(self, sql: str, lookup_table: Any) -> Any:
        session = self._native.sparkSession
        # Spark reads these through temporary views, and dropping a view uncaches every frame with
        # the same plan. The extra column keeps the caller's frame from being one.
        tables = {SOURCE_TABLE: self._native.selectExpr("*", "0 AS unused")}
        if lookup_table is not None:
            tables[LOOKUP_TABLE] = session.createDataFrame(lookup_table)
        for name in tables:
            sql = sql.replace(name, f"{{{name}}}")
        return session.sql(sql, **tables)

    def _to_arrow(self, native: Any, limit: int) -> Any:
        if limit and (native := native.localCheckpoint()).count() > limit:
            raise FetchLimitError(limit)
        return native.toArrow()

    def to_position(self, column: Column) -> str:
        key, name = column.key_name, self.type_names[column.position]
        # A difference of local times does not depend on the session's time zone.
        local = f"CAST({key} - TIMESTAMP_NTZ '1970-01-01' AS DECIMAL(38, 6))"
        times = {"date": f"unix_date({key})", "timestamp": f"unix_micros({key})"}
        return self.dialect.to_float(local if name == "timestamp_ntz" else times.get(name, key))

    def append_field(self, column: Column, index: int, name: str) -> QueryFrame:
        return SparkFrame(
            self._native.withColumn("field", self._native[column.alias].getField(name))
        )

    def append_items(self, column: Column, *, distinct: bool = False) -> QueryFrame:
        items = f"explode_outer(array_append(array_distinct(array_compact({column.alias})), NULL))"
        return SparkFrame(
            self._native.selectExpr("*", items if distinct else f"explode({column.alias})")
        )

    def map_batches(
        self,
        table: Table,
        names: Sequence[str],
        function: BatchFunction,
        added: Any,
        kept: Sequence[str],
    ) -> tuple[QueryFrame, Table]:
        """The output is checkpointed when it is first read, so that `function` runs once."""
        native = self._select_names(table, names)
        schema = StructType([*(native.schema[name] for name in kept), *from_arrow_schema(added)])
        frame = SparkFrame(native.mapInArrow(function, schema).localCheckpoint(eager=False))
        return frame, frame.to_table()
