"""The adapters for polars' LazyFrame and DataFrame."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
lazy import pandas as pd

from tidyweights._backends.numpy.evaluator import evaluate_request
from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    factorize_arrow,
    factorize_integers,
)
from tidyweights._backends.polars.dialect import POLARS, collect_query
from tidyweights._backends.polars.windows import plan_windows
from tidyweights._backends.query.joins import NONDETERMINISTIC_SOURCE
from tidyweights._backends.query.table import Table
from tidyweights._expressions.columns import Column, Keys, get_key_names
from tidyweights._expressions.nodes import Lookup, LookupTable
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._frames import query as queries
from tidyweights._frames.base import Backend, DataType, EagerFrame, LocalFrame
from tidyweights._frames.query import BatchFunction, FetchLimitError, QueryFrame
lazy from tidyweights._frames.spool import BATCH_ROWS, spool_batches

_DATA_TYPES: dict[type, DataType] = {
    pl.Boolean: "boolean",
    **dict.fromkeys([pl.String, pl.Categorical, pl.Enum], "string"),
    pl.Date: "date",
    pl.Datetime: "timestamp",
    **dict.fromkeys([pl.List, pl.Array], "list"),
    pl.Null: "null",
}
#: The attribute of a streaming verb's result with its first input, and that input's intact columns.
_ORIGIN = "_tidyweights_origin"
_PLAN_MARKER = NONDETERMINISTIC_SOURCE.prefix[:20]


class PolarsFrame(QueryFrame, LocalFrame):
    dialect = POLARS

    def __init__(self, df: Any) -> None:
        schema = df.collect_schema()
        self._df, self.names, self.dtypes = df, schema.names(), schema.dtypes()

    @cached_property
    def source(self) -> pl.LazyFrame:
        query: pl.LazyFrame = self._df.lazy()
        return query.rename({str(column.name): column.alias for column in self.columns})

    def get_type(self, column: Column, *, first_only: bool = False) -> DataType:
        dtype = self.dtypes[column.position]
        if dtype == pl.Object:
            raise TypeError(
                f"Column {column.name!r} has dtype Object, which polars cannot compare. "
                "Convert it to strings or numbers."
            )
        if dtype.is_numeric():
            return "integer" if dtype.is_integer() else "float"
        if getattr(dtype, "time_zone", None):
            return "timestamp with time zone"
        return _DATA_TYPES.get(type(dtype), "object")

    def can_be_nan(self, column: Column) -> bool:
        return bool(self.dtypes[column.position].is_float())

    def select(self, query: pl.LazyFrame, columns: Sequence[tuple[Hashable, pl.Expr]]) -> Any:
        query = query.select(expression.alias(str(name)) for name, expression in columns)
        return collect_query(query) if isinstance(self, EagerFrame) else query

    def collect(self, columns: Keys) -> EagerFrame:
        if isinstance(self, EagerFrame):
            return self
        read = [(c.name, pl.col(c.alias) if c in columns else pl.lit(None)) for c in self.columns]
        return EagerPolarsFrame(collect_query(self.select(self.source, read)))

    def peek(self) -> EagerFrame:
        return (
            self
            if isinstance(self, EagerFrame)
            else EagerPolarsFrame(pl.DataFrame(schema=self._df.collect_schema()))
        )

    def fetch(self, table: Table, names: Sequence[str], limit: int | None = None) -> EagerFrame:
        limit = limit or queries.MAX_FETCH_ROWS
        if len(df := collect_query(table.query.select(names).head(limit + 1))) > limit:
            raise FetchLimitError(limit)
        return EagerPolarsFrame(df)

    def defer(self, compute: Callable[[], pl.DataFrame], schema: Mapping[Any, Any]) -> Any:
        """`compute` is called when the query runs, and fails as an expression does."""
        types = {
            name: self.dtypes[x.position] if isinstance(x, Column) else x
            for name, x in schema.items()
        }

        def run() -> pl.DataFrame:
            try:
                columns = enumerate(types.items())
                return compute().select(pl.nth(i).cast(x).alias(name) for i, (name, x) in columns)
            except ValueError as error:
                raise pl.exceptions.InvalidOperationError(str(error)) from error

        return pl.defer(run, schema=pl.Schema(types))

    def to_position(self, column: Column) -> pl.Expr:
        key = pl.col(column.key_name)
        return (key.to_physical() if self.dtypes[column.position].is_temporal() else key).cast(
            pl.Float64
        )

    def append_field(self, column: Column, index: int, name: str) -> QueryFrame:
        field = pl.col(column.alias).struct[index]
        return PolarsFrame(self.source.with_columns(field.alias(f"c{len(self.names)}")))

    def append_items(self, column: Column, *, distinct: bool = False) -> QueryFrame:
        dtype, name = self.dtypes[column.position].inner, f"c{len(self.names)}"
        items = pl.col(column.alias).cast(pl.List(dtype))
        if distinct:
            items = items.list.eval(pl.element().fill_nan(None)) if dtype.is_float() else items
            items = items.list.drop_nulls().list.unique().list.concat(pl.lit(None, dtype))
        query = self.source.with_columns(items.alias(name))
        return PolarsFrame(query.explode(name, empty_as_null=False, keep_nulls=distinct))

    def map_batches(
        self,
        table: Table,
        names: Sequence[str],
        function: BatchFunction,
        added: Any,
        kept: Sequence[str],
    ) -> tuple[QueryFrame, Table]:
        query = table.query.select(names)
        schema = pa.schema(
            [*query.collect_schema().to_frame().select(kept).to_arrow().schema, *added]
        )
        tables = (df.to_arrow() for df in query.collect_batches(chunk_size=BATCH_ROWS))
        spool = spool_batches(function(x for df in tables for x in df.to_batches()), schema)
        frame = PolarsFrame(
            pl.scan_pyarrow_dataset(spool).cast(dict(query.select(kept).collect_schema()))
        )
        return frame, frame.to_table()

    def append_rows(self, query: pl.LazyFrame, keys: Keys, count: Column) -> Any:
        zero = pl.lit(0).cast(self.dtypes[count.position]).alias(count.alias)
        added = query.select(*(pl.col(key.key_name).alias(key.alias) for key in keys), zero)
        query = pl.concat([self.source, added], how="diagonal")
        return self.select(query, [(column.name, pl.col(column.alias)) for column in self.columns])

    def build_lookup_table(
        self, keys: Keys, source: EagerFrame, columns: Keys, values: Array
    ) -> LookupTable:
        """Cast the table's keys to the types of `keys`, and drop those that the cast changes."""
        series = (pl.Series(source.to_arrow(column)) for column in columns)
        df = pl.DataFrame(dict(zip(get_key_names(keys), series, strict=True)) | {"value": values})
        for key in keys:
            column, dtype = pl.col(key.key_name), df.schema[key.key_name]
            if dtype != self.dtypes[key.position]:
                cast = column.cast(self.dtypes[key.position], strict=False)
                if dtype != pl.Null:
                    df = df.filter(cast.cast(dtype, strict=False).eq_missing(column))
                df = df.with_columns(cast)
        return LookupTable(df.drop("value"), df["value"].to_numpy())

    def evaluate(self, request: EvaluationRequest, backend: Backend) -> Any:
        if backend == "pandas":
            raise ValueError(
                "backend='pandas' cannot run on a LazyFrame. Omit `backend`, or collect df first."
            )
        if backend == "streaming":
            return self._evaluate_streaming(request)
        return self._select_scores(request, *plan_windows(self.to_query(request.keys), request))

    def _evaluate_streaming(self, request: EvaluationRequest) -> Any:
        """The plan scans its input several times, which would multiply along a chain of verbs.

        So the totals come from the chain's first input. If that is unknown or lacks a column, the
        earlier verb's result is computed once and cached.
        """
        df, scores = self._df, request.build_scores(request.assume_unique)
        origin, intact = getattr(df, _ORIGIN, (df, set()))
        if {column.name for column in request.columns} <= intact:
            selected = (pl.selectors.by_name(str(x.name)).alias(x.alias) for x in request.columns)
            result = self._evaluate_with_joins(request, scores, origin.select(selected))
        elif isinstance(df, pl.LazyFrame) and _PLAN_MARKER in df.explain(optimized=False):
            cached = pl.defer(df.collect, schema=df.collect_schema()).cache()
            return PolarsFrame(cached)._evaluate_with_joins(request, scores)
        else:
            result, origin, intact = self._evaluate_with_joins(request, scores), df, {*self.names}
        if isinstance(result, pl.LazyFrame) and not request.result_keys:
            setattr(result, _ORIGIN, (origin, intact - scores.keys()))
        return result


class EagerPolarsFrame(PolarsFrame, EagerFrame):
    _df: pl.DataFrame

    @property
    def row_count(self) -> int:
        return len(self._df)

    def to_polars(self, column: Column) -> pl.Series:
        """Return the column under its alias, because polars reads a name like "*" as a pattern."""
        return self._df.to_series(column.position).alias(column.alias)

    def to_arrow(self, key: Column) -> pl.Series:
        return self.to_polars(key).fill_nan(None) if self.can_be_nan(key) else self.to_polars(key)

    def to_pandas(self, column: Column) -> pd.Series:
        series = self.to_polars(column)
        if series.dtype in (pl.Int128, pl.UInt128):  # Arrow has no 128-bit integers.
            series = series.cast(pl.Decimal(38, 0))
        return series.to_pandas(use_pyarrow_extension_array=True)

    def to_numpy(self, column: Column) -> Array:
        series = self.to_polars(column)
        return (series if series.dtype == pl.Int64 else series.cast(pl.Float64)).to_numpy()

    def prepare_factorization(self, key: Column) -> Callable[[], FactorizedKeys]:
        """The task calls no polars function, which could deadlock a caller on polars' pool."""
        series = self.to_arrow(key)
        if series.dtype == pl.String:
            return partial(factorize_arrow, pa.chunked_array(series))
        if series.dtype == pl.Object:
            return partial(factorize_integers, np.arange(len(series)))
        codes = series.to_physical()
        if (
            not codes.dtype.is_integer()
            or codes.dtype in (pl.Int128, pl.UInt128)
            or codes.has_nulls()
        ):
            query = series.to_frame().lazy().with_row_index("row")
            codes = query.select(pl.min("row").over(key.alias)).collect().to_series()
        return partial(factorize_integers, codes.to_numpy())

    def is_not_null(self, key: Column) -> Array:
        return self.to_arrow(key).is_not_null().to_numpy()

    def get_cell(self, column: Column, row: int) -> object:
        return self.to_polars(column)[row]

    def look_up(self, lookup: Lookup, rows: IntArray) -> Array:
        names, (keys, values, _) = get_key_names(lookup.keys), lookup.table
        query = pl.LazyFrame([self.take(key, rows) for key in lookup.keys], schema=names)
        table = keys.with_columns(value=values).lazy()
        matches = query.with_row_index("row").join(table, names, nulls_equal=True).collect()
        indices = matches["row"].to_numpy()
        sums = np.bincount(indices, matches["value"].to_numpy(), len(rows))
        return np.where(np.bincount(indices, minlength=len(rows)), sums, lookup.default)

    def argsort(self, key: Column, rows: IntArray) -> IntArray:
        return self.take(key, rows).arg_sort(nulls_last=True).to_numpy()

    def take(self, key: Column, rows: IntArray) -> pl.Series:
        series, indices = self.to_arrow(key), pl.Series(rows)
        if rows.min(initial=0) < 0:
            indices = indices.replace(-1, None)
        # polars 2.2 gathers strings from one chunk about five times as fast as from several.
        return (series.rechunk() if len(rows) > len(series) / 10 else series).gather(indices)

    def take_rows(self, rows: IntArray, changes: Mapping[Column, Any] = frozendict()) -> Any:
        columns = dict(zip(self.columns, self._df[rows].get_columns(), strict=True)) | {**changes}
        return pl.DataFrame({str(c.name): x for c, x in columns.items() if x is not None})

    def build_frame(self, columns: Mapping[Hashable, Any]) -> Any:
        return pl.DataFrame(
            {str(name): _convert_series(x) for name, x in columns.items()}, nan_to_null=True
        )

    def evaluate(self, request: EvaluationRequest, backend: Backend) -> Any:
        if backend in ("polars", "streaming"):
            return super().evaluate(request, backend)
        scores, rows = evaluate_request(self, request)
        if rows is not None:
            return self.build_frame(
                {k.name: self.take(k, rows) for k in request.result_keys} | scores
            )
        kept = (
            self._df.drop(pl.selectors.by_name(scores, require_all=False))
            if {*scores} & {*self.names}
            else self._df
        )
        return kept.hstack(pl.DataFrame(scores, nan_to_null=True))


def _convert_series(values: Any) -> Any:
    """polars 2.2 reads an ordered Arrow dictionary as an unordered Categorical."""
    is_ordered = isinstance(values, pa.DictionaryArray) and values.type.ordered
    return pl.Series(values).cast(pl.Enum(values.dictionary.to_pylist())) if is_ordered else values
