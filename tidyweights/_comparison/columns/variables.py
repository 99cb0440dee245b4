"""The columns and struct fields to compare, and their values as Arrow arrays."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tidyweights._comparison.columns.binning import Bins
from tidyweights._expressions.columns import Column
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.pandas_series import convert_to_arrow
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import check_integer

DEFAULT_BIN_COUNT, MAX_BIN_COUNT = 4, 100


class SkippedColumn(Exception):
    """A column is not compared. The message completes a sentence that starts with its name."""


class Variable(NamedTuple):
    """A column, or a field of a struct column. Variables sort in the table's order."""

    column: Column
    #: The index and name of each struct field on the way to the values.
    path: tuple[tuple[int, str], ...]
    name: str
    is_named: bool
    bins: Bins = DEFAULT_BIN_COUNT
    has_own_bins: bool = False
    #: These two are set by `inspect_values`.
    is_categorical: bool = False
    is_list: bool = False


def select_variables(resolver: ColumnResolver, columns: Any, bins: Any) -> list[Variable]:
    """Resolve `columns` and `bins`. By default, select the columns of no other parameter."""
    frame = resolver.frame
    if columns is None:
        unused = (x for x in frame.columns if x.name is not None and x not in resolver.columns)
        found = (resolver.resolve_column("columns", column.name) for column in [*unused])
        variables = [Variable(column, (), str(column.name), False) for column in found]
    else:
        names = resolver.list_names(getattr(columns, "tolist", lambda: columns)())
        variables = [variable for name in names for variable in _resolve_name(resolver, name)]
    if not variables:
        raise ValueError(f"{columns=} leaves no column to compare.")
    counts = Counter(variable.name for variable in variables)
    if counts[name := max(counts, key=counts.__getitem__)] > 1:
        raise ValueError(f"Several of `columns` would have the label {name!r}. Rename one.")
    if not isinstance(bins, Mapping):
        bins = check_integer("bins", bins, 2, MAX_BIN_COUNT)
        return sorted(variable._replace(bins=bins) for variable in variables)
    own = {str(name): _check_bins(f"bins[{name!r}]", value) for name, value in bins.items()}
    for name in own.keys() - counts.keys():
        raise ValueError(f"`bins` names {name!r}, which is not one of the compared columns.")
    return sorted(
        x._replace(bins=own[x.name], has_own_bins=True) if x.name in own else x for x in variables
    )


def _check_bins(name: str, bins: Any) -> Bins:
    if not isinstance(bins, Iterable) or isinstance(bins, str):
        return check_integer(name, bins, 2, MAX_BIN_COUNT)
    edges = list(bins)
    if not 0 < len(edges) <= MAX_BIN_COUNT or not pd.Index(edges).is_monotonic_increasing:
        raise ValueError(f"{name}={edges!r:.60} must have 1 to {MAX_BIN_COUNT} ascending edges.")
    return edges


def _resolve_name(resolver: ColumnResolver, name: Hashable) -> list[Variable]:
    """A struct column stands for all its fields, and "column.field" for one."""
    frame = resolver.frame
    if isinstance(name, list | tuple) and name not in frame.names:
        raise TypeError(
            f"`columns` contains the list {name!r}. For combinations, pass depth=2 or 3."
        )
    if isinstance(name, str) and name not in frame.names:
        fields = [field for column in frame.columns for field in _list_fields(resolver, column)]
        for is_match in (
            lambda x: f"{x.name}.".startswith(f"{name}."),
            lambda x: x.path[-1][1] == name,
        ):
            if matches := [*filter(is_match, fields)]:
                for field in matches:
                    resolver.resolve_column("columns", field.column.name, shared=(field.column,))
                return matches
    column = resolver.resolve_column("columns", name)
    return _list_fields(resolver, column) or [Variable(column, (), str(column.name), True)]


def _list_fields(resolver: ColumnResolver, column: Column) -> list[Variable]:
    def visit(dtype: Any, path: tuple[tuple[int, str], ...]) -> Iterator[Variable]:
        if pa.types.is_struct(dtype):
            for index, field in enumerate(dtype):
                yield from visit(field.type, (*path, (index, field.name)))
        elif path:
            yield Variable(column, path, ".".join([str(column.name), *(x for _, x in path)]), True)

    if column.name is None or resolver.frame.get_type(column) != "object":
        return []
    return [*visit(read_values(resolver.frame.peek(), column).type, ())]


def read_values(frame: EagerFrame, column: Column, path: Iterable[tuple[int, str]] = ()) -> Any:
    """Return one Arrow array. Categories remain dictionary-encoded."""
    series = frame.to_pandas(column)
    if series.dtype == "category":
        codes, categories = series.cat.codes.to_numpy(), series.cat.categories.to_series()
        return pa.DictionaryArray.from_arrays(codes, convert_to_arrow(categories), codes < 0)
    if pa.types.is_dictionary(getattr(series.dtype, "pyarrow_dtype", pa.null())):
        array = pa.chunked_array(pa.array(series.array)).combine_chunks()
        categories = pd.Series(pd.arrays.ArrowExtensionArray(array.dictionary))
        return pa.DictionaryArray.from_arrays(array.indices, convert_to_arrow(categories))
    values = convert_to_arrow(series)
    for index, _ in path:
        values = pc.struct_field(values, index)
    if pa.types.is_interval(values.type):  # As in DuckDB, a month is 30 days.
        spans = (
            x and timedelta(30 * x.months + x.days, 0, x.nanoseconds / 1000)
            for x in values.to_pylist()
        )
        return pa.array(spans, pa.duration("us"))
    types = {pa.string(): pa.large_string(), pa.float16(): pa.float32(), pa.null(): pa.bool_()}
    return values.cast(types.get(values.type, values.type))


def inspect_values(variable: Variable, dtype: Any) -> Variable:
    """Record the kind of an Arrow type in `variable`, or skip it."""
    if pa.types.is_nested(dtype) and not variable.is_named:
        raise SkippedColumn("has lists or structs. To compare it, name it in `columns`")
    is_list = pa.types.is_nested(dtype) and not pa.types.is_map(dtype)
    dtype = dtype.value_type if is_list else dtype
    is_categorical = pa.types.is_dictionary(dtype)
    dtype = dtype.value_type if is_categorical else dtype
    if pa.types.is_nested(dtype) or "binary" in str(dtype):
        raise SkippedColumn("has binary or nested values. Convert them to strings")
    is_categorical &= not pa.types.is_temporal(dtype)
    return variable._replace(is_categorical=is_categorical, is_list=is_list)


def is_ordered_type(dtype: Any) -> bool:
    return any(
        test(dtype)
        for test in (
            pa.types.is_temporal,
            pa.types.is_integer,
            pa.types.is_floating,
            pa.types.is_decimal,
        )
    )
