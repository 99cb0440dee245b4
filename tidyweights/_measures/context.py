"""The resolved columns of a verb's call, and the evaluation of its measure."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import cast

from tidyweights._expressions.columns import Keys
from tidyweights._expressions.request import EvaluationRequest, Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import check_flags, check_literal
from tidyweights._validation.types import Backend, Names

type Measure = Callable[[CountTable], Scores]


class MeasureContext[FrameT](ColumnResolver):
    def __init__(
        self,
        df: FrameT,
        set: Names,
        feature: Names,
        n: Hashable | None,
        by: Names | None,
        unit: Names | None = None,
    ) -> None:
        super().__init__(df)
        self.set = self.resolve_keys("set", set)
        self.feature = self.resolve_keys("feature", feature)
        self.n, self.n_name = self.resolve_counts("n", n), n
        self.has_integer_counts = n is None or self.frame.get_type(self.columns[-1]) in (
            "integer",
            "boolean",
        )
        self.by = self.resolve_keys("by", by)
        #: A unit is nested in a set, so its values may recur in other sets.
        self.unit: Keys = ()
        if unit is not None:
            keys = self.resolve_keys("unit", unit, shared=self.set + self.by)
            self.unit = tuple(dict.fromkeys(self.set + keys))

    def build_table(self, *, is_unique: bool = False) -> CountTable:
        return CountTable(
            self.n, self.set, self.feature, self.by, self.unit, is_unique, self.has_integer_counts
        )

    def bind(
        self,
        measure: Measure,
        suffix: str = "",
        assume_unique: bool = False,
        backend: Backend = "auto",
        result_keys: Keys = (),
    ) -> FrameT:
        """Add the columns of `measure`, or return them for each combination of `result_keys`."""
        if not isinstance(suffix, str):
            raise TypeError(f"{suffix=} must be a string, such as '_2'.")
        check_flags(assume_unique=assume_unique)
        check_literal("backend", backend, Backend)

        @cache
        def build_scores(is_unique: bool) -> Scores:
            scores = measure(self.build_table(is_unique=is_unique))
            return {name + suffix: score for name, score in scores.items()}

        advice = "" if result_keys else ", or pass `suffix`"
        self.reject_collisions(*build_scores(True), among=result_keys or None, advice=advice)
        by, cell = frozenset(self.by), self.build_table().cell
        request = EvaluationRequest(
            self.keys, self.columns, by, cell, assume_unique, build_scores, result_keys
        )
        return cast("FrameT", self.frame.evaluate(request, backend))
