"""Conversions between Arrow's layouts, because most of its kernels accept only some."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_VIEW_TYPES = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
#: An array of these types holds at most 2 GB, and many kernels concatenate a column's chunks.
_SMALL_TYPES = {pa.string(): pa.large_string(), pa.binary(): pa.large_binary()}


def decode_views(column: Any) -> Any:
    """Return the values as a chunked array without views or run-end encoding."""
    column = pa.chunked_array(column)
    dtype = column.type
    if pa.types.is_run_end_encoded(dtype):
        return decode_views(pc.run_end_decode(column))
    if pa.types.is_dictionary(dtype) and (values := _VIEW_TYPES.get(dtype.value_type)):
        return column.cast(pa.dictionary(dtype.index_type, values, dtype.ordered))
    is_oversized = dtype in _SMALL_TYPES and column.get_total_buffer_size() >= 2**31
    if pa.types.is_struct(dtype) or is_oversized or dtype in _VIEW_TYPES:
        return column.cast(get_large_arrow_type(dtype))
    return column


def decode_arrow(column: Any) -> Any:
    """Return `decode_views(column)` without dictionary encoding."""
    column = decode_views(column)
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def get_large_arrow_type(dtype: Any) -> Any:
    """Return a type for the same values that supports `take` and holds more than 2 GB."""
    if isinstance(dtype, pa.BaseExtensionType):
        return get_large_arrow_type(dtype.storage_type)
    fields = [dtype.field(index) for index in range(dtype.num_fields)]
    fields = [field.with_type(get_large_arrow_type(field.type)) for field in fields]
    if pa.types.is_struct(dtype):
        return pa.struct(fields)
    if pa.types.is_map(dtype):
        return pa.map_(*fields[0].type)
    if pa.types.is_fixed_size_list(dtype):
        return pa.list_(*fields, dtype.list_size)
    if pa.types.is_list(dtype) or pa.types.is_large_list(dtype):
        return pa.large_list(*fields)
    return (_VIEW_TYPES | _SMALL_TYPES).get(dtype, dtype)


def take_arrow(column: Any, indices: Any) -> Any:
    """Return `column.take(indices)` for any type, in as many chunks as that type needs."""
    dtype, source = column.type, decode_views(column)
    source = source.cast(get_large_arrow_type(source.type))

    def take_chunks(indices: Any) -> list[Any]:
        try:
            if pa.types.is_run_end_encoded(dtype):
                values = source.take(indices).cast(dtype.value_type)
                return [*pc.run_end_encode(values, dtype.run_end_type).chunks]
            return [*source.take(indices).cast(dtype).chunks]
        except pa.ArrowInvalid, pa.ArrowCapacityError:
            if (half := len(indices) // 2) == 0:
                raise
        return take_chunks(indices[:half]) + take_chunks(indices[half:])

    return pa.chunked_array(take_chunks(indices), dtype)
