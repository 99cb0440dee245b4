"""Plots of a comparison, whose counts leave out the rare features and the reference."""

import numpy as np
import pandas as pd
import pytest

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import (
    get_bar_widths,
    get_row_labels,
    get_texts,
    get_titles,
    parametrize_libraries,
)

# B has lost "gone", C is too small to expect "few", and "once" is rare.
COUNTS = pd.DataFrame(
    [
        *[("A", "gone", 30), ("A", "few", 6), ("A", "the", 63), ("A", "once", 1)],
        *[("B", "few", 2), ("B", "the", 97), ("B", "twice", 1)],
        *[("C", "gone", 1), ("C", "the", 9)],
    ],
    columns=["s", "f", "n"],
)


def compare_counts(df=COUNTS, **options):
    return tw.compare_sets(df, "s", "f", unit=None, **options)


@parametrize_libraries
def test_rates_are_those_of_the_counts(backend):
    figure = tw.plot_rates(
        compare_counts(backend.build_frame(COUNTS.to_dict("list"))), "s", "f", ["gone", "few"]
    )
    np.testing.assert_allclose([*map(get_bar_widths, figure.axes)], [[30, 0, 10], [6, 2, 0]])
    assert "not known" not in get_texts(figure)
    assert "Dashed" not in figure.get_supxlabel()


def test_filtered_row_has_unknown_rate():
    (axes,) = tw.plot_rates(compare_counts().query("s != 'B' or f != 'few'"), "s", "f", "few").axes
    assert [text.get_text() for text in axes.texts] == ["6.0", "not known", "not known"]


@pytest.mark.parametrize("sets", ["AB", "ABC"])
def test_the_reference_is_a_dashed_line(sets):
    result = compare_counts(COUNTS[COUNTS.s.isin([*sets])], reference="A")
    (axes,) = tw.plot_rates(result, "s", "f", "gone").axes
    assert get_row_labels(axes) == [*sets[1:]]
    dashed = [line.get_xdata()[0] for line in axes.lines if line.get_linestyle() == "--"]
    assert dashed == [pytest.approx(30)]


def test_feature_with_zero_count_is_drawn():
    result = compare_counts(COUNTS[COUNTS.s != "C"], reference="A")
    lowest = tw.plot_funnel(result, "s", "f", "B").axes[0].collections[0].get_offsets()[-1]
    assert lowest.tolist() == pytest.approx([0.15, result.z_score.min()])
    assert get_row_labels(tw.plot_keyness(result, "s", "f").axes[0]) == ["the", "few", "gone"]
    assert get_row_labels(tw.plot_top(result, "s", "f", k=1, lowest=True).axes[0]) == ["gone"]


def test_compare_columns_result():
    wide = pd.DataFrame({"s": [*"AB"] * 20, "size": [*"lsss"] * 10, "paid": [True, None] * 20})
    result, feature = tw.compare_columns(wide, "s"), ["column", "value"]
    (axes,) = tw.plot_keyness(result, "s", feature).axes
    assert get_row_labels(axes)[:3] == ["paid: (missing)", "size: s", "size: l"]
    figure = tw.plot_rates(result, "s", feature, [("size", "l"), ("paid", None)])
    assert [*map(get_bar_widths, figure.axes)] == [[50, 0], [0, 100]]
    assert get_titles(tw.plot_top(result, "s", feature)) == [*"AB"]
    assert "size: l" in get_texts(tw.plot_funnel(result, "s", feature, "A"))


def test_invalid_input_is_rejected():
    with raises_error(ValueError, "values='once'", "`min_count`"):
        tw.plot_rates(compare_counts(), "s", "f", "once")
    with raises_error(ValueError, "value='A'", "reference"):
        tw.plot_funnel(compare_counts(reference="A"), "s", "f", "A")
    with raises_error(ValueError, "df", "'rate_other'"):
        tw.plot_information(compare_counts(), "s", "f", "gone")
    with raises_error(ValueError, "'p_value'"):
        tw.plot_top(compare_counts(), "s", "f", "p_value")
    groups = pd.concat([COUNTS.assign(g=1), COUNTS.assign(g=2, n=COUNTS.n + 5)])
    with raises_error(ValueError, "'rate'", "`by`"):
        tw.plot_rates(compare_counts(groups, by="g"), "s", "f", "gone")


@pytest.mark.parametrize("n", [[10, 990, 10, 990], [5, 5, 0, 1]])
def test_untested_pair_has_unknown_rate(n):
    data = {"g": np.repeat(["big", "small"], 4), "s": [*"aabb"] * 2, "f": [*"xy"] * 4}
    result = compare_counts(pd.DataFrame(data).assign(n=[*n, 4, 16, 0, 20]), by="g")
    assert tw.plot_rates(result, ["g", "s"], "f", "x").axes[0].texts[2].get_text() == "not known"
    assert tw.plot_rates(result, "s", "f", "x", by="g").axes[1].texts[0].get_text() == "not known"
