"""A drop-in for R's tidylo 0.2, to reproduce an analysis made with it."""

from collections.abc import Hashable

from tidyweights._expressions.nodes import log, sqrt, where
from tidyweights._expressions.request import Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._measures.context import MeasureContext
from tidyweights._validation.options import check_flags
from tidyweights._validation.types import AnyFrame, Backend, Names

__all__ = ["bind_log_odds"]


def bind_log_odds[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    uninformative: bool = False,
    unweighted: bool = False,
    *,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add `log_odds_weighted`, with the arguments and numbers of tidylo 0.2.

    A set gets a prior only for the features that have a row in it. So rows with a count of 0
    change other rows' scores, and a score can have the wrong sign. For new work, use
    `tidyweights.bind_log_odds`.

    Parameters
    ----------
    df, set, feature, n, by, suffix, assume_unique, backend
        As in `tidyweights.bind_log_odds`.
    uninformative
        Add 1 to each pair instead of the feature's total.
    unweighted
        Also add `log_odds`.

    Examples
    --------
    >>> from tidyweights import datasets, tidylo
    >>> scored = datasets.austen().pipe(tidylo.bind_log_odds, "book", "word", "n")
    >>> scored.columns.tolist()
    ['book', 'word', 'n', 'log_odds_weighted']
    """
    check_flags(uninformative=uninformative, unweighted=unweighted)
    context = MeasureContext(df, set, feature, n, by)
    return context.bind(
        lambda t: _compute_scores(t, uninformative, unweighted), suffix, assume_unique, backend
    )


def _compute_scores(t: CountTable, uninformative: bool, unweighted: bool) -> Scores:
    p = t.y + (1 if uninformative else t.y_w)
    p_w, p_i = t.total(p, t.feature), t.total(p, t.set)
    P = t.total(p_i)

    has_evidence = (p > 0) & (t.total(p > 0, t.set) > 1) & (p_i > p) & (p_w < P)
    log_odds = where(has_evidence, log((p / (p_i - p)) / (p_w / (P - p_w))), 0)
    weighted = {"log_odds_weighted": where(has_evidence, log_odds / sqrt(1 / p + 1 / p_w), 0)}
    return {"log_odds": log_odds, **weighted} if unweighted else weighted
