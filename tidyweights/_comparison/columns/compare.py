"""Comparing the sets of a wide table, by column and by combination of columns."""

import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from math import comb, prod
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from tidyweights._backends.numpy.factorize import IntArray
from tidyweights._backends.numpy.parallel import map_in_threads
from tidyweights._comparison.columns.counter import AtomCounter, Encoded
from tidyweights._comparison.columns.encoding import FIRST_VALUE
from tidyweights._comparison.columns.layouts import Layout
from tidyweights._comparison.columns.memory import MemoryCounter
from tidyweights._comparison.columns.refinements import score_features
from tidyweights._comparison.columns.variables import SkippedColumn, Variable, select_variables
from tidyweights._comparison.options import Adjust, validate_comparison_options
from tidyweights._comparison.results import build_result, label_from_table
from tidyweights._comparison.statistics import complete_design
from tidyweights._comparison.sums import Sums
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.forks import guard_fork
from tidyweights._validation.options import check_integer
from tidyweights._validation.progress import check_progress, track_progress
from tidyweights._validation.types import AnyFrame, Names
lazy from tidyweights._comparison.columns.engine import EngineCounter

#: The limits for `depth`: on combinations of columns, and on combinations of their values.
MAX_COMBINATIONS, MAX_CANDIDATES = 20_000, 10_000_000


@guard_fork
def compare_columns[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    columns: Names | None = None,
    *,
    unit: Names | None = None,
    bins: int | Mapping[Any, int | Sequence[Any]] = 4,
    depth: int = 1,
    reference: Hashable | None = None,
    by: Names | None = None,
    strata: Names | None = None,
    trend: bool = False,
    weight: Hashable | None = None,
    n: Hashable | None = None,
    min_count: float = 5,
    adjust: Adjust = "fdr",
    level: float = 0.95,
    progress: bool | None = None,
) -> FrameT:
    """Test which values of which columns each set's rows have more or less often than the others'.

    The result is that of `compare_sets`, with the feature in `column` and `value`. `value` is text,
    or null if missing. The null row's rate is a share of all rows, and any other of the non-null
    ones. Text that is at least 90% numbers, or dates in one format, is read as such.

    A *refinement* is a recurring integer, a tail of a range, or a combination. It has a row only
    if it differs from the rest of each row that it is part of, at `p_adjusted < 1 - level`.

    Parameters
    ----------
    df
        A pandas, polars, PyArrow, DuckDB or Spark table with an observation in each row.
    set, reference, by, strata, trend, min_count, adjust, level
        As in `compare_sets`.
    columns
        The column, or list of columns, to compare. By default all others, except for ids, lists
        and structs. A row has each item of a list. "column.field" names a field of a struct.
    unit
        What was sampled, if it is coarser than a row: the customer who placed several orders.
        By default each row is a unit. For pairs, use `strata`.
    bins
        Numbers and dates with more than ten values are cut at their quantiles into about this
        many ranges. A mapping gives a column its own count, or the edges at which its ranges end.
        To keep numeric codes whole, cast them to categories.
    depth
        2 or 3 also tests the combinations of that many columns, such as `region & version`.
    weight
        The column of each row's sampling weight. Its scale does not matter.
    n
        The column with the number of observations that each row stands for.
    progress
        Whether to show a progress bar. None shows one after two seconds in a terminal or notebook.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidyweights import compare_columns
    >>> users = pd.DataFrame({"left": [True] * 25 + [False] * 75, "logins": range(100)})
    >>> result = compare_columns(users, "left", "logins")
    >>> result.query("left and keyness > 0")[["column", "value", "rate", "rate_other"]]
       column    value  rate  rate_other
    4  logins  0 to 24   1.0         0.0
    """
    depth = check_integer("depth", depth, 1, 3)
    check_progress(progress)
    options = validate_comparison_options(
        df,
        set,
        unit=unit,
        reference=reference,
        by=by,
        strata=strata,
        trend=trend,
        weight=weight,
        n=n,
        min_count=min_count,
        adjust=adjust,
        level=level,
    )
    options.reject_collisions("column", "value")
    variables = select_variables(options.resolver, columns, bins)
    count = sum(comb(len(variables), size) for size in range(2, depth + 1))
    _check_limit(depth, count, MAX_COMBINATIONS, "columns")

    def compare_rows(frame: Any) -> Any:
        counter_type = MemoryCounter if isinstance(frame, EagerFrame) else EngineCounter
        return _compare_variables(counter_type(frame, options), variables, depth, progress)

    return cast("FrameT", options.run(compare_rows, {"column": str, "value": str}))


def _check_limit(depth: int, count: float, limit: int, noun: str) -> None:
    if count > limit:
        raise ValueError(
            f"{depth=} gives {count:,.0f} combinations of {noun}, more than the limit of "
            f"{limit:,}. Name fewer `columns`, or lower `depth`."
        )


def _compare_variables(
    counter: AtomCounter[Any], variables: list[Variable], depth: int, progress: bool | None
) -> Any:
    options, reasons = counter.options, dict[str, str]()
    design = complete_design(counter.design, counter.unit_counts, options)

    def map_items[T](function: Any, items: Sequence[T]) -> Iterator[Any]:
        results = map_in_threads(function, items, counter.local_row_count)
        return track_progress(results, len(items), "column", progress)

    def encode_variable(variable: Variable) -> Encoded[Any] | None:
        try:
            return counter.encode(variable)
        except SkippedColumn as reason:
            reasons[variable.name] = str(reason)
            return None

    encoded = [*filter(None, map_items(encode_variable, variables))]
    if not encoded:
        _report_omissions(variables, reasons, reasons.keys(), is_fatal=True)
    groups = [(column,) for column in encoded] + _list_combinations(counter, encoded, depth)
    codes: list[IntArray] = []

    def iterate_tests() -> Iterator[tuple[Layout, Sums]]:
        for layout, sums in map_items(counter.sum_tests, groups):
            codes.append(layout.codes)
            yield layout, sums

    statistics = score_features(design, iterate_tests(), options)
    features, indices = np.unique(statistics.feature, return_inverse=True)
    labels = _label_features(groups, codes, features)
    if counter.total:
        empty = {variable.name for variable in variables} - {*labels["column"]}
        reasons |= {x.name: y.ambiguity for x, y, _ in encoded if y.ambiguity}
        default = f"has no value that occurs min_count={options.min_count:g} times"
        _report_omissions(variables, dict.fromkeys(empty, default) | reasons, empty)
    return build_result(
        design, statistics._replace(feature=indices), label_from_table(labels), options
    )


def _list_combinations(
    counter: AtomCounter[Any], encoded: list[Encoded[Any]], depth: int
) -> list[Any]:
    if depth == 1:
        return []
    eligible = (x for x in encoded if not x[0].is_list and x[1].base_count > FIRST_VALUE)
    coarse = [(variable, x, counter.coarsen(x, atoms)) for variable, x, atoms in eligible]
    groups = [group for size in range(2, depth + 1) for group in combinations(coarse, size)]
    grids = [prod(encoding.base_count - 1 for _, encoding, _ in group) for group in groups]
    # Packed codes must be exact as floats, with room for the cell.
    max_grid = min(2**52, 2**62 // (len(counter.unit_counts) + 1)) // 8
    frequent_count = counter.total / max(counter.options.min_count, 1)
    count = sum(grid if grid > max_grid else min(grid, frequent_count) for grid in grids)
    _check_limit(depth, count, MAX_CANDIDATES, "values")
    return groups


def _label_features(groups: list[Any], codes: list[IntArray], features: IntArray) -> pl.DataFrame:
    """Return `column` and `value` for ascending `features`, which are numbered through `codes`."""
    starts, rows = np.cumsum([0, *map(len, codes)]), []
    for feature, index in zip(features, starts.searchsorted(features, "right") - 1, strict=True):
        pairs = zip(groups[index], codes[index][feature - starts[index]], strict=True)
        values = [encoding.labels[code] for (_, encoding, _), code in pairs]
        value = " & ".join("null" if x is None else x for x in values) if values[1:] else values[0]
        rows.append((" & ".join(variable.name for variable, _, _ in groups[index]), value))
    return pl.DataFrame(rows, {"column": str, "value": str}, orient="row")


def _report_omissions(
    variables: list[Variable], reasons: Mapping[str, str], empty: Any, is_fatal: bool = False
) -> None:
    """Warn about the columns in `reasons`, or raise if one that was named is among the `empty`."""
    listed = [variable for variable in variables if variable.name in reasons]
    lines = "".join(f"\n- {x.name!r} {reasons[x.name]}." for x in listed)
    if is_fatal or any(variable.is_named and variable.name in empty for variable in listed):
        raise ValueError(f"Some of `columns` give no rows:{lines}")
    if listed:
        package = str(Path(__file__).parents[2])
        warnings.warn(
            f"These columns were left out, or kept as text:{lines}", skip_file_prefixes=(package,)
        )
