"""References to input columns, and the grouping sets that key columns form."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple


class Column(NamedTuple):
    """A column of the input frame. Back ends use its position, so no name needs quoting."""

    position: int
    name: Hashable

    @property
    def alias(self) -> str:
        """The column's name inside a query."""
        return f"c{self.position}"

    @property
    def key_name(self) -> str:
        """The name of its copy for grouping, in which NaN is null."""
        return f"k{self.position}"


type Keys = tuple[Column, ...]
#: The key columns that an expression varies by.
type GroupingSet = frozenset[Column]

ROWS: GroupingSet = frozenset({Column(-1, "row")})
GRAND_TOTAL: GroupingSet = frozenset()


def get_key_names(keys: Iterable[Column]) -> list[str]:
    return [key.key_name for key in keys]


def format_names(keys: Iterable[Column]) -> str:
    return ", ".join(repr(key.name) for key in keys)
