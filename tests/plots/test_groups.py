"""The argument `by`."""

import numpy as np
import pandas as pd
import pytest

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import (
    BLUE,
    RED,
    get_bar_colors,
    get_bar_widths,
    get_row_labels,
    score_keyness,
)

COUNTS = pd.MultiIndex.from_product([[1, 2, 3, 4], [*"AB"], [*"xyz"]], names=[*"gsf"]).to_frame(
    False
)
SCORED = score_keyness(COUNTS.assign(n=np.random.default_rng(0).integers(1, 99, 24)), by="g")


def get_content(axes):
    points = [collection.get_offsets().tolist() for collection in axes.collections]
    return get_row_labels(axes), get_bar_widths(axes), points, axes.get_title("left")


@pytest.mark.parametrize(
    ("plot", "args", "column_count"),
    [
        (tw.plot_top, (), 2),
        (tw.plot_keyness, (), 1),
        (tw.plot_rates, ([*"xyz"],), 3),
        (tw.plot_funnel, ("A",), 1),
        (tw.plot_information, ("x",), 2),
    ],
)
def test_each_group_has_a_row_that_equals_its_own_plot(plot, args, column_count):
    panels = plot(SCORED, "s", "f", *args, by="g").axes
    assert panels[0].get_gridspec().get_geometry() == (4, column_count)
    row = panels[2 * column_count : 3 * column_count]
    expected = plot(SCORED.query("g == 3"), "s", "f", *args).axes
    assert [*map(get_content, row)] == [*map(get_content, expected)]
    assert "g: 3" in row[0].texts[-1].get_text()


def test_a_set_has_one_color_in_all_groups():
    figure = tw.plot_top(SCORED.query("g != 2 or s == 'B'"), "s", "f", by="g")
    assert [get_bar_colors(axes)[0] for axes in figure.axes] == [BLUE, RED, RED, *[BLUE, RED] * 2]
    assert [axes.get_subplotspec().rowspan.start for axes in figure.axes] == [0, 0, 1, 2, 2, 3, 3]


def test_lines_have_a_panel_for_each_group_on_common_axes():
    first, second = tw.plot_rates(SCORED.query("s == 'A' or g > 2"), "g", "f", "x", by="s").axes
    assert [axes.lines[0].get_xdata().tolist() for axes in (first, second)] == [
        [1, 2, 3, 4],
        [3, 4],
    ]
    assert (first.get_xlim(), first.get_ylim()) == (second.get_xlim(), second.get_ylim())
    assert second.get_xlim()[0] < 1


def test_too_many_groups_are_rejected():
    with raises_error(ValueError, "by='g'", "30", "24"):
        tw.plot_top(pd.DataFrame({"g": range(30), "s": 1, "f": 1, "z_score": 1}), "s", "f", by="g")
