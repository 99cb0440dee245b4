"""Stems, dictionaries, wildcards and automatic phrases, against loops over the words."""

from collections import Counter
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyweights as tw
from tests.backends import parametrize_backends
from tests.text.test_words import FRAMES, count_tokens
from tidyweights._frames import pandas_series

WORDS = st.sampled_from(["a", "ab", "abc", "b", "ba"])
TEXTS = st.lists(st.lists(WORDS, max_size=12), min_size=1, max_size=4)
GLOBS = st.lists(WORDS | st.sampled_from(["a*", "*a", "?b", "a?*", "*b*"]), min_size=1, max_size=3)
STOCK_SENTENCE = (
    "the quokka newsletter was sent by zebra syndicates to subscribers who may opt out whensoever "
    "marmots acquiesce via our quaint portal"
)
SPEECHES = tw.datasets.state_of_the_union()


def find_spans(words, globs):
    return {
        (start, start + len(glob))
        for glob in globs
        for start in range(len(words) - len(glob) + 1)
        if all(map(fnmatchcase, words[start:], glob, strict=False))
    }


@settings(derandomize=True, deadline=None, max_examples=40)
@given(TEXTS, st.dictionaries(st.sampled_from("xyz"), st.lists(GLOBS, min_size=1), min_size=1))
def test_dictionary_counts_the_longest_matches(texts, categories):
    expected = Counter()
    for words in texts:
        for name, globs in categories.items():
            spans = find_spans(words, globs)
            expected[name] += sum(sum(c <= a and b <= d for c, d in spans) == 1 for a, b in spans)
    dictionary = {name: [*map(" ".join, globs)] for name, globs in categories.items()}
    assert count_tokens([*map(" ".join, texts)], dictionary=dictionary) == +expected


@settings(derandomize=True, deadline=None, max_examples=40)
@given(TEXTS, st.lists(GLOBS, min_size=1, max_size=3))
def test_concordance_matches_globs(texts, globs):
    df = pl.DataFrame({"t": [*map(" ".join, texts)]})
    expected = [" ".join(x[a:b]) for x in texts for a, b in sorted(find_spans(x, globs))]
    assert tw.concordance(df, "t", [*map(" ".join, globs)])["match"].to_list() == expected


@pytest.mark.parametrize(
    ("query", "options", "matches"),
    [
        ("the * bridge", {}, ["the old bridge"]),
        ("Well-kn*", {}, ["well-known"]),
        ("job", {"stem": "english"}, ["Jobs", "job"]),
        ("**", {"punctuation": True}, ["**"]),
        ("the *", {"stop_words": "english"}, []),
    ],
)
def test_concordance_queries(query, options, matches):
    df = pd.DataFrame({"t": ["Jobs on the bridge, the old bridge: a well-known job **"]})
    assert tw.concordance(df, "t", query, **options).match.tolist() == matches


@pytest.mark.parametrize("convert", [pd.DataFrame, pa.table])
def test_concordance_shares_long_strings(monkeypatch, convert):
    df = convert({"t": ["a b a", None, "a"], "other": ["long", "text", None]})
    monkeypatch.setattr(pandas_series, "MAX_COPY_BYTES", 1)
    assert pa.table(tw.concordance(df, "t", "a"))["other"].to_pylist() == ["long", "long", None]


@parametrize_backends(FRAMES)
def test_stems_show_their_most_frequent_form(backend):
    data = {"s": [1, 2], "t": ["Jobs jobs, running beings being #jobs", "job runs, being"]}
    options = {"stem": "English", "stop_words": "english", "social": True}
    assert sorted(backend.get_rows(tw.count_words, data, "s", "t", **options)) == [
        (1, "#jobs", 1),
        (1, "beings", 1),
        (1, "jobs", 2),
        (1, "running", 1),
        (2, "jobs", 1),
        (2, "running", 1),
    ]


def test_stems_apply_to_ngrams_and_dictionary_entries():
    texts = ["good jobs", "good job", "good jobs"]
    assert count_tokens(texts, stem="english", ngram=2) == {"good jobs": 3}
    assert count_tokens(texts, stem="english", dictionary={"work": "good job"}) == {"work": 3}


def test_bundled_stop_words_apply_to_capitalized_words():
    assert list(count_tokens(["The Cat, the"], stop_words="english", lowercase=False)) == ["Cat"]


def test_dictionary_entry_of_punctuation_is_literal():
    assert count_tokens(["a? b?"], dictionary={"q": ["?"]}, punctuation=True) == {"q": 2}


def test_dictionary_rates_are_shares_of_all_tokens():
    df = pd.DataFrame({"s": [*"ab"], "t": ["health care and compassion now", "care for war"]})
    dictionary = {"care": ["compassion*", "health care", "care"], "war": ["war"]}
    result = tw.compare_texts(df, "s", "t", dictionary=dictionary, min_count=0)
    rates = {(row.s, row.word): row.rate for row in result.itertuples()}
    assert rates == {("a", "care"): 2 / 5, ("b", "care"): 1 / 3, ("b", "war"): 1 / 3}


def list_ngrams(words, max_length):
    spans = ((i, i + k) for k in range(1, max_length + 1) for i in range(len(words) - k + 1))
    return [tuple(words[start:stop]) for start, stop in spans]


@pytest.mark.parametrize("stop_words", [[], ["w0", "w1"]])
def test_auto_keeps_the_ngrams_that_are_not_fragments(stop_words):
    rng = np.random.default_rng(0)
    chunks = [
        [f"w{i}" for i in rng.choice(40, rng.integers(1, 5), replace=False)] for _ in range(20)
    ]
    texts = [[x for i in rng.choice(20, 3, replace=False) for x in chunks[i]] for _ in range(300)]
    counts = Counter(ngram for words in texts for ngram in list_ngrams(words, 12))
    counts = {x: n for x, n in counts.items() if n >= 5 and not {x[0], x[-1]} & {*stop_words}}
    fragments = {
        part
        for phrase, n in counts.items()
        for part, copies in Counter(list_ngrams(phrase, len(phrase) - 1)).items()
        if n * copies >= 0.9 * counts.get(part, np.inf)
    }
    df = pd.DataFrame({"s": np.arange(300) % 2, "t": [*map(" ".join, texts)]})
    result = tw.compare_texts(df, "s", "t", ngram="auto", stop_words=stop_words)
    expected = {" ".join(x): n for x, n in counts.items() if x not in fragments}
    assert result.groupby("word").n.sum().to_dict() == expected
    sizes = (
        df.t.map(lambda text: sum(x not in stop_words for x in text.split())).groupby(df.s).sum()
    )
    np.testing.assert_allclose(result.rate, result.n / result.s.map(sizes))


@pytest.mark.parametrize("stop_words", [None, "english"])
@pytest.mark.parametrize("length", [10, 21])
def test_auto_reports_a_stock_sentence_once(length, stop_words):
    words = STOCK_SENTENCE.split()[:length]
    df = SPEECHES.assign(s=SPEECHES.index % 2)
    df = df.assign(text=df.text + np.where(df.s, f". {' '.join(words)}.", ""))
    result = tw.compare_texts(df, "s", "text", ngram="auto", stop_words=stop_words)
    found = result.query("s == 1 and p_adjusted < 0.05").word.tolist()
    assert len(found) == 1 and "quokka newsletter was sent by zebra" in found[0]
    assert "health care" in {*result.word}


@pytest.mark.slow
def test_auto_controls_false_discoveries():
    rng, df = np.random.default_rng(0), SPEECHES.tail(40)
    discovery_count = sum(
        tw.compare_texts(df.assign(s=rng.permutation(40) % 2), "s", "text", ngram="auto")
        .p_adjusted.lt(0.05)
        .any()
        for _ in range(40)
    )
    assert discovery_count <= 4  # At a rate of 5%, more has a probability of 0.05.
