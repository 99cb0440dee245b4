import polars as pl
import pytest

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, parametrize_backends
from tests.plots.figures import (
    DATA,
    MARKUP,
    get_bar_widths,
    get_row_labels,
    get_texts,
    score_keyness,
)
from tidyweights._plots.key_index import KeyIndex
from tidyweights._validation.columns import ColumnResolver


@parametrize_backends(LOCAL_BACKENDS)
def test_key_index_sorts_labels_and_finds_values(backend):
    data = {"a": [10, 9, None, 10, 9], "b": ["x\ny", None, " ", "x\ny", "z"]}
    resolver = ColumnResolver(backend.build_frame(data))
    keys = resolver.resolve_keys("set", ["a", "b"])
    index = KeyIndex(resolver.frame.collect(keys), keys)
    expected = ["a: 9, z", "a: 9, (missing)", "a: 10, x y", "(missing), (blank)"]
    assert index.format_labels(range(4)) == expected
    assert index.codes.tolist() == [2, 1, 3, 2, 0]
    assert index.first_rows.tolist() == [4, 1, 0, 2]
    values = [(9, None), (10, "z"), (10, "x\ny")]
    assert [index.find_code("value", value) for value in values] == [1, None, 2]


def test_combinations_of_columns_are_split_if_the_parts_align():
    expected = {
        ("region & version", "eu & 2.0"): "region: eu, version: 2.0",
        ("team", "R & D"): "team: R & D",
        ("team & year", "R & D & 2020"): "team & year: R & D & 2020",
    }
    df = pl.DataFrame([*expected], ["column", "value"], orient="row")
    figure = tw.plot_top(df.with_columns(s=1, z_score=1), "s", ["column", "value"])
    assert get_row_labels(figure.axes[0]) == [*expected.values()]


parametrize_plots = pytest.mark.parametrize(
    ("plot", "args"),
    [
        (tw.plot_top, ()),
        (tw.plot_keyness, ()),
        (tw.plot_rates, (MARKUP[0],)),
        (tw.plot_funnel, (MARKUP[0],)),
        (tw.plot_information, (MARKUP[0],)),
    ],
)


@parametrize_plots
def test_a_lazy_frame_is_read_once(plot, args):
    reads = []
    lazy = score_keyness(pl.DataFrame(DATA)).lazy().map_batches(lambda df: reads.append(df) or df)
    plot(lazy, "s", "f", *args)
    assert len(reads) == 1


@parametrize_plots
@parametrize_backends(["duckdb"])
def test_sql_frames_give_the_same_figure(backend, plot, args):
    scored = score_keyness(pl.DataFrame(DATA))
    actual, expected = (
        plot(df, "s", "f", *args, colors={MARKUP[0]: "red"})
        for df in (backend.build_frame(scored), scored)
    )
    assert get_texts(actual) == get_texts(expected)
    assert [*map(get_bar_widths, actual.axes)] == [*map(get_bar_widths, expected.axes)]
