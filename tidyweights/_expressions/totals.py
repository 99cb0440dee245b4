"""The totals of a count table, under the papers' symbols."""

from dataclasses import dataclass, field
from functools import cached_property

from tidyweights._expressions.columns import GRAND_TOTAL, ROWS, GroupingSet, Keys
from tidyweights._expressions.nodes import Expression, Total, clip_lower, where


@dataclass
class CountTable:
    """The counts `n` of the rows, with the keys to total them by."""

    n: Expression
    set: Keys
    feature: Keys
    by: Keys
    #: The sampling unit's keys, `set` included. Empty if each counted item is independent.
    unit: Keys
    #: Whether each combination of all these keys has at most one row.
    is_unique: bool
    #: Whether the counts are integers, whose sums are exact in any order.
    has_integer_counts: bool
    _totals: dict[tuple[Expression, GroupingSet], Expression] = field(
        default_factory=dict, init=False
    )

    @cached_property
    def cell(self) -> GroupingSet:
        return frozenset(self.by + self.set + self.unit + self.feature)

    def total(self, value: Expression, *keys: Keys) -> Expression:
        """Sum `value` within the groups of `keys` and `by`.

        So `total(n_i)` adds each set's total once, however many rows the set has. A set or
        feature with no counts must add 0: a back end may have a group for an unused category.
        """
        target = self._normalize_grouping(frozenset(self.by).union(*keys))
        source = self._normalize_grouping(value.grouping | target)
        if source == target:
            return where(value, 1, 0) if value.is_condition else value
        if self.has_integer_counts and isinstance(value, Total) and value.addend is self.n:
            return self.total(self.n, *keys)  # The same sum, one stage earlier.
        return self._totals.setdefault((value, target), Total(value, source, target))

    def total_across_groups(self, value: Expression) -> Expression:
        """Return `total(value)`, summed over the `by` groups too."""
        return Total(
            value, self._normalize_grouping(value.grouping | frozenset(self.by)), GRAND_TOTAL
        )

    def subtract_y(self, total: Expression) -> Expression:
        """Return `total - y`, clipped at 0 because floating-point sums depend on their order."""
        return total - self.y if self.y is self.n else clip_lower(total - self.y, 0)

    def _normalize_grouping(self, keys: GroupingSet) -> GroupingSet:
        return ROWS if keys >= ROWS or (self.is_unique and keys >= self.cell) else keys

    @cached_property
    def y(self) -> Expression:
        """The pair's count."""
        return self.total(self.n, self.set, self.feature)

    @cached_property
    def y_w(self) -> Expression:
        """The feature's total."""
        return self.total(self.n, self.feature)

    @cached_property
    def n_i(self) -> Expression:
        """The set's total."""
        return self.total(self.n, self.set)

    @cached_property
    def y_u(self) -> Expression:
        """The feature's count in the unit."""
        return self.total(self.n, self.unit, self.feature)

    @cached_property
    def n_u(self) -> Expression:
        """The unit's total."""
        return self.total(self.n, self.unit)

    @cached_property
    def N(self) -> Expression:
        """The grand total. It sums `n_i`, so that it equals `n_i` exactly if there is one set."""
        return self.total(self.n_i)

    @cached_property
    def has_baseline(self) -> Expression:
        """Whether the table has counts outside this set, and outside this feature."""
        if self.has_integer_counts:
            return (self.n_i < self.N) & (self.y_w < self.N)
        return (self.K > 1) & (self.W > 1) & (self.n_i < self.N)

    @cached_property
    def K(self) -> Expression:
        """The number of sets with a positive total."""
        return self.total(self.n_i > 0)

    @cached_property
    def W(self) -> Expression:
        """The number of features with a positive total."""
        return self.total(self.y_w > 0)

    @cached_property
    def d_w(self) -> Expression:
        """The number of sets in which the feature has a positive count."""
        return self.total(self.y > 0, self.feature)
