import numpy as np
import pandas as pd
import polars as pl
import pytest

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import (
    BLUE,
    DATA,
    MARKUP,
    RED,
    get_bar_colors,
    get_bar_widths,
    get_row_labels,
    parametrize_libraries,
)


@parametrize_libraries
def test_prior_and_posterior(backend):
    figure = tw.plot_information(backend.build_frame(DATA), "s", "f", MARKUP[0])
    prior, posterior = map(get_bar_widths, figure.axes)
    assert prior == pytest.approx([0.25, 0.75])
    assert posterior == pytest.approx([8.025 / 10.1, 2.075 / 10.1])
    iw = np.sum(posterior * np.log(np.divide(posterior, prior)))
    assert figure.get_suptitle() == f"{MARKUP[0]}: information weight {iw:.3g} nats"


def test_only_ordered_sets_keep_their_order():
    df = pl.DataFrame({"s": ["mid", "low", "top", "low"], "f": [*"xxxy"], "n": [5, 1, 9, 4]})
    assert get_row_labels(tw.plot_information(df, "s", "f", "x").axes[0]) == ["top", "mid", "low"]
    ordered = df.cast({"s": pl.Enum(["mid", "low", "top"])})
    for each in (ordered, ordered.to_pandas(), ordered.to_arrow()):
        assert get_row_labels(tw.plot_information(each, "s", "f", "x").axes[0]) == [
            "mid",
            "low",
            "top",
        ]
    years = df.with_columns(s=pl.Series([1000, 999, 1001, 999]))
    assert get_row_labels(tw.plot_information(years, "s", "f", "x").axes[0]) == [
        "s: 999",
        "s: 1000",
        "s: 1001",
    ]


def test_set_color_is_independent_of_row_order():
    assert get_bar_colors(tw.plot_information(pd.DataFrame(DATA), "s", "f", MARKUP[2]).axes[1]) == [
        RED,
        BLUE,
    ]


def test_invalid_input_is_rejected():
    df = pd.DataFrame({"s": range(100), "f": "x", "n": 1})
    with raises_error(ValueError, "set='s'", "100", "60"):
        tw.plot_information(df, "s", "f", "x")
    with raises_error(ValueError, "value='y'"):
        tw.plot_information(df, "s", "f", "y")
    with raises_error(ValueError, "df"):
        tw.plot_information(df.assign(n=0), "s", "f", "x")
