"""Behavior common to all plots: `ax`, `colors`, `by` and text layout."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import DATA, GRAY, MARKUP, get_bar_colors, score_keyness

SCORED = score_keyness(pd.DataFrame(DATA))
#: Each plot, with the number of its panels.
PLOTS = {
    "top": (lambda **options: tw.plot_top(SCORED, "s", "f", **options), 2),
    "keyness": (lambda **options: tw.plot_keyness(SCORED, "s", "f", **options), 1),
    "rates": (lambda **options: tw.plot_rates(SCORED, "s", "f", MARKUP, **options), 3),
    "funnel": (lambda **options: tw.plot_funnel(SCORED, "s", "f", MARKUP[0], **options), 1),
    "information": (
        lambda **options: tw.plot_information(SCORED, "s", "f", MARKUP[0], **options),
        2,
    ),
}
plot_top = PLOTS["top"][0]


@pytest.mark.parametrize(("plot", "panels"), PLOTS.values(), ids=PLOTS)
def test_drawing_into_the_callers_figure(plot, panels):
    figure = Figure((9, 7), layout="constrained")
    upper, lower = figure.subfigures(2)
    other, *given = upper.subplots(1, panels + 1)
    assert plot(ax=given if panels > 1 else given[0]) is plot(ax=lower) is figure
    assert len(lower.axes) == panels
    assert all(axes.has_data() for axes in [*given, *lower.axes])
    assert not other.has_data()
    assert not figure.texts + upper.texts
    assert figure.get_size_inches().tolist() == [9, 7]
    assert not pyplot.get_fignums()


def test_invalid_ax_is_rejected():
    figure = Figure()
    with raises_error(ValueError, "`ax`", "1", "2"):
        plot_top(ax=figure.add_subplot())
    with raises_error(ValueError, "`ax`"):
        plot_top(ax=figure)
    with raises_error(TypeError, "ax='left'"):
        plot_top(ax="left")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("red", ["#ff0000", "#ff0000"]),
        ((0, 0, 1), ["#0000ff", "#0000ff"]),
        (["red", "blue"], ["#ff0000", "#0000ff"]),
        ({MARKUP[1]: "red", "not in the table": "blue"}, [GRAY, "#ff0000"]),
    ],
)
def test_colors_argument(given, expected):
    assert [get_bar_colors(axes)[0] for axes in plot_top(colors=given).axes] == expected


def test_invalid_colors_are_rejected():
    with raises_error(ValueError, "`colors`", "'reed'"):
        plot_top(colors=["red", "reed"])
    with raises_error(ValueError, "colors='z'"):
        plot_top(colors={"z": "red"})
    assert not pyplot.get_fignums()


LONG_LABELS = [
    "ERROR connection to the payment gateway timed out after 30000 ms, retrying with backoff",
    "מדיניות החוץ של הממשלה בשנת 2020 (NATO) והשפעתה על הכלכלה המקומית",
    "الجمعية العامة للأمم المتحدة تعقد دورتها السنوية في مدينة نيويورك",
    "中华人民共和国国民经济和社会发展第十四个五年规划，以及远景目标纲要",
    "W" * 70,
    *MARKUP,
]
LONG_LABEL_PLOTS = {
    "top": lambda df: tw.plot_top(df, "s", "f", k=4),
    "keyness": lambda df: tw.plot_keyness(df, "s", "f", k=4),
    "bars": lambda df: tw.plot_rates(df, "s", "f", LONG_LABELS[:4]),
    "lines": lambda df: tw.plot_rates(df.assign(s=df.s.factorize()[0]), "s", "f", LONG_LABELS),
    "funnel": lambda df: tw.plot_funnel(df, "s", "f", df.s[0]),
    "information": lambda df: tw.plot_information(df, "s", "f", LONG_LABELS[1]),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Glyph")  # where no font has Chinese
@pytest.mark.parametrize("count", [2, pytest.param(20, marks=pytest.mark.release)])
@pytest.mark.parametrize("plot", LONG_LABEL_PLOTS.values(), ids=LONG_LABEL_PLOTS)
def test_no_text_overlaps_or_is_cut_off(plot, count, monkeypatch):
    sets = [f"{LONG_LABELS[i % len(LONG_LABELS)]} {i}" for i in range(count)]
    df = pd.MultiIndex.from_product([sets, LONG_LABELS], names=["s", "f"]).to_frame(index=False)
    figure = plot(score_keyness(df.assign(n=np.random.default_rng(0).integers(1, 99, len(df)))))
    figure.savefig(io.BytesIO(), format="pdf")

    boxes = {}

    def record_box(text, renderer):
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer)

    monkeypatch.setattr(Text, "draw", record_box)
    figure.draw_without_rendering()
    assert len(boxes) > 8
    assert not [text for text in boxes if "…" in text.get_text()]
    assert not [
        text for text, box in boxes.items() if figure.bbox.count_contains(box.corners()) < 4
    ]
    assert not [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]
