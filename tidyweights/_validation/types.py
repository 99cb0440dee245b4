"""The types in public signatures."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, Protocol

from tidyweights._frames.base import Backend as Backend


class AnyFrame(Protocol):
    """A pandas, polars, PyArrow, DuckDB or PySpark table."""

    @property
    def columns(self) -> Any: ...


#: A column name, or a list of names.
type Names = Hashable | Sequence[Hashable]
type Library = Literal["pandas", "polars"]
