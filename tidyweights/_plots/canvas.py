"""The grid of panels, in a new figure or the caller's. All lengths are in inches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib import pyplot
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure, FigureBase, SubFigure

from tidyweights._plots.colors import GRID_COLOR, TEXT_COLOR
from tidyweights._plots.text_layout import (
    LABEL_SIZE,
    TITLE_SIZE,
    get_text_options,
    measure_height,
    measure_width,
    wrap_text,
)

#: An Axes for each panel, or a figure to add the panels to.
type Target = "Axes | Sequence[Axes] | NDArray[Any] | Figure | SubFigure | None"

_MAX_LABEL_WIDTH, _ROW_GAP, _MARGINS, _MAX_COLUMN_COUNT = 2.6, 0.055, 0.4, 6


class Canvas:
    """`counts[i]` panels for group i, which starts a row. In a new figure each is `width` wide."""

    def __init__(self, ax: Target, counts: Sequence[int], width: float) -> None:
        self._is_new, total = ax is None, sum(counts)
        columns = total if total <= 3 else 2 if total == 4 else 3 + (total > 9)
        self._column_count = columns = (
            min(max(counts), _MAX_COLUMN_COUNT) if counts[1:] else columns
        )
        first_rows = np.cumsum([0, *(-(-count // columns) for count in counts)]).tolist()
        self._row_count = first_rows.pop()
        self._cells = [
            y * columns + i for y, n in zip(first_rows, counts, strict=True) for i in range(n)
        ]
        # The figure or subfigure that contains only these panels, if there is one.
        self._container: Any = None
        self.panels: list[Axes]
        if ax is None or isinstance(ax, FigureBase):
            self._container = _create_figure() if ax is None else _prepare_figure(ax)
            grid = self._container.add_gridspec(self._row_count, columns)
            self.panels = [self._container.add_subplot(grid[cell]) for cell in self._cells]
        else:
            self.panels = _list_axes(ax, total)
        self._first_panels = [self.panels[i] for i in np.cumsum([0, *counts[:-1]])]
        self.width, self.max_label_width = width, _MAX_LABEL_WIDTH
        self._reserved_width = self._title_height = 0.0
        if not self._is_new:
            self.width = max(1, min(map(_measure_cell_width, self.panels)) - _MARGINS)
            self.max_label_width = min(_MAX_LABEL_WIDTH, self.width / 2)
        for axes in self.panels:
            axes.spines[:].set_visible(False)
            axes.tick_params(which="both", length=0, labelsize=LABEL_SIZE, labelcolor=TEXT_COLOR)
            axes.grid(False)
            axes.set_axisbelow(True)

    def set_row_labels(
        self, labels: Sequence[Sequence[str]], *, shared: bool = False
    ) -> tuple[list[Any], float]:
        """Label each panel's rows, or the first column's if `shared`. Return y and the height."""
        texts = {label: wrap_text(label, self.max_label_width) for label in set().union(*labels)}
        shared = shared and self._container is not None
        max_width = max(map(measure_width, texts.values()), default=0)
        self.reserve_width(max_width / self._column_count if shared else max_width)
        heights = [np.array([measure_height(texts[x]) + _ROW_GAP for x in xs]) for xs in labels]
        positions = [np.cumsum(height) - height / 2 for height in heights]
        total_height = max(float(height.sum()) for height in heights) + _ROW_GAP
        for axes, cell, y, names in zip(self.panels, self._cells, positions, labels, strict=True):
            ticks = [] if shared and cell % self._column_count else [texts[x] for x in names]
            axes.set_yticks(y[: len(ticks)], ticks, **get_text_options(*ticks))
            axes.set_ylim(total_height - _ROW_GAP / 2, -_ROW_GAP / 2)
            axes.locator_params(axis="x", nbins=max(2, int(self.width / 0.55)))
        return positions, total_height

    def label_bars(self, axes: Axes, bars: Any, texts: list[str], max_value: float) -> None:
        """Write each bar's value at its end, instead of an axis."""
        box = {"facecolor": axes.get_facecolor(), "linewidth": 0, "pad": 0.5}
        options = {"size": LABEL_SIZE - 1, "color": TEXT_COLOR, **get_text_options()}
        axes.bar_label(bars, texts, padding=3, bbox=box, **options)
        axes.set_xlim(0, (max_value or 1) / max(0.4, 1 - 0.45 / self.width))
        axes.set_xticks([])

    def reserve_width(self, width: float) -> None:
        """Reserve space beside the data of each panel."""
        self._reserved_width += width
        self.width -= 0 if self._is_new else width

    def set_title(self, axes: Axes, text: str, *, fraction: float = 1, **options: Any) -> None:
        """Set a title that is wrapped to a `fraction` of the panel's width."""
        options = {"loc": "left", "weight": "bold", "size": TITLE_SIZE, **options}
        text = wrap_text(text, self.width * fraction, TITLE_SIZE, options["weight"])
        self._title_height = max(self._title_height, measure_height(text, TITLE_SIZE))
        axes.set_title(text, **options, **get_text_options(text))

    def set_headings(self, headings: Sequence[str], *, is_suptitle: bool = False) -> None:
        """Write a heading above the titles of each group, or one as the figure's title."""
        is_suptitle = is_suptitle and self._container is not None
        width = self.width * (self._column_count if is_suptitle else 1)
        texts = [wrap_text(text, width, TITLE_SIZE + 1, "bold") for text in headings]
        offset = (0, 72 * self._title_height + 10)
        for axes, text in zip(self._first_panels, texts, strict=False):
            options = {"weight": "bold", "size": TITLE_SIZE + 1, **get_text_options(text)}
            if is_suptitle:
                self._container.suptitle(text, **options)
            else:
                axes.annotate(text, (0, 1), offset, "axes fraction", "offset points", **options)
        self._title_height += max((measure_height(x, TITLE_SIZE) + 0.15 for x in texts), default=0)

    def finish_figure(self, panel_height: float, *x_label_lines: str) -> Figure:
        """Label the x axis, and set the size of a new figure."""
        is_shared = self._container and len(self.panels) > 1
        width = self.width * (self._column_count if is_shared else 1)
        text = "\n".join(wrap_text(line, width, TITLE_SIZE) for line in x_label_lines)
        setters = [self._container.supxlabel] if is_shared else [x.set_xlabel for x in self.panels]
        for set_label in setters if text else ():
            set_label(text, size=TITLE_SIZE, **get_text_options(text))
        figure: Any = self.panels[0].get_figure(root=True)
        if self._is_new:
            height = self._row_count * (panel_height + self._title_height + 0.5) + 0.15
            width = self._column_count * (self.width + self._reserved_width + _MARGINS)
            figure.set_size_inches(width, height + measure_height(text, TITLE_SIZE))
        return figure  # type: ignore[no-any-return]


def draw_grid(axes: Axes, axis: Any) -> None:
    axes.grid(axis=axis, color=GRID_COLOR, linewidth=0.8)


def _list_axes(ax: Any, count: int) -> list[Any]:
    panels: list[Any] = np.ravel(np.array(ax, dtype=object)).tolist()
    if not all(isinstance(panel, Axes) for panel in panels):
        raise TypeError(f"ax={ax!r:.60} must be a matplotlib Axes, a list of them, or a figure.")
    if len(panels) < count:
        raise ValueError(
            f"`ax` has {len(panels)} Axes, but the plot has {count} panel(s). Pass an Axes for "
            "each, or an empty figure or subfigure."
        )
    return panels[:count]


def _create_figure() -> Any:
    figure: Any = pyplot.figure(layout="constrained")
    figure.get_layout_engine().set(h_pad=0.08, w_pad=0.08, hspace=0, wspace=0)
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)  # A notebook would show it twice: as a result and as an open figure.
    return figure


def _prepare_figure(figure: Any) -> Any:
    """Check that `figure` is empty, and give it a layout engine if it has none."""
    if figure.axes:
        raise ValueError(
            "`ax` is a figure that already has Axes. Pass those, or an empty figure or subfigure."
        )
    root = figure.get_figure(root=True)
    if not root.axes and root.get_layout_engine() is None:
        root.set_layout_engine("constrained")
    return figure


def _measure_cell_width(axes: Any) -> float:
    """Return the width of the panel's cell in the caller's grid, or else of the panel."""
    cell, figure = axes.get_subplotspec(), axes.figure
    if cell is None or cell.get_topmost_subplotspec() != cell:
        return float(axes.bbox.width / figure.dpi)
    ratios = np.array(cell.get_gridspec().get_width_ratios())
    return float(ratios[cell.colspan].sum() / ratios.sum() * figure.bbox.width / figure.dpi)
