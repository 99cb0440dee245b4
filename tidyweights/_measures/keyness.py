"""`bind_keyness`: a test of a feature's rate in a set against its rate in the baseline."""

from collections.abc import Hashable

from tidyweights._expressions.nodes import Expression, clip_upper, where
from tidyweights._expressions.request import Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._measures.baseline import Baseline, choose_baseline
from tidyweights._measures.context import MeasureContext
from tidyweights._measures.power_sums import compute_powers
from tidyweights._measures.significance import (
    build_contingency_table,
    combine_moments,
    compute_contrast_moments,
    compute_corrections,
    compute_keyness_test,
    compute_residual_moments,
)
from tidyweights._validation.options import check_level, require_unit_argument
from tidyweights._validation.types import AnyFrame, Backend, Names

_COLUMNS = (
    "keyness",
    "p_value",
    "p_adjusted",
    "log_odds_ratio",
    "conf_low",
    "conf_high",
    "burstiness",
)


@require_unit_argument
def bind_keyness[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    unit: Names | None,
    reference: Hashable | None = None,
    level: float = 0.95,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add a test of each pair, free of any prior, and an interval for the size of the effect.

    The columns are `keyness` (a G2, negative where the set underuses the feature), `p_value`,
    `p_adjusted` (Bonferroni over all sets x features), `log_odds_ratio`, `conf_low` and
    `conf_high`. The interval excludes 0 exactly if `p_value < 1 - level`. One bound is infinite if
    a side lacks the feature, and both are null without evidence. With a `unit`, `burstiness` is
    the variance between the units of a side, relative to that of independent tokens.

    For strata, pairs, trends and false discovery control, use `compare_sets`.

    Parameters
    ----------
    df, set, feature, n, by, suffix, assume_unique, backend
        As in `bind_log_odds`.
    unit
        The column or columns that identify what was sampled: a speech, a speaker, a basket. Name
        the coarsest one. None means that each counted item is an independent observation, which
        words and weighted counts are not. A value that recurs in another set is another unit,
        not a pairing. With a unit, `assume_unique` applies to each unit's pairs.
    reference
        Test each set against this one instead of the rest: a value of `set`, or a tuple.
    level
        The confidence level of the interval, between 0 and 1.

    Examples
    --------
    >>> from tidyweights import bind_keyness, datasets
    >>> chapters = datasets.austen(chapters=True)
    >>> scored = chapters.pipe(bind_keyness, set="book", feature="word", unit="chapter")
    >>> row = scored.query("book == 'Emma' and word == 'very'").iloc[0]
    >>> print(f"G2 {row.keyness:.0f}, from {row.conf_low:.2f} to {row.conf_high:.2f}")
    G2 59, from 0.39 to 0.61
    """
    level = check_level(level)
    context = MeasureContext(df, set, feature, n, by, unit)
    build_baseline = choose_baseline(context, "rest", reference)

    return context.bind(
        lambda t: _compute_scores(t, build_baseline(t), level), suffix, assume_unique, backend
    )


def _compute_scores(t: CountTable, baseline: Baseline, level: float) -> Scores:
    y, n, y_, n_, pooled_y, pooled_n, has_evidence = baseline.counts
    table = build_contingency_table(y, n, y_, n_)
    table = table._replace(has_evidence=has_evidence & table.has_evidence)
    if t.unit:
        counts = compute_powers(t.y_u, t.n_u, t.y_u).map(lambda x: baseline.pool(t, x, t.feature))
        sizes = compute_powers(t.n_u, t.n_u, t.n_u)._replace(units=where(t.n_u > 0, 1, 0))
        sizes = sizes.map(lambda x: baseline.pool(t, x))._replace(y=pooled_n)
        c2, c3 = compute_contrast_moments(n / pooled_n)
        moments = compute_residual_moments(counts._replace(y=pooled_y), sizes)
        null = combine_moments(c2, c3, compute_corrections(sizes), moments)
        scores = compute_keyness_test(table, level, null, n * n_ / pooled_n, sizes.units - 1)
    else:
        scores = compute_keyness_test(table, level)
    # The reference is not tested, and two sets that are each other's baseline share a test.
    set_count: Expression = where(t.K > 2, t.K, 1) if baseline.is_reference is None else t.K - 1
    scores["p_adjusted"] = where(
        table.has_evidence, clip_upper(scores["p_value"] * (set_count * t.W), 1), 1
    )
    return {name: scores[name] for name in _COLUMNS if name in scores}
