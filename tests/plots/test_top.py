import pandas as pd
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
    get_texts,
    get_titles,
    parametrize_libraries,
)


@parametrize_libraries
def test_bars(backend):
    figure = tw.plot_top(backend.build_frame(DATA), "s", "f")
    first, second = figure.axes
    assert get_bar_widths(first) == [3, -1, -2]
    assert (get_bar_colors(first), get_bar_colors(second)) == ([BLUE] * 3, [RED] * 3)
    assert get_row_labels(second) == MARKUP[::-1]
    assert {*MARKUP, "Weighted log odds (z-score)"} <= {*get_texts(figure)}


def test_a_reference_has_no_panel():
    scored = tw.bind_log_odds(pd.DataFrame(DATA), "s", "f", reference=MARKUP[0])
    assert get_titles(tw.plot_top(scored, "s", "f")) == [MARKUP[1]]


def test_a_set_whose_lowest_scores_are_0_is_no_reference():
    df = pd.DataFrame(DATA).assign(tf_idf=[0, 0, 1, 1, 2, 3])
    figure = tw.plot_top(df, "s", "f", "tf_idf", 2, lowest=True)
    assert [get_bar_widths(axes) for axes in figure.axes] == [[0, 0], [1, 2]]


def test_default_score():
    df = pd.DataFrame(DATA).assign(bm25=1.0, tf_idf=2.0, keyness=4.0)
    for score, best in {"z_score": 3, "keyness": 4, "tf_idf": 2, "bm25": 1}.items():
        assert get_bar_widths(tw.plot_top(df, "s", "f", k=1).axes[0]) == [best]
        df = df.drop(columns=score)


def test_grouped_scores_need_by_or_group_in_set():
    df = pd.DataFrame(DATA)
    df = pd.concat([df.assign(g=1), df.assign(g=2, z_score=-df.z_score)])
    with raises_error(ValueError, "'z_score'", "`by`"):
        tw.plot_top(df, "s", "f")
    assert get_titles(tw.plot_top(df, ["g", "s"], "f")) == [
        f"g: {g}, {s}" for g in "12" for s in MARKUP[:2]
    ]


@pytest.mark.parametrize(
    ("data", "fragment"),
    [
        ({"s": range(100), "f": "x", "z_score": 1.0}, "set='s' has 100"),
        ({"s": "a", "f": range(200), "z_score": 1.0}, "k=200"),
        ({"s": ["a"], "f": "x", "z_score": float("inf")}, "score='z_score'"),
        ({"s": ["a"], "f": "x", "z_score": float("nan")}, "'z_score'"),
        ({"s": [], "f": [], "z_score": []}, "'z_score'"),
    ],
)
def test_invalid_input_is_rejected(data, fragment):
    with raises_error(ValueError, fragment):
        tw.plot_top(pd.DataFrame(data), "s", "f", k=200)


@parametrize_libraries
def test_repeated_pairs(backend):
    df = backend.build_frame(
        {"s": [*"aaaa"], "f": [*"yxyz"], "n": [2, 3, 2, 1], "z_score": [1, 0, 1, 5]}
    )
    by_count, by_score = (tw.plot_top(df, "s", "f", score).axes[0] for score in ("n", None))
    assert (get_row_labels(by_count), get_bar_widths(by_count)) == ([*"yxz"], [4, 3, 1])
    assert (get_row_labels(by_score), get_bar_widths(by_score)) == ([*"zyx"], [5, 1, 0])


def test_p_values_rank_only_from_the_lowest():
    df = pd.DataFrame(DATA).assign(keyness_2=1, p_value_2=[0.3, 0.1, 0.2] * 2)
    with raises_error(ValueError, "score='p_value_2'"):
        tw.plot_top(df, "s", "f", "p_value_2")
    assert get_bar_widths(tw.plot_top(df, "s", "f", "p_value_2", lowest=True).axes[0]) == [
        0.1,
        0.2,
        0.3,
    ]
