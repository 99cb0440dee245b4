"""Weights that are fitted on one table and applied to another."""

from collections.abc import Hashable, Mapping
from inspect import signature
from typing import Any, Literal

import numpy as np
lazy import pandas as pd

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._backends.numpy.factorize import Array
from tidyweights._expressions.columns import ROWS, Keys, format_names
from tidyweights._expressions.nodes import (
    Constant,
    ErrorTemplate,
    Lookup,
    NumericColumn,
    Require,
    clip_lower,
    where,
)
from tidyweights._expressions.request import Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._frames import is_frame, wrap_frame
from tidyweights._measures.context import MeasureContext
from tidyweights._measures.information_weight import InformationWeight
from tidyweights._measures.tf_idf import Idf, compute_l2_norm
from tidyweights._validation.lookup_tables import KeyTable, resolve_key_table
from tidyweights._validation.options import check_choice, prefix_errors
from tidyweights._validation.types import AnyFrame, Backend, Names

#: A table of up to this many rows may plausibly have only unseen features.
MAX_UNMATCHED_ROWS = 1000
#: The square of a weight times that of a count must fit into Float64.
MAX_WEIGHT = 1e100
#: The strings that `pandas.read_csv` reads as null by default.
_NULL_STRINGS = (
    *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)
#: Lookup results that are not weights.
_UNSEEN, _AMBIGUOUS = -1, -2

_CSV_ADVICE = (
    "A CSV round trip confuses null with strings such as 'null', 'NA' and '': store the weights "
    "as Parquet, or read them with keep_default_na=False."
)
_NO_MATCH = ErrorTemplate(
    "`weights` shares no feature with df, so every weight would be 0. Features match exactly: "
    "check for differences in letter case and whitespace, and check `feature`."
)


def fit_weights[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    measure: Literal["information_weight", "idf"] = "information_weight",
    by: Names | None = None,
    assume_unique: bool = False,
    backend: Backend = "auto",
    **options: Any,
) -> FrameT:
    """Learn a weight for each feature, to apply to other tables with `bind_weights`.

    Parameters
    ----------
    df, set, feature, n, by, assume_unique, backend
        As in `bind_log_odds`.
    measure
        "information_weight" gives what `bind_information_weight` multiplies a count by, and "idf"
        gives the `idf` of `bind_tf_idf`.
    **options
        That verb's own, such as `target`, `weight_power` or `scheme`.

    Returns
    -------
    A frame of the same type, with one row a feature: any `by` columns, the `feature` columns and
    `weight`. Store it as you would any table.

    Examples
    --------
    >>> from tidyweights import datasets, fit_weights
    >>> weights = fit_weights(datasets.austen(), "book", "word", measure="idf")
    >>> weights.set_index("word").weight[["the", "ship", "darcy"]].round(2).tolist()
    [0.0, 1.1, 1.79]
    """
    check_choice("measure", measure, "information_weight", "idf")
    parameters = signature(Idf if measure == "idf" else InformationWeight).parameters
    supported = [name for name in parameters if name != "context"]
    for name, value in options.items():
        if name not in supported:
            raise TypeError(
                f"{name}={value!r} is not an option of {measure=}, which takes: "
                f"{', '.join(supported)}."
            )
    context = MeasureContext(df, set, feature, n, by)
    weight = (
        Idf(**options) if measure == "idf" else InformationWeight(context, **options).compute_factor
    )
    keys = context.by + context.feature
    return context.bind(lambda t: {"weight": weight(t)}, "", assume_unique, backend, keys)


def bind_weights[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    weights: AnyFrame | Mapping[Any, float] | pd.Series,
    norm: Literal["l2", "total"] | None = None,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add `n_weighted`: each count times its feature's weight, which no other row affects.

    Parameters
    ----------
    df, set, feature, n, by, suffix, assume_unique, backend
        As in `bind_log_odds`.
    weights
        A frame with the `feature` columns and `weight`, as `fit_weights` returns, or a mapping or
        pandas Series from feature to weight. It is read at the call. A feature that it lacks
        weighs 0. If it has `by` columns, each group takes its own weights, and must have some.
    norm
        "l2" scales each set to unit length, and "total" divides by the set's total count.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidyweights import bind_weights
    >>> batch = pd.DataFrame({"doc": 1, "word": ["sea", "ship", "new"], "n": [1, 2, 9]})
    >>> bind_weights(batch, "doc", "word", weights={"sea": 3, "ship": 2}, norm="l2")
       doc  word  n  n_weighted
    0    1   sea  1         0.6
    1    1  ship  2         0.8
    2    1   new  9         0.0
    """
    check_choice("norm", norm, None, "l2", "total")
    context = MeasureContext(df, set, feature, n, by)
    lookup, has_group = _read_weights(weights, context)

    def build_scores(t: CountTable) -> Scores:
        row, weight = Constant(1, ROWS), clip_lower(lookup, 0)
        matched_count = t.total_across_groups(where(lookup >= 0, row, 0))
        unmatched_count = where(matched_count > 0, 0, t.total_across_groups(row))
        checked = Require(weight, unmatched_count <= MAX_UNMATCHED_ROWS, _NO_MATCH)
        suffix = (
            f"' has no weight, but would match a null or empty one. {_CSV_ADVICE} If it is a new "
            "feature, add it to `weights` with weight 0."
        )
        checked = Require(
            checked, lookup > _AMBIGUOUS, ErrorTemplate("The feature '", suffix, t.feature)
        )
        if has_group is not None:
            suffix = (
                f"' of by={format_names(has_group.keys)}. Fit weights for it, or drop its rows."
            )
            error = ErrorTemplate("`weights` has no rows for the group '", suffix, has_group.keys)
            checked = Require(checked, has_group > 0, error)
        if norm is None:
            return {"n_weighted": t.n * checked}
        size = compute_l2_norm(t, t.y * weight) if norm == "l2" else t.n_i
        return {"n_weighted": t.n * checked * where(size > 0, 1 / size, 0)}

    return context.bind(build_scores, suffix, assume_unique, backend)


def _read_weights(weights: Any, context: MeasureContext[Any]) -> tuple[Lookup, Lookup | None]:
    """Return each feature's weight and, if `weights` has `by` columns, whether a group has any."""
    resolver, features = resolve_key_table("weights", weights, context.feature, "weight")
    by = tuple(key for key in context.by if is_frame(weights) and key.name in resolver.frame.names)
    with prefix_errors("In `weights`: "):
        groups = resolver.resolve_keys("by", [key.name for key in by])
        column = resolver.resolve_numeric("weight", "weight")
        table = KeyTable("weights", resolver.frame.collect(resolver.columns), groups + features)
        suffix = f". It cannot be negative, null, NaN, infinite or above {MAX_WEIGHT:g}."
        error = ErrorTemplate("Column 'weight' contains the value ", suffix, value_column=column)
        weight = NumericColumn(column)
        (values,) = evaluate_columns(
            table.frame, Require(weight, (weight >= 0) & (weight <= MAX_WEIGHT), error)
        )
    table.reject_duplicates(
        f"If the weights were fitted with `by`, pass `by` here too. {_CSV_ADVICE}"
    )
    has_group = None
    if by:
        ones = np.ones(len(values))
        has_group = table._replace(columns=groups).build_lookup(
            context.frame, by, ones, is_unique=False
        )
    table, values = _add_ambiguous_keys(table, values, features)
    return table.build_lookup(
        context.frame, by + context.feature, values, default=_UNSEEN
    ), has_group


def _add_ambiguous_keys(table: KeyTable, values: Array, features: Keys) -> tuple[KeyTable, Array]:
    """Add the keys that a CSV round trip would have turned into a null or empty key of `table`."""
    frame = table.frame
    variants: list[tuple[Any, int, str | None]] = []
    for column in features:
        if frame.get_type(column) == "string":
            series, index = frame.to_pandas(column), table.columns.index(column)
            variants += [
                (row, index, text)
                for row in np.flatnonzero(series.isna())
                for text in _NULL_STRINGS
            ]
            variants += [(row, index, None) for row in np.flatnonzero(series.eq("").fillna(False))]
    if not variants:
        return table, values
    rows = np.append(np.arange(len(values)), [row for row, _, _ in variants])
    df = pd.DataFrame({i: frame.to_pandas(c).array.take(rows) for i, c in enumerate(table.columns)})
    for index in {index for _, index, _ in variants}:
        df[index] = df[index].astype("str")
        changes = {
            row: text for row, (_, i, text) in enumerate(variants, len(values)) if i == index
        }
        df.iloc[list(changes), index] = list(changes.values())
    extended = wrap_frame(df).collect(())
    columns = tuple(extended.columns[: len(table.columns)])
    first_rows = extended.factorize(columns).find_first_rows()
    values = np.append(values, np.full(len(variants), _AMBIGUOUS)).take(first_rows)
    return KeyTable("weights", wrap_frame(df.take(first_rows)).collect(()), columns), values
