"""What seeing a feature tells about which set it came from.

This is the information weight of the `vectorizers` package, after Aizawa (2003),
doi:10.1016/S0306-4573(02)00021-3.
"""

from collections.abc import Hashable
from functools import reduce
from operator import and_
from typing import Any

from tidyweights._expressions.columns import Keys
from tidyweights._expressions.nodes import ErrorTemplate, Expression, IsNotNull, Require, log, where
from tidyweights._expressions.request import Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._measures.context import MeasureContext
from tidyweights._validation.options import check_flags, check_number
from tidyweights._validation.types import AnyFrame, Backend, Names

#: A weight below this is rounding noise, which the division by the mean would amplify.
MIN_WEIGHT = 1e-12


def bind_information_weight[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    prior_strength: float = 0.1,
    approximate_prior: bool = False,
    target: Names | None = None,
    supervision_weight: float = 0.95,
    feature_group: Names | None = None,
    weight_power: float = 2.0,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add `iw`, the information in a feature about its set, and `n_weighted`, the count scaled.

    `iw` is in nats. It belongs to the feature and has no direction: a word that one set
    monopolizes weighs heavily in every set that has it. Use it to weight vectors.

    Parameters
    ----------
    df, set, feature, n, by, suffix, assume_unique, backend
        As in `bind_log_odds`.
    prior_strength
        The pseudo-count that pulls a rare feature's weight towards 0. May be 0.
    approximate_prior
        Treat the sets that lack a feature as equal in size, as `vectorizers` does.
    target
        A column of labels, to weigh features by what they tell about the label. Rows with a null
        label are left out of that part. It may be one of several `set` columns.
    supervision_weight
        The labels' share in the weight, from 0 to 1.
    feature_group
        A column that names each feature's variable, for one-hot data: the sets' sizes are then
        taken within it. It may be one of several `feature` columns.
    weight_power
        `n_weighted` is `n * (iw / mean of iw) ** weight_power`. From 0 to 20.

    Examples
    --------
    >>> from tidyweights import bind_information_weight, datasets
    >>> scored = datasets.austen().pipe(bind_information_weight, set="book", feature="word")
    >>> scored.groupby("word").iw.first()[["the", "ship", "wentworth"]].round(3).tolist()
    [0.004, 1.18, 2.155]
    """
    context = MeasureContext(df, set, feature, n, by)
    weight = InformationWeight(
        context, prior_strength, approximate_prior, target, supervision_weight, feature_group,
        weight_power,
    )  # fmt: skip

    def build_scores(t: CountTable) -> Scores:
        iw, factor = weight(t)
        return {"iw": iw, "n_weighted": t.n * factor}

    return context.bind(build_scores, suffix, assume_unique, backend)


class InformationWeight:
    """The measure with validated options, for the verb, `fit_weights` and the transformer."""

    def __init__(
        self,
        context: MeasureContext[Any],
        prior_strength: float = 0.1,
        approximate_prior: bool = False,
        target: Names | None = None,
        supervision_weight: float = 0.95,
        feature_group: Names | None = None,
        weight_power: float = 2.0,
    ) -> None:
        check_flags(approximate_prior=approximate_prior)
        self.s = check_number("prior_strength", prior_strength, 0)
        self.approximate = approximate_prior
        self.supervision = check_number("supervision_weight", supervision_weight, 0, 1)
        self.power = check_number("weight_power", weight_power, 0, 20)
        self.label: Keys = ()
        self.group: Keys = ()
        if target is not None:
            self.label = context.resolve_keys(
                "target", target, shared=_get_shareable_keys(context.set)
            )
        if feature_group is not None:
            self.group = context.resolve_keys(
                "feature_group", feature_group, shared=_get_shareable_keys(context.feature)
            )

    def __call__(self, t: CountTable) -> tuple[Expression, Expression]:
        """Return `iw`, and the factor that scales the feature's counts."""
        iw = self._compute_divergence(t, t.n, t.set, self.approximate)
        if not {*self.group} <= {*t.feature}:
            group_count = t.total(t.total(t.n, t.feature, self.group) > 0, t.feature)
            iw = Require(iw, group_count <= 1, self._build_group_error(t))
        mean = t.total(iw) / t.W
        if self.label:
            labelled = where(reduce(and_, map(IsNotNull, self.label)), t.n, 0)
            iw_t = self._compute_divergence(t, labelled, self.label, approximate=False)
            iw, mean = self._blend_weights(iw, iw_t), self._blend_weights(mean, t.total(iw_t) / t.W)
        return iw, where((t.W > 0) & (mean > 0), (iw / mean) ** self.power, 0)

    def compute_factor(self, t: CountTable) -> Expression:
        return self(t)[1]

    def _compute_divergence(
        self, t: CountTable, n: Expression, sets: Keys, approximate: bool
    ) -> Expression:
        """Return the Kullback-Leibler divergence of P(set | feature) from P(set)."""
        s, feature = self.s, t.feature + self.group
        y, y_w, n_i = t.total(n, sets, feature), t.total(n, feature), t.total(n, sets, self.group)
        P0 = n_i / t.total(n_i, self.group)
        P = compute_posterior(y, y_w, P0, s)
        # A set that lacks the feature has P = c * P0. Each set that has it adds a share of the
        # sum for all sets absent, less its own part, so that absent pairs need no rows.
        c = s / (y_w + s)
        absent_term = where(c > 0, c * log(c), 0)
        term = P * log(P / P0) + absent_term * (y / y_w - (1 / t.K if approximate else P0))
        iw = t.total(where(y > 0, term, 0), feature)
        return t.total(where(iw >= MIN_WEIGHT, iw, 0), t.feature)

    def _blend_weights(self, unsupervised: Expression, supervised: Expression) -> Expression:
        return unsupervised ** (1 - self.supervision) * supervised**self.supervision

    def _build_group_error(self, t: CountTable) -> ErrorTemplate:
        names = [key.name for key in dict.fromkeys(self.group + t.feature)]
        return ErrorTemplate(
            "The feature '",
            f"' is in more than one `feature_group`. If these are different features that share "
            f"a name, pass feature={names!r}.",
            t.feature,
        )


def _get_shareable_keys(keys: Keys) -> Keys:
    return keys if len(keys) > 1 else ()


def compute_posterior(y: Expression, y_w: Expression, P0: Expression, s: float) -> Expression:
    """Return P(set | feature), under a prior `P0` of strength `s`."""
    return (y + s * P0) / (y_w + s)
