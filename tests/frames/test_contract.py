"""What every verb promises about frames, keys, counts and columns."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import tidyweights as tw
from tests.backends import (
    BACKENDS,
    FRAME_TYPES,
    LOCAL_BACKENDS,
    assert_scores,
    mark_backends,
    parametrize_backends,
)
from tests.verb_cases import parametrize_calls, parametrize_verbs

DATA = {"s": list("AABBB"), "f": list("xyxyz"), "n": [1, 2, 3, 4, 5]}
PANDAS = BACKENDS["pandas"]


def build_two_keys(*values, type=None):
    return pa.array([values[i] for i in (0, 0, 1, 1, 1)], type)


@pytest.mark.parametrize(
    "key",
    [
        build_two_keys(-128, 127, type=pa.int8()),
        build_two_keys(2**62, 2**62 + 1),
        build_two_keys(True, False),
        build_two_keys(True, None),
        build_two_keys(0.5, None),
        pa.array([1.5, 1.5, None, float("nan"), None]),
        pa.array([0.0, -0.0, 1.0, 1.0, 1.0]),
        build_two_keys(dt.date(2020, 1, 1), dt.date(2021, 1, 1)),
        build_two_keys(dt.datetime(2020, 1, 1, 5), None),
        build_two_keys(Decimal("1.5"), Decimal("2.5")),
        build_two_keys("", None),
        build_two_keys("null", None),
        build_two_keys("a\0b", "a\0c"),
        build_two_keys('it\'s "${x}" \\', "B"),
    ],
    ids=lambda key: f"{key.type}-{key[0]}-{key[-1]}".replace("\0", ""),
)
@parametrize_backends(FRAME_TYPES)
def test_any_key_dtype_scores_alike_and_can_be_reference(backend, key):
    scores = backend.get_scores(tw.bind_log_odds, DATA | {"s": key}, reference=key[0].as_py())
    assert_scores(scores, PANDAS.get_scores(tw.bind_log_odds, DATA, reference="A"))


@pytest.mark.parametrize(
    "key",
    [
        pd.Series([1, 1, "a", "a", "a"]),
        pd.Series([1, 1, None, np.nan, pd.NA]),
        pd.Series([(1, 2)] * 2 + [(1, 3)] * 3),
        pd.Series([2**64 - 1] * 2 + [2**64 - 2] * 3),
        pd.Series([2**62] * 2 + [2**62 + 1] * 3, dtype="Int64"),
        pd.Series(pd.period_range("2020", periods=2, freq="Y").repeat([2, 3])),
        pd.Series(pd.to_timedelta([1, 1, 2, 2, 2], unit="D")),
        pd.cut(pd.Series([1, 1, 9, 9, 9]), 3),
        pd.Series([0, 0, 1, 1, 1], dtype="Sparse[int]"),
        pd.Series(pd.arrays.ArrowExtensionArray(build_two_keys("a", None).dictionary_encode())),
    ],
    ids=lambda key: f"{key.dtype}-{key[0]}",
)
def test_pandas_specific_key_dtypes(key):
    df = pd.DataFrame(DATA)
    modified = df.assign(s=key)
    for backend_name in ("auto", "polars"):
        z = tw.bind_log_odds(modified, "s", "f", backend=backend_name).z_score
        np.testing.assert_allclose(z, tw.bind_log_odds(df, "s", "f").z_score)
    z = tw.bind_log_odds(modified, "s", "f", reference=key[0]).z_score
    np.testing.assert_allclose(z, tw.bind_log_odds(df, "s", "f", reference="A").z_score)
    assert tw.count_features(modified, "s", "f").s.dtype == key.dtype


def test_python_strings_that_are_not_valid_unicode():
    df = pd.DataFrame(DATA).assign(s=pd.Series(["\ud800"] * 2 + [pd.NaT] * 3, dtype=object))
    z = tw.bind_log_odds(df, "s", "f").z_score
    np.testing.assert_allclose(z, PANDAS.get_scores(tw.bind_log_odds, DATA)["z_score"])


def test_enum_ignores_unused_and_unknown_categories():
    df = pl.DataFrame(DATA)
    enums = df.cast({"s": pl.Enum(list("CBA")), "f": pl.Enum(list("zyxw"))})
    options = {"reference": "A", "prior": {"x": 1, "elsewhere": 9, None: 2}}
    expected = tw.bind_log_odds(df, "s", "f", **options)
    assert_frame_equal(tw.bind_log_odds(enums, "s", "f", **options)[:, 2:], expected[:, 2:])


@pytest.mark.parametrize("type", [pa.int8(), pa.float32(), pa.decimal128(22, 2)], ids=str)
@parametrize_backends(FRAME_TYPES)
def test_any_count_dtype(backend, type):
    scores = backend.get_scores(tw.bind_tf_idf, DATA | {"n": pa.array(DATA["n"]).cast(type)})
    assert_scores(scores, PANDAS.get_scores(tw.bind_tf_idf, DATA))


@parametrize_backends(FRAME_TYPES)
@pytest.mark.parametrize(("type", "n"), [(pa.uint32(), 3 * 10**9), (pa.int32(), 2 * 10**9)])
def test_totals_do_not_overflow(backend, type, n):
    data = {"s": list("AAAB"), "f": list("xxyx"), "n": pa.array([n] * 4, type)}
    np.testing.assert_allclose(
        backend.get_scores(tw.bind_tf_idf, data)["tf"], [2 / 3, 2 / 3, 1 / 3, 1]
    )


@parametrize_verbs
def test_without_counts_each_row_is_one(backend, verb):
    tokens = {name: np.repeat(DATA[name], DATA["n"]) for name in "sf"}
    expected = PANDAS.get_scores(verb, tokens | {"n": np.ones(15)})
    assert_scores(backend.get_scores(verb, tokens, n=None), expected)


@parametrize_backends([*FRAME_TYPES, "spark"])
def test_several_key_columns(backend):
    data = DATA | {"s1": ["a", "a", None, None, None], "s2": [1] * 5}
    data |= {"f1": ["x", None, "x", None, "x"], "f2": [None, "x", None, "x", "x"]}
    prior = {("x", None): 3, (None, "x"): 1}
    scores = backend.get_scores(
        tw.bind_log_odds,
        data,
        set=["s1", "s2"],
        feature=("f1", "f2"),
        reference=(None, 1),
        prior=prior,
    )
    assert_scores(
        scores, PANDAS.get_scores(tw.bind_log_odds, DATA, reference="B", prior={"x": 3, "y": 1})
    )


@pytest.mark.parametrize(
    "names",
    [
        ("*", "^a.*$", "^.*$", "a"),
        ("my set", 'the "f"', "n.`x`", "it's"),
        ("c1", "c0", "k0", "v0"),
        ("row", "hash", "select", "size"),
    ],
)
@parametrize_backends(FRAME_TYPES)
def test_names_are_literal(backend, names):
    s, f, n, _ = names
    data = dict(zip(names, [*DATA.values(), [9] * 5], strict=True))
    scores = backend.get_scores(tw.bind_log_odds, data, set=s, feature=f, n=n, suffix=' "`.$')
    expected = PANDAS.get_scores(tw.bind_log_odds, DATA, suffix=' "`.$')
    assert_scores(scores, expected)
    assert backend.get_rows(tw.top_features, data, s, f, n, k=1) == [
        ("A", "y", 2, 9),
        ("B", "z", 5, 9),
    ]


@parametrize_backends([*FRAME_TYPES, "spark"])
def test_second_run_replaces_scores(backend):
    once = tw.bind_log_odds(
        backend.build_frame({"z_score": ["old"] * 5} | DATA), "s", "f", **backend.options
    )
    twice = backend.collect(tw.bind_log_odds(once, "s", "f", **backend.options))
    assert twice.column_names == ["s", "f", "n", "log_odds", "z_score"]
    assert twice.sort_by("n").to_pydict() == backend.collect(once).sort_by("n").to_pydict()


@parametrize_backends(FRAME_TYPES)
@parametrize_verbs
def test_empty_table_gets_columns(backend, verb):
    scores = backend.get_scores(verb, pa.table(DATA).slice(0, 0))
    assert list(scores) == list(PANDAS.get_scores(verb, DATA))


@parametrize_verbs
def test_empty_table_without_dtypes(verb):
    for df in (pd.DataFrame(columns=["s", "f", "n"]), pl.DataFrame({"s": [], "f": [], "n": []})):
        assert verb(df, set="s", feature="f").shape == (0, 3 + len(PANDAS.get_scores(verb, DATA)))


@pytest.mark.parametrize("backend_name", ["auto", "polars", "streaming"])
def test_pandas_index_attrs_and_input_are_kept(backend_name):
    index = pd.MultiIndex.from_arrays([DATA["s"], [7] * 5], names=["s", None])
    df = pd.DataFrame({0: DATA["f"], 1: DATA["n"], "a": object(), "b": 1}, index)
    df = df.rename(columns={"b": "a"})
    df.attrs["source"] = "test"
    before = df.copy()
    scored = tw.bind_log_odds(df, "s", 0, 1, backend=backend_name)
    pd.testing.assert_frame_equal(scored.iloc[:, :4], before)
    assert scored.attrs == {"source": "test"}
    np.testing.assert_allclose(
        scored["z_score"], PANDAS.get_scores(tw.bind_log_odds, DATA)["z_score"]
    )
    scored.iloc[0, [1, 5]] = 99
    pd.testing.assert_frame_equal(df, before)


@pytest.mark.parametrize("backend_name", ["auto", "pandas", "streaming"])
def test_passthrough_polars_columns_are_kept(backend_name):
    things = [object() for _ in range(5)]
    df = pl.DataFrame(DATA).with_columns(o=pl.Series(things, dtype=pl.Object), s2=pl.struct("n"))
    scored = tw.bind_log_odds(df, "s", "f", reference="A", backend=backend_name)
    assert scored["o"].to_list() == things
    assert scored["s2"].equals(df["s2"])


def test_pandas_columns_of_several_levels():
    df = pd.DataFrame(DATA).groupby(["s", "f"]).agg({"n": ["sum"]}).reset_index()
    once = tw.bind_log_odds(df, "s", "f", ("n", "sum"))
    twice = tw.bind_log_odds(once, "s", "f", ("n", "sum"))
    pd.testing.assert_frame_equal(once, twice)
    np.testing.assert_allclose(
        once["z_score"], PANDAS.get_scores(tw.bind_log_odds, DATA)["z_score"]
    )


@pytest.mark.parametrize("form", [*LOCAL_BACKENDS, "duckdb", "series", *mark_backends(["spark"])])
def test_background_in_any_form(form):
    background = {"f": ["x", "q", "x", None], "n": [1, 5, 2, 4]}
    if form == "series":
        prior = pd.Series(background["n"], background["f"])
    else:
        prior = BACKENDS[form].build_frame(background)
    expected = PANDAS.get_scores(tw.bind_log_odds, DATA, prior={"x": 3, "q": 9})
    for backend in (PANDAS, BACKENDS["lazy-streaming"], BACKENDS["duckdb"]):
        assert_scores(backend.get_scores(tw.bind_log_odds, DATA, prior=prior), expected)


@parametrize_backends([*FRAME_TYPES, "spark"])
def test_background_matches_numbers_by_value(backend):
    data = DATA | {"f": [1, 2, 1, 2, 3]}
    scores = backend.get_scores(tw.bind_log_odds, data, prior={1.0: 3, 2.5: 9})
    assert_scores(scores, PANDAS.get_scores(tw.bind_log_odds, DATA, prior={"x": 3, "q": 9}))


def test_group_may_be_part_of_feature(backend):
    data = DATA | {"g": list("ppppq"), "v": list("xyxyx")}
    scores = backend.get_scores(
        tw.bind_information_weight, data, feature=["g", "v"], feature_group="g"
    )
    assert_scores(scores, PANDAS.get_scores(tw.bind_information_weight, data, feature_group="g"))


def test_zero_row_needs_no_group(backend):
    data = {"s": list("AABBBA"), "f": list("xyxyzz"), "n": [1, 2, 3, 4, 5, 0]}
    scores = backend.get_scores(
        tw.bind_information_weight, data | {"g": [*"ppppp", None]}, feature_group="g"
    )
    assert_scores(scores, PANDAS.get_scores(tw.bind_information_weight, data))


def test_document_and_term_stand_for_set_and_feature():
    df = pl.DataFrame(DATA)
    expected = tw.bind_tf_idf(df, set="s", feature="f")
    assert_frame_equal(tw.bind_tf_idf(df, document="s", term="f"), expected)


@pytest.mark.slow
@parametrize_backends(["pandas", "lazy-streaming", "lazy-joins", "duckdb"])
@parametrize_calls
def test_no_grid_is_built(backend, verb, reference, options):
    """The grid here would take 80 GB."""
    names = ["A", *map(str, range(1, 100_000))]
    data = dict.fromkeys(["s", "f", "label", "group"], names) | {"n": np.arange(100_000) % 3 + 1}
    data["f"], data["n"][0] = ["u", *names[1:]], 10**6  # for the background and the weights
    for column in backend.get_scores(verb, data, **options).values():
        assert len(column) == 100_000


@pytest.mark.parametrize(
    ("dtype", "low", "high"), [(pa.int64(), -(2**63), 2**63 - 1), (pa.int8(), -128, 127)]
)
@parametrize_backends(FRAME_TYPES)
def test_null_key_differs_from_every_integer(backend, dtype, low, high):
    keys = [None, 0, -1, 1, low, high]
    data = {"s": pa.array(keys * 2, dtype), "f": ["x"] * 6 + ["y"] * 6, "n": range(1, 13)}
    tf = [
        n / (n + other)
        for n, other in zip(range(1, 13), [*range(7, 13), *range(1, 7)], strict=True)
    ]
    np.testing.assert_allclose(backend.get_scores(tw.bind_tf_idf, data)["tf"], tf, rtol=1e-12)
