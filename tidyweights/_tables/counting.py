"""Construction of count tables: from observations, and with the absent pairs added."""

from collections.abc import Hashable
from typing import Any, cast

import polars as pl

from tidyweights._backends.polars.dialect import POLARS
from tidyweights._backends.query.builder import QueryBuilder
from tidyweights._expressions.columns import get_key_names
from tidyweights._expressions.nodes import ErrorTemplate
from tidyweights._frames.base import DataType, LocalFrame
from tidyweights._frames.forks import guard_fork
from tidyweights._tables.counting_sql import count_in_sql, reject_large_cross
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import check_integer
from tidyweights._validation.types import AnyFrame, Names


@guard_fork
def count_features[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = None,
    *,
    max_rows: int = 100_000_000,
) -> FrameT:
    """Count each pair of set and feature: one row a pair, with its count in `n`, largest first.

    Parameters
    ----------
    df
        A pandas, polars, PyArrow, DuckDB or Spark table of observations.
    set, feature
        The column, or list of columns, that identifies each. One of each may hold lists, whose
        items are then counted. An empty or null list adds nothing.
    n
        A column of counts to sum. By default each row counts as 1.
    max_rows
        With lists in both `set` and `feature`, refuse to cross them into more rows than this. On
        a lazy table, that takes one query at the call.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidyweights import count_features
    >>> recipes = pd.DataFrame({"cuisine": ["thai", "thai"], "uses": [["lime", "rice"], ["rice"]]})
    >>> count_features(recipes, "cuisine", "uses")
      cuisine  uses  n
    0    thai  rice  2
    1    thai  lime  1
    """
    max_rows = check_integer("max_rows", max_rows)
    resolver = ColumnResolver(df)
    frame: Any = resolver.frame
    list_keys = []
    for parameter, names in (("set", set), ("feature", feature)):
        keys = resolver.resolve_keys(parameter, names, allow_lists=True)
        lists = [key for key in keys if frame.get_type(key, first_only=True) == "list"]
        if len(lists) > 1:
            raise TypeError(
                f"{parameter}={names!r} has {len(lists)} list columns, whose items could be zipped "
                "or crossed. Explode them first."
            )
        list_keys += lists
    resolver.reject_collisions("n")
    counts, keys = resolver.resolve_counts("n", n), resolver.keys
    columns = resolver.columns[len(keys) :]
    if not isinstance(frame, LocalFrame):
        return cast("FrameT", count_in_sql(frame, keys, list_keys, counts, columns, max_rows))

    query = _explode_lists(frame.to_query(keys, columns), get_key_names(list_keys), max_rows)
    total = pl.len().cast(pl.Int64)
    if columns:
        builder, (value,) = QueryBuilder(POLARS, query).translate([counts])
        data_type = frame.get_type(columns[0])
        # Integers are summed exactly. The filter keeps the validation in the plan.
        query = builder.query.with_columns(n=value).filter(pl.col("n") >= 0)
        total = sum_counts(pl.col("n" if data_type == "float" else columns[0].alias), data_type, n)
    query = query.with_row_index("row").group_by(get_key_names(keys)).agg(pl.min("row"), n=total)
    # Ties are in order of first row. Row counts fit into one sort key, which halves the time.
    order = [-pl.col("n"), pl.col("row")] if columns else [pl.col("row") - pl.col("n") * 2**32]
    return cast("FrameT", frame.from_query(query.sort(order), keys, ["n"]))


def sum_counts(counts: pl.Expr, data_type: DataType, name: Hashable) -> pl.Expr:
    """Return the sum of the non-NaN `counts`. Integers give an exact Int64, or raise."""
    if data_type == "float":
        return counts.cast(pl.Float64).fill_nan(None).sum()
    total = counts.cast(pl.Int128).sum()
    error = ErrorTemplate(
        f"n={name!r} has a sum that does not fit into a 64-bit integer. Cast it to floats."
    )
    zero = POLARS.require(pl.lit(0.0), total.abs() < 2**63, error)
    return total.cast(pl.Int64, strict=False) + zero.cast(pl.Int64)


def _explode_lists(query: pl.LazyFrame, names: list[str], max_rows: int) -> pl.LazyFrame:
    if len(names) == 2:
        schema = query.collect_schema()
        left, right = (
            (pl.col(x).arr if schema[x] == pl.Array else pl.col(x).list).len().cast(pl.Int128)
            for x in names
        )
        reject_large_cross(query.select((left * right).sum()).collect().item(), max_rows)
    for name in names:
        query = query.explode(name, empty_as_null=False, keep_nulls=False)
        if query.collect_schema()[name].is_float():
            query = query.with_columns(pl.col(name).fill_nan(None))
    return query


@guard_fork
def complete_counts[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable = "n",
    *,
    by: Names | None = None,
    max_rows: int = 100_000_000,
) -> FrameT:
    """Add a row with `n = 0` for each absent pair, so that the features a set avoids get scores.

    The new rows come last, and their other columns are null. A pandas frame gets a new index, and
    its named index levels become columns.

    Parameters
    ----------
    df, set, feature, n
        A pandas, polars (eager or lazy) or PyArrow table of counts, and its columns.
    by
        Complete each group of these columns with its own sets and features.
    max_rows
        Refuse a larger grid of sets x features. On a LazyFrame, this takes one query at the call.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidyweights import complete_counts
    >>> counts = pd.DataFrame({"book": ["A", "B"], "word": ["sea", "ball"], "n": [3, 5]})
    >>> complete_counts(counts, "book", "word")
      book  word  n
    0    A   sea  3
    1    B  ball  5
    2    A  ball  0
    3    B   sea  0
    """
    max_rows = check_integer("max_rows", max_rows)
    resolver = ColumnResolver(df)
    frame = resolver.require_local(
        "complete_counts", "CROSS JOIN the distinct sets and features there."
    )
    sets = get_key_names(resolver.resolve_keys("set", set))
    features = get_key_names(resolver.resolve_keys("feature", feature))
    groups = get_key_names(resolver.resolve_keys("by", by))
    count = resolver.resolve_numeric("n", n)
    rows = frame.to_query(resolver.keys).select(*groups, *sets, *features)

    K, W = (pl.struct(keys).n_unique().cast(pl.Int128) for keys in (sets, features))
    size_query = rows.group_by(groups).agg(K=K, W=W) if groups else rows.select(K=K, W=W)
    sizes = size_query.collect()
    size = (sizes["K"] * sizes["W"]).sum()
    if size > max_rows:
        shape = "" if groups else f" ({sizes['K'][0]:,} sets x {sizes['W'][0]:,} features)"
        raise ValueError(
            f"The complete table has {size:,} rows{shape}, more than {max_rows=}. "
            "Keep fewer sets or features, or raise `max_rows`."
        )

    left, right = (rows.select(*groups, *k).unique(maintain_order=True) for k in (sets, features))
    how = {"on": groups, "nulls_equal": True} if groups else {"how": "cross"}
    grid = left.join(right, maintain_order="left_right", **how)
    pair = [*groups, *sets, *features]
    absent = grid.join(rows, on=pair, how="anti", nulls_equal=True, maintain_order="left")
    return cast("FrameT", frame.append_rows(absent, resolver.keys, count))
