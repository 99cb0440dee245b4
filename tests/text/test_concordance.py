from collections import Counter

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, parametrize_backends
from tests.text.test_words import count_tokens


def find_passages(texts, query, **options):
    return tw.concordance(pl.DataFrame({"t": texts}), "t", query, **options).rows()


@parametrize_backends(LOCAL_BACKENDS)
def test_passages(backend):
    texts = ["We sell tea. TEA, they said, sells well!", None, "No.", "(Tea)"]
    data = {"id": [4, 3, 2, 1], "t": texts, "s": ["a", "b", "c", None]}
    assert backend.get_rows(tw.concordance, data, "t", ["Tea", "said sells", "tea"], window=2) == [
        (4, "a", "We sell", "tea", ". TEA, they"),
        (4, "a", "sell tea.", "TEA", ", they said"),
        (4, "a", "TEA, they", "said, sells", "well!"),
        (1, None, "(", "Tea", ")"),
    ]
    assert backend.get_rows(tw.concordance, data, "t", "coffee") == []


@pytest.mark.parametrize(
    ("text", "query", "options", "rows"),
    [
        ("İ ﬁ’s Ｏﬃce e\u0301\xadt Ⱥ z", "office", {}, [("ﬁ’s", "Ｏﬃce", "e\u0301\xadt")]),
        ("III IRAK II", "ırak", {"locale": "tr"}, [("III", "IRAK", "II")]),
        ("😀我们喜欢北京。", "喜欢北京", {}, [("我们", "喜欢北京", "。")]),
        ("aﬁb", "i", {"pattern": "."}, [("", "ﬁ", "b")]),
        ("a a a", "a a", {}, [("", "a a", "a"), ("a", "a a", "")]),
        ("a b, a; b", "a b", {"phrases": True}, [("", "a b", ", a")]),
        ("x a b", ["a", "b"], {"stop_words": ["a"]}, [("a", "b", "")]),
        ("The the", "The", {"lowercase": False}, [("", "The", "the")]),
        ("x, a, y", "a", {"window": 0}, [("", "a", "")]),
        ("x y a z!", "a", {"window": 10**30}, [("x y", "a", "z!")]),
        ("a", [], {}, []),
        (["İn", None, "New York", "now", "too"], "new york", {}, [("İn", "New York", "now")]),
    ],
)
def test_passages_keep_source_spelling(text, query, options, rows):
    assert find_passages([text], query, **{"window": 1} | options) == rows


def test_pandas_keeps_its_index():
    df = pd.DataFrame({"match": ["a b a", "b"], 0: [1, 2]}, index=["x", "y"])
    rows = tw.concordance(df, "match", "a")
    assert (list(rows.index), list(rows)) == (["x", "x"], [0, "left", "match", "right"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": "👍"}, "query='👍'.*social=True"),
        ({"query": "a " * 101}, "more than 100 words"),
        ({"query": 3}, "query=3"),
        ({"window": -1}, "window=-1"),
        ({"window": 1.5}, "window=1.5"),
        ({"df": pd.DataFrame({"t": ["a"], "match": [1]})}, "'match'"),
    ],
)
def test_invalid_arguments(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        tw.concordance(**{"df": pd.DataFrame({"t": ["a"]}), "text": "t", "query": "a"} | arguments)


PIECES = [
    *"aab IİıΣ.,'’_-:#@1１ﬁȺ\u212a\u0301\u0307\xad\u2060\u200d\u1112\u1161\n\0ב\"👍。",
    *[" ", " ", "Mr. ", "U.S.", "the ", "我们", "喜欢", "北京大学", "แมว", "コーヒー", "www.a.org"],
]
TEXT = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=25).map("".join)
SHARED = {
    "lowercase": st.booleans(),
    "phrases": st.booleans(),
    "locale": st.sampled_from([None, "tr"]),
    "stop_words": st.lists(st.sampled_from(["a", "The", "a b", "我们"]), max_size=2),
}
PATTERNS = st.sampled_from([None, None, None, r"\w*", r"\S+", r"\w", r"^\w+|\w+ \w+"])
CALLS = st.tuples(
    st.lists(TEXT, min_size=1, max_size=4),
    st.fixed_dictionaries(SHARED | {"social": st.booleans(), "pattern": PATTERNS}),
) | st.tuples(
    st.lists(st.lists(TEXT, min_size=1, max_size=5), min_size=1, max_size=3),
    st.fixed_dictionaries(SHARED),
)


@pytest.mark.parametrize("examples", [20, pytest.param(400, marks=pytest.mark.slow)])
def test_concordance_agrees_with_count_words(examples):
    @settings(max_examples=examples, derandomize=True, deadline=None, database=None)
    @given(CALLS, st.data())
    def check_call(call, data):
        texts, options = call
        # A token may hold a space, so one phrase may be counted at several lengths.
        df = pl.DataFrame({"row": range(len(texts)), "t": texts})
        counts = tw.count_words(df, "row", "t", ngram=(1, 3), **options)
        words = [word for word in counts["word"] if word.count(" ") < 3]
        if not words:
            return
        word = data.draw(st.sampled_from(words))
        rows = tw.concordance(df, "t", word, window=2, **options)
        expected = counts.filter(pl.col("word") == word).group_by("row").agg(pl.sum("n"))
        assert Counter(rows["row"]) == dict(expected.iter_rows())
        for row, left, match, right in rows.iter_rows():
            text = texts[row] if isinstance(texts[row], str) else " ".join(filter(None, texts[row]))
            assert match and match in text and left in text and right in text

    check_call()


@pytest.mark.slow
def test_each_match_in_real_text_is_its_word():
    texts = tw.datasets.state_of_the_union("polars")["text"].tail(8)
    words = count_tokens(texts)
    matches = [match for _, match, _ in find_passages(texts, list(words))]
    assert Counter(match.lower().replace("’", "'") for match in matches) == words
