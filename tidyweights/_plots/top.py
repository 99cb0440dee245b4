"""Bar charts of each set's highest-scoring features."""

from collections.abc import Hashable

import numpy as np
lazy from matplotlib.figure import Figure

from tidyweights._measures.context import MeasureContext
from tidyweights._plots.canvas import Canvas, Target, draw_grid
from tidyweights._plots.colors import TEXT_COLOR, Colors, assign_colors
from tidyweights._plots.table import MAX_PANEL_COUNT, PlotTable
from tidyweights._plots.text_layout import format_axis_label
from tidyweights._tables.top_features import reject_p_value_score
from tidyweights._validation.options import check_flags
from tidyweights._validation.types import AnyFrame, Names


def plot_top(
    df: AnyFrame,
    set: Names,
    feature: Names,
    score: Hashable | None = None,
    k: int = 10,
    *,
    lowest: bool = False,
    by: Names | None = None,
    colors: Colors = None,
    ax: Target = None,
) -> Figure:
    """Draw each set's `k` best features as bars, in a panel with its own order and scale.

    A reference set, whose scores are all 0, has no panel.

    Parameters
    ----------
    df, set, feature, score, k, lowest
        As in `top_features`, for at most 24 panels of 100 bars.
    by
        The columns that `df` was scored by. Each group gets a row of panels.
    colors
        One color, a list in the sets' order, or a mapping from set to color (others are gray).
    ax
        A matplotlib Axes for each panel, or an empty figure or subfigure. By default, a new figure.

    Examples
    --------
    >>> from tidyweights import bind_log_odds, datasets, plot_top
    >>> scored = datasets.austen().pipe(bind_log_odds, "book", "word")
    >>> plot_top(scored, "book", "word").axes[0].get_title(loc="left")
    'Emma'
    """
    check_flags(lowest=lowest)
    context = MeasureContext(df, set, feature, None, by)
    score = context.resolve_score(score).name
    if not lowest:
        reject_p_value_score(score, context.frame.names, "or pass lowest=True")
    table = PlotTable(context)
    scores = table.scores[score]
    if score == "n":  # As in `top_features`, the counts of a duplicate pair are summed.
        pairs = table.frame.factorize(context.keys).codes
        scores = table.scores[score] = np.bincount(pairs, np.nan_to_num(scores))[pairs] + 0 * scores
    cells = table.groups.codes * len(table.sets) + table.sets.codes
    is_drawn = np.isin(cells, cells[np.abs(scores) > 0]) | ~(np.abs(scores) > 0).any()
    groups, headings = table.split_groups(is_drawn & ~np.isnan(scores), f"a value in {score!r}")
    sets = table.split_sets(groups, MAX_PANEL_COUNT)
    codes = [code for group in sets for code in group]
    sign = -1 if lowest else 1
    panels = [table.select_top(rows, score, k, sign) for group in sets for rows in group.values()]
    if np.isinf(scores[np.concatenate(panels)]).any():
        raise ValueError(f"{score=} contains an infinite value. Drop those rows.")
    palette, titles = assign_colors(colors, table.sets), table.sets.format_labels(codes)

    canvas = Canvas(ax, [*map(len, sets)], width=2.2 if len(panels) > 1 else 3.2)
    positions, height = canvas.set_row_labels([*map(table.format_features, panels)])
    for i, axes in enumerate(canvas.panels):
        axes.barh(positions[i], scores[panels[i]], height=0.15, color=palette[codes[i]])
        axes.axvline(0, color=TEXT_COLOR, linewidth=0.8)
        draw_grid(axes, "x")
        canvas.set_title(axes, titles[i])
    canvas.set_headings(headings)
    return canvas.finish_figure(height, format_axis_label(score))
