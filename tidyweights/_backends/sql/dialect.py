"""Query operations as DuckDB and Spark SQL.

User text never enters the SQL directly. Columns are renamed by position, lookup keys are passed in
an Arrow table, and messages are hex-encoded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import isinf
from typing import Any

import pyarrow as pa

from tidyweights._backends.query.dialect import Dialect
from tidyweights._backends.sql.statement import Step, format_select_list
from tidyweights._expressions.columns import get_key_names
from tidyweights._expressions.nodes import ErrorTemplate, Function, Lookup

#: The two tables that a statement reads: the input rows, and all lookup tables combined.
SOURCE_TABLE, LOOKUP_TABLE = "tidyweights_source", "tidyweights_lookup"

_table_numbers = count()

#: Neither engine has `erfc` or a `log1p` built in. See `special.expand_special_function`.
_FUNCTIONS = {
    Function.ADD: "({} + {})",
    Function.SUBTRACT: "({} - {})",
    Function.MULTIPLY: "({} * {})",
    Function.POWER: "power({}, {})",
    Function.GREATER: "({} > {})",
    Function.GREATER_OR_EQUAL: "({} >= {})",
    Function.AND: "({} AND {})",
    Function.LOG: "ln({})",
    Function.EXP: "exp({})",
    Function.SQRT: "sqrt({})",
    Function.FLOOR: "floor({})",
    Function.WHERE: "if({}, {}, {})",
    Function.CLIP_LOWER: "if({0} < {1}, {1}, {0})",
    Function.CLIP_UPPER: "if({0} > {1}, {1}, {0})",
}


@dataclass(frozen=True)
class SqlDialect(Dialect):
    """The fields are the differences between the engines."""

    rescans_source: bool
    #: The keyword for a CTE with several consumers.
    cte_hint: str
    functions: Mapping[Function, str]
    list_length: str
    hash: str
    digest: str
    error: str
    to_text: str
    from_hex: str

    def column(self, name: str) -> str:
        return name

    def literal(self, number: float) -> str:
        if number != number:
            return "CAST(NULL AS DOUBLE)"
        if isinf(number):
            return f"CAST('{number}' AS DOUBLE)"
        digits = repr(float(number))
        return digits if "e" in digits else f"{digits}e0"  # Without an exponent it is a DECIMAL.

    def apply(self, function: Function, *args: str) -> str:
        return (self.functions.get(function) or _FUNCTIONS[function]).format(*args)

    def to_float(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE)"

    def is_not_null(self, value: str) -> str:
        return f"({value} IS NOT NULL)"

    def fill_null(self, value: str, default: str) -> str:
        return f"coalesce({value}, {default})"

    def nan_to_null(self, value: str) -> str:
        return f"if(isnan({value}), NULL, {value})"

    def require(self, value: str, condition: str, error: ErrorTemplate) -> str:
        cells = [self.to_text.format(key.key_name) for key in error.keys]
        if error.value_column:  # Formatted as in Python.
            text = f"regexp_replace({self.to_text.format(error.value_column.alias)}, '[.]0$', '')"
            cells.append(f"regexp_replace(replace({text}, 'Infinity', 'inf'), '-?nan', 'NaN')")
        values = ", ', ', ".join(self.fill_null(cell, "'null'") for cell in cells) or "''"
        before, after = (self.from_hex.format(text.encode().hex()) for text in error[:2])
        return f"if({condition}, {value}, {self.error}(concat({before}, {values}, {after})))"

    def hash_rows(self, names: Sequence[str]) -> str:
        return self.to_float(f"{self.hash}({', '.join(names)}) % 65536")

    def hash_column(self, name: str) -> str:
        return self.digest.format(name)

    def scan(self, source: Step, scan_number: int, names: list[str]) -> Step:
        """Read all of `names`, because the rows of a Spark limit can depend on the columns read."""
        all_columns = f"CAST(struct({', '.join(names)}) AS STRING)"
        tautology = f"{self.hash}({names[0]}) % 2 < 2 OR length({all_columns}) > 0"
        return self.filter(source, tautology) if self.rescans_source else source

    def add_columns(self, query: Step, columns: Mapping[str, str]) -> Step:
        return Step(
            f"SELECT *, {format_select_list(columns)} FROM {query.name}",
            (query,),
            is_stored=query.is_stored,
        )

    def filter(self, query: Step, condition: str) -> Step:
        return Step(
            f"SELECT * FROM {query.name} WHERE {condition}", (query,), is_stored=query.is_stored
        )

    def aggregate(
        self,
        query: Step,
        keys: list[str],
        sums: Mapping[str, str],
        maxima: Sequence[str] = (),
        minima: Sequence[str] = (),
    ) -> Step:
        totals = {name: f"coalesce(sum({addend}), 0)" for name, addend in sums.items()}
        totals |= {name: f"max({name})" for name in maxima} | {x: f"min({x})" for x in minima}
        columns = format_select_list(totals)
        group = f" GROUP BY {', '.join(keys)}" if keys else ""
        return Step(f"SELECT {', '.join([*keys, columns])} FROM {query.name}{group}", (query,))

    def join(self, left: Step, right: Step, on: list[str], names: list[str]) -> Step:
        match = " AND ".join(f"l.{key} IS NOT DISTINCT FROM r.{key}" for key in on)
        joined = f"LEFT JOIN {right.name} r ON {match}" if on else f"CROSS JOIN {right.name} r"
        return Step(f"SELECT l.*, {', '.join(names)} FROM {left.name} l {joined}", (left, right))

    def load_table(self, table: Any) -> Step:
        marker = f"table{next(_table_numbers)}"
        names = {name: f"{marker}_{name}" for name in table.column_names}
        table = table.rename_columns(names).append_column(marker, pa.repeat(True, len(table)))
        sql = f"SELECT {format_select_list(names)} FROM {LOOKUP_TABLE} WHERE {marker}"
        return Step(sql, table=table)

    def load_lookup(self, lookup: Lookup, name: str) -> Step:
        """`lookup.table.keys` has an Arrow array for each key, and SQL that reads it."""
        keys = dict(zip(get_key_names(lookup.keys), lookup.table.keys, strict=True))
        arrays = {f"{name}_{key}": array for key, (array, _) in keys.items()}
        columns = {key: template.format(f"{name}_{key}") for key, (_, template) in keys.items()}
        sql = (
            f"SELECT {format_select_list(columns)}, {name} FROM {LOOKUP_TABLE} WHERE {name} IS "
            "NOT NULL"
        )
        step = Step(sql, table=pa.table(arrays | {name: lookup.table.values}))
        return self.aggregate(step, list(keys), {name: name})


DUCKDB = SqlDialect(
    rescans_source=False,
    cte_hint="MATERIALIZED",
    # With `ieee_floating_point_ops` off, an undefined result raises even if it is not selected.
    functions={
        Function.DIVIDE: "({} / nullif({}, 0))",
        Function.LOG: "ln(nullif(greatest({}, 0), 0))",
        Function.SQRT: "sqrt(abs({}))",
    },
    list_length="len({})",
    hash="hash",
    # `hash` in DuckDB 2.0 collides on texts that differ in a few bytes.
    digest="md5_number(CAST({} AS VARCHAR))",
    error="error",
    to_text="CAST({} AS VARCHAR)",
    from_hex="decode(unhex('{}'))",
)
SPARK = SqlDialect(
    rescans_source=True,
    cte_hint="",
    functions={
        Function.DIVIDE: "try_divide({}, {})",
        Function.FLOOR: "if(abs({0}) < 9e15, CAST(floor({0}) AS DOUBLE), {0})",  # Not a BIGINT.
    },
    list_length="array_size({})",
    hash="xxhash64",
    digest="xxhash64({})",
    error="raise_error",
    to_text="CAST({} AS STRING) COLLATE UTF8_BINARY",
    from_hex="decode(unhex('{}'), 'UTF-8')",
)
