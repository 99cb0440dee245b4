import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import (
    BLUE,
    RED,
    get_row_labels,
    get_titles,
    parametrize_libraries,
    score_keyness,
)

THREE = pd.DataFrame(
    {
        "s": np.repeat([*"ABC"], 4),
        "f": [*"wxyz"] * 3,
        "n": [60, 12, 8, 20, 10, 10, 11, 69, 25, 25, 25, 25],
    }
)
TWO = THREE[:8]


def get_effects(axes):
    """Map each row's label to its estimate and bounds, from the top."""
    lines = [line[:, 0] for each in axes.collections[::2] for line in each.get_segments()]
    dots = [x for each in axes.collections[1::2] for x, _ in each.get_offsets()]
    return {
        name: [dot, *sorted(line)]
        for name, dot, line in zip(get_row_labels(axes), dots, lines, strict=True)
    }


def get_expected_effects(scored, set, features):
    table = scored[scored.s == set].set_index("f")[["log_odds_ratio", "conf_low", "conf_high"]]
    return [(f, pytest.approx(table.loc[f].tolist())) for f in features]


def get_face_colors(axes):
    return [to_hex(face) for each in axes.collections[1::2] for face in each.get_facecolors()]


@parametrize_libraries
def test_two_sets_share_a_panel(backend):
    (axes,) = tw.plot_keyness(
        score_keyness(backend.build_frame(TWO.to_dict("list"))), "s", "f"
    ).axes
    assert [*get_effects(axes).items()] == get_expected_effects(score_keyness(TWO), "B", "zyxw")
    assert [axes.get_title(side) for side in ("left", "right")] == [
        "More where s is A",
        "More where s is B",
    ]
    assert get_face_colors(axes) == [RED, "#ffffff", "#ffffff", BLUE]


def test_the_mark_follows_the_adjusted_p_value():
    scored = score_keyness(TWO).assign(p_value=0.0, p_adjusted=0.07)
    assert get_face_colors(tw.plot_keyness(scored, "s", "f", 1).axes[0]) == ["#ffffff"] * 2
    assert get_face_colors(tw.plot_keyness(scored, "s", "f", 1, alpha=0.1).axes[0]) == [RED, BLUE]


def test_a_feature_that_one_of_two_sets_lacks():
    scored = score_keyness(TWO.drop(3))
    (axes,) = tw.plot_keyness(scored, "s", "f", 1).axes
    assert get_effects(axes)["z"][0] == pytest.approx(scored.log_odds_ratio[7])


def test_more_sets_have_a_panel_each_on_one_scale():
    scored = score_keyness(THREE)
    figure = tw.plot_keyness(scored, "s", "f")
    assert get_titles(figure) == [f"More where s is {x}" for x in "ABC"]
    for axes, set, features in zip(figure.axes, "ABC", ["w", "z", "yx"], strict=True):
        assert [*get_effects(axes).items()] == get_expected_effects(scored, set, features)
    assert len({axes.get_xlim() for axes in figure.axes}) == 1


def test_two_sets_that_were_not_compared_with_each_other_are_not_opposed():
    for scored in (
        score_keyness(THREE, reference="C"),
        score_keyness(THREE)[:8],
        score_keyness(THREE).loc[[0, 7]],
    ):
        assert get_titles(tw.plot_keyness(scored, "s", "f")) == [
            f"More where s is {x}" for x in "AB"
        ]


def test_one_set_against_a_reference():
    scored = score_keyness(TWO, reference="A")
    (axes,) = tw.plot_keyness(scored, "s", "f").axes
    assert [*get_effects(axes).items()] == get_expected_effects(scored, "B", "zyxw")
    assert [axes.get_title(side) for side in ("left", "right")] == [
        "Less where s is B",
        "More where s is B",
    ]


def test_invalid_input_is_rejected():
    with raises_error(ValueError, "df", "'keyness'"):
        tw.plot_keyness(TWO, "s", "f")
    with raises_error(ValueError, "df"):
        tw.plot_keyness(score_keyness(TWO[:4]), "s", "f")
    with raises_error(ValueError, "alpha=5"):
        tw.plot_keyness(score_keyness(TWO), "s", "f", alpha=5)


def test_rows_by_unit_are_drawn_once():
    by_unit = pd.concat([TWO.assign(u=1), TWO.assign(u=2)]).sample(frac=1, random_state=0)
    scored = tw.bind_keyness(by_unit, "s", "f", unit="u")
    (axes,) = tw.plot_keyness(scored, "s", "f").axes
    assert len(get_row_labels(axes)) == 4
    assert [*get_effects(axes).items()] == get_expected_effects(scored[scored.u == 1], "B", "zyxw")


@pytest.mark.parametrize(
    ("left", "right"), [(False, True), (9, 10), ("9 to 12", "100 to 200"), (None, "a")]
)
def test_higher_set_is_on_the_right_with_the_sign_of_the_table(left, right):
    scored = score_keyness(TWO.assign(s=[right] * 4 + [left] * 4))
    (axes,) = tw.plot_keyness(scored, "s", "f").axes
    assert axes.get_title("right") == f"More where s is {right}"
    assert [*get_effects(axes).items()] == get_expected_effects(scored, right, "wxyz")


def test_infinite_bound_is_an_arrow():
    scored = score_keyness(TWO)
    scored.loc[[0, 7], "conf_high"], scored.loc[[3, 4], "conf_low"] = np.inf, -np.inf
    (axes,) = tw.plot_keyness(scored, "s", "f").axes
    effects, y = get_effects(axes), axes.get_yticks()
    arrows = {line.get_marker(): line.get_xydata().tolist() for line in axes.lines[:2]}
    assert arrows == {">": [[effects["z"][2], y[0]]], "<": [[effects["w"][1], y[3]]]}
    assert axes.get_xlim()[0] < effects["w"][1] < effects["w"][0]
