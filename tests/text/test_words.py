"""What a word is, beside ICU's word breaker and scikit-learn's."""

import json
import re
import subprocess
import sys
import unicodedata
from collections import Counter

import pandas as pd
import polars as pl
import pytest
from icu4py.breakers import WordBreaker
from sklearn.feature_extraction.text import CountVectorizer

import tidyweights as tw
from tests.backends import BACKENDS, LOCAL_BACKENDS, ROOT, get_external_data, parametrize_backends
from tidyweights._text.normalization import STABLE_CHARACTERS

CASES = json.loads((ROOT / "tests" / "data" / "words.json").read_text("utf-8"))
FRAMES = ["pandas", "polars", "lazy-streaming", "arrow"]
#: The words of scikit-learn's `CountVectorizer`. polars' \w also takes marks and joiners.
SKLEARN = r"[\p{L}\p{N}_]{2,}"


def count_tokens(texts, **options):
    df = tw.count_words(pl.DataFrame({"s": 1, "t": texts}), "s", "t", **options)
    return Counter(dict(df.select("word", "n").iter_rows()))


@parametrize_backends(
    [
        name if name in FRAMES else pytest.param(name, marks=pytest.mark.slow)
        for name in LOCAL_BACKENDS
    ]
)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["shows"])
def test_cases(backend, case):
    if isinstance(case["text"], list) and backend is BACKENDS["pandas-categorical"]:
        pytest.skip("a category cannot be a list")
    data = {"s": [1], "t": [case["text"]]}
    rows = backend.get_rows(tw.count_words, data, "s", "t", **case["options"])
    assert {word: n for *_, word, n in rows} == case["expected"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Cafe\u0301 CAFÉ हिन्दी भाषा। ΟΔΟΣ", "café café हिन्दी भाषा οδος"),
        ("don’t ‘rock’n’roll’ dogs' пʼять", "don't rock'n'roll dogs пʼять"),
        ("null NA None nan", "null na none nan"),
        ("a\r\nb\tc\xa0d\u200be 2nd-rate ❤️ … a\0b", "a b c d e 2nd rate a b"),
        ("$1,500,000. 1’000 ١٬٠٠٠٫٥ 1\u202f000 1, 2", "1,500,000 1'000 ١٬٠٠٠٫٥ 1\u202f000 1 2"),
        ("v1.2.3 3.a CO₂ note¹ 10:30", "v1.2.3 3 a co₂ note 10 30"),
        ("U.S.Army e.g. т.е. बी.जे.पी U.S's 'a.m.'", "u.s army e.g т.е बी.जे.पी u.s's a.m"),
        ("ab.cd.e I.Then don't.I да.Нет note:this", "ab cd e i then don't i да нет note this"),
        ("__init__ a__b _1_000_ oui\u202f!", "init a__b 1_000 oui"),
        ("\ufeffa\u200e \u202bב\u202c c\u2060d e\xad\u0301", "a ב cd é"),
        ('ශ්\u200dරී ארה״ב ג\'ירפה ג׳ "כן"', "ශ්\u200dරී ארה״ב ג'ירפה ג׳ כן"),
        ("oﬃce ﬂy ﬅ Ĳs ǅep œuf", "office fly st ijs džep œuf"),
        ("３．１４ Ｕ．Ｓ． ａ＿ｂ", "3.14 u.s a_b"),
        ("İ\u0307 I\u0307zmir น้ำ \u1112\u1161\u11ab국 2020년", "i izmir น้ำ 한국 2020년"),
        ("ຂ້ອຍຮັກເຈົ້າ ខ្ញុំស្រលាញ់អ្នក ကျောင်းသွားမယ်", "ຂ້ອຍ ຮັກ ເຈົ້າ ខ្ញុំ ស្រលាញ់ អ្នក ကျောင်း သွား မယ်"),
        ("😀人々は3.5個のiPhoneか\u3099好き。", "人々 は 3.5 個 の iphone が 好き"),
    ],
)
def test_more_scripts_and_separators(text, words):
    assert count_tokens([text, "", None]) == Counter(words.split(" "))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(see https://a.org/x_(y)?q=1&r=2). Ok", "see https://a.org/x_(y)?q=1&r=2 ok"),
        ("www.example.com. ann.lee+x@my-mail.co.uk.", "www.example.com ann.lee+x@my-mail.co.uk"),
        ("#東京タワー ＃Été #1 c# @ann@social.example", "#東京タワー #été 1 c @ann@social.example"),
        ("👩‍👩‍👧🇫🇷🇩🇪wow❤️ 1️⃣ Acme™", "👩‍👩‍👧 🇫🇷 🇩🇪 wow ❤️ 1️⃣ acme"),
    ],
)
def test_social_text(text, words):
    assert count_tokens([text], social=True) == Counter(words.split())


@pytest.mark.parametrize(
    "text",
    ["カタカナ_abc", "abc_カタカナ_1", "カナ_カナ", "a'\u0301b", "1\u0301,\u03012", "a_\u0301b"],
)
def test_joiners_follow_the_standard(text):
    assert list(count_tokens([text])) == list(WordBreaker(text, "und")) == [text]


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("## A **b**—c?! don't...stop $3.5", {}, "## a ** b **— c ?! don't ... stop $ 3.5"),
        ("(#tag) @ann, wow!😀 ##", {"social": True}, "( #tag ) @ann , wow ! 😀 ##"),
        ("ab, 12", {"pattern": "[a-z]+"}, "ab ,"),
    ],
)
def test_punctuation_runs_are_tokens(text, options, words):
    assert count_tokens([text], punctuation=True, **options) == Counter(words.split())


def test_social_mode_decodes_entities():
    text = "a &amp; b &amp;lt;3 caf&eacute; e&#x301; it&#39;s&nbsp;ok &#128512; &nosuch;"
    expected = ["a", "b", "3", "café", "é", "it's", "ok", "😀", "nosuch"]
    assert list(count_tokens([text], social=True)) == expected
    rows = tw.concordance(pl.DataFrame({"t": [text]}), "t", ["b", "café", "é", "ok"], social=True)
    assert rows["match"].to_list() == ["b", "caf&eacute;", "e&#x301;", "ok"]
    assert rows.select(pl.concat_str("left", "match", "right")).item(0, 0).startswith("a &amp;b")


def test_pattern_ignores_case_only_when_lowercasing():
    assert list(count_tokens(["NASA Ok"], pattern="[A-Z]{2,}")) == ["nasa", "ok"]
    assert list(count_tokens(["NASA Ok"], pattern="[A-Z]{2,}", lowercase=False)) == ["NASA"]


def test_turkish_capitals():
    words = count_tokens(["ISI I\u0307L I\u0302MA KIZ"], locale="az", stop_words=["KIZ"])
    assert list(words) == ["ısı", "il", "îma"]


def test_stable_characters_need_no_normalization():
    every = pl.Series(map(chr, range(0xD800)))
    stable = every.filter(every.str.contains(STABLE_CHARACTERS))
    assert not stable.str.contains(r"[\p{M}\p{Cf}\p{gcb=V}\p{gcb=T}]").any()
    for each in stable:
        assert unicodedata.is_normalized("NFC", each + each.lower())
        assert len(each.lower().encode()) == len(each.encode())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["state_of_the_union", "austen_lines"])
def test_real_text_agrees_with_icu(name):
    texts = tw.datasets.state_of_the_union("polars", since=1790)["text"]
    if name == "austen_lines":
        texts = pl.read_parquet(get_external_data("austen_lines.parquet"))["text"]
    pieces = Counter(WordBreaker("\n".join(texts).lower().replace("’", "'"), "en"))
    expected = Counter({word: n for word, n in pieces.items() if any(map(str.isalnum, word))})
    actual = count_tokens(texts)
    assert (actual & expected).total() > 0.995 * max(actual.total(), expected.total())
    # Whatever else differs is a stated departure.
    assert all(re.search(r"^_|_$|[a-z][.:][a-z]", word) for word in expected - actual)


def test_pattern_for_count_vectorizer():
    texts = ["हिन्दी भाषा نَعَم کتاب\u200cها ฉันชอบแมว", "我们喜欢 don't a_b a‿b x² 3.14 Ⓐb Été"]
    analyze = CountVectorizer().build_analyzer()
    expected = Counter(word for text in texts for word in analyze(text))
    assert count_tokens(texts, pattern=SKLEARN) == expected != count_tokens(texts, pattern=r"\w\w+")


@pytest.mark.slow
def test_only_unspaced_scripts_load_icu():
    code = """
import sys, pandas as pd, tidyweights as tw
for text in ["plain U.S. text", "café мир", "我们"]:
    df = pd.DataFrame({"s": [1], "t": [text]})
    tw.count_words(df, "s", "t", stop_words=["a"]), tw.concordance(df, "t", "text")
    print("icu4py" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "False", "True"]


def test_state_of_union_dataset():
    df = tw.datasets.state_of_the_union()
    assert pl.DataFrame(df).equals(tw.datasets.state_of_the_union("polars"))
    assert isinstance(df, pd.DataFrame) and list(df) == ["year", "president", "party", "text"]
    assert (len(df), df.year.min(), df.year.max()) == (78, 1946, 2021)
    assert tw.datasets.state_of_the_union(since=1790).year.tolist()[::232] == [1790, 2021]
