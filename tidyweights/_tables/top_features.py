"""Selection of each set's highest-scoring features."""

import re
from collections.abc import Hashable
from typing import Any, cast

from tidyweights._expressions.columns import Column
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.forks import guard_fork
from tidyweights._tables.ranking import Ranking
from tidyweights._validation.columns import NUMERIC_TYPES, ColumnResolver
from tidyweights._validation.options import check_flags, check_integer
from tidyweights._validation.types import AnyFrame, Names
lazy from tidyweights._frames.sql import SqlFrame
lazy from tidyweights._tables.ranking_polars import rank_eager, rank_lazy
lazy from tidyweights._tables.ranking_sql import rank_sql


@guard_fork
def top_features[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    score: Hashable | None = None,
    k: int = 10,
    *,
    n: Hashable | None = "n",
    lowest: bool = False,
    by: Names | None = None,
) -> FrameT:
    """Keep the `k` best pairs of each set, sorted by set and then from best to worst.

    Ties are broken by feature, and rows with a null score are dropped. The rows of a duplicate
    pair are merged: `n` is summed, and any other column is null unless they agree on it.

    Parameters
    ----------
    df, set, feature
        A scored table of any supported type, and its key columns.
    score
        The column to rank by: by default, `keyness` for a comparison with units, and otherwise
        the first that `df` has of `z_score`, `keyness`, `tf_idf` and `bm25`. The rows of a pair
        must agree on it, unless it is `n`.
    k
        The number of features to keep for each set.
    n
        The column of counts, if `df` has one.
    lowest
        Keep the lowest scores instead: the features that a set avoids.
    by
        Rank within each group of these columns.

    Examples
    --------
    >>> from tidyweights import bind_log_odds, datasets, top_features
    >>> scored = datasets.austen().pipe(bind_log_odds, "book", "word")
    >>> top_features(scored, "book", "word", k=1).word.tolist()
    ['emma', 'fanny', 'catherine', 'anne', 'elizabeth', 'elinor']
    """
    k = min(check_integer("k", k), 2**31 - 1)
    check_flags(lowest=lowest)
    resolver = ColumnResolver(df)
    frame: Any = resolver.frame
    sets = resolver.resolve_keys("by", by) + resolver.resolve_keys("set", set)
    features = resolver.resolve_keys("feature", feature)
    column = resolver.resolve_score(score)
    if not lowest:
        reject_p_value_score(column.name, frame.names, "or pass lowest=True")
    ranking = Ranking(sets, features, column, _resolve_count(resolver, n, column), k, lowest)
    if isinstance(frame, EagerFrame):
        return cast("FrameT", rank_eager(frame, ranking))
    return cast(
        "FrameT",
        rank_sql(frame, ranking) if isinstance(frame, SqlFrame) else rank_lazy(frame, ranking),
    )


def _resolve_count(resolver: ColumnResolver, n: Hashable | None, score: Column) -> Column | None:
    """Return the column to sum. The default name "n" may be absent, or not numeric."""
    if n is None or (n == "n" and n not in resolver.frame.names):
        return None
    column = resolver.find_column("n", n)
    if n == "n" and (
        column in resolver.keys or resolver.frame.get_type(column) not in NUMERIC_TYPES
    ):
        return None
    return column if column == score else resolver.resolve_numeric("n", n)


def reject_p_value_score(score: Hashable, names: list[Hashable], alternative: str) -> None:
    match = re.fullmatch("p_(?:value|adjusted)(.*)", str(score))
    if match and (not (suffix := match[1]) or f"keyness{suffix}" in names):
        raise ValueError(
            f"{score=} is a p-value, so its largest values are the weakest evidence. "
            f"Use score='keyness{suffix}', which also has the direction, {alternative}."
        )
