"""The colors of sets and features."""

from collections.abc import Mapping, Sequence
from typing import Any

lazy from matplotlib.colors import is_color_like, to_rgb, to_rgba

from tidyweights._plots.key_index import KeyIndex

#: A matplotlib color, a list of them, or a mapping from set to color.
Colors = str | Sequence[Any] | Mapping[Any, Any] | None

TEXT_COLOR, MUTED_COLOR, GRID_COLOR = "#333333", "#A6A6A6", "#E6E6E6"

# Okabe and Ito's six darker colorblind-safe colors, then six of Paul Tol's.
_PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#117733", "#AA4499", "#CC6677"),
)


def assign_colors(colors: Colors, index: KeyIndex, codes: Any = None) -> dict[int, Any]:
    """Map `codes`, by default all of `index`, to colors. A list is applied cyclically."""
    codes = range(len(index)) if codes is None else codes
    palette: list[Any]
    if colors is None:
        palette = [[shade * x for x in to_rgb(color)] for shade in (1, 0.6) for color in _PALETTE]
    elif is_color_like(colors) or isinstance(colors, str) or not hasattr(colors, "__len__"):
        palette = [colors]
    else:
        palette = list(colors.values() if isinstance(colors, Mapping) else colors)
    for color in palette or [colors]:
        if not is_color_like(color):
            raise ValueError(
                f"`colors` contains {color!r}, which is not a color. Pass one such as 'navy' or "
                "'#0072B2', a list of them, or a mapping from name to color."
            )
    palette = [*map(to_rgba, palette)]
    if not isinstance(colors, Mapping):
        return {code: palette[i % len(palette)] for i, code in enumerate(codes)}
    by_code = dict(zip((index.find_code("colors", key) for key in colors), palette, strict=True))
    if {*by_code} == {None}:
        index.require_codes("colors", colors)
    return {code: by_code.get(code, to_rgba(MUTED_COLOR)) for code in codes}
