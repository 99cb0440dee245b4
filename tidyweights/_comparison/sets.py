"""Comparing the sets of a table of counts."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy import sparse

from tidyweights._backends.numpy.evaluator import Evaluator
from tidyweights._backends.numpy.factorize import FactorizedKeys, combine_keys, has_duplicates
from tidyweights._backends.numpy.group_index import GroupIndex, factorize_columns
from tidyweights._comparison.count_matrix import sum_count_matrix
from tidyweights._comparison.design import build_design
from tidyweights._comparison.options import Adjust, ComparisonOptions, validate_comparison_options
from tidyweights._comparison.results import compare_sums, label_from_keys
from tidyweights._comparison.sums import CellSums, Sums, sum_by_cell
from tidyweights._expressions.columns import ROWS, Column, Keys, get_key_names
from tidyweights._expressions.nodes import Expression
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._expressions.totals import CountTable
from tidyweights._frames import wrap_frame
from tidyweights._frames.base import EagerFrame, LocalFrame
from tidyweights._measures.baseline import reject_proportions
from tidyweights._measures.power_sums import expand_items
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import require_unit_argument
from tidyweights._validation.types import AnyFrame, Names
lazy from tidyweights._comparison.engine import Engine


@require_unit_argument
def compare_sets[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    unit: Names | None,
    reference: Hashable | None = None,
    by: Names | None = None,
    strata: Names | None = None,
    trend: bool = False,
    min_count: float = 5,
    adjust: Adjust = "fdr",
    level: float = 0.95,
) -> FrameT:
    """Test which features each set has more or less often than the others: one row a pair.

    Pass all the counts, as rare features count towards the totals. A feature that a set lacks has
    a row if it was expected there at least once.

    Parameters
    ----------
    df
        A pandas, polars, PyArrow, DuckDB or Spark table of counts.
    set, feature
        The column, or list of columns, that identifies each. Repeated pairs are summed.
    n
        The column of counts. None counts each row as 1.
    unit
        The column or columns that identify what was sampled: a speech, a speaker, a basket. Name
        the coarsest one. None means that each counted item is an independent observation, which
        words and weighted counts are not. A unit is nested in a set: a value that recurs in
        another set is another unit, not a pairing. For pairs, use `strata`.
    reference
        Compare each set with this one instead of the rest: a value of `set`, or a tuple. It has
        no rows of its own.
    by
        Compare within each group of these columns. The adjustment is over all groups together.
    strata
        The column or columns to control for: an era, a site, or the id of a pair. Sets are compared
        only within a stratum, and the strata are pooled into one row for each pair.
    trend
        Test for a rise or fall over `set`, which is one column of numbers, dates or ordered
        categories. The rows are those of the lowest and the highest third of the units, but
        `keyness` and the p-values use all units. A unit has one value of `set`, and rows with a
        null `set` are dropped.
    min_count
        Test only the features with at least this total in their group.
    adjust
        "fdr" controls the false discovery rate, over the tests that can reach each p-value. "bh"
        is Benjamini and Hochberg's plain method. "bonferroni" controls the family-wise error rate.
    level
        The confidence level of the intervals, between 0 and 1.

    Returns
    -------
    A frame of the same type, sorted by set and falling `keyness`. After the keys come the pair's
    count `n`, the `units` that have it, its `rate` in the set and `rate_other` on the other side,
    `z_score` as from `bind_log_odds`, the columns of `bind_keyness`, and the share of each side's
    units that have the feature: `unit_rate` and `unit_rate_other`.

    Examples
    --------
    >>> from tidyweights import compare_sets, datasets
    >>> result = compare_sets(datasets.austen(chapters=True), "book", "word", unit="chapter")
    >>> result[["book", "word", "n", "units", "keyness"]].head(2).round()
       book       word    n  units  keyness
    0  Emma       emma  786     56    246.0
    1  Emma  hartfield  159     48    146.0
    """
    options = validate_comparison_options(
        df,
        set,
        unit=unit,
        reference=reference,
        by=by,
        strata=strata,
        trend=trend,
        min_count=min_count,
        adjust=adjust,
        level=level,
    )
    resolver = options.resolver
    features, counts = resolver.resolve_keys("feature", feature), resolver.resolve_counts("n", n)
    is_integer = n is None or resolver.frame.get_type(resolver.columns[-1]) != "float"
    options = replace(options, has_units=unit is not None, has_integer_counts=is_integer)
    options.reject_collisions(features=features)
    units = (
        tuple(dict.fromkeys(options.set + options.strata + options.unit)) if options.unit else ()
    )
    table = CountTable(counts, options.set, features, options.by, units, False, is_integer)

    def compare_rows(frame: Any) -> Any:
        if isinstance(frame, EagerFrame):
            return _compare_counts(frame, features, reject_proportions(table, counts, n), options)
        if not is_integer:
            _validate_on_engine(resolver, table, n)
        return _compare_on_engine(Engine(frame, replace(options, n=counts)), features)

    return cast("FrameT", options.run(compare_rows, {key.name: key for key in features}))


def _validate_on_engine(resolver: ColumnResolver, table: CountTable, n: Hashable) -> None:
    """Evaluate the check for proportions, on a row for each set."""
    scores = {"n": reject_proportions(table, table.n_i, n)}
    by, frame = frozenset(table.by), resolver.frame
    request = EvaluationRequest(
        resolver.keys,
        resolver.columns,
        by,
        table.cell,
        False,
        lambda _: scores,
        table.by + table.set,
    )
    totals = wrap_frame(
        frame.evaluate(request, "streaming" if isinstance(frame, LocalFrame) else "auto")
    )
    totals.collect(tuple(totals.columns))


def _compare_on_engine(engine: Engine, keys: Keys) -> Any:
    options, rows, names = engine.options, engine.scan(keys), get_key_names(keys)
    if options.unit:
        rows = rows.assign(y=engine.count)
        entries, (_, sizes) = engine.fetch_unit_sums(rows, rows, names, [])
    else:
        entries = engine.fetch_sums(rows, names, expand_items(engine.count), options.min_count)
        cells = np.arange(len(engine.cell_totals))
        sizes = CellSums(cells, cells, expand_items(engine.cell_totals))
    frame, keys = entries.keys, tuple(Column(i, key.name) for i, key in enumerate(keys))
    codes = factorize_columns(frame, keys)
    feature = combine_keys(codes)
    sums = Sums(
        entries.sums._replace(column=feature.codes),
        sizes._replace(column=np.zeros_like(sizes.cell)),
        np.zeros(feature.size, np.int32),
        1,
    )
    labels = label_from_keys(frame, keys, codes, feature.find_first_rows())
    return compare_sums(engine.design, sums, labels, options)


def _compare_counts(
    frame: EagerFrame, keys: Keys, counts: Expression, options: ComparisonOptions
) -> Any:
    index = GroupIndex(frame)
    codes = dict(zip(keys + options.keys, index.factorize(keys + options.keys), strict=True))
    (y,) = Evaluator(index).evaluate([counts], ROWS)
    design, units = build_design(frame, options, codes)
    feature = index.get_codes(frozenset(keys))
    labels = label_from_keys(frame, keys, [codes[key] for key in keys], feature.find_first_rows())
    feature_scope = np.zeros(feature.size, np.int32)

    if (unit := units.of_row) is None:
        entries = sum_by_cell(units.cell, feature, expand_items(y))
        cells = FactorizedKeys(entries.cell, units.cell.size)
        scope = FactorizedKeys(np.zeros_like(entries.cell), 1)
        sums = Sums(entries, sum_by_cell(cells, scope, entries.values), feature_scope, 1)
    else:
        if has_duplicates([unit, feature]):
            pairs = combine_keys([unit, feature])
            rows = pairs.find_first_rows()
            y, unit, feature = np.bincount(pairs.codes, y), unit.take(rows), feature.take(rows)
        matrix = sparse.coo_array((y, (unit.codes, feature.codes)), (unit.size, feature.size))
        sizes = sparse.coo_array(np.bincount(unit.codes, y, unit.size)[:, None])
        sums = sum_count_matrix(matrix, sizes, feature_scope, units.cell)
    return compare_sums(design, sums, labels, options)
