"""Bar charts of the prior and the posterior over sets, given one feature."""

from collections.abc import Hashable

import numpy as np
lazy from matplotlib.figure import Figure

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._expressions.nodes import where
from tidyweights._measures.context import MeasureContext
from tidyweights._measures.information_weight import InformationWeight, compute_posterior
from tidyweights._plots.canvas import Canvas, Target
from tidyweights._plots.colors import MUTED_COLOR, Colors, assign_colors
from tidyweights._plots.table import MAX_SET_COUNT, PlotTable, is_comparison
from tidyweights._validation.lookup_tables import build_value_lookup
from tidyweights._validation.types import AnyFrame, Names

_TITLES = ("Prior: share of all counts", "Posterior: given the feature")


def plot_information(
    df: AnyFrame,
    set: Names,
    feature: Names,
    value: Hashable,
    n: Hashable | None = "n",
    *,
    prior_strength: float = 0.1,
    by: Names | None = None,
    colors: Colors = None,
    ax: Target = None,
) -> Figure:
    """Draw each set's probability before and after seeing one feature, with the feature's `iw`.

    Numbers, dates and ordered categories keep their order. Other sets are sorted by posterior.

    Parameters
    ----------
    df, set, feature, n, prior_strength
        As in `bind_information_weight`, with at most 60 sets.
    value
        The feature to draw: a value of `feature`, or a tuple for several columns.
    by, colors, ax
        As in `plot_top`. Each group that has the feature has two panels.

    Examples
    --------
    >>> from tidyweights import datasets, plot_information
    >>> plot_information(datasets.austen(), "book", "word", "ship").get_suptitle()
    'ship: information weight 1.18 nats'
    """
    context = MeasureContext(df, set, feature, n, by)
    if is_comparison(context):
        raise ValueError(
            "df has the columns 'rate' and 'rate_other', so it is a comparison, whose counts are "
            "incomplete. Pass the original counts, or use `plot_rates`."
        )
    weight, table = InformationWeight(context, prior_strength), PlotTable(context)
    (code,) = table.features.require_codes("value", [value])
    match = build_value_lookup("value", value, table.frame, context.feature)
    t = context.build_table()
    y, P0 = t.total(where(match > 0, t.n, 0), t.set), t.n_i / t.N
    P = where(t.total(y) > 0, compute_posterior(y, t.total(y), P0, weight.s), P0)
    prior, posterior, iw = evaluate_columns(table.frame, P0, P, weight(t)[0])
    matches = np.flatnonzero(table.features.codes == code)
    group_iw = dict(zip(table.groups.codes[matches], iw[matches], strict=True))
    is_drawn = (prior > 0) & np.isin(table.groups.codes, [*group_iw])
    groups, headings = table.split_groups(is_drawn, "a positive count")
    sets = table.split_sets(groups, MAX_SET_COUNT)
    groups = [np.array([rows[0] for rows in group.values()]) for group in sets]
    if not table.sets.is_ordered:
        groups = [rows[np.lexsort([-prior[rows], -posterior[rows]])] for rows in groups]
    palette, set_codes = assign_colors(colors, table.sets), table.sets.codes

    canvas = Canvas(ax, [2] * len(groups), width=2.8)
    panels = [rows for rows in groups for _ in _TITLES]
    labels = [table.sets.format_labels(set_codes[rows]) for rows in panels]
    positions, height = canvas.set_row_labels(labels, shared=True)
    max_share = np.maximum(prior, posterior)[is_drawn].max()
    for i, (axes, rows) in enumerate(zip(canvas.panels, panels, strict=True)):
        shares = (posterior if i % 2 else prior)[rows]
        color = [palette[x] for x in set_codes[rows]] if i % 2 else MUTED_COLOR
        bars = axes.barh(positions[i], shares, height=0.15, color=color)
        canvas.label_bars(axes, bars, [f"{share:.1%}" for share in shares], max_share)
        canvas.set_title(axes, _TITLES[i % 2], weight="normal")
    (name,) = table.features.format_labels([code])
    names = [f"{name} ({heading})" for heading in headings] or [name]
    weights = [group_iw[table.groups.codes[rows[0]]] for rows in groups]
    headings = [
        f"{x}: information weight {w:.3g} nats" for x, w in zip(names, weights, strict=True)
    ]
    canvas.set_headings(headings, is_suptitle=len(groups) == 1)
    return canvas.finish_figure(height)
