"""Non-overlapping labels for a scatter plot, each on its point's side of zero."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from tidyweights._plots.colors import GRID_COLOR, TEXT_COLOR
from tidyweights._plots.text_layout import LABEL_SIZE, get_text_options

# A label's candidate positions: their distances from the marker in points, and their directions.
_ANGLES = np.radians([0, 180, 90, 270, *(each for each in range(0, 360, 15) if each % 90)])
_RADII = np.arange(5, 400, 6)
_DISTANCES = np.repeat(_RADII, len(_ANGLES))
_DIRECTIONS = np.tile(np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]), (len(_RADII), 1))
_ALIGNMENTS = {1: "left", 0: "center", -1: "right"}

# Penalties in points: a line crosses a label, either is near another marker, or a label covers one.
_COSTS = np.array([200, 20, 5])
_PADDING = np.array([2.4, 1])


class PointLabels(Artist):
    """Positions the labels of `points` at draw time, when the size of the panel is known.

    A label with no free position is hidden, with a warning if `is_required`.
    """

    zorder = 0  # It must be drawn before the labels.

    def __init__(
        self, axes: Axes, points: Any, names: Sequence[str], background: Any, *, is_required: bool
    ) -> None:
        super().__init__()
        self._points, self._background, self._is_required = points, background, is_required
        self._labels, self._lines = [], []
        offset: dict[str, Any] = {"textcoords": "offset points", "in_layout": False}
        for xy, name in zip(points, names, strict=True):
            style: dict[str, Any] = {"ha": "center", "va": "center", **get_text_options(name)}
            style |= {"size": LABEL_SIZE, "color": TEXT_COLOR}
            if "\n" in name:  # A box separates its lines from adjacent labels.
                style["bbox"] = {"facecolor": GRID_COLOR, "alpha": 0.6, "linewidth": 0, "pad": 1}
            self._labels.append(axes.annotate(name, xy, (0, 0), **offset, **style))
            line = {"arrowstyle": "-", "color": TEXT_COLOR, "lw": 0.5, "shrinkA": 0, "shrinkB": 2}
            self._lines.append(axes.annotate("", xy, (0, 0), **offset, arrowprops=line))
        self.set_in_layout(False)
        axes.add_artist(self)

    def draw(self, renderer: Any) -> None:
        """Assign each label in turn its free position of lowest cost. Lengths are in points."""
        axes: Any = self.axes
        scale = renderer.points_to_pixels(1)
        markers = axes.transData.transform(self._points) / scale
        background = (
            np.unique((axes.transData.transform(self._background) / scale / 3).round(), axis=0) * 3
        )
        zero = axes.transData.transform((1, 0))[1] / scale
        panel = axes.bbox.get_points() / scale
        # The lower left and upper right corners of the markers, then of the labels.
        boxes = np.stack([markers - 2.5, markers + 2.5], axis=1)
        leaders = np.empty((0, 2))

        for marker, label, line in zip(markers, self._labels, self._lines, strict=True):
            label.set_visible(True)
            half_size = label.get_window_extent(renderer).size / scale / 2
            offsets = _DIRECTIONS * _DISTANCES[:, None]
            centers = offsets + half_size * np.sign(_DIRECTIONS.round(6))
            low, high = marker + centers - half_size, marker + centers + half_size
            is_free = (low >= panel[0]).all(axis=1) & (high <= panel[1]).all(axis=1)
            is_free &= low[:, 1] > zero + 1 if marker[1] >= zero else high[:, 1] < zero - 1
            is_free &= ~_find_overlaps(
                low - _PADDING, high + _PADDING, boxes[:, 0], boxes[:, 1]
            ).any(axis=1)

            min_cost, best, others = np.inf, None, markers[(markers != marker).any(axis=1)]
            for candidate in np.flatnonzero(is_free):
                if _DISTANCES[candidate] >= min_cost:
                    break
                box = low[candidate, None], high[candidate, None]
                path = np.linspace(marker, marker + offsets[candidate], _DISTANCES[candidate] // 3)
                hits = _find_overlaps(path[2:], path[2:], boxes[:, 0], boxes[:, 1]).any(axis=0)
                near_count, crossing_count = hits[: len(markers)].sum(), hits[len(markers) :].sum()
                crossing_count += _find_overlaps(*box, leaders, leaders).any()
                near_count += _find_overlaps(box[0] - 7, box[1] + 7, others, others).sum()
                hidden_count = _find_overlaps(*box, background, background).sum()
                cost = _DISTANCES[candidate] + _COSTS @ [crossing_count, near_count, hidden_count]
                if cost < min_cost:
                    min_cost, best, leader = cost, candidate, path

            label.set_visible(best is not None)
            line.set_visible(bool(best is not None and _DISTANCES[best] > _RADII[0]))
            if best is not None:
                label.set_position(centers[best])
                label.set(multialignment=_ALIGNMENTS[np.sign(_DIRECTIONS[best, 0].round(6))])
                line.set_position(offsets[best])
                boxes = np.concatenate([boxes, [[low[best], high[best]]]])
                leaders = np.concatenate([leaders, leader[1:]])
            elif self._is_required:
                advice = "Pass fewer `labels`, or enlarge the figure."
                warnings.warn(
                    f"No space for the label {label.get_text()!r}. {advice}", stacklevel=2
                )


def _find_overlaps(low: Any, high: Any, other_low: Any, other_high: Any) -> Any:
    """Return whether each box overlaps each other box, as a matrix. A box may be a point."""
    return ((low[:, None] <= other_high) & (high[:, None] >= other_low)).all(axis=2)
