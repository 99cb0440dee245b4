from functools import cache

import numpy as np
import pandas as pd
import pytest

import tidyweights as tw
from tests.backends import LOCAL_BACKENDS, parametrize_backends
from tests.comparison.dense_comparison import assert_matches, compute_comparison

rng = np.random.default_rng(0)
WORDS = [
    rng.choice([*"abcde"], n, p=[0.5, 0.3, 0.1, 0.07, 0.03]) for n in rng.integers(12, size=40)
]
TABLE = {
    "g": rng.choice(["p", None], 40).tolist(),
    "s": rng.choice(["a", None], 40).tolist(),
    "t": rng.choice([1, 2], 40).tolist(),
    "u": rng.choice([1, 2, 3, None], 40).tolist(),
    "text": [" ".join(words).upper() or None for words in WORDS],
}
OPTIONS = {"rows": {}, "units": {"unit": "u", "reference": (None, 1), "adjust": "bonferroni"}}


@cache
def compute_expected(case):
    rows = [
        {
            "g": (TABLE["g"][i], length),
            "s": (TABLE["s"][i], TABLE["t"][i]),
            "f": " ".join(words[start : start + length]),
            "n": 1,
            "u": TABLE["u"][i],
            "row": i,
        }
        for i, words in enumerate(WORDS)
        for length in (1, 2)
        for start in range(len(words) - length + 1)
    ]
    return compute_comparison(rows, **{"unit": "row"} | OPTIONS[case])


@parametrize_backends(LOCAL_BACKENDS)
@pytest.mark.parametrize("case", OPTIONS)
def test_matches_dense_reference(backend, case):
    df = backend.build_frame(TABLE)
    result = tw.compare_texts(df, ["s", "t"], "text", by="g", ngram=(1, 2), **OPTIONS[case])
    assert type(result) is type(df)
    assert_matches(
        backend.collect(result),
        compute_expected(case),
        lambda r: ((r["g"], r["ngram"]), (r["s"], r["t"]), r["word"]),
    )


def test_phrases_stop_at_punctuation_by_default():
    df = pd.DataFrame({"s": [1, 2], "text": ["Peace now. Jobs too", "Jobs, jobs"]})
    assert set(tw.compare_texts(df, "s", "text", ngram=2, min_count=1).word) == {
        "peace now",
        "jobs too",
    }


def test_planted_word_is_found_and_burst_is_not():
    df = tw.datasets.state_of_the_union().tail(40).assign(s=[True, False] * 20)
    df.loc[df.s, "text"] += " quokka" * 2
    df.loc[df.index[0], "text"] += " burst" * 200
    result = tw.compare_texts(df, "s", "text")
    assert result.query("p_adjusted < 0.05")[["s", "word", "n"]].to_numpy().tolist() == [
        [False, "quokka", 0],
        [True, "quokka", 40],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("sets", [2, 6])
def test_shuffled_speeches_rarely_have_discovery(sets):
    df, rng = tw.datasets.state_of_the_union(), np.random.default_rng(0)
    shuffles = (df.assign(s=rng.permutation(len(df)) % sets) for _ in range(100))
    assert sum(tw.compare_texts(s, "s", "text").p_adjusted.min() < 0.05 for s in shuffles) <= 10
