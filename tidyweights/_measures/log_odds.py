"""The weighted log odds of Monroe, Colaresi and Quinn (2008), doi:10.1093/pan/mpn018."""

from collections.abc import Hashable, Mapping
from typing import Any, Literal

lazy import pandas as pd

from tidyweights._expressions.nodes import log, sqrt, where
from tidyweights._expressions.request import Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._measures.baseline import PairCounts, choose_baseline
from tidyweights._measures.context import MeasureContext
from tidyweights._measures.priors import Prior, choose_prior
from tidyweights._validation.options import check_choice, check_flags
from tidyweights._validation.types import AnyFrame, Backend, Names


def bind_log_odds[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    uninformative: bool = False,
    unweighted: bool = True,
    prior: float | Mapping[Any, float] | pd.Series | AnyFrame | None = None,
    prior_strength: float | Literal["auto"] | None = None,
    balance_prior: bool | None = None,
    compare: Literal["rest", "all"] = "rest",
    reference: Hashable | None = None,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add `log_odds` and `z_score`: how much more a set uses a feature than the others do.

    `z_score` is the weighted log odds, and the column to rank by. For a p-value or an interval, use
    `bind_keyness`.

    Parameters
    ----------
    df
        A table of counts: pandas, polars (eager or lazy), PyArrow, DuckDB or PySpark.
    set, feature
        The column, or list of columns, that identifies each. Repeated pairs are summed.
    n
        The column of counts. None counts each row as 1.
    uninformative
        The same as `prior=1`.
    unweighted
        False leaves the `log_odds` column out.
    prior
        By default, the counts of the two sides pooled, of which a side takes about ten times its
        own size at most. A positive number is a flat prior of that size for each feature. A
        mapping or pandas Series from feature to count, or a frame with the `feature` and `n`
        columns, is a background corpus.
    prior_strength
        The total of a pooled or background prior; by default, its own. "auto" fits the pooled
        prior's total to how much the sets differ.
    balance_prior
        True shares the prior between the two sides in proportion to their sizes, and is the
        default for a flat or background prior. False gives each side all of it, as published.
    compare
        Compare each set with the "rest", or with "all" sets including itself.
    reference
        Compare each set with this one: a value of `set`, or a tuple for several columns.
    by
        Score each group of these columns as if it were the whole table.
    suffix
        Appended to the names of the new columns.
    assume_unique
        Skip the check for duplicate pairs. If there are any, the scores are wrong.
    backend
        "pandas" or "polars" selects the back end for an eager frame. "streaming" runs polars in
        memory that follows the number of sets and features, given `assume_unique=True`.

    Returns
    -------
    A frame of the same type and rows, with the scores on the right.

    Examples
    --------
    >>> from tidyweights import bind_log_odds, datasets
    >>> scored = datasets.austen().pipe(bind_log_odds, set="book", feature="word")
    >>> scored.nlargest(3, "z_score").round(1).reset_index(drop=True)
                      book    word    n  log_odds  z_score
    0                 Emma    emma  786       1.1     24.5
    1       Mansfield Park   fanny  816       1.0     24.1
    2  Sense & Sensibility  elinor  623       1.1     23.4
    """
    check_flags(uninformative=uninformative, unweighted=unweighted)
    check_choice("balance_prior", balance_prior, True, False, None)
    context = MeasureContext(df, set, feature, n, by)
    build_baseline = choose_baseline(context, compare, reference)
    build_prior = choose_prior(context, uninformative, prior, prior_strength, balance_prior)

    def build_scores(t: CountTable) -> Scores:
        counts = build_baseline(t).counts
        scores = compute_log_odds(counts, build_prior(t, counts))
        return scores if unweighted else {"z_score": scores["z_score"]}

    return context.bind(build_scores, suffix, assume_unique, backend)


def compute_log_odds(counts: PairCounts, prior: Prior) -> Scores:
    """Return the log odds ratio and its z-score. A trailing underscore marks the baseline."""
    y, n, y_, n_ = counts.y, counts.n, counts.y_, counts.n_
    a_w, a_0, k, k_, is_capped = prior

    a_rest = a_0 - a_w
    u, v = y + k * a_w, (n - y) + k * a_rest
    u_, v_ = y_ + k_ * a_w, (n_ - y_) + k_ * a_rest
    odds, odds_ = u * v_, u_ * v  # u / v and u_ / v_, over a common denominator
    variance = 1 / u + 1 / u_
    if is_capped:
        variance = variance + (1 - k) / v + (1 - k_) / v_

    has_evidence = counts.has_evidence & (odds > 0) & (odds_ > 0)
    ratio = where(has_evidence, log(odds / odds_), 0)
    return {"log_odds": ratio, "z_score": where(has_evidence, ratio / sqrt(variance), 0)}
