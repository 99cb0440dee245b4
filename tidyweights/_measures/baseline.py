"""The baseline that a set is compared with: the rest, the whole table, or a reference set."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from tidyweights._expressions.columns import Keys
from tidyweights._expressions.nodes import ErrorTemplate, Expression, Require, where
from tidyweights._expressions.totals import CountTable
from tidyweights._measures.context import MeasureContext
from tidyweights._validation.lookup_tables import build_value_lookup, format_missing_value
from tidyweights._validation.options import check_choice


class PairCounts(NamedTuple):
    """A feature's count `y` and the total `n`: in the set, in the baseline (`_`), and pooled."""

    y: Expression
    n: Expression
    y_: Expression
    n_: Expression
    pooled_y: Expression
    pooled_n: Expression
    #: Whether both sides have counts, and together have this feature and at least one other.
    has_evidence: Expression


class Baseline(NamedTuple):
    counts: PairCounts
    #: Whether a set is the reference, if there is one.
    is_reference: Expression | None = None

    def pool(self, t: CountTable, value: Expression, *keys: Keys) -> Expression:
        """Return `t.total(value, *keys)` over the set and its baseline."""
        if self.is_reference is None:
            return t.total(value, *keys)
        return t.total(value, t.set, *keys) + t.total(where(self.is_reference, value, 0), *keys)


def choose_baseline(
    context: MeasureContext[Any], compare: str, reference: object
) -> Callable[[CountTable], Baseline]:
    """Validate `compare` and `reference`, and return the function that builds the baseline."""
    check_choice("compare", compare, "rest", "all")
    if reference is None:
        return lambda t: _compare_with_corpus(
            t, reject_proportions(t, t.N, context.n_name), compare
        )
    if compare == "all":
        raise ValueError(f"{reference=} conflicts with compare='all'. Pass one of them.")
    match = build_value_lookup("reference", reference, context.frame, context.set)
    error = ErrorTemplate(format_missing_value("reference", reference, context.set))

    def build_baseline(t: CountTable) -> Baseline:
        n_ = Require(t.total(match * t.n_i), t.total_across_groups(match) > 0, error)
        return _compare_with_reference(t, match, reject_proportions(t, n_, context.n_name))

    return build_baseline


def reject_proportions(t: CountTable, value: Expression, n_name: Hashable) -> Expression:
    """Return `value`, but raise if the counts are fractions that sum to 1 in each set or unit."""
    if t.has_integer_counts:
        return value
    error = ErrorTemplate(
        f"n={n_name!r} contains proportions: fractions that sum to 1 in each set or unit. "
        "The evidence depends on the sample size, so pass the counts."
    )
    for keys in dict.fromkeys([t.set, t.unit or t.set]):
        y, n = t.total(t.n, keys, t.feature), t.total(t.n, keys)
        fraction_count = t.total((y > 1e-9) & (y < 1 - 1e-9))
        normalized_count = t.total((n >= 0.98 - 1e-9) & (n <= 1.02 + 1e-9))
        are_normalized = (normalized_count > 1) & (normalized_count >= t.total(n > 0))
        value = Require(value, where((fraction_count > 0) & are_normalized, 0, 1) > 0, error)
    return value


def _compare_with_corpus(t: CountTable, N: Expression, compare: str) -> Baseline:
    y_, n_ = (t.subtract_y(t.y_w), N - t.n_i) if compare == "rest" else (t.y_w, N)
    has_evidence = t.has_baseline & (t.n_i > 0) & (t.y_w > 0)
    return Baseline(PairCounts(t.y, t.n_i, y_, n_, t.y_w, N, has_evidence))


def _compare_with_reference(t: CountTable, match: Expression, n_: Expression) -> Baseline:
    y_ = t.total(match * t.n, t.feature)
    pooled_y = t.y + y_
    # Other features are counted, because a difference of fractional totals is seldom exactly 0.
    other_count = (
        t.total(t.y > 0, t.set) + t.total(y_ > 0) - where(t.y > 0, 1, 0) - where(y_ > 0, 1, 0)
    )
    has_evidence = (match < 1) & (t.n_i > 0) & (n_ > 0) & (pooled_y > 0) & (other_count > 0)
    return Baseline(PairCounts(t.y, t.n_i, y_, n_, pooled_y, t.n_i + n_, has_evidence), match > 0)
