import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, get_external_data, parametrize_backends
from tests.text.test_words import FRAMES, count_tokens
from tidyweights._text import tokenizer


@parametrize_backends(FRAMES)
@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"ngram": 2}, [(1, "the cat", 2), (1, "cat sat", 1), (None, "a b", 1)]),
        ({"ngram": 3}, [(1, "the cat sat", 1)]),
        ({"ngram": 100}, []),
        (
            {"ngram": (2, 3), "stop_words": ["cat sat"]},
            [(1, 2, "the cat", 2), (1, 3, "the cat sat", 1), (None, 2, "a b", 1)],
        ),
        ({"ngram": 2, "stop_words": {"Cat"}}, [(None, "a b", 1)]),
        (
            {"stop_words": ["the", "cat", "a"], "lowercase": False},
            [(1, "The", 1), (1, "sat", 1), (None, "b", 1)],
        ),
        ({"pattern": r"[a-z]?at|x*"}, [(1, "cat", 2), (1, "sat", 1)]),
    ],
)
def test_word_options(backend, options, rows):
    data = {"s": [1, 1, None], "text": ["The cat sat", "the cat", "a b"]}
    assert backend.get_rows(tw.count_words, data, "s", "text", **options) == rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ngram": 0}, "ngram=0"),
        ({"ngram": (1, 2.5)}, "ngram=2.5"),
        ({"ngram": (2, 1)}, r"ngram=\(2, 1\)"),
        ({"ngram": (1, 2, 3)}, r"ngram=\(1, 2, 3\)"),
        ({"ngram": 100_000}, "ngram=100000"),
        ({"ngram": (1, 101)}, "ngram=101"),
        ({"ngram": (1, 2), "set": "ngram"}, "set='ngram'"),
        ({"locale": "en"}, "locale='en'"),
        ({"stop_words": io.StringIO()}, "`stop_words`"),
        ({"stop_words": io.BytesIO(b"a")}, "encoding='utf-8'"),
        ({"stop_words": ["a", np.nan]}, "`stop_words` contains nan"),
        ({"stop_words": ["\ud800"]}, "`stop_words` .* Unicode"),
        ({"text": "numbers"}, "text='numbers'.*Int64"),
        ({"text": "tokens", "pattern": "a"}, "pattern='a'"),
        ({"stop_words": "klingon"}, "stop_words='klingon'.*danish, dutch, english"),
        ({"stem": "klingon"}, "stem='klingon'.*english"),
        ({"stem": True}, "stem=True"),
        ({"ngram": "auto"}, "ngram='auto'.*compare_texts"),
        ({"dictionary": ["a"]}, r"dictionary=\['a'\]"),
        ({"dictionary": {"x": []}}, "no entries"),
        ({"dictionary": {"x": [1]}}, r"dictionary\['x'\]"),
        ({"dictionary": {"x": ["!"]}}, "dictionary='!'.*punctuation=True"),
        ({"dictionary": {"x": ["a"]}, "ngram": 2}, "ngram=2.*`dictionary`"),
        ({"text": "tokens", "punctuation": True}, "punctuation=True"),
        ({"pattern": "("}, "pattern='\\('"),
        ({"text": "number"}, "text='number'.*integer"),
        ({"set": "word"}, "set='word'"),
    ],
)
def test_invalid_word_options(options, message):
    df = pd.DataFrame({"s": ["A"], "text": ["a"], "number": [1], "word": ["b"]})
    df = df.assign(ngram=1, numbers=[[1]], tokens=[["a"]])
    with pytest.raises((ValueError, TypeError), match=message):
        tw.count_words(df, **{"set": "s", "text": "text"} | options)


@pytest.mark.slow
def test_count_score_and_plot_pipeline():
    lines = pl.read_parquet(get_external_data("austen_lines.parquet"))
    tables = [df.pipe(tw.count_words, "book", "text", ngram=2) for df in (lines, lines.to_pandas())]
    assert tables[0].equals(pl.DataFrame(tables[1]))
    for df in tables:
        figure = df.pipe(tw.bind_log_odds, "book", "word").pipe(tw.plot_top, "book", "word")
        assert figure.axes[0].get_yticklabels()[0].get_text() == "mr knightley"


@pytest.mark.parametrize(
    ("text", "bigrams"),
    [
        ("a b; c (d e) f—g? h", "a b|d e"),
        ("the U.S. Army, John F. Kennedy", "the u.s|u.s army|john f|f kennedy"),
        ("so did I. Dr. No", "so did|did i|dr no"),
        ("well-known - dogs' _own_\ntails", "well known|dogs own|own tails"),
        ("我们喜欢。北京，是 भाषा। और", "我们 喜欢|是 भाषा"),
    ],
)
def test_phrases(text, bigrams):
    assert list(count_tokens([text], ngram=2, phrases=True)) == bigrams.split("|")


def test_phrases_of_other_words():
    options = {"ngram": 2, "phrases": True}
    assert list(count_tokens(["a b, c d"], pattern=r"\w*", **options)) == ["a b", "c d"]
    assert list(count_tokens([["a", "b", ",", "c", "d"]], **options)) == ["a b", "c d"]


@pytest.mark.parametrize(
    "content",
    ["the\nétc.", "the\r\nétc.\r\n", "\ufeffthe\nétc.\n", "THE\nÉtc.", "\n\nthe  \n \n\tétc. \n"],
)
@pytest.mark.parametrize("text", ["The tea, étc.", ["The", "tea", "étc."]])
def test_file_of_stop_words(tmp_path, content, text):
    (tmp_path / "stop.txt").write_bytes(content.encode())
    with open(tmp_path / "stop.txt", encoding="utf-8", newline="") as file:
        assert count_tokens([text], stop_words=file) == {"tea": 1}


@parametrize_backends([name for name in LOCAL_BACKENDS if name != "pandas-categorical"])
def test_token_lists(backend):
    data = {"s": [1, 1, 1, 1], "t": [["New York", "", "ﬁ", None, "U.S."], [], None, ["ﬁ"]]}
    rows = backend.get_rows(tw.count_words, data, "s", "t", ngram=(1, 2), stop_words=["new york"])
    assert rows == [(1, 1, "ﬁ", 2), (1, 2, "ﬁ u.s.", 1), (1, 1, "u.s.", 1)]


@pytest.mark.parametrize("dtype", [pl.Array(pl.String, 2), pl.List(pl.Categorical)])
def test_other_types_of_list(dtype):
    assert count_tokens(pl.Series([["a", "A"]], dtype=dtype)) == {"a": 2}


@pytest.mark.parametrize(
    "df",
    [
        pd.DataFrame({"s": "a", "t": [np.nan]}),
        pd.DataFrame({"s": "a", "t": [None]}),
        pd.DataFrame({"s": "a", "t": [[]]}),
        pl.DataFrame({"s": "a", "t": [None]}),
        pa.table({"s": ["a"], "t": [None]}),
    ],
)
def test_column_of_empty_texts_has_no_words(df):
    assert len(tw.count_words(df, "s", "t")) == len(tw.concordance(df, "t", "a")) == 0


@pytest.mark.parametrize(
    "make",
    [
        lambda: pd.DataFrame({"s": 1, "says": pd.Series(["a \ud800"], dtype=object)}),
        lambda: pd.DataFrame({"s": 1, "says": pd.array(["a \udce9"], pd.StringDtype("python"))}),
        lambda: pd.DataFrame({"s": 1, "says": [["a", "\ud800"]]}),
        lambda: pd.DataFrame({"s": 1, "says": [b"caf\xe9"]}),
        lambda: pl.DataFrame({"s": 1, "says": [b"caf\xe9"]}),
        lambda: pa.table({"s": [1], "says": [b"caf\xe9"]}),
        lambda: pa.table({"s": [1], "says": pa.array([b"caf\xe9 au"]).view(pa.string())}),
    ],
)
def test_invalid_text_error_names_column(make):
    with pytest.raises((ValueError, TypeError), match="'says'"):
        tw.count_words(make(), "s", "says")
    with pytest.raises((ValueError, TypeError), match="'says'"):
        tw.concordance(make(), "says", "a")


@pytest.mark.parametrize(
    "options", [{}, {"social": True, "stop_words": ["the"]}, {"ngram": (1, 2)}]
)
@pytest.mark.parametrize("set", ["party", "year"])
def test_batch_size_does_not_change_results(monkeypatch, options, set):
    df = tw.datasets.state_of_the_union("polars").tail(6)
    df = df.with_columns(pl.col("text").str.head(600) + " ΟΔΟΣ \u0301e 我们喜欢\n#a.bc  ﬁn")
    query = ["thank you", "fin", "speaker"]
    counts, passages = tw.count_words(df, set, "text", **options), tw.concordance(df, "text", query)
    monkeypatch.setattr(tokenizer, "BATCH_BYTES", 500)
    for frame in (df, df.lazy()):
        assert tw.count_words(frame, set, "text", **options).lazy().collect().equals(counts)
        assert tw.concordance(frame, "text", query).lazy().collect().equals(passages)


@pytest.mark.slow
def test_vocabulary_with_many_distinct_words_of_mixed_lengths():
    words = [f"w{i}" if i % 20 else f"averylongprefix{i}" for i in range(300_000)]
    assert list(count_tokens([" ".join(words)])) == words


def test_lazy_call_reads_nothing(tmp_path):
    path = tmp_path / "texts.csv"
    scan = pl.scan_csv(path, schema={"s": pl.String, "t": pl.String})
    words, rows = tw.count_words(scan, "s", "t"), tw.concordance(scan, "t", "我们")
    path.write_text("s,t\na,我们喜欢\n", "utf-8")
    assert words.collect().rows() == [("a", "我们", 1), ("a", "喜欢", 1)]
    assert rows.collect().rows() == [("a", "", "我们", "喜欢")]
