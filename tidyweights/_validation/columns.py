"""Resolution of column arguments."""

from collections.abc import Hashable
from typing import Any
lazy from difflib import get_close_matches

from tidyweights._expressions.columns import ROWS, Column, Keys
from tidyweights._expressions.nodes import (
    Constant,
    ErrorTemplate,
    Expression,
    NumericColumn,
    Require,
    where,
)
from tidyweights._frames import wrap_frame
from tidyweights._frames.base import LocalFrame
from tidyweights._validation.options import MAX_COUNT, MIN_COUNT
from tidyweights._validation.types import Names

#: The columns to rank by if `score` is None, in order of preference.
DEFAULT_SCORES = ("z_score", "keyness", "tf_idf", "bm25")
NUMERIC_TYPES = ("integer", "float", "boolean", "null")


class ColumnResolver:
    """Resolves a call's column names on one frame, and allows each column in one parameter."""

    def __init__(self, df: object) -> None:
        self.frame = wrap_frame(df)
        self.keys: Keys = ()
        self._parameters: dict[Column, str] = {}

    @property
    def columns(self) -> Keys:
        return tuple(self._parameters)

    def list_names(self, names: Any) -> list[Hashable]:
        """Return one name or several as a list. A tuple is one name only if a column has it."""
        if isinstance(names, list) or (isinstance(names, tuple) and names not in self.frame.names):
            return list(names)
        return [] if names is None else [names]

    def find_column(self, parameter: str, name: Hashable) -> Column:
        if not isinstance(name, Hashable) or hasattr(name, "alias"):
            raise TypeError(f"`{parameter}` must be a column name, got {type(name).__name__}.")
        names = self.frame.names
        positions = [i for i, other in enumerate(names) if other is not None and other == name]
        if len(positions) > 1:
            raise ValueError(
                f"{parameter}={name!r} is ambiguous: {len(positions)} columns or index levels "
                "have that name. Rename or drop all but one."
            )
        if not positions:
            by_lowercase = {str(other).lower(): other for other in names if other is not None}
            similar = get_close_matches(str(name).lower(), by_lowercase, n=1)
            advice = f" Did you mean {by_lowercase[similar[0]]!r}?" if similar else ""
            if parameter == "n" and name is not None and not similar:
                advice = " To count each row as 1, pass n=None."
            columns = ", ".join(str(other) for other in names if other is not None)
            raise ValueError(f"{parameter}={name!r} is not a column.{advice} Columns: {columns}.")
        return Column(positions[0], name)

    def resolve_column(self, parameter: str, name: Hashable, *, shared: Keys = ()) -> Column:
        """Assign a column to `parameter`. It may belong to another one if it is in `shared`."""
        column = self.find_column(parameter, name)
        if column in self._parameters and column not in shared:
            raise ValueError(
                f"{parameter}={name!r} is already used in `{self._parameters[column]}`. "
                "A column can be passed once."
            )
        self._parameters.setdefault(column, parameter)
        return column

    def resolve_keys(
        self, parameter: str, names: Names, *, shared: Keys = (), allow_lists: bool = False
    ) -> Keys:
        keys = tuple(
            self.resolve_column(parameter, x, shared=shared) for x in self.list_names(names)
        )
        if not keys and parameter != "by":
            raise ValueError(f"{parameter}={names!r} must name at least one column.")
        for key in keys:
            if self.frame.get_type(key, first_only=True) == "list" and not allow_lists:
                raise TypeError(
                    f"{parameter}={key.name!r} is a list column, but a key must be scalar. "
                    "`count_features` converts a list column to a table of counts."
                )
        self.keys += tuple(key for key in keys if key not in self.keys)
        return keys

    def resolve_numeric(self, parameter: str, name: Hashable) -> Column:
        column = self.resolve_column(parameter, name)
        if (data_type := self.frame.get_type(column)) not in NUMERIC_TYPES:
            raise TypeError(
                f"{parameter}={name!r} must be numeric, got type {data_type}. "
                "Name another column, or cast this one."
            )
        return column

    def resolve_score(self, name: Hashable | None) -> Column:
        if name is None and {"keyness", "units"} <= {*self.frame.names}:
            name = "keyness"  # In a comparison with units, `z_score` ignores them.
        if name is None:
            name = next((score for score in DEFAULT_SCORES if score in self.frame.names), None)
        if name is None:
            raise ValueError(
                f"score=None needs one of the columns {', '.join(DEFAULT_SCORES)}. Score df "
                "first, as with `bind_log_odds`, or name the column to rank by."
            )
        return self.resolve_numeric("score", name)

    def resolve_counts(self, parameter: str, name: Hashable | None) -> Expression:
        """Return the counts as an expression that validates them. None counts each row as 1."""
        if name is None:
            return Constant(1, ROWS)
        column = self.resolve_numeric(parameter, name)
        error = ErrorTemplate(
            f"{parameter}={name!r} contains the value ",
            f". It cannot be negative, null, NaN, infinite or above {MAX_COUNT:g}. "
            "Drop or fill those rows.",
            value_column=column,
        )
        n = NumericColumn(column)
        if self.frame.get_type(column) == "integer":
            return Require(n, n >= 0, error)
        return Require(where(n >= MIN_COUNT, n, 0), (n >= 0) & (n <= MAX_COUNT), error)

    def require_local(self, function: str, advice: str) -> LocalFrame:
        if not isinstance(self.frame, LocalFrame):
            raise TypeError(f"{function} does not support DuckDB or Spark. {advice}")
        return self.frame

    def reject_collisions(self, *names: str, among: Keys | None = None, advice: str = "") -> None:
        """Raise if a new column in `names` would replace a resolved column, or one `among` them."""
        for column, parameter in self._parameters.items():
            if column.name in names and (among is None or column in among):
                raise ValueError(
                    f"{parameter}={column.name!r} would be replaced by a result column of the "
                    f"same name. Rename that column{advice}."
                )
