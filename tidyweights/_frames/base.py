"""The adapter interfaces: `Frame`, `LocalFrame` and `EagerFrame`."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from typing import Any, Literal

lazy import pandas as pd
lazy import polars as pl

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._backends.numpy.group_index import ColumnSource, factorize_columns
from tidyweights._expressions.columns import Column, Keys
from tidyweights._expressions.nodes import LookupTable
from tidyweights._expressions.request import EvaluationRequest

type Backend = Literal["auto", "pandas", "polars", "streaming"]
#: A column's logical type. "float" includes decimals.
type DataType = Literal[
    "integer", "float", "boolean", "string", "date", "timestamp", "timestamp with time zone",
    "list", "null", "object",
]  # fmt: skip


class Frame(ABC):
    #: The column names, followed by the index level names for pandas.
    names: list[Hashable]

    @property
    def columns(self) -> list[Column]:
        return [Column(*item) for item in enumerate(self.names)]

    @abstractmethod
    def get_type(self, column: Column, *, first_only: bool = False) -> DataType:
        """With `first_only`, infer the type of Python objects from the first non-null one."""

    def can_match(self, key: Column, data_type: DataType) -> bool:
        """Return whether values of `key` can equal values of `data_type`."""
        types = {self.get_type(key), data_type}
        return len(types) == 1 or types == {"integer", "float"} or bool(types & {"null", "object"})

    @abstractmethod
    def collect(self, columns: Keys) -> EagerFrame:
        """Read `columns` into memory. Other columns keep their positions, but may become null."""

    @abstractmethod
    def peek(self) -> EagerFrame:
        """Return a frame with the same types, without running a query. It may have no rows."""

    @abstractmethod
    def build_lookup_table(
        self, keys: Keys, source: EagerFrame, columns: Keys, values: Array
    ) -> LookupTable:
        """Return a mapping from `columns` of `source` to `values`, for a `Lookup` on `keys`."""

    @abstractmethod
    def evaluate(self, request: EvaluationRequest, backend: Backend) -> Any:
        """Return the native frame with the scores added, or one of `result_keys` and the scores."""


class LocalFrame(Frame):
    """A frame that can enter and leave a polars query."""

    @abstractmethod
    def to_query(self, keys: Keys, columns: Keys = ()) -> pl.LazyFrame:
        """Return a query with `keys` under their `key_name`, and `columns` under their `alias`.

        A key, or the items of its lists, may be replaced by integers that group the same way.
        """

    @abstractmethod
    def from_query(self, query: pl.LazyFrame, keys: Keys, names: list[str]) -> Any:
        """Return a native frame of the query's `keys` and its columns `names`."""

    @abstractmethod
    def append_rows(self, query: pl.LazyFrame, keys: Keys, count: Column) -> Any:
        """Return the native frame, followed by the query's `keys` with 0 in `count`."""


class EagerFrame(LocalFrame, ColumnSource):
    """A frame in memory."""

    def collect(self, columns: Keys) -> EagerFrame:
        return self

    def peek(self) -> EagerFrame:
        return self

    def factorize(self, keys: Keys) -> FactorizedKeys:
        """Factorize the combinations of `keys`."""
        return combine_keys(factorize_columns(self, keys))

    def rank(self, key: Column, codes: FactorizedKeys, rows: IntArray) -> FactorizedKeys:
        """Return the dense rank of `key` in each of `rows`, whose `codes` are known."""
        return codes.rank(lambda indices: self.argsort(key, rows.take(indices)))

    def is_ordered(self, key: Column) -> bool:
        """Return whether `key` is an ordered categorical."""
        dtype = self.to_pandas(key).dtype
        return bool(getattr(getattr(dtype, "pyarrow_dtype", dtype), "ordered", False))

    @abstractmethod
    def argsort(self, key: Column, rows: IntArray) -> IntArray:
        """Return the order of `rows`, whose keys are distinct. Null is last."""

    @abstractmethod
    def to_pandas(self, column: Column) -> pd.Series: ...

    @abstractmethod
    def to_polars(self, column: Column) -> pl.Series: ...

    @abstractmethod
    def to_arrow(self, key: Column) -> Any:
        """Return an object with Arrow's stream interface, in which NaN is null."""

    @abstractmethod
    def take(self, key: Column, rows: IntArray) -> Any:
        """Return a native series of `key` at `rows`. NaN and the row -1 give null."""

    @abstractmethod
    def take_rows(self, rows: IntArray, changes: Mapping[Column, Any] = frozendict()) -> Any:
        """Return the native frame at `rows`, with the columns `changes` replaced or appended.

        Their values are as in `build_frame`, or None to drop the column.
        """

    def share_strings(self, rows: IntArray, dropped: Column) -> dict[Column, Any]:
        """Return `changes` for `take_rows` that keep it from copying long strings many times."""
        return {}

    @abstractmethod
    def build_frame(self, columns: Mapping[Hashable, Any]) -> Any:
        """Return a native frame of native series, polars Series, Arrow arrays and NumPy arrays."""
