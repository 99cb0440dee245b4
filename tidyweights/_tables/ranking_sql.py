"""`top_features` as SQL window functions, for DuckDB and Spark."""

import re
from typing import Any

from tidyweights._expressions.columns import Column, get_key_names
from tidyweights._frames.sql import SqlFrame, format_order
from tidyweights._tables.ranking import Ranking, build_conflict_error


def rank_sql(frame: SqlFrame, ranking: Ranking) -> Any:
    dialect = frame.dialect
    sets = get_key_names(ranking.sets)
    features = get_key_names(ranking.features)
    pair = f"PARTITION BY {', '.join(sets + features)}"
    score = dialect.nan_to_null(dialect.to_float(ranking.score.alias))
    query = frame.to_query(ranking.sets + ranking.features)
    query = dialect.add_columns(query, {"score": score if ranking.lowest else f"-{score}"})
    query = dialect.filter(query, "score IS NOT NULL")
    cost = f"sum(score) OVER ({pair})"
    if ranking.score != ranking.n:
        query = dialect.add_columns(
            query, {f"{x}_score": f"{x}(score) OVER ({pair})" for x in ("min", "max")}
        )
        cost = dialect.require(
            "score", "min_score = max_score", build_conflict_error(ranking.score.name)
        )
    query = dialect.add_columns(query, {"cost": cost})
    rank = f"dense_rank() OVER (PARTITION BY {', '.join(sets)} {format_order('cost', *features)})"
    query = dialect.filter(
        dialect.add_columns(query, {"pair_rank": rank}), f"pair_rank <= {ranking.k}"
    )
    merged = {
        f"merged_{c.alias}": _merge_column(frame, c, ranking, f"OVER ({pair})")
        for c in frame.columns
    }
    query = dialect.add_columns(
        query, merged | {"pair_row": f"row_number() OVER ({pair} ORDER BY cost)"}
    )
    columns = [*zip(frame.names, merged, strict=True)]
    return frame.select(
        dialect.filter(query, "pair_row = 1"), columns, format_order(*sets, "pair_rank")
    )


def _merge_column(frame: SqlFrame, column: Column, ranking: Ranking, window: str) -> str:
    name = column.alias
    if column == ranking.n:
        if frame.get_type(column) != "float":
            return f"CAST(coalesce(sum(CAST({name} AS DECIMAL(38, 0))) {window}, 0) AS BIGINT)"
        addend = frame.dialect.nan_to_null(name) if frame.can_be_nan(column) else name
        return f"coalesce(sum({addend}) {window}, 0)"
    if not ranking.is_passthrough(column):
        return name
    is_unordered = re.search(r"\bmap<|\bvariant\b", frame.type_names[column.position])  # On Spark.
    value = f"to_json(array({name}))" if is_unordered else name
    is_constant = f"min({value}) {window} IS NOT DISTINCT FROM max({value}) {window}"
    return f"if({is_constant} AND count({name}) {window} = count(*) {window}, {name}, NULL)"
