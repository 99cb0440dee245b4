from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.colors import to_hex

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import (
    DATA,
    MARKUP,
    get_bar_widths,
    get_row_labels,
    get_texts,
    get_titles,
    parametrize_libraries,
)

# 2001 has a repeated pair, 1999 has no x, and 2005 is empty.
YEARS = {"year": [2001, 2001, 2001, 1999, 2005, 1990], "f": [*"xxyyxx"], "n": [1, 2, 7, 4, 0, 5]}


@parametrize_libraries
def test_a_panel_of_bars_for_each_feature(backend):
    figure = tw.plot_rates(backend.build_frame(DATA), "s", "f", [MARKUP[1], MARKUP[0]])
    assert get_titles(figure) == [MARKUP[1], MARKUP[0]]
    assert get_row_labels(figure.axes[0]) == MARKUP[:2]
    np.testing.assert_allclose([*map(get_bar_widths, figure.axes)], [[10, 30], [80, 20 / 3]])
    assert figure.get_supxlabel() == "Rate (%)"


@parametrize_libraries
def test_a_line_for_each_feature(backend):
    (axes,) = tw.plot_rates(
        backend.build_frame(YEARS), "year", "f", ["x", "y"], colors={"y": "red"}
    ).axes
    x, y = axes.lines
    assert x.get_xdata().tolist() == [1990, 1999, 2001, 2005]
    np.testing.assert_allclose(x.get_ydata(), [100, 0, 30, np.nan])
    assert to_hex(y.get_color()) == "#ff0000"
    assert axes.get_xlabel() == "Year"


def test_date_types():
    days = [date(2020, 3, 1), date(2020, 1, 1), None]
    df = pd.DataFrame({"s": days, "f": [MARKUP[1], MARKUP[0], MARKUP[0]]})
    times = pd.to_datetime(df.s)
    variants = [days, times, times.dt.tz_localize("Asia/Tokyo"), times.dt.to_period("M")]
    for each in [pl.DataFrame(df.to_dict("list")), *(df.assign(s=s) for s in variants)]:
        figure = tw.plot_rates(each, "s", "f", MARKUP[:2], n=None)
        line = figure.axes[0].lines[0]
        assert line.get_xdata().astype("datetime64[D]").tolist() == days[1::-1]
        assert line.get_ydata().tolist() == [100, 0]
    assert {*MARKUP[:2], "S\nThe set with a missing value is left out"} <= {*get_texts(figure)}


@pytest.mark.parametrize(
    ("size", "label", "rate"), [(10**4, "Rate per 10,000", 3), (10**7, "Rate per million", 0.3)]
)
def test_unit_depends_on_rate(size, label, rate):
    df = pd.DataFrame({"s": "a", "f": ["rare", "other"], "n": [3, size - 3]})
    (axes,) = tw.plot_rates(df, "s", "f", "rare").axes
    assert (axes.get_xlabel(), get_bar_widths(axes)) == (label, [pytest.approx(rate)])


@pytest.mark.parametrize(
    ("values", "fragment"),
    [
        (["x", "z"], "values='z'"),
        ([], "values=[]"),
        (range(13), "`values` has 13"),
    ],
)
def test_invalid_input_is_rejected(values, fragment):
    with raises_error(ValueError, fragment):
        tw.plot_rates(pd.DataFrame(YEARS), "year", "f", values)


def test_many_values_give_points_and_a_smoothed_line():
    year = np.arange(1790, 2020)
    n = np.where(year < 1900, 10, 50) + 10 * (year % 2)
    df = pd.DataFrame({"year": [*year] * 2, "f": np.repeat([*"xy"], 230), "n": [*n, *(100 - n)]})
    (axes,) = tw.plot_rates(df, "year", "f", "x").axes
    np.testing.assert_allclose(axes.collections[0].get_offsets(), np.c_[year, n])
    smoothed = axes.lines[0].get_ydata()
    np.testing.assert_allclose(smoothed[20:90], 15, atol=0.05)
    np.testing.assert_allclose(smoothed[130:210], 55, atol=0.05)
