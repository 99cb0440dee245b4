"""Bad input gets a message that names the cause, on every engine."""

import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tidyweights as tw
from tests.backends import BACKENDS, FRAME_TYPES, parametrize_backends, raises_error
from tests.verb_cases import parametrize_verbs

DATA = {"s": list("AAB"), "f": list("xyx"), "n": [1, 2, 3], "tags": [[1], [2], [3]]}
DATA |= {"word": list("abc")}


@pytest.mark.parametrize(
    ("bad", "shown"),
    [(-1, "-1"), (-2.0, "-2"), (-0.5, "-0.5"), (None, "null"), (np.nan, "NaN"), (np.inf, "inf")],
)
@parametrize_backends(FRAME_TYPES)
def test_invalid_count_is_rejected(backend, bad, shown):
    data = {"s": list("AAB"), "f": list("xyx"), "n": [1, bad, 3]}
    df = backend.build_frame(data)
    if shown in ("null", "NaN") and isinstance(df, pd.DataFrame):  # which may not tell them apart
        shown = "NaN" if isinstance(df.n[1], float) else "null"
    with backend.raises_value_error("n='n'", f"value {shown}."):
        backend.get_scores(tw.bind_log_odds, data)


@parametrize_backends(["lazy-in-memory", "lazy-streaming", "lazy-joins", "duckdb"])
@parametrize_verbs
def test_invalid_count_is_found_when_any_one_score_is_read(backend, verb):
    scored = verb(
        backend.build_frame(DATA | {"n": [1, -1, 3]}), set="s", feature="f", **backend.options
    )
    names = scored.collect_schema() if isinstance(scored, pl.LazyFrame) else scored.columns
    for name in list(names)[len(DATA) :]:
        with backend.raises_value_error("value -1"):
            backend.collect(scored.select(name))


@pytest.mark.parametrize("verb", [tw.bind_log_odds, partial(tw.bind_keyness, unit=None)])
@pytest.mark.parametrize("reference", ["it's", "not used"])
def test_unknown_reference_is_rejected(backend, verb, reference):
    with backend.raises_value_error(f"{reference=}", "'s'"):
        backend.get_scores(verb, {name: DATA[name] for name in "sfn"}, reference=reference)


@pytest.mark.parametrize("feature", ["x", "v1.0", "nan", "Infinity"])
def test_feature_in_two_groups_is_rejected(backend, feature):
    data = {name: DATA[name] for name in ("s", "n", "word")}
    data["f"] = [feature if each == "x" else each for each in DATA["f"]]
    with backend.raises_value_error(f"'{feature}'", "feature_group", "feature=['word', 'f']"):
        backend.get_scores(tw.bind_information_weight, data, feature_group="word")


LOG_ODDS, INFORMATION = tw.bind_log_odds, tw.bind_information_weight
KEYNESS = partial(tw.bind_keyness, unit=None)
INVALID_OPTIONS = [
    (LOG_ODDS, {"feature": "wrod"}, ValueError, ["feature='wrod'", "'word'?"]),
    (LOG_ODDS, {"n": "count"}, ValueError, ["n='count'", "n=None"]),
    (LOG_ODDS, {"n": "word"}, TypeError, ["n='word'", "string"]),
    (LOG_ODDS, {"feature": "tags"}, TypeError, ["feature='tags'", "list"]),
    (LOG_ODDS, {"feature": "s"}, ValueError, ["feature='s'", "`set`"]),
    (LOG_ODDS, {"by": "n"}, ValueError, ["by='n'", "`n`"]),
    (LOG_ODDS, {"set": ["s", "s"]}, ValueError, ["set='s'"]),
    (LOG_ODDS, {"set": []}, ValueError, ["set=[]"]),
    (LOG_ODDS, {"set": pl.col("s")}, TypeError, ["`set`", "Expr"]),
    (LOG_ODDS, {"suffix": 2}, TypeError, ["suffix=2"]),
    (LOG_ODDS, {"backend": "numpy"}, ValueError, ["backend='numpy'", "'auto'"]),
    (LOG_ODDS, {"assume_unique": "no"}, ValueError, ["assume_unique='no'"]),
    (LOG_ODDS, {"compare": "each"}, ValueError, ["compare='each'"]),
    (
        LOG_ODDS,
        {"compare": "all", "reference": "A"},
        ValueError,
        ["reference='A'", "compare='all'"],
    ),
    (LOG_ODDS, {"reference": 1}, ValueError, ["`reference`", "integer", "'s'"]),
    (LOG_ODDS, {"reference": ["A", "B"]}, TypeError, ["reference=['A', 'B']"]),
    (
        LOG_ODDS,
        {"reference": "A", "set": ["s", "word"]},
        ValueError,
        ["`reference`", "'A'", "tuple"],
    ),
    (LOG_ODDS, {"prior": 0}, ValueError, ["prior=0"]),
    (LOG_ODDS, {"prior": np.nan}, ValueError, ["prior=nan"]),
    (LOG_ODDS, {"prior": True}, TypeError, ["prior=True"]),
    (LOG_ODDS, {"prior": "auto"}, TypeError, ["prior='auto'"]),
    (LOG_ODDS, {"prior": 1, "uninformative": True}, ValueError, ["uninformative=True", "`prior`"]),
    (LOG_ODDS, {"prior": 1, "prior_strength": 5}, ValueError, ["prior_strength=5"]),
    (LOG_ODDS, {"uninformative": True, "prior_strength": 5}, ValueError, ["prior_strength=5"]),
    (
        LOG_ODDS,
        {"prior": {"x": 1}, "prior_strength": "auto"},
        ValueError,
        ["prior_strength='auto'"],
    ),
    (LOG_ODDS, {"prior_strength": -1}, ValueError, ["prior_strength=-1"]),
    (LOG_ODDS, {"prior_strength": "fit"}, ValueError, ["prior_strength='fit'"]),
    (LOG_ODDS, {"prior": {}}, ValueError, ["`prior`", "positive"]),
    (LOG_ODDS, {"prior": {"x": 0}}, ValueError, ["`prior`", "positive"]),
    (LOG_ODDS, {"prior": {"x": -1}}, ValueError, ["`prior`", "value -1"]),
    (LOG_ODDS, {"prior": {"x": "1"}}, TypeError, ["`prior`", "string"]),
    (LOG_ODDS, {"prior": pd.Series([1, 2])}, ValueError, ["`prior`", "integer", "'f'"]),
    (LOG_ODDS, {"prior": pd.DataFrame({"n": [1]})}, ValueError, ["prior", "'f'"]),
    (KEYNESS, {"level": 95}, ValueError, ["level=95"]),
    (KEYNESS, {"level": 1}, ValueError, ["level=1"]),
    (KEYNESS, {"level": np.nan}, ValueError, ["level=nan"]),
    (KEYNESS, {"unit": "f"}, ValueError, ["unit='f'", "`feature`"]),
    (tw.bind_keyness, {}, TypeError, ["`unit`", "unit=None"]),
    (tw.bind_tf_idf, {"scheme": "gensim"}, ValueError, ["scheme='gensim'"]),
    (tw.bind_tf_idf, {"term": "f"}, TypeError, ["feature=", "term="]),
    (tw.bind_bm25, {"b": 2}, ValueError, ["b=2"]),
    (tw.bind_bm25, {"k1": -1}, ValueError, ["k1=-1"]),
    (INFORMATION, {"prior_strength": "auto"}, TypeError, ["prior_strength='auto'"]),
    (INFORMATION, {"supervision_weight": 1.5}, ValueError, ["supervision_weight=1.5"]),
    (INFORMATION, {"weight_power": -1}, ValueError, ["weight_power=-1"]),
    (INFORMATION, {"target": "f"}, ValueError, ["target='f'", "`feature`"]),
]


@parametrize_backends(["pandas", "lazy-streaming", "duckdb"])
@pytest.mark.parametrize(("verb", "options", "error_type", "fragments"), INVALID_OPTIONS)
def test_invalid_options_raise_at_call_time(backend, verb, options, error_type, fragments):
    df = backend.build_frame(DATA)
    with raises_error(error_type, *fragments):
        verb(df, **{"set": "s", "feature": "f"} | options)
    assert backend.collect(df).to_pydict() == DATA


def test_score_cannot_replace_input_column(backend):
    df = backend.build_frame({"s": ["A"], "f": ["x"], "tf": [1]})
    with raises_error(ValueError, "n='tf'", "suffix"):
        tw.bind_tf_idf(df, set="s", feature="f", n="tf")


@parametrize_backends(["duckdb"])
def test_sql_rejects_names_that_differ_only_by_case(backend):
    with raises_error(ValueError, "'tf'", "'TF'"):
        tw.bind_tf_idf(backend.build_frame(DATA | {"TF": [1, 2, 3]}), set="s", feature="f")


@pytest.mark.parametrize(
    ("name", "backend_name"),
    [("duckdb", "pandas"), ("duckdb", "streaming"), ("lazy-streaming", "pandas")],
)
def test_unsupported_backend_is_rejected(name, backend_name):
    with raises_error(ValueError, f"backend={backend_name!r}"):
        tw.bind_log_odds(BACKENDS[name].build_frame(DATA), "s", "f", backend=backend_name)


@parametrize_backends(["pandas", "polars"])
def test_non_frame_input_is_rejected(backend):
    df = backend.build_frame(DATA)
    grouped = df.groupby("s") if backend is BACKENDS["pandas"] else df.group_by("s")
    for value, fragment in [(df["n"], "Series"), (grouped, "`by`"), (DATA, "dict")]:
        with raises_error(TypeError, "df", fragment):
            tw.bind_log_odds(value, "s", "f")


def test_ambiguous_pandas_name_is_rejected():
    with raises_error(ValueError, "set='s'", "ambiguous"):
        tw.bind_log_odds(pd.DataFrame(DATA).set_index("s", drop=False), "s", "f")


def test_tf_idf_rejects_positional_columns():
    with raises_error(TypeError, "set=", "feature="):
        tw.bind_tf_idf(pd.DataFrame(DATA), "f", "s", "n")


@pytest.mark.parametrize("pair", [(100, "100"), (7, "007"), (0.5, "0.50"), (True, "TRUE")], ids=str)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_key_in_both_parsed_and_string_form_is_rejected(pair, dtype):
    df = pd.DataFrame({"s": [1, 2, 2], "f": pd.Series([*pair, "X9"], dtype=dtype), "n": 1})
    for function in (tw.bind_log_odds, tw.count_features, partial(tw.compare_sets, unit=None)):
        with raises_error(TypeError, "'f'", repr(pair[1])):
            function(df, "s", "f")


@pytest.mark.parametrize(
    ("module", "code", "extra"),
    [
        ("sklearn", "import tidyweights.sklearn", "sklearn"),
        ("matplotlib", "tw.plot_top(tw.datasets.austen(), 'book', 'word', 'n')", "plot"),
    ],
)
def test_missing_extra_is_named(module, code, extra):
    script = f"import sys; sys.modules[{module!r}] = None; import tidyweights as tw; {code}"
    stderr = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert re.search(rf'ImportError: .* requires {module}, .* pip install "\.\[{extra}\]"', stderr)


@pytest.mark.parametrize("library", [pl.DataFrame, pl.LazyFrame])
def test_polars_keys_and_lookups_that_cannot_be_compared_fail_at_call(library):
    df = library(DATA | {"things": pl.Series([object()] * 3, dtype=pl.Object)})
    with pytest.raises(TypeError, match="'things' has dtype Object"):
        tw.bind_log_odds(df, "s", "things")
    with pytest.raises(TypeError, match="one Arrow type"):
        tw.bind_log_odds(df, "s", "f", prior={"x": 1, 2: 3})
