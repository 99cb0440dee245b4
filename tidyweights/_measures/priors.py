"""The Dirichlet priors of `bind_log_odds`, and the multiple of one that each side takes."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._expressions.nodes import (
    ErrorTemplate,
    Expression,
    Lookup,
    Operand,
    Require,
    clip_lower,
    clip_upper,
    minimum,
    where,
)
from tidyweights._expressions.totals import CountTable
from tidyweights._frames import is_frame
from tidyweights._measures.baseline import PairCounts
from tidyweights._measures.context import MeasureContext
from tidyweights._validation.lookup_tables import KeyTable, resolve_key_table
from tidyweights._validation.options import MIN_COUNT, check_choice, check_number, prefix_errors

#: The prior count of a feature that the background lacks.
UNSEEN_COUNT = 0.01
#: By default, a side's prior is at most this multiple of its size.
MAX_PRIOR_RATIO = 10

_LOW_COVERAGE = ErrorTemplate(
    "`prior` covers less than 10% of the tokens in df. Features match exactly, so check for "
    "differences in letter case and whitespace. Count the background as df was counted."
)


class Prior(NamedTuple):
    #: The feature's prior count, and the total over all features.
    a_w: Operand
    a_0: Operand
    #: The multiple of these that the set takes, and the baseline.
    k: Operand = 1.0
    k_: Operand = 1.0
    #: Whether `k < 1` marks a side that is too small for the published variance.
    is_capped: bool = False


type PriorBuilder = Callable[[CountTable, PairCounts], Prior]


def choose_prior(
    context: MeasureContext[Any],
    uninformative: bool,
    prior: object,
    strength: object,
    balance: bool | None,
) -> PriorBuilder:
    """Validate the prior's options, and return the function that builds it."""
    if uninformative:
        if prior is not None:
            raise ValueError("uninformative=True, which means prior=1, conflicts with `prior`.")
        prior = 1.0
    if prior is None and strength is None and balance is None:
        return lambda t, counts: build_capped_prior(counts)
    build = _choose_prior_counts(context, prior, strength)
    if balance or (balance is None and prior is not None):
        return lambda t, c: build(t, c)._replace(
            k=2 * c.n / (c.n + c.n_), k_=2 * c.n_ / (c.n + c.n_)
        )
    return build


def _choose_prior_counts(
    context: MeasureContext[Any], prior: object, strength: object
) -> PriorBuilder:
    if isinstance(strength, str):
        check_choice("prior_strength", strength, "auto")
        if prior is not None:
            raise ValueError(
                "prior_strength='auto' conflicts with `prior` and `uninformative`, because only "
                "the pooled prior can be fitted."
            )
        return _build_fitted_prior

    a_0 = None if strength is None else check_number("prior_strength", strength, MIN_COUNT)
    if prior is None:
        return lambda t, counts: _scale_pooled(counts, a_0 / counts.pooled_n if a_0 else 1.0)

    if isinstance(prior, Real):
        if a_0 is not None:
            raise ValueError(
                f"prior_strength={strength!r} conflicts with a flat prior, whose strength is "
                "`prior` times the number of features."
            )
        a_w = check_number("prior", prior, MIN_COUNT)
        return lambda t, counts: Prior(a_w, t.W * a_w)

    background, size = read_background(prior, context)
    return lambda t, counts: _build_background_prior(t, background, size, a_0 or size)


def _scale_pooled(counts: PairCounts, scale: Operand) -> Prior:
    return Prior(counts.pooled_y * scale, counts.pooled_n * scale)


def _compute_min_share(counts: PairCounts) -> Expression:
    """Return the share of the pooled counts that has the feature, and all others, twice or more."""
    return 2 / minimum(counts.pooled_y, counts.pooled_n - counts.pooled_y)


def build_capped_prior(counts: PairCounts) -> Prior:
    a_w, a_0, c = counts.pooled_y, counts.pooled_n, _compute_min_share(counts)
    k, k_ = (clip_upper(n * (MAX_PRIOR_RATIO / a_0) + c, 1) for n in (counts.n, counts.n_))
    return Prior(a_w, a_0, k, k_, is_capped=True)


def _build_fitted_prior(t: CountTable, counts: PairCounts) -> Prior:
    """Fit the Dirichlet-multinomial's `a_0` by the method of moments."""
    X2 = t.N * (t.total(where(t.y > 0, t.y**2 / (t.n_i * t.y_w), 0)) - 1)
    denominator = t.total(where(t.n_i > 0, (t.n_i - 1) * (1 - t.n_i / t.N), 0))
    rho = (X2 / (t.W - 1) - (t.K - 1)) / denominator
    is_defined = (t.W > 1) & (t.K > 1) & (denominator**2 > 0)
    a_0 = where(is_defined & (rho > 0), minimum(clip_lower(1 / rho - 1, 1), t.N), t.N)
    return _scale_pooled(counts, clip_upper(a_0 / counts.pooled_n + _compute_min_share(counts), 1))


def read_background(prior: Any, context: MeasureContext[Any]) -> tuple[Lookup, float]:
    """Return each feature's count in a background corpus, and the total."""
    resolver, columns = resolve_key_table("prior", prior, context.feature, "count")
    n = context.n_name if is_frame(prior) else "count"
    if n is None and "n" in resolver.frame.names and "n" not in context.frame.names:
        n = "n"  # df has a row for each token, and the background is already counted.
    with prefix_errors("In `prior`: "):
        counts = resolver.resolve_counts("n", n)
        table = KeyTable("prior", resolver.frame.collect(resolver.columns), columns)
        (values,) = evaluate_columns(table.frame, counts)
    if not values.any():
        raise ValueError("`prior` has no positive count.")
    return table.build_lookup(context.frame, context.feature, values, is_unique=False), float(
        values.sum()
    )


def _build_background_prior(t: CountTable, background: Lookup, size: float, a_0: float) -> Prior:
    count = background * (a_0 / size)
    unseen_count = t.total((t.y_w > 0) & (count <= 0))
    covered, tokens = (t.total_across_groups(y_w) for y_w in (where(count > 0, t.y_w, 0), t.y_w))
    total = Require(a_0 + UNSEEN_COUNT * unseen_count, 10 * covered >= tokens, _LOW_COVERAGE)
    return Prior(where(count > 0, count, UNSEEN_COUNT), total)
