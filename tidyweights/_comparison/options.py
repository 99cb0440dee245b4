"""The arguments that all comparisons share."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tidyweights._expressions.columns import Keys
from tidyweights._expressions.nodes import Expression, Lookup
from tidyweights._frames.base import EagerFrame, Frame
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.lookup_tables import build_value_lookup
from tidyweights._validation.options import check_flags, check_level, check_literal, check_number
from tidyweights._validation.types import Names

type Adjust = Literal["fdr", "bh", "bonferroni"]
#: The result's columns after the keys, where they apply.
SCORE_COLUMNS = (
    *("n", "units", "rate", "rate_other", "z_score", "keyness", "log_odds_ratio"),
    *(
        "conf_low",
        "conf_high",
        "p_value",
        "p_adjusted",
        "burstiness",
        "unit_rate",
        "unit_rate_other",
    ),
)


@dataclass(frozen=True)
class ComparisonOptions:
    resolver: ColumnResolver
    by: Keys
    set: Keys
    strata: Keys
    #: As the caller named it, so it may repeat other keys.
    unit: Keys
    reference: Hashable | None
    min_count: float
    adjust: Adjust
    level: float
    trend: bool
    #: Each row's sampling weight, and the number of units that it stands for.
    weight: Expression | None
    n: Expression | None
    #: False if each counted item is independent, as with `compare_sets(unit=None)`.
    has_units: bool = True
    has_integer_counts: bool = True

    @property
    def cell_keys(self) -> Keys:
        return self.by + self.set + self.strata

    @property
    def keys(self) -> Keys:
        return tuple(dict.fromkeys(self.cell_keys + self.unit))

    @property
    def score_types(self) -> dict[str, type]:
        omitted = [] if self.has_units else ["units", "burstiness", "unit_rate", "unit_rate_other"]
        omitted += ["z_score"] * bool(self.strata or self.trend)
        integers = ("n", "units") if self.has_integer_counts else ("units",)
        return {
            name: int if name in integers else float
            for name in SCORE_COLUMNS
            if name not in omitted
        }

    def reject_collisions(self, *names: str, features: Keys = ()) -> None:
        """Raise if a key of the result has the name of a score column, or one of `names`."""
        self.resolver.reject_collisions(
            *names, *self.score_types, among=self.by + self.set + features
        )

    def build_reference_lookup(self, frame: Frame) -> Lookup | None:
        if self.reference is None:
            return None
        return build_value_lookup("reference", self.reference, frame, self.set)

    def run(self, compare: Callable[[Any], Any], features: Mapping[Any, Any]) -> Any:
        """Return `compare(frame)` in the input's type. `features` is as in `QueryFrame.defer`."""
        frame: Any = self.resolver.frame
        if isinstance(frame, EagerFrame):
            return compare(frame)
        keys = {
            key.name: str if self.trend and key in self.set else key for key in self.by + self.set
        }
        return frame.defer(lambda: compare(frame), {**keys, **features, **self.score_types})


def validate_comparison_options(
    df: Any,
    set: Names,
    *,
    unit: Names | None,
    reference: Hashable | None,
    by: Names | None,
    strata: Names | None,
    trend: bool,
    weight: Hashable | None = None,
    n: Hashable | None = None,
    min_count: float,
    adjust: Adjust,
    level: float,
) -> ComparisonOptions:
    check_literal("adjust", adjust, Adjust)
    min_count, level = check_number("min_count", min_count, 0), check_level(level)
    resolver = ColumnResolver(df)
    sets, groups = resolver.resolve_keys("set", set), resolver.resolve_keys("by", by)
    check_flags(trend=trend)
    if trend and len(sets) > 1:
        raise ValueError(f"trend=True requires one column, got {set=}.")
    stratum_keys = resolver.resolve_keys("strata", strata) if resolver.list_names(strata) else ()
    units = () if unit is None else resolver.resolve_keys("unit", unit, shared=resolver.keys)
    weights, counts = (
        None if name is None else resolver.resolve_counts(parameter, name)
        for parameter, name in (("weight", weight), ("n", n))
    )
    options = ComparisonOptions(
        resolver,
        groups,
        sets,
        stratum_keys,
        units,
        reference,
        min_count,
        adjust,
        level,
        trend,
        weights,
        counts,
        has_integer_counts=n is None
        or resolver.frame.get_type(resolver.find_column("n", n)) != "float",
    )
    options.build_reference_lookup(resolver.frame)  # A lazy call must fail now on a wrong type.
    return options
