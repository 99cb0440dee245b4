"""Test tables, and accessors for the content of a figure."""

import io

import numpy as np
from matplotlib.colors import to_hex
from matplotlib.text import Text

import tidyweights as tw
from tests.backends import parametrize_backends

MARKUP = ["$\\nope$", "_hidden", "50% of <b>"]
DATA = {"s": np.repeat(MARKUP[:2], 3).tolist(), "f": MARKUP * 2, "n": [8, 1, 1, 2, 9, 19]}
DATA["z_score"] = [3.0, -1.0, -2.0, -3.0, 1.0, 2.0]
BLUE, RED, GRAY = "#0072b2", "#d55e00", "#a6a6a6"

#: Drawing is slow, so most tests use these back ends. `test_table` uses all.
parametrize_libraries = parametrize_backends(["pandas-categorical", "lazy-streaming", "arrow"])


def score_keyness(df, **options):
    return tw.bind_keyness(df, "s", "f", unit=None, **options)


def get_texts(figure):
    """Draw the figure, and return its texts."""
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [text.get_text() for text in figure.findobj(Text)]


def get_titles(figure):
    return [axes.get_title(loc="left") for axes in figure.axes]


def get_row_labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def get_bar_widths(axes):
    return [bar.get_width() for bar in axes.patches]


def get_bar_colors(axes):
    return [to_hex(bar.get_facecolor()) for bar in axes.patches]
