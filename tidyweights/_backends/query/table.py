"""A query with named columns, for the algorithms that aggregate on an engine and fetch the sums."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from tidyweights._backends.query.builder import QueryBuilder
from tidyweights._backends.query.dialect import Dialect, Expr, Query
from tidyweights._expressions.columns import Column
from tidyweights._expressions.nodes import Expression, NumericColumn

_temporary_names = (f"t{number}" for number in count())


class _NamedColumn(Column):
    @property
    def alias(self) -> str:
        return str(self.name)


def refer(name: str) -> Expression:
    """Return a numeric column of a `Table`, as Float64."""
    return NumericColumn(_NamedColumn(-1, name))


@dataclass(frozen=True)
class Table:
    """Methods return a new table. A new column must not have the name of an existing one."""

    dialect: Dialect
    query: Query

    def _translate(self, values: Mapping[str, Expression]) -> tuple[Query, dict[str, Expr]]:
        builder = QueryBuilder(self.dialect, self.query, names=_temporary_names)
        query, native = builder.translate_scores(dict(values))
        return query, {
            name: self.dialect.to_float(x) if values[name].is_condition else x
            for name, x in native.items()
        }

    def add_native(self, **columns: Expr) -> Table:
        return (
            replace(self, query=self.dialect.add_columns(self.query, columns)) if columns else self
        )

    def copy(self, **sources: str) -> Table:
        return self.add_native(**{name: self.dialect.column(x) for name, x in sources.items()})

    def assign(self, **values: Expression) -> Table:
        query, columns = self._translate(values)
        return replace(self, query=query).add_native(**columns)

    def scan(self, scan_number: int, names: Sequence[str]) -> Table:
        """Return the rows for one of several consumers, so that they are not buffered."""
        return replace(self, query=self.dialect.scan(self.query, scan_number, [*names]))

    def filter(self, condition: Expression) -> Table:
        builder = QueryBuilder(self.dialect, self.query, names=_temporary_names)
        builder, (native,) = builder.translate([condition])
        return replace(self, query=self.dialect.filter(builder.query, native))

    def aggregate(
        self,
        keys: Sequence[str],
        sums: Mapping[str, Expression],
        maxima: Sequence[str] = (),
        minima: Sequence[str] = (),
    ) -> Table:
        query, addends = self._translate(sums)
        return replace(self, query=self.dialect.aggregate(query, [*keys], addends, maxima, minima))

    def join(self, other: Table, on: Sequence[str], names: Sequence[str]) -> Table:
        return replace(self, query=self.dialect.join(self.query, other.query, [*on], [*names]))
