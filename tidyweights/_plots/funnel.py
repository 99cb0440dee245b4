"""A scatter plot of one set's scores against feature frequency."""

from collections.abc import Hashable, Iterable

import numpy as np
lazy from matplotlib.figure import Figure

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._measures.context import MeasureContext
from tidyweights._plots.canvas import Canvas, Target, draw_grid
from tidyweights._plots.colors import MUTED_COLOR, TEXT_COLOR, Colors, assign_colors
from tidyweights._plots.table import PlotTable, is_comparison, list_features
from tidyweights._plots.text_layout import (
    TITLE_SIZE,
    format_axis_label,
    get_text_options,
    wrap_text,
)
from tidyweights._tables.top_features import reject_p_value_score
from tidyweights._validation.types import AnyFrame, Names
lazy from tidyweights._plots.point_labels import PointLabels

MAX_LABEL_COUNT, _HIGHEST_COUNT, _LOWEST_COUNT = 40, 12, 6


def plot_funnel(
    df: AnyFrame,
    set: Names,
    feature: Names,
    value: Hashable,
    n: Hashable | None = "n",
    score: Hashable | None = None,
    *,
    labels: Hashable | Iterable[Hashable] | None = None,
    by: Names | None = None,
    colors: Colors = None,
    ax: Target = None,
) -> Figure:
    """Draw one set's scores against each feature's total count, and label the extremes.

    Run `complete_counts` before scoring to see the features that the set never uses. A
    `compare_*` result lacks some counts, so its x axis is the mean of `rate` and `rate_other`.

    Parameters
    ----------
    df, set, feature, n
        An unfiltered scored table, and its columns.
    value
        The set to draw: a value of `set`, or a tuple for several columns.
    labels
        Up to 40 features to label instead of the extremes.
    score, by, colors, ax
        As in `plot_top`. Each group has one panel.

    Examples
    --------
    >>> from tidyweights import bind_log_odds, datasets, plot_funnel
    >>> scored = datasets.austen().pipe(bind_log_odds, "book", "word")
    >>> plot_funnel(scored, "book", "word", "Persuasion").axes[0].texts[0].get_text()
    'anne'
    """
    context = MeasureContext(df, set, feature, n, by)
    score, has_rates = context.resolve_score(score).name, is_comparison(context)
    if labels is None:
        reject_p_value_score(score, context.frame.names, "or pass `labels`")
    for name in ("rate", "rate_other") if has_rates else ():
        context.resolve_column(name, name, shared=context.columns)
    table = PlotTable(context)
    y, feature_codes = table.scores[score], table.features.codes
    if has_rates:
        x = (table.scores["rate"] + table.scores["rate_other"]) / 2
    else:
        (x,) = evaluate_columns(table.frame, context.build_table().y_w)
    advice = " A comparison has no rows for its reference." if has_rates else ""
    (code,) = table.sets.require_codes("value", [value], advice)
    is_drawn = (table.sets.codes == code) & (x > 0) & np.isfinite(y)
    groups, headings = table.split_groups(is_drawn, f"{value=}, a count and a finite {score!r}")
    groups = [table.deduplicate_rows(rows, table.features, score) for rows in groups]
    requested = [] if labels is None else list_features("labels", labels, MAX_LABEL_COUNT)
    label_codes = table.features.require_codes("labels", requested)
    if len(absent := np.setdiff1d(label_codes, feature_codes[is_drawn]).astype(int)):
        raise ValueError(
            f"`labels` contains {table.features.format_labels(absent)[0]!r}, which has no score in "
            f"{value=}. To score the features that a set never uses, run `complete_counts` first."
        )
    color, points = assign_colors(colors, table.sets)[code], np.column_stack([x, y])

    canvas = Canvas(ax, [1] * len(groups), width=7)
    canvas.reserve_width(0.5)
    for axes, rows in zip(canvas.panels, groups, strict=True):
        rows = rows[np.argsort(-y[rows], kind="stable")]
        marked = rows[np.isin(feature_codes[rows], label_codes)]
        if labels is None:
            highest, lowest = rows[:_HIGHEST_COUNT], rows[::-1][:_LOWEST_COUNT]
            marked = np.concatenate([highest[y[highest] > 0], lowest[y[lowest] < 0]])
        axes.set_xscale("log")
        axes.axhline(0, color=TEXT_COLOR, linewidth=0.8)
        axes.scatter(x[rows], y[rows], 9, MUTED_COLOR, alpha=0.5, linewidths=0, rasterized=True)
        axes.scatter(x[marked], y[marked], 26, color=color, linewidths=0)
        axes.margins(0.1, 0.14)
        draw_grid(axes, "x")
        formatter = _format_percent if has_rates else "{x:,.12g}"
        axes.xaxis.set_major_formatter(formatter)
        axes.xaxis.set_minor_formatter(formatter if np.ptp(np.log10(axes.get_xlim())) < 1 else "")
        canvas.set_title(axes, table.sets.format_labels([code])[0])
        axes.set_ylabel(format_axis_label(score), size=TITLE_SIZE, **get_text_options(str(score)))
        texts = [wrap_text(text, canvas.width / 4) for text in table.format_features(marked)]
        PointLabels(axes, points[marked], texts, points[rows], is_required=labels is not None)
    canvas.set_headings(headings)
    x_label = "Mean of the rates here and elsewhere" if has_rates else "Count in all sets"
    return canvas.finish_figure(3.4 if len(groups) > 1 else 4.6, x_label)


def _format_percent(rate: float, _: object) -> str:
    return f"{100 * rate:.8f}".rstrip("0").rstrip(".") + "%"
