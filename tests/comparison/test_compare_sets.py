from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, parametrize_backends
from tests.comparison.dense_comparison import assert_matches, compute_comparison

SETS = [("a", 1), ("a", None), (None, 1), ("b", 2)]
FEATURES = [(f, e) for f in ("x", "y", "z", None) for e in (True, False, None)]


def generate_rows():
    """Repeated and zero rows, null keys, rare features, absent pairs, and a group with one set."""
    rng = np.random.default_rng(0)
    rows = [
        {
            "g": rng.choice(["p", None]),
            "s": SETS[rng.choice(4, p=[0.5, 0.3, 0.17, 0.03])],
            "u": rng.choice(["u", "v", "w", None]),
            "f": FEATURES[min(rng.geometric(0.25), 12) - 1],
            "n": int(rng.integers(0, 6)),
        }
        for _ in range(110)
    ]
    return [*rows, {"g": "q", "s": SETS[0], "u": "u", "f": FEATURES[0], "n": 9}]


ROWS = generate_rows()
TABLE = pa.Table.from_pylist(
    [row | dict(zip(["s", "t", "f", "e"], row["s"] + row["f"], strict=True)) for row in ROWS]
)
OPTIONS = {
    "units": {"unit": "u"},
    "reference": {"unit": "u", "reference": ("a", None), "min_count": 3, "level": 0.8},
    "items": {"unit": None, "adjust": "bonferroni", "min_count": 0},
    "items and reference": {"unit": None, "reference": (None, 1)},
}


@cache
def compute_expected(case):
    return compute_comparison(ROWS, **OPTIONS[case])


@parametrize_backends(LOCAL_BACKENDS)
@pytest.mark.parametrize("case", OPTIONS)
def test_matches_dense_reference(backend, case):
    df = backend.build_frame(TABLE)
    result = tw.compare_sets(df, ["s", "t"], ["f", "e"], by="g", **OPTIONS[case])
    assert type(result) is type(df)
    assert any(scores["n"] == 0 for scores in compute_expected(case).values())
    assert_matches(
        backend.collect(result),
        compute_expected(case),
        lambda r: (r["g"], (r["s"], r["t"]), (r["f"], r["e"])),
    )


EAGER_AND_LAZY = ["pandas", "lazy-streaming"]
LOGS = {
    "hour": ["before"] * 3 + ["during"] * 2,
    "line": ["ok", "flushed", "odd", "ok", "timeout"],
    "n": [900, 98, 2, 50, 50],
}


@parametrize_backends(EAGER_AND_LAZY)
def test_columns_and_order(backend):
    table = backend.collect(tw.compare_sets(backend.build_frame(TABLE), "s", "f", unit="u", by="g"))
    assert " ".join(table.column_names) == (
        "g s f n units rate rate_other z_score keyness log_odds_ratio conf_low conf_high "
        "p_value p_adjusted burstiness unit_rate unit_rate_other"
    )
    assert table["n"].type == table["units"].type == pa.int64()
    order = [("g", "ascending"), ("s", "ascending"), ("keyness", "descending"), ("f", "ascending")]
    assert table.equals(table.sort_by(order))


@parametrize_backends(EAGER_AND_LAZY)
def test_result_is_invariant_to_row_order(backend):
    backwards = TABLE.take(np.arange(len(TABLE))[::-1])
    first, second = (
        backend.get_rows(tw.compare_sets, t, "s", "f", unit="u") for t in (TABLE, backwards)
    )
    assert first == second


@parametrize_backends(EAGER_AND_LAZY)
def test_absent_expected_feature_has_row(backend):
    rows = backend.get_rows(tw.compare_sets, LOGS, "hour", "line", unit=None, reference="before")
    assert [row[:5] for row in rows] == [
        ("during", "timeout", 50, 0.5, 0),
        ("during", "flushed", 0, 0, 0.098),
        ("during", "ok", 50, 0.5, 0.9),
    ]
    assert len(rows[0]) == 12


@parametrize_backends(EAGER_AND_LAZY)
def test_fractions_and_uncounted_rows(backend):
    rows = [row | {"s": row["s"][0], "f": row["f"][0], "n": row["n"] / 4} for row in ROWS]
    for n, count_tokens in (("n", rows), (None, [row | {"n": 1} for row in rows])):
        df = backend.build_frame(pa.Table.from_pylist(rows))
        result = backend.collect(tw.compare_sets(df, "s", "f", n, unit=["s", "u"], by="g"))
        assert_matches(
            result, compute_comparison(count_tokens, "u"), lambda r: (r["g"], r["s"], r["f"])
        )


@parametrize_backends([*EAGER_AND_LAZY, "polars"])
@pytest.mark.parametrize("unused", [[], [{"s": "a", "f": 2, "n": 0}, {"s": "c", "f": 0, "n": 0}]])
def test_only_features_that_occur_are_tests(backend, unused):
    """Keys 0 and 3 are their own codes, which leaves two codes unused."""
    rows = [
        {"s": s, "f": f, "n": n} for s, f, n in zip("aabb", [0, 3] * 2, [30, 9, 9, 30], strict=True)
    ]
    df = backend.build_frame(pa.Table.from_pylist(rows + unused))
    result = backend.collect(
        tw.compare_sets(df, "s", "f", unit=None, min_count=0, adjust="bonferroni")
    )
    assert np.allclose(np.divide(result["p_adjusted"], result["p_value"]), [2] * 4)


@parametrize_backends(EAGER_AND_LAZY)
def test_no_rows(backend):
    assert backend.get_rows(tw.compare_sets, TABLE[:0], "s", "f", unit="u") == []
    assert backend.get_rows(tw.compare_sets, TABLE, "s", "f", unit="u", min_count=1e6) == []


@parametrize_backends(EAGER_AND_LAZY)
@pytest.mark.parametrize("options", [{}, {"by": "g"}, {"reference": 0}])
@pytest.mark.slow
def test_many_sets_need_no_grid(backend, options):
    keys = np.arange(200_000)
    df = backend.build_frame({"g": keys % 2, "s": keys, "f": keys, "n": np.full(len(keys), 5)})
    result = backend.collect(tw.compare_sets(df, "s", "f", unit=None, **options))
    # Each set lacks the reference's feature, of which it expected 2.5.
    assert len(result) == (2 * 199_999 if "reference" in options else 200_000)


def test_lazy_frame_is_not_read_at_call(tmp_path):
    path = tmp_path / "counts.parquet"
    pl.DataFrame(LOGS).write_parquet(path)
    df = pl.scan_parquet(path, schema=pl.DataFrame(LOGS).schema)
    hidden = path.rename(tmp_path / "hidden")
    queries = [
        tw.compare_sets(df, "hour", "line", unit=None, reference="before"),
        tw.compare_texts(df, "hour", "line", min_count=1, reference="before"),
        tw.compare_columns(df, "hour", "n", min_count=1, reference="before"),
    ]
    hidden.rename(path)
    assert [len(query.collect()) for query in queries] == [3, 2, 1]


@parametrize_backends(EAGER_AND_LAZY)
@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([1, 1, -3, 1, 1], {}, "n='times'"),
        ([0.5, 0.25, 0.25, 0.5, 0.5], {}, "n='times'"),
        ([0, 0, 0, 1, 1], {"reference": "before"}, "reference='before'"),
        ([1] * 5, {"reference": "after"}, "reference='after'"),
    ],
)
def test_errors_name_input_columns(backend, times, options, message):
    with backend.raises_value_error(message):
        table = LOGS | {"times": times}
        backend.get_rows(tw.compare_sets, table, "hour", "line", "times", unit=None, **options)


def test_invalid_arguments():
    df = pd.DataFrame(LOGS)
    with pytest.raises(TypeError, match="`unit`"):
        tw.compare_sets(df, "hour", "line")
    with pytest.raises(ValueError, match="adjust='holm'"):
        tw.compare_sets(df, "hour", "line", unit=None, adjust="holm")
    with pytest.raises(ValueError, match="min_count=-1"):
        tw.compare_sets(df, "hour", "line", unit=None, min_count=-1)
    with pytest.raises(ValueError, match="feature='rate'"):
        tw.compare_sets(df.assign(rate=1), "hour", "rate", unit=None)


@parametrize_backends(EAGER_AND_LAZY)
def test_result_can_be_ranked_and_plotted(backend):
    result = tw.compare_sets(backend.build_frame(LOGS), "hour", "line", unit=None)
    top = backend.collect(tw.top_features(result, "hour", "line", k=1))
    assert top["line"].to_pylist() == ["ok", "timeout"]
    panels = tw.plot_top(result, "hour", "line", k=1).axes
    assert [axes.get_yticklabels()[0].get_text() for axes in panels] == ["ok", "timeout"]
    (axes,) = tw.plot_funnel(result, "hour", "line", "during").axes
    assert {text.get_text() for text in axes.texts} - {""} == {"timeout", "flushed", "ok"}
