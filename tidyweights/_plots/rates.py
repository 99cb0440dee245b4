"""Bar and line charts of a few features' rates across sets."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd
lazy from matplotlib import dates, ticker
lazy from matplotlib.figure import Figure

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._measures.context import MeasureContext
from tidyweights._plots import text_layout
from tidyweights._plots.canvas import Canvas, Target, draw_grid
from tidyweights._plots.colors import TEXT_COLOR, Colors, assign_colors
from tidyweights._plots.table import MAX_SET_COUNT, PlotTable, is_comparison, list_features
from tidyweights._validation.types import AnyFrame, Names

MAX_FEATURE_COUNT, MAX_UNSMOOTHED_COUNT = 12, 30


class _Rates(NamedTuple):
    """The rates in one `by` group."""

    set_codes: IntArray
    set_sizes: Array
    #: Features x sets, with NaN where unknown.
    values: Array
    #: For each feature, the rate that all sets were compared with, or NaN.
    baselines: Array


def plot_rates(
    df: AnyFrame,
    set: Names,
    feature: Names,
    values: Hashable | Iterable[Hashable],
    n: Hashable | None = "n",
    *,
    by: Names | None = None,
    colors: Colors = None,
    ax: Target = None,
) -> Figure:
    """Draw the rates of some features across the sets, in the sets' order.

    If the sets are numbers or dates, each feature is a line, or points and a smoothed line above
    30 sets. Otherwise it is a panel of bars, for at most 60 sets.

    Parameters
    ----------
    df, set, feature, n
        An unfiltered table of counts or `compare_*` result, and its columns. A result's `rate` is
        used, and its reference is a dashed line.
    values
        A value of `feature`, or a list of up to 12. A tuple is one feature with several columns.
    by, colors, ax
        As in `plot_top`, but lines are colored by feature.

    Examples
    --------
    >>> from tidyweights import datasets, plot_rates
    >>> emma = datasets.austen(chapters=True).query("book == 'Emma' and chapter > 0")
    >>> plot_rates(emma, "chapter", "word", ["harriet", "frank"]).axes[0].get_ylabel()
    'Rate (%)'
    """
    context = MeasureContext(df, set, feature, n, by)
    has_rates = is_comparison(context)
    for name in ("rate", "rate_other") if has_rates else ():
        context.resolve_numeric(name, name)
    table, values = PlotTable(context), list_features("values", values, MAX_FEATURE_COUNT)
    advice = " A comparison lacks the features below `min_count`." if has_rates else ""
    if not (codes := table.features.require_codes("values", values, advice)):
        raise ValueError("values=[] must name at least one feature.")
    (counts,) = evaluate_columns(table.frame, context.build_table().n)
    is_drawn = np.isin(table.groups.codes, table.groups.codes[(counts > 0) | has_rates])
    groups, headings = table.split_groups(is_drawn, "a positive count")
    compute_rates = _read_rates if has_rates else _compute_rates
    rates = [compute_rates(table, rows, codes, counts[rows]) for rows in groups]

    # The unit is chosen for the rarest feature.
    peaks = np.fmax.reduce(np.hstack([np.c_[x.values, x.baselines] for x in rates]), axis=1)
    peak = peaks[peaks > 0].min(initial=1)
    scale, unit = (100, "(%)") if peak >= 0.005 else (10_000, "per 10,000")
    scale, unit = (scale, unit) if peak >= 0.000_05 else (1_000_000, "per million")
    rates = [x._replace(values=x.values * scale, baselines=x.baselines * scale) for x in rates]
    peaks, names = np.nan_to_num(peaks) * scale, table.features.format_labels(codes)
    has_baseline = any((x.baselines >= 0).any() for x in rates)
    notes = ["Dashed: the rate that it was compared with"] if has_baseline else []
    if table.sets.is_continuous and len(context.set) == 1:
        palette = assign_colors(colors, table.features, codes)
        canvas = Canvas(ax, [1] * len(rates), width=5.6)
        height, lines = _draw_lines(canvas, table, rates, names, palette, peaks.max(), unit)
    else:
        table.split_sets(groups, MAX_SET_COUNT)
        palette = assign_colors(colors, table.sets)
        canvas = Canvas(ax, [len(codes)] * len(rates), width=2.4 if len(codes) > 1 else 3.6)
        height, lines = _draw_bars(canvas, table, rates, names, palette, peaks), [f"Rate {unit}"]
    canvas.set_headings(headings)
    return canvas.finish_figure(height, *lines, *notes)


def _compute_rates(table: PlotTable, rows: IntArray, codes: list[int], n: Array) -> _Rates:
    set_codes, sets = np.unique(table.sets.codes[rows], return_inverse=True)
    sizes = np.bincount(sets, n)
    counts = [np.bincount(sets, n * (table.features.codes[rows] == code)) for code in codes]
    values = counts / np.where(sizes > 0, sizes, np.nan)
    return _Rates(set_codes, sizes, values, np.full(len(codes), np.nan))


def _read_rates(table: PlotTable, rows: IntArray, codes: list[int], n: Array) -> _Rates:
    """Read a comparison. A pair with no row is 0 only if other rows have all the occurrences."""
    set_codes, sets = np.unique(table.sets.codes[rows], return_inverse=True)
    features = table.features.codes[rows]
    rate, other = table.scores["rate"][rows], table.scores["rate_other"][rows]
    sizes = np.zeros(len(set_codes))
    np.fmax.at(sizes, sets, n / np.where(rate > 0, rate, np.nan))
    listed_counts = np.bincount(features, n)[features] - n
    is_complete = np.isclose(other * (sizes.sum() - sizes[sets]), listed_counts, 1e-9, 0)
    is_complete &= (is_complete & (other > 0)).any()  # Otherwise the sizes are unconfirmed.
    others = pd.Series(other).groupby(features)
    has_baseline = np.allclose(others.min(), others.max(), 1e-9, 0)
    has_baseline &= len(set_codes) == 1 or others.size().max() > 1
    values, baselines = np.full((len(codes), len(sizes)), np.nan), np.full(len(codes), np.nan)
    for i, code in enumerate(codes):
        if (mask := features == code).any():
            table.deduplicate_rows(rows[mask], table.sets, "rate")
            values[i] = 0 if is_complete[mask].all() else np.nan
            values[i, sets[mask]] = rate[mask]
            baselines[i] = other[mask][0] if has_baseline else np.nan
    return _Rates(set_codes, sizes, values, baselines)


def _draw_bars(
    canvas: Canvas,
    table: PlotTable,
    rates: list[_Rates],
    names: list[str],
    palette: Any,
    peaks: Any,
) -> float:
    panels = [(group, i) for group in rates for i in range(len(names))]
    labels = [table.sets.format_labels(group.set_codes) for group, _ in panels]
    positions, height = canvas.set_row_labels(labels, shared=True)
    for axes, y, (group, i) in zip(canvas.panels, positions, panels, strict=True):
        color = [palette[code] for code in group.set_codes]
        bars = axes.barh(y, np.nan_to_num(group.values[i]), height=0.15, color=color)
        canvas.label_bars(axes, bars, [*map(_format_rate, group.values[i])], peaks[i])
        if (baseline := group.baselines[i]) >= 0:
            axes.axvline(baseline, color=TEXT_COLOR, linewidth=0.8, linestyle="--")
            axes.set_xticks([baseline], [_format_rate(baseline)])
        axes.axvline(0, color=TEXT_COLOR, linewidth=0.8)
        canvas.set_title(axes, names[i])
    return height


def _format_rate(rate: float) -> str:
    if np.isnan(rate):
        return "not known"
    return f"{rate:,.0f}" if rate >= 99.5 else f"{rate:.1f}" if rate >= 1 else f"{rate:.2g}"


def _draw_lines(
    canvas: Canvas,
    table: PlotTable,
    rates: list[_Rates],
    names: list[str],
    palette: dict[int, Any],
    peak: float,
    unit: str,
) -> tuple[float, list[str]]:
    """Return the height of a panel, and the lines of the x label."""
    values = table.sets.values[0].dropna().tolist()  # Null has the last code.
    if is_time := any(hasattr(value, "year") for value in values):
        times = (pd.Timestamp(getattr(value, "start_time", value)) for value in values)
        values = [time.tz_localize(None).to_datetime64() for time in times]
    x = np.array(values, dtype=None if is_time else float)
    names = [text_layout.wrap_text(name, canvas.max_label_width * 0.8) for name in names]
    canvas.reserve_width(max(map(text_layout.measure_width, names)) + 0.9)
    notes, tick_count = {}, max(3, int(canvas.width / 0.7))
    for axes, group in zip(canvas.panels, rates, strict=True):
        if not (mask := group.set_codes < len(x)).all():
            notes["null"] = "The set with a missing value is left out"
        xs, lines = x[group.set_codes[mask]], []
        for y, baseline, color in zip(
            group.values[:, mask], group.baselines, palette.values(), strict=True
        ):
            if len(xs) > MAX_UNSMOOTHED_COUNT:
                notes["smoothing"] = "Points: each rate. Lines: a moving average."
                axes.scatter(xs, y, 7, color=color, alpha=0.35, linewidths=0)
                lines += axes.plot(xs, _smooth_rates(y, group.set_sizes[mask]), color=color, lw=2)
            else:
                lines += axes.plot(xs, y, "o-", color=color, linewidth=1.4, markersize=3.5)
            if baseline >= 0:
                axes.axhline(baseline, color=color, linewidth=0.8, linestyle="--")
        if axes is not canvas.panels[0]:
            axes.sharex(canvas.panels[0])
        axes.set_ylim(-0.03 * (peak or 1), 1.05 * (peak or 1))
        axes.set_ylabel(f"Rate {unit}", size=text_layout.TITLE_SIZE, usetex=False)
        draw_grid(axes, "y")
        if is_time:
            locator = dates.AutoDateLocator(minticks=2, maxticks=max(tick_count, 5))  # type: ignore[no-untyped-call]
            formatter = dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
            axes.xaxis.set(major_locator=locator, major_formatter=formatter)
        else:
            is_integer = bool((x == x.round()).all())
            ticks = ticker.MaxNLocator(tick_count, steps=[1, 2, 5, 10], integer=is_integer)
            axes.xaxis.set(major_locator=ticks, major_formatter="{x:.12g}")
        # Matplotlib would drop a label that starts with an underscore.
        legend = axes.legend(lines, [""] * len(lines), loc=2, bbox_to_anchor=(1, 1), frameon=False)
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set(text=name, size=text_layout.LABEL_SIZE, **text_layout.get_text_options(name))
    height = max(2 if rates[1:] else 3, sum(text_layout.measure_height(x) + 0.07 for x in names))
    return height, [text_layout.format_axis_label(table.sets.keys[0].name), *notes.values()]


def _smooth_rates(rates: Array, sizes: Array) -> Array:
    """Return a Gaussian moving average over neighboring sets, weighted by their sizes."""
    sigma = max(1.5, len(rates) / 50)
    kernel = np.exp(-0.5 * (np.arange(-int(3 * sigma), int(3 * sigma) + 1) / sigma) ** 2)
    weights = np.where(np.isnan(rates), 0, sizes)
    counts, totals = (
        np.convolve(x, kernel, "same") for x in (np.nan_to_num(rates) * weights, weights)
    )
    return np.asarray(counts / np.where(totals > 0, totals, np.nan))
