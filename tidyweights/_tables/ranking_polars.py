"""`top_features` as a polars query. An eager frame runs it on the integer codes of its keys."""

import pickle
from typing import Any

import numpy as np
import polars as pl

from tidyweights._backends.numpy.factorize import IntArray, factorize_arrow, has_duplicates
from tidyweights._backends.numpy.group_index import factorize_columns
from tidyweights._backends.polars.dialect import POLARS, collect_query
from tidyweights._expressions.columns import Column, get_key_names
from tidyweights._frames import wrap_frame
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.polars import PolarsFrame
from tidyweights._tables.counting import sum_counts
from tidyweights._tables.ranking import Ranking, build_conflict_error


def rank_lazy(frame: PolarsFrame, ranking: Ranking) -> Any:
    query = frame.to_query(ranking.sets + ranking.features)
    query = _keep_top_pairs(_filter_candidates(query, ranking, may_have_duplicates=True), ranking)
    merged = []
    for column, dtype in zip(frame.columns, frame.dtypes, strict=True):
        values = pl.col(column.alias)
        if column == ranking.n:
            merged.append(sum_counts(values, frame.get_type(column), column.name))
        elif ranking.is_passthrough(column) and dtype != pl.Null:
            distinct_count = pl.len() if dtype == pl.Object else values.n_unique()
            merged.append(pl.when(distinct_count == 1).then(values.first()))
        else:
            merged.append(values.first())
    query = query.group_by("pair", maintain_order=True).agg(merged)
    return frame.select(query, [(column.name, pl.col(column.alias)) for column in frame.columns])


def rank_eager(frame: EagerFrame, ranking: Ranking) -> Any:
    keys = ranking.sets + ranking.features
    codes = dict(zip(keys, factorize_columns(frame, keys), strict=True))
    columns = {key.key_name: codes[key].codes for key in keys}
    query = pl.LazyFrame(columns | {ranking.score.alias: frame.to_numpy(ranking.score)})
    query = _filter_candidates(
        query.with_row_index("row"), ranking, has_duplicates([*codes.values()])
    )
    candidates = collect_query(query.select("row", "cost"))
    # Only the candidates' keys are sorted.
    rows = candidates["row"].to_numpy().astype(np.intp)
    ranks = {key.key_name: frame.rank(key, codes[key].take(rows), rows).codes for key in keys}
    top = (
        _keep_top_pairs(candidates.with_columns(**ranks).lazy(), ranking)
        .select("row", "pair")
        .collect()
    )
    native = frame.take_rows(top["row"].to_numpy().astype(np.intp))
    if top.is_empty() or top["pair"].n_unique() == len(top):
        return native
    return _merge_duplicates(wrap_frame(native).collect(()), top["pair"], ranking)


def _filter_candidates(
    query: pl.LazyFrame, ranking: Ranking, may_have_duplicates: bool
) -> pl.LazyFrame:
    """Add each pair's `cost`, lowest for the best, and keep each set's `k` lowest costs."""
    sets, pair = get_key_names(ranking.sets), get_key_names(ranking.sets + ranking.features)
    cost = pl.col("cost")
    score = pl.col(ranking.score.alias).cast(pl.Float64).fill_nan(None)
    query = query.with_columns(cost=score if ranking.lowest else -score).drop_nulls("cost")
    if may_have_duplicates and ranking.score == ranking.n:
        query = query.with_columns(cost.sum().over(pair))
    elif may_have_duplicates:
        query = query.with_columns(low=cost.min().over(pair), high=cost.max().over(pair))
        error = build_conflict_error(ranking.score.name)
        query = query.with_columns(
            cost=POLARS.require(cost, pl.col("low") == pl.col("high"), error)
        )
    costs = cost.unique() if may_have_duplicates else cost
    return query.filter(cost <= costs.bottom_k(ranking.k).max().over(sets))


def _keep_top_pairs(query: pl.LazyFrame, ranking: Ranking) -> pl.LazyFrame:
    """Sort the rows, number their pairs in `pair`, and keep the first `k` pairs of each set."""
    sets, features = get_key_names(ranking.sets), get_key_names(ranking.features)
    query = query.sort(*sets, "cost", *features, nulls_last=True, maintain_order=True)
    query = query.with_columns(pair=pl.struct(*sets, *features).rle_id())
    return query.filter(pl.col("pair") - pl.min("pair").over(sets) < ranking.k)


def _merge_duplicates(frame: EagerFrame, pairs: pl.Series, ranking: Ranking) -> Any:
    """Merge each run of rows with the same value of `pairs`."""
    starts = pairs.arg_unique().to_numpy().astype(np.intp)
    changes = {}
    for column in frame.columns:
        if column == ranking.n:
            total = sum_counts(pl.col(column.alias), frame.get_type(column), column.name)
            query = pl.LazyFrame([pairs, frame.to_polars(column)])
            changes[column] = collect_query(query.group_by("pair", maintain_order=True).agg(total))[
                column.alias
            ]
        elif ranking.is_passthrough(column):
            codes = _factorize_any(frame, column)
            agrees = np.minimum.reduceat(codes, starts) == np.maximum.reduceat(codes, starts)
            if not agrees.all():
                changes[column] = frame.take(column, np.where(agrees, starts, -1))
    return frame.take_rows(starts, changes)


def _factorize_any(frame: EagerFrame, column: Column) -> IntArray:
    """Factorize a column, by its pickled values if they are not hashable."""
    try:
        return frame.prepare_factorization(column)().codes
    except TypeError, NotImplementedError:
        return factorize_arrow([[*map(pickle.dumps, frame.to_pandas(column).tolist())]]).codes
