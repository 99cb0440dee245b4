from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import tidyweights as tw
from tests.backends import raises_error
from tests.plots.figures import DATA, MARKUP, get_texts, parametrize_libraries


def get_points(figure):
    return figure.axes[0].collections[0].get_offsets().tolist()


def get_point_labels(figure):
    return [text for text in figure.axes[0].texts if text.get_text() and text.get_visible()]


@parametrize_libraries
def test_point_coordinates(backend):
    figure = tw.plot_funnel(backend.build_frame(DATA), "s", "f", MARKUP[0])
    assert get_points(figure) == [[10, 3], [10, -1], [20, -2]]
    assert [label.get_text() for label in get_point_labels(figure)] == [
        MARKUP[0],
        MARKUP[2],
        MARKUP[1],
    ]


def test_labels_do_not_overlap_or_cross_zero_after_resize():
    scored = tw.bind_log_odds(tw.datasets.austen(), "book", "word")
    emma = scored[(scored.book == "Emma") & (scored.n > 50)]
    near_zero = emma.word[emma.z_score.abs().nsmallest(15).index]
    for chosen, count in ((None, 18), (near_zero, 15)):
        figure = tw.plot_funnel(scored, "book", "word", "Emma", labels=chosen)
        figure.set_size_inches(5, 4)
        figure.draw_without_rendering()
        boxes = [label.get_window_extent() for label in get_point_labels(figure)]
        assert len(boxes) == count
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
        zero = figure.axes[0].transData.transform((1, 0))[1]
        for label, box in zip(get_point_labels(figure), boxes, strict=True):
            assert (np.sign(box.intervaly - zero) == np.sign(label.xy[1])).all()
    assert {label.get_text() for label in get_point_labels(figure)} == {*near_zero}


def test_hidden_requested_label_warns():
    df = pd.DataFrame({"s": "a", "f": [f"feature {i}" for i in range(12)], "n": 1, "z_score": 1})
    figure = tw.plot_funnel(df, "s", "f", "a", labels=df.f)
    figure.set_size_inches(2, 1.5)
    with pytest.warns(UserWarning, match="No space for the label 'feature"):
        get_texts(figure)


def test_grouped_scores_need_by_or_group_in_set():
    df = pd.DataFrame(DATA)
    df = pd.concat([df.assign(g=1), df.assign(g=2, z_score=-df.z_score)])
    with raises_error(ValueError, "`by`"):
        tw.plot_funnel(df, "s", "f", MARKUP[0])
    figure = tw.plot_funnel(df, ["g", "s"], "f", (2, MARKUP[0]), labels=[])
    assert [y for _, y in get_points(figure)] == [2, 1, -3]
    assert not get_point_labels(figure)


def test_unknown_values():
    df = pd.DataFrame(DATA)
    with raises_error(ValueError, "value='z'"):
        tw.plot_funnel(df, "s", "f", "z")
    with raises_error(ValueError, "labels='z'"):
        tw.plot_funnel(df, "s", "f", MARKUP[0], labels=["z"])
    with raises_error(ValueError, "`labels`", "'_hidden'", "complete_counts"):
        tw.plot_funnel(df.drop(1), "s", "f", MARKUP[0], labels="_hidden")
    with raises_error(ValueError, "`value`"):
        tw.plot_funnel(df, "s", "f", 1)


def test_p_value_score_is_rejected():
    with raises_error(ValueError, "score='p_value'"):
        tw.plot_funnel(pd.DataFrame(DATA).assign(p_value=0.5), "s", "f", MARKUP[0], score="p_value")
    scored = tw.bind_keyness(pd.DataFrame(DATA), "s", "f", unit=None, suffix="_2")
    with raises_error(ValueError, "score='p_value_2'"):
        tw.plot_funnel(scored, "s", "f", MARKUP[0], score="p_value_2")
