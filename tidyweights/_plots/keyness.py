"""Log odds ratios and confidence intervals of each set's most characteristic features."""

import re
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._measures.context import MeasureContext
from tidyweights._plots.canvas import Canvas, Target, draw_grid
from tidyweights._plots.colors import TEXT_COLOR, Colors, assign_colors
from tidyweights._plots.table import MAX_PANEL_COUNT, PlotTable
from tidyweights._validation.options import check_number
from tidyweights._validation.types import AnyFrame, Names

_EFFECT_COLUMNS = ("log_odds_ratio", "conf_low", "conf_high")


class _Side(NamedTuple):
    """Rows of the table that are drawn in one color, under one title."""

    rows: IntArray
    title: str
    color: Any
    #: -1 negates the effects, so that they are those of the set on the right.
    sign: int = 1


def plot_keyness(
    df: AnyFrame,
    set: Names,
    feature: Names,
    k: int = 10,
    *,
    alpha: float = 0.05,
    by: Names | None = None,
    colors: Colors = None,
    ax: Target = None,
) -> Figure:
    """Draw the log odds ratios and intervals of each set's `k` features of highest `keyness`.

    Two sets that were compared with each other share a panel, with the later in sort order on the
    right. A single set has its underused features on the left. An infinite bound is an arrow.

    Parameters
    ----------
    df, set, feature
        The result of a `compare_*` function or of `bind_keyness`, and its key columns.
    alpha
        A marker is filled if its `p_adjusted` is below this.
    k, by, colors, ax
        As in `plot_top`.

    Examples
    --------
    >>> from tidyweights import bind_keyness, datasets, plot_keyness
    >>> two = datasets.austen(chapters=True).query("book in ['Emma', 'Persuasion']")
    >>> tested = bind_keyness(two, "book", "word", unit="chapter")
    >>> plot_keyness(tested, "book", "word").axes[0].get_title(loc="left")
    'More where book is Emma'
    """
    alpha = check_number("alpha", alpha, 0, 1)
    context = MeasureContext(df, set, feature, None, by)
    for name in ("keyness", *_EFFECT_COLUMNS, "p_adjusted"):
        if name not in context.frame.names:
            raise ValueError(
                f"df has no column {name!r}. Pass the result of `compare_sets`, `compare_texts`, "
                "`compare_columns` or `bind_keyness`."
            )
        context.resolve_numeric(name, name)
    table = PlotTable(context)
    effects = np.array([table.scores[name] for name in _EFFECT_COLUMNS])
    is_drawn = ~np.isnan(effects[1]) & (np.abs(table.scores["keyness"]) > 0)
    groups, headings = table.split_groups(is_drawn, "an interval and a nonzero 'keyness'")
    sets, palette = table.split_sets(groups, MAX_PANEL_COUNT), assign_colors(colors, table.sets)
    layout = [_build_panels(table, group, k, palette) for group in sets]
    panels = [sides for group in layout for sides in group]

    is_two_sided = any(len(sides) == 2 for sides in panels)
    canvas = Canvas(ax, [*map(len, layout)], width=4.8 if is_two_sided else 2.4)
    rows = [np.concatenate([side.rows for side in sides]) for sides in panels]
    positions, height = canvas.set_row_labels([*map(table.format_features, rows)])
    x = np.hstack([side.sign * effects[:, side.rows] for sides in panels for side in sides])
    low, high = x[np.isfinite(x)].min(initial=0), x[np.isfinite(x)].max(initial=0)
    if is_two_sided:  # Symmetric limits keep each title above its side.
        low, high = min(low, -high), max(high, -low)
    margin = (0.1 if np.isinf(x).any() else 0.04) * (high - low) or 1
    for axes, sides, ys in zip(canvas.panels, panels, positions, strict=True):
        axes.set_xlim(low - margin, high + margin)
        locations = ["right", "left"][-len(sides) :]
        for side, y, loc in zip(sides, np.split(ys, [len(sides[0].rows)]), locations, strict=False):
            is_significant = table.scores["p_adjusted"][side.rows] < alpha
            _draw_effects(axes, y, side.sign * effects[:, side.rows], is_significant, side.color)
            canvas.set_title(axes, side.title, fraction=0.47 if len(sides) == 2 else 1, loc=loc)
        axes.axvline(0, color=TEXT_COLOR, linewidth=0.8)
        draw_grid(axes, "both" if len(sides) == 2 else "x")
    canvas.set_headings(headings)
    keys = [
        f"● adjusted p < {alpha:g}",
        "○ not significant",
        *["▸ no bound"] * int(np.isinf(x).any()),
    ]
    legend = "     ".join(key.replace(" ", "\N{NO-BREAK SPACE}") for key in keys)
    return canvas.finish_figure(height, "Log odds ratio, with its confidence interval", legend)


def _build_panels(
    table: PlotTable, sets: dict[int, IntArray], k: int, palette: dict[int, Any]
) -> list[list[_Side]]:
    """Return the sides of each panel of one group, the right side first."""

    def build_side(code: int, sign: int = 1) -> _Side:
        rows = table.select_top(sets[code], "keyness", k, sign)
        (condition,) = table.sets.format_labels([code], "{} is {}", " and ")
        word, color = ("More", palette[code]) if sign > 0 else ("Less", TEXT_COLOR)
        return _Side(
            rows[sign * table.scores["keyness"][rows] > 0], f"{word} where {condition}", color
        )

    if len(sets) == 1:
        right_side, left_side = build_side(*sets), build_side(next(iter(sets)), -1)
    elif len(sets) == 2 and _are_opposite(table, *sets.values()):
        left, right = _order_pair(table, [*sets])
        right_side, left_side = build_side(right), build_side(left)._replace(sign=-1)
    else:
        return [[build_side(code)] for code in sets]
    return [[right_side, left_side._replace(rows=left_side.rows[::-1])]]


def _order_pair(table: PlotTable, codes: list[int]) -> list[int]:
    """Return the left and right set. Null is left, and ranges such as "9 to 12" sort by number."""
    values = table.sets.values[0].take(codes)
    numbers = [re.match(r"-?\d[\d,]*(\.\d+)?", str(value)) for value in values]
    starts = [float(match[0].replace(",", "")) for match in numbers if match]
    is_reversed = not table.sets.is_ordered and len(starts) == 2 and starts[0] > starts[1]
    return codes[::-1] if is_reversed or values.isna().iloc[1] else codes


def _are_opposite(table: PlotTable, first: IntArray, second: IntArray) -> bool:
    """Return whether two sets were compared with each other: their log odds ratios sum to 0."""
    codes, effect = table.features.codes, table.scores["log_odds_ratio"]
    _, i, j = np.intersect1d(codes[first], codes[second], return_indices=True)
    return bool(len(i) and np.abs(effect[first[i]] + effect[second[j]]).max() < 1e-6)


def _draw_effects(axes: Axes, y: Array, effects: Array, is_significant: Array, color: Any) -> None:
    low, high = axes.get_xlim()
    limits = low + 0.02 * (high - low), high - 0.02 * (high - low)
    axes.hlines(y, *effects[1:].clip(*limits), color=color, linewidth=1.4)
    for limit, infinity, marker in zip(limits, (-np.inf, np.inf), "<>", strict=True):
        if len(arrow_y := y[(effects[1:] == infinity).any(axis=0)]):
            axes.plot([limit] * len(arrow_y), arrow_y, marker, color=color, markersize=5)
    faces = [color if x else "white" for x in is_significant]
    axes.scatter(effects[0], y, 28, facecolors=faces, edgecolors=[color], linewidths=1.2, zorder=3)
