"""`count_features` as SQL."""

from typing import Any

from tidyweights._backends.query.table import Table, refer
from tidyweights._expressions.columns import Column, Keys, get_key_names
from tidyweights._expressions.nodes import Expression


def reject_large_cross(row_count: float, max_rows: int) -> None:
    if row_count > max_rows:
        raise ValueError(
            f"Crossing the lists of `set` and `feature` gives {row_count:,.0f} rows, more than "
            f"{max_rows=}. Shorten the longest lists, or raise `max_rows`."
        )


def count_in_sql(
    frame: Any,
    keys: Keys,
    list_keys: list[Column],
    counts: Expression,
    columns: Keys,
    max_rows: int,
) -> Any:
    """`columns` has the column of `counts`, if there is one."""
    frame.reject_case_conflicts([*(key.name for key in keys), "n"])
    if len(list_keys) == 2:
        left, right = (frame.dialect.list_length.format(key.alias) for key in list_keys)
        lengths = Table(frame.dialect, frame.source).add_native(a=left, b=right)
        total = frame.fetch(lengths.aggregate([], {"total": refer("a") * refer("b")}), ["total"])
        reject_large_cross(total.to_numpy(total.columns[0])[0], max_rows)
    for key in list_keys:
        frame = frame.append_items(key)
        keys = tuple(Column(len(frame.names) - 1, x.name) if x == key else x for x in keys)
    rows, total = Table(frame.dialect, frame.to_query(keys)), "count(*)"
    if columns:
        # Integers are summed exactly. The filter keeps the validation in the plan.
        rows = rows.assign(checked=counts).filter(refer("checked") >= 0)
        exact = f"CAST(sum(CAST({columns[0].alias} AS DECIMAL(38, 0))) AS BIGINT)"
        total = "sum(checked)" if frame.get_type(columns[0]) == "float" else exact
    clauses = f"GROUP BY {', '.join(get_key_names(keys))} ORDER BY r{len(keys)} DESC"
    return frame.select(
        rows.query, [*((key.name, key.key_name) for key in keys), ("n", total)], clauses
    )
