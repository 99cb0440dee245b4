"""The adapter for pandas. Index levels count as columns, and labels may have any type."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import polars as pl

from tidyweights._backends.numpy.evaluator import evaluate_request
from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    compute_offsets,
)
from tidyweights._backends.numpy.group_index import factorize_columns
from tidyweights._expressions.columns import Column, Keys, get_key_names
from tidyweights._expressions.nodes import Lookup, LookupTable
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._frames import pandas_series as ops
from tidyweights._frames.arrow_types import decode_arrow
from tidyweights._frames.base import Backend, DataType, EagerFrame
from tidyweights._frames.forks import is_forked_with_polars_threads
from tidyweights._frames.pandas_dtypes import infer_type
lazy from tidyweights._backends.polars.dialect import collect_query
lazy from tidyweights._frames.pandas_on_polars import evaluate_on_polars


class PandasFrame(EagerFrame):
    def __init__(self, df: pd.DataFrame) -> None:
        self._df, self._labels = df, df.columns.tolist()
        labels: list[Any] = self._labels
        if df.columns.nlevels > 1:  # As in pandas, the label ("book", "") has the name "book".
            labels = [x[0] if all(part == "" for part in x[1:]) else x for x in labels]
        self.names = [*labels, *df.index.names]

    @property
    def row_count(self) -> int:
        return len(self._df)

    def _get_series(self, column: Column) -> pd.Series:
        df, level = self._df, column.position - len(self._labels)
        if level >= 0:
            return pd.Series(df.index.get_level_values(level))
        label = self._labels[column.position]  # Access by label takes a third of the time.
        return (
            df[label]
            if isinstance(label, str) and df.columns.is_unique
            else df.iloc[:, column.position]
        )

    def to_pandas(self, column: Column) -> pd.Series:
        return ops.decode_series(self._get_series(column))

    def get_type(self, column: Column, *, first_only: bool = False) -> DataType:
        return infer_type(self.to_pandas(column), first_only)

    def to_polars(self, column: Column) -> pl.Series:
        return ops.convert_to_polars(self.to_pandas(column)).alias(column.alias)

    def to_numpy(self, column: Column) -> Array:
        return ops.convert_to_numpy(self.to_pandas(column))

    def to_arrow(self, key: Column) -> Any:
        try:
            return decode_arrow(
                pa.array(ops.normalize_nulls(self.to_pandas(key)), from_pandas=True)
            )
        except pa.ArrowException as error:
            raise TypeError(f"The keys to match must have one Arrow type ({error}).") from None

    def prepare_factorization(self, key: Column) -> Callable[[], FactorizedKeys]:
        return partial(ops.factorize_series, self.to_pandas(key))

    def is_not_null(self, key: Column) -> Array:
        return ops.normalize_nulls(self.to_pandas(key)).notna().to_numpy()

    def get_cell(self, column: Column, row: int) -> object:
        cell = self.to_pandas(column).iloc[row]
        return None if pd.isna(cell) is True and not isinstance(cell, float | np.floating) else cell

    def build_lookup_table(
        self, keys: Keys, source: EagerFrame, columns: Keys, values: Array
    ) -> LookupTable:
        return LookupTable([*map(source.to_pandas, columns)], values)

    def look_up(self, lookup: Lookup, rows: IntArray) -> Array:
        pairs = zip(lookup.keys, lookup.table.keys, strict=True)
        keys = [ops.concatenate_keys(self.to_pandas(key).take(rows), other) for key, other in pairs]
        codes, size = combine_keys([*map(ops.factorize_series, keys)])
        row_codes, table_codes = codes[: len(rows)], codes[len(rows) :]
        sums = np.bincount(table_codes, lookup.table.values, size)[row_codes]
        return np.where(np.bincount(table_codes, minlength=size)[row_codes], sums, lookup.default)

    def argsort(self, key: Column, rows: IntArray) -> IntArray:
        return ops.argsort_series(ops.take_series(self.to_pandas(key), rows))

    def take(self, key: Column, rows: IntArray) -> pd.Series:
        return _nan_to_null(ops.take_series(self._get_series(key), rows))

    def take_rows(self, rows: IntArray, changes: Mapping[Column, Any] = frozendict()) -> Any:
        """pandas' `take` keeps the subclass and `attrs`, but fails on some Arrow columns."""
        df, width = self._df, len(self._labels)
        kept = [column for column in self.columns[:width] if changes.get(column, True) is not None]
        is_arrow = [isinstance(dtype, pd.ArrowDtype) for dtype in df.dtypes]
        direct = [c.position for c in kept if not is_arrow[c.position] and c not in changes]
        result = (df if len(direct) == width else df.iloc[:, direct]).take(rows)
        for position, column in enumerate(kept):
            if is_arrow[column.position] or column in changes:
                values = (
                    changes[column]
                    if column in changes
                    else ops.take_series(self._get_series(column), rows)
                )
                series = self._convert_series(values).set_axis(result.index)
                result.insert(
                    position, self._labels[column.position], series, not df.columns.is_unique
                )
        for column, values in changes.items():
            if column.position >= len(self.names):
                result[column.name] = self._convert_series(values).array
            elif column.position >= width and column.name is not None and values is not None:
                levels: list[Any] = [*map(result.index.get_level_values, range(df.index.nlevels))]
                levels[column.position - width] = self._convert_series(values)
                index = pd.MultiIndex.from_arrays(levels, names=df.index.names)
                result.index = index if index.nlevels > 1 else index.get_level_values(0)
        return self._to_native(result)

    def share_strings(self, rows: IntArray, dropped: Column) -> dict[Column, Any]:
        columns = (column for column in self.columns[: len(self._labels)] if column != dropped)
        shared = {column: ops.take_shared(self.to_pandas(column), rows) for column in columns}
        return {column: series for column, series in shared.items() if series is not None}

    def build_frame(self, columns: Mapping[Hashable, Any]) -> Any:
        series = {name: self._convert_series(values) for name, values in columns.items()}
        return self._to_native(pd.DataFrame(series, copy=False))

    def _convert_series(self, values: Any) -> pd.Series:
        if isinstance(values, pd.Series):
            return values
        return (
            pd.Series(values, copy=False) if isinstance(values, np.ndarray) else values.to_pandas()
        )

    def _to_native(self, df: pd.DataFrame, *, inherit: bool = False) -> Any:
        """With `inherit`, the result gets the input's subclass, `attrs` and flags."""
        original: Any = self._df
        return original._constructor(df).__finalize__(original) if inherit else df

    def to_query(self, keys: Keys, columns: Keys = ()) -> pl.LazyFrame:
        """Replace each key by the index of its first occurrence, so that `take` restores it."""
        scalars = tuple(key for key in keys if self.get_type(key, first_only=True) != "list")
        codes = zip(scalars, factorize_columns(self, scalars), strict=True)
        dtype = np.int32 if self.row_count < 2**31 else np.int64
        series = [
            pl.Series(k.key_name, x.find_first_rows().astype(dtype)[x.codes]) for k, x in codes
        ]
        for key in {*keys} - {*scalars}:
            items, lengths = ops.flatten_lists(self.to_pandas(key))
            x = ops.factorize_series(ops.decode_series(items))
            lists = pa.LargeListArray.from_arrays(
                compute_offsets(lengths), x.find_first_rows().take(x.codes)
            )
            series.append(pl.Series(key.key_name, lists))
        return pl.LazyFrame([*series, *map(self.to_polars, columns)])

    def from_query(self, query: pl.LazyFrame, keys: Keys, names: list[str]) -> Any:
        df, columns = collect_query(query.select(*get_key_names(keys), *names)), {}
        for key in keys:
            is_list = self.get_type(key, first_only=True) == "list"
            values = ops.flatten_lists(self.to_pandas(key))[0] if is_list else self._get_series(key)
            columns[key.name] = _nan_to_null(ops.take_series(values, df[key.key_name].to_numpy()))
        return self.build_frame({**columns, **{name: df[name] for name in names}})

    def append_rows(self, query: pl.LazyFrame, keys: Keys, count: Column) -> Any:
        df, added, width = self._df, query.collect(), len(self._labels)
        levels = [column for column in self.columns[width:] if column.name is not None]
        columns = []
        for column in [*levels, *self.columns[:width]]:
            if column == count:
                columns.append(_append_zeros(self.to_pandas(column), len(added)))
                continue
            rows = added[column.key_name].to_numpy() if column in keys else np.full(len(added), -1)
            columns.append(
                ops.take_series(self._get_series(column), np.append(np.arange(len(df)), rows))
            )
        header = df.iloc[:0].reset_index(
            [c.position - width for c in levels], allow_duplicates=True
        )
        result = pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(header.columns, axis=1)
        return self._to_native(result, inherit=True)

    def evaluate(self, request: EvaluationRequest, backend: Backend) -> Any:
        is_numpy = backend in ("auto", "pandas") or is_forked_with_polars_threads()
        scores, rows = (
            evaluate_request(self, request)
            if is_numpy
            else evaluate_on_polars(self, request, backend)
        )
        if rows is None:
            return self._append_columns(scores)
        return self.build_frame(
            {key.name: self.take(key, rows) for key in request.result_keys} | scores
        )

    def _append_columns(self, scores: Mapping[str, Array]) -> Any:
        df, padding = self._df, [""] * (self._df.columns.nlevels - 1)
        replaced = [
            label for label, name in zip(self._labels, self.names, strict=False) if name in scores
        ]
        added = {(name, *padding) if padding else name: array for name, array in scores.items()}
        frames = [
            df.drop(columns=replaced) if replaced else df,
            pd.DataFrame(added, df.index, copy=False),
        ]
        result: Any = pd.concat(frames, axis=1)
        result.columns.names = df.columns.names
        return result.__finalize__(df)  # Copies `attrs` and flags.


def _nan_to_null(key: pd.Series) -> pd.Series:
    is_masked_float = key.dtype.kind == "f" and not isinstance(key.dtype, np.dtype)
    return key.mask(ops.normalize_nulls(key).isna()) if is_masked_float else key


def _append_zeros(counts: pd.Series, zero_count: int) -> pd.Series:
    if isinstance(counts.dtype, pd.ArrowDtype):
        counts = ops.wrap_arrow(decode_arrow(pa.array(counts.array)))
    dtype = np.int64 if counts.dtype == "category" else counts.dtype
    zeros = pd.Series(np.zeros(zero_count, np.int8)).astype(dtype)
    return pd.concat([counts, zeros], ignore_index=True)
