"""Keys that are passed by value: a reference set, a background corpus, weights and labels."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from tidyweights._backends.numpy.evaluator import format_error
from tidyweights._backends.numpy.factorize import Array, has_duplicates
from tidyweights._backends.numpy.group_index import factorize_columns
from tidyweights._expressions.columns import Keys, format_names
from tidyweights._expressions.nodes import ErrorTemplate, Lookup
from tidyweights._frames import is_frame
from tidyweights._frames.base import EagerFrame, Frame
from tidyweights._validation.columns import ColumnResolver


class KeyTable(NamedTuple):
    """The argument `parameter` in memory, with one of its `columns` for each key to match."""

    parameter: str
    frame: EagerFrame
    columns: Keys

    def reject_duplicates(self, advice: str) -> None:
        if has_duplicates(factorize_columns(self.frame, self.columns)):
            codes = self.frame.factorize(self.columns).codes
            row = int(np.bincount(codes).take(codes).argmax())
            error = ErrorTemplate(
                f"`{self.parameter}` has the duplicate key '", f"'. {advice}", self.columns
            )
            raise ValueError(format_error(error, self.frame, row))

    def build_lookup(
        self, frame: Frame, keys: Keys, values: Array, *, default: float = 0, is_unique: bool = True
    ) -> Lookup:
        """Return an expression that maps `keys` of `frame` to `values`."""
        for column, key in zip(self.columns, keys, strict=True):
            if self.frame.row_count and not frame.can_match(
                key, data_type := self.frame.get_type(column)
            ):
                raise ValueError(
                    f"`{self.parameter}` has keys of type {data_type}, such as "
                    f"{self.frame.get_cell(column, 0)}, which cannot match column {key.name!r} "
                    f"of type {frame.get_type(key)}."
                )
        table = frame.build_lookup_table(keys, self.frame, self.columns, values)
        return Lookup(keys, table._replace(is_unique=is_unique), default)


def format_missing_value(parameter: str, value: object, keys: Keys) -> str:
    return (
        f"{parameter}={value!r} was not found in {format_names(keys)}. Check its spelling and type."
    )


def build_value_lookup(parameter: str, value: object, frame: Frame, keys: Keys) -> Lookup:
    """Return an expression that is 1 where `keys` equal `value`, and 0 elsewhere."""
    if isinstance(value, list) or not isinstance(value, Hashable):
        raise TypeError(f"{parameter}={value!r} must be one value, or a tuple for several columns.")
    is_wrapped = len(keys) == 1 and isinstance(value, tuple) and len(value) == 1
    if is_wrapped and frame.get_type(keys[0]) != "object":
        (value,) = value  # type: ignore[misc]
    resolver, columns = resolve_key_table(parameter, {value: 1}, keys, "value")
    table = KeyTable(parameter, resolver.frame.collect(columns), columns)
    return table.build_lookup(frame, keys, np.ones(1))


def resolve_key_table(
    parameter: str, table: Any, keys: Keys, value_name: str
) -> tuple[ColumnResolver, Keys]:
    """Resolve `keys` in a frame, or in a mapping or Series, whose values become `value_name`."""
    names: list[Any] = list(range(len(keys)))
    if is_frame(table):
        df, names = table, [key.name for key in keys]
    elif isinstance(table, Mapping):
        df = _split_keys(parameter, list(table), keys).assign(**{value_name: list(table.values())})
    elif isinstance(table, pd.Series):
        if table.index.nlevels != len(keys):
            raise ValueError(
                f"`{parameter}` has {table.index.nlevels} index level(s), but needs one for each "
                f"of {format_names(keys)}."
            )
        df = table.index.to_frame(index=False, name=names if keys[1:] else 0)  # type: ignore[arg-type]
        df[value_name] = table.array
        if {*table.index.names} == {key.name for key in keys}:
            names = [table.index.names.index(key.name) for key in keys]
    else:
        raise TypeError(
            f"{parameter}={table!r:.60} must be a frame, or a mapping or pandas Series from "
            f"feature to {value_name}."
        )
    resolver = ColumnResolver(df)
    return resolver, resolver.resolve_keys(f"{parameter} key", names)


def _split_keys(parameter: str, values: Sequence[Any], keys: Keys) -> pd.DataFrame:
    """Return a column for each key, from scalars or, for several keys, tuples."""
    for value in values if len(keys) > 1 else ():
        if not isinstance(value, tuple) or len(value) != len(keys):
            raise ValueError(
                f"`{parameter}` has {value!r}, but needs a tuple with a value for each of "
                f"{format_names(keys)}."
            )
    columns = [[value[i] for value in values] for i in range(len(keys))] if keys[1:] else [values]
    series = [pd.Series(list(column), dtype=object) for column in columns]
    # Inference would round large integers beside a null to floats.
    return pd.DataFrame({i: x if x.hasnans else x.infer_objects() for i, x in enumerate(series)})
