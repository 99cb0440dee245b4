"""The logical type of a pandas column of any dtype."""

import datetime
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tidyweights._frames.base import DataType

#: By scalar class. The first match applies.
_SCALAR_TYPES: tuple[tuple[Any, DataType], ...] = (
    (bool | np.bool_, "boolean"),
    (np.timedelta64, "object"),
    (Integral, "integer"),
    (Real | Decimal, "float"),
    (str, "string"),
    (datetime.datetime | np.datetime64, "timestamp"),
    (datetime.date, "date"),
    (list | set | np.ndarray, "list"),
)
#: By the result of `infer_dtype`. Its "date" is omitted, as it includes mixtures with datetimes.
_INFERRED_TYPES: dict[str, DataType] = {
    "integer": "integer",
    **dict.fromkeys(["floating", "mixed-integer-float", "decimal"], "float"),
    "boolean": "boolean",
    "string": "string",
    "empty": "null",
}


def infer_type(series: pd.Series, first_only: bool = False) -> DataType:
    dtype: Any = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return infer_type(dtype.categories.to_series(), first_only)
    if isinstance(dtype, pd.ArrowDtype):
        return _get_arrow_type(dtype.pyarrow_dtype)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return "timestamp with time zone"
    if dtype.type is not np.object_:
        return _get_scalar_type(dtype.type)
    if not first_only and (inferred := pd.api.types.infer_dtype(series)) in _INFERRED_TYPES:
        return _INFERRED_TYPES[inferred]
    values = (value for value in series.array if pd.isna(value) is not True)
    types = {_get_value_type(value) for value in islice(values, 1 if first_only else None)}
    if len(types) == 1:
        return types.pop()
    return "null" if not types else "list" if "list" in types else "object"


def _get_scalar_type(scalar: type) -> DataType:
    return next((name for bases, name in _SCALAR_TYPES if issubclass(scalar, bases)), "object")


def _get_value_type(value: object) -> DataType:
    is_aware = isinstance(value, datetime.datetime) and value.tzinfo is not None
    return "timestamp with time zone" if is_aware else _get_scalar_type(type(value))


def _get_arrow_type(dtype: Any) -> DataType:
    if pa.types.is_dictionary(dtype):
        return _get_arrow_type(dtype.value_type)
    if pa.types.is_null(dtype):
        return "null"
    if getattr(dtype, "tz", None):
        return "timestamp with time zone"
    if pa.types.is_nested(dtype) and not pa.types.is_struct(dtype):
        return "list"
    try:
        return _get_scalar_type(pd.ArrowDtype(dtype).type)
    except NotImplementedError:
        return "object"
