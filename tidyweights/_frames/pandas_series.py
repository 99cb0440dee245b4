"""Conversions of one pandas Series of any dtype."""

from collections.abc import Hashable
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
lazy import polars as pl

from tidyweights._backends.numpy.factorize import (
    Array,
    FactorizedKeys,
    IntArray,
    combine_keys,
    factorize_arrow,
    factorize_integers,
    pack_keys,
)
from tidyweights._frames.arrow_types import decode_arrow, decode_views, take_arrow
from tidyweights._frames.pandas_dtypes import infer_type

MAX_COPY_BYTES = 50_000_000


def wrap_arrow(column: Any, name: Hashable = None) -> pd.Series:
    return pd.Series(pd.arrays.ArrowExtensionArray(column), name=name, copy=False)


def decode_series(series: pd.Series) -> pd.Series:
    """Return `series` in a layout that Arrow's kernels accept."""
    if isinstance(series.dtype, pd.ArrowDtype):
        return wrap_arrow(decode_views(pa.array(series.array)), series.name)
    return series


def normalize_nulls(key: pd.Series) -> pd.Series:
    """Return `key` in a dtype that has one representation of null."""
    if isinstance(key.dtype, pd.ArrowDtype) and pa.types.is_dictionary(key.dtype.pyarrow_dtype):
        key = wrap_arrow(decode_arrow(pa.array(key.array)), key.name)
    if key.dtype.kind == "f" and not isinstance(key.dtype, np.dtype):
        return pd.Series(key.to_numpy(np.float64, na_value=np.nan), copy=False)
    return key


def convert_to_numpy(series: pd.Series) -> Array:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return series.to_numpy()
    if series.dtype == object:
        series = series.where(series.notna(), np.nan)
    return normalize_nulls(series).to_numpy(np.float64, na_value=np.nan)


def convert_to_polars(series: pd.Series) -> pl.Series:
    data_type, name = infer_type(series), series.name
    if data_type == "null":
        return pl.repeat(None, len(series), eager=True)
    if isinstance(series.dtype, pd.SparseDtype) or (
        data_type != "string" and series.dtype == "category"
    ):
        series = pd.Series(np.asarray(series))
    if data_type == "float":
        numbers = pl.Series(convert_to_numpy(series), dtype=pl.Float64)
        return (
            numbers
            if series.dtype == float
            else numbers.scatter(np.flatnonzero(series.isna()), None)
        )
    try:
        if data_type == "string" and series.dtype == object:
            # In one piece, Arrow's growing buffer would peak at three times the size of the text.
            parts = np.array_split(series.to_numpy(), 16)
            array = pa.chunked_array(
                [pa.array(x, pa.large_string(), from_pandas=True) for x in parts]
            )
        else:
            array = pa.array(series, from_pandas=True)
        array.validate(full=True)
    except (UnicodeError, pa.ArrowException, OverflowError) as error:
        raise (ValueError if data_type == "string" else TypeError)(
            f"Column {name!r} has values of mixed types or invalid Unicode ({error}). "
            "Convert them to one type, or read the file with its encoding."
        ) from None
    return pl.Series(array)


def convert_to_arrow(series: pd.Series) -> Any:
    """Return one undecorated Arrow array, with strings for the types that have no other order."""
    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(np.asarray(series))
    try:
        array = decode_arrow(pa.array(series, from_pandas=True))
    except pa.ArrowException, OverflowError:  # Mixed objects.
        array = None
    if array is None or isinstance(array.type, pa.BaseExtensionType):  # As for periods.
        values = series if array is None else array.to_pandas()
        array = pa.chunked_array(
            [
                pa.array(
                    values.astype(object).map(str, "ignore"), pa.large_string(), from_pandas=True
                )
            ]
        )
    return array.combine_chunks()


def take_series(series: pd.Series, rows: IntArray) -> pd.Series:
    """Return the values at `rows`, with a new index. The row -1 gives null."""
    has_nulls = bool(rows.min(initial=0) < 0)
    if isinstance(series.dtype, pd.ArrowDtype):
        indices = pa.array(rows, mask=rows < 0 if has_nulls else None)
        return wrap_arrow(
            take_arrow(pa.chunked_array(pa.array(series.array)), indices), series.name
        )
    if has_nulls and isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub":
        series = series.convert_dtypes()  # Otherwise the values would become floats.
    values = series.array.take(rows, allow_fill=has_nulls)
    dtype = object if series.dtype == object else None  # Otherwise pandas infers another dtype.
    return pd.Series(values, dtype=dtype, name=series.name, copy=False)


def take_shared(series: pd.Series, rows: IntArray) -> pd.Series | None:
    """Return Arrow strings at `rows` as references, or None if a copy would be small."""
    if (
        not isinstance(series.array, pd.arrays.ArrowExtensionArray)
        or infer_type(series) != "string"
    ):
        return None
    strings = decode_arrow(pa.array(series.array))
    if (pc.sum(pc.binary_length(strings).take(rows)).as_py() or 0) < MAX_COPY_BYTES:
        return None
    if isinstance(series.dtype, pd.StringDtype):
        return take_series(series.astype(pd.StringDtype("python", series.dtype.na_value)), rows)
    return wrap_arrow(strings.combine_chunks().dictionary_encode().take(rows), series.name)


def flatten_lists(lists: pd.Series) -> tuple[pd.Series, IntArray]:
    """Return the items of a list column, and the length of each list. Null has length 0."""
    if isinstance(lists.dtype, pd.ArrowDtype):
        column = pa.chunked_array(pa.array(lists.array))
        if pa.types.is_map(column.type):
            column = column.cast(pa.list_(column.type.field(0).type))
        sizes = pc.list_value_length(column).fill_null(0).to_numpy()
        return wrap_arrow(pc.list_flatten(column), lists.name), sizes
    is_valid = lists.notna().to_numpy()
    cells, lengths = lists.to_numpy()[is_valid], np.zeros(len(lists), np.int64)
    if not all(issubclass(cls, list | set | np.ndarray) for cls in {*map(type, cells)}):
        raise TypeError(
            f"Column {lists.name!r} mixes lists and scalars. Put each scalar in a list."
        )
    lengths[is_valid] = [*map(len, cells)]
    objects = np.fromiter(chain.from_iterable(cells), object, lengths.sum())
    if len(objects) and isinstance(objects[0], dict):  # Only as structs can these be keys.
        return wrap_arrow(pa.array(objects), lists.name), lengths
    items = pd.Series(objects, dtype=object, name=lists.name)
    # Inference would round integers beside a null to floats.
    return (
        items if items.hasnans and infer_type(items) == "integer" else items.infer_objects()
    ), lengths


def factorize_series(key: pd.Series) -> FactorizedKeys:
    key = normalize_nulls(key)
    values: Any = key.array
    if key.dtype.kind in "iub" and not key.hasnans:
        return factorize_integers(key.to_numpy())
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        column = values.__arrow_array__()
        if isinstance(column.type, pa.BaseExtensionType):
            return factorize_series(wrap_arrow(decode_arrow(column.cast(column.type.storage_type))))
        if pa.types.is_struct(column.type):
            fields = [column.is_null(), *map(decode_arrow, column.flatten())]
            return combine_keys([factorize_series(wrap_arrow(field, key.name)) for field in fields])
        with suppress(pa.ArrowNotImplementedError):
            return factorize_arrow(column)
        key = key.astype(object)
    if isinstance(values, pd.Categorical):
        codes, distinct = values.codes, values.categories
    else:
        if pd.api.types.infer_dtype(key) == "string":
            with suppress(UnicodeError, pa.ArrowException):  # Lone surrogates, or unusual nulls.
                return factorize_arrow(
                    pa.array(np.asarray(values), pa.large_string(), from_pandas=True)
                )
        try:
            codes, distinct = pd.factorize(key)
        except TypeError as error:
            raise TypeError(
                f"Column {key.name!r} has values that cannot be keys ({error})."
            ) from None
    if distinct.dtype == object:
        _reject_ambiguous_keys(key.name, distinct)
    has_nulls = int(codes.min(initial=0) < 0)
    return FactorizedKeys(
        np.add(codes, 1, dtype=np.intp) if has_nulls else codes, len(distinct) + has_nulls
    )


def _reject_ambiguous_keys(name: Hashable, distinct: Any) -> None:
    """Raise if a string is also there in parsed form, as `read_csv` gives for long files."""
    parsed = {value for value in distinct if not isinstance(value, str)}
    texts = [value for value in distinct if isinstance(value, str)] if parsed else []
    spellings = {str(value).lower() for value in parsed} if texts else set()
    for text in texts:
        with suppress(ValueError):
            if text.lower() in spellings or float(text) in parsed:
                raise TypeError(
                    f"Column {name!r} has the value {text!r} both as a string and as another type. "
                    "Convert it with .astype(str), or read it with dtype=str."
                )


def concatenate_keys(first: pd.Series, second: pd.Series) -> pd.Series:
    """Concatenate keys, so that equal values stay equal and distinct ones distinct."""
    keys = [normalize_nulls(key) for key in (first, second)]
    if any(key.dtype.kind == "O" and infer_type(key, first_only=True) == "float" for key in keys):
        # Decimal("0.1") != 0.1, so floats are taken at their shortest repr.
        keys = [
            pd.Series(
                [Decimal(str(x)) if isinstance(x, float) and x == x else x for x in key],
                dtype=object,
            )
            for key in keys
        ]
    elif keys[0].dtype != keys[1].dtype:
        is_text = all(pd.api.types.is_string_dtype(key) for key in keys)
        keys = [key.astype("string[pyarrow]" if is_text else object) for key in keys]
    return pd.Series(pd.concat(keys, ignore_index=True), name=first.name)


def argsort_series(distinct: pd.Series) -> IntArray:
    """Return the order of distinct keys, with null last. Ordered categories keep their order."""
    if isinstance(distinct.dtype, pd.ArrowDtype):
        column = decode_views(pa.array(distinct.array))
        if isinstance(column.type, pa.BaseExtensionType):
            return argsort_series(wrap_arrow(column.cast(column.type.storage_type)))
        if pa.types.is_struct(column.type):
            fields = map(wrap_arrow, [column.is_null(), *map(decode_views, column.flatten())])
            return np.argsort(pack_keys([*map(_rank_series, fields)]).codes)
        is_ordered = pa.types.is_dictionary(column.type) and column.type.ordered
        distinct = wrap_arrow(column.combine_chunks().indices if is_ordered else column)
    values = normalize_nulls(distinct)
    if isinstance(values.dtype, pd.CategoricalDtype) and not values.dtype.ordered:
        values = take_series(values.cat.categories.to_series(), values.cat.codes.to_numpy())
    try:
        return values.array.argsort(na_position="last")  # type: ignore[no-any-return]
    except TypeError, pa.ArrowException:  # Mixed objects: numbers, then strings, then null.
        keys = [
            (2, 0) if pd.isna(x) is True else (0, x) if isinstance(x, Real) else (1, str(x))
            for x in values
        ]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def _rank_series(key: pd.Series) -> FactorizedKeys:
    return factorize_series(key).rank(lambda rows: argsort_series(take_series(key, rows)))
