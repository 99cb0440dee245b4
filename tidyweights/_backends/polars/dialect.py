"""Query operations as polars expressions. None of them calls Python."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import polars as pl

from tidyweights._backends.query.dialect import Dialect
from tidyweights._expressions.columns import get_key_names
from tidyweights._expressions.nodes import ErrorTemplate, Function, Lookup

_FUNCTIONS: dict[Function, Callable[..., pl.Expr]] = {
    Function.ADD: operator.add,
    Function.SUBTRACT: operator.sub,
    Function.MULTIPLY: operator.mul,
    Function.DIVIDE: operator.truediv,
    Function.POWER: operator.pow,
    Function.GREATER: operator.gt,
    Function.GREATER_OR_EQUAL: operator.ge,
    Function.AND: operator.and_,
    Function.LOG: pl.Expr.log,
    Function.LOG1P: pl.Expr.log1p,
    Function.EXP: pl.Expr.exp,
    Function.SQRT: pl.Expr.sqrt,
    Function.FLOOR: pl.Expr.floor,
    Function.ERFC: pl.Expr.erfc,
    Function.WHERE: lambda condition, then, default: (
        pl.when(condition).then(then).otherwise(default)
    ),
    Function.CLIP_LOWER: lambda x, bound: x.clip(lower_bound=bound),
    Function.CLIP_UPPER: lambda x, bound: x.clip(upper_bound=bound),
}
#: The end of an error message in a failed cast. User text in the message may contain quotes.
_TERMINATOR = "\N{ZERO WIDTH SPACE}"
_FAILED_CHECK = re.compile(rf'`str` to `f64` failed .*? values: \["(.*?){_TERMINATOR}', re.DOTALL)


def collect_query(
    query: pl.LazyFrame, engine: Literal["auto", "in-memory"] = "auto"
) -> pl.DataFrame:
    """Collect `query`, and raise a failed `require` as a ValueError."""
    try:
        return query.collect(engine=engine)
    except pl.exceptions.InvalidOperationError as error:
        if match := _FAILED_CHECK.search(str(error)):
            raise ValueError(match[1]) from None
        raise


class PolarsDialect(Dialect):
    rescans_source = True

    def column(self, name: str) -> pl.Expr:
        return pl.col(name)

    def literal(self, number: float) -> pl.Expr:
        return pl.lit(float(number)) if number == number else pl.lit(None, pl.Float64)

    def apply(self, function: Function, *args: pl.Expr) -> pl.Expr:
        return _FUNCTIONS[function](*args)

    def to_float(self, value: pl.Expr) -> pl.Expr:
        return value.cast(pl.Float64)

    def is_not_null(self, value: pl.Expr) -> pl.Expr:
        return value.is_not_null()

    def fill_null(self, value: pl.Expr, default: pl.Expr) -> pl.Expr:
        return value.fill_null(default)

    def nan_to_null(self, value: pl.Expr) -> pl.Expr:
        return value.fill_nan(None)

    def require(self, value: pl.Expr, condition: pl.Expr, error: ErrorTemplate) -> pl.Expr:
        """polars 2.2 has no expression that raises, but a failed cast quotes its input."""
        cells = [pl.col(key.key_name).cast(pl.String, strict=False) for key in error.keys]
        if error.value_column:
            cells.append(pl.col(error.value_column.alias).cast(pl.String).str.strip_suffix(".0"))
        values = pl.concat_str(
            [cell.fill_null("null") for cell in cells] or pl.lit(""), separator=", "
        )
        message = pl.concat_str(pl.lit(error.prefix), values, pl.lit(error.suffix + _TERMINATOR))
        failure = pl.when(condition).then(None).otherwise(message)
        return pl.when(condition).then(value).otherwise(failure.cast(pl.Float64))

    def hash_rows(self, names: Sequence[str]) -> pl.Expr:
        return (pl.struct(names).hash() % 2**16).cast(pl.Float64)

    def hash_column(self, name: str) -> pl.Expr:
        return pl.col(name).hash()

    def scan(self, source: pl.LazyFrame, scan_number: int, names: list[str]) -> pl.LazyFrame:
        """Add a distinct no-op filter, because polars buffers the rows of a shared scan."""
        return source.filter(pl.col(names[0]).is_null().cast(pl.Int64) <= scan_number)

    def add_columns(self, query: pl.LazyFrame, columns: Mapping[str, pl.Expr]) -> pl.LazyFrame:
        return query.with_columns(**columns)

    def filter(self, query: pl.LazyFrame, condition: pl.Expr) -> pl.LazyFrame:
        return query.filter(condition)

    def aggregate(
        self,
        query: pl.LazyFrame,
        keys: list[str],
        sums: Mapping[str, pl.Expr],
        maxima: Sequence[str] = (),
        minima: Sequence[str] = (),
    ) -> pl.LazyFrame:
        totals = [pl.col(list(sums)).sum(), *map(pl.max, maxima), *map(pl.min, minima)]
        query = self.add_columns(query, sums)
        return query.group_by(keys).agg(totals) if keys else query.select(totals)

    def join(
        self, left: pl.LazyFrame, right: pl.LazyFrame, on: list[str], names: list[str]
    ) -> pl.LazyFrame:
        right = right.select(*on, *names)
        if not on:
            return left.join(right, how="cross", maintain_order="left")
        return left.join(right, on=on, how="left", nulls_equal=True, maintain_order="left")

    def load_table(self, table: Any) -> pl.LazyFrame:
        return pl.DataFrame(table).lazy()

    def load_lookup(self, lookup: Lookup, name: str) -> pl.LazyFrame:
        keys, values, is_unique = lookup.table
        table: pl.LazyFrame = keys.with_columns(pl.Series(name, values)).lazy()
        return table if is_unique else table.group_by(get_key_names(lookup.keys)).sum()


POLARS = PolarsDialect()
