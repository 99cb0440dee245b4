"""The data in a page, read without a browser."""

import io
import pickle
import re
import sys
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.backends import (
    BACKENDS,
    LOCAL_BACKENDS,
    parametrize_backends,
    raises_error,
)
from tests.explorer.corpora import (
    build_corpus,
    build_markup_corpus,
    build_trend_corpus,
    decode_payload,
    parse_page,
)
from tidyweights import compare_texts, datasets, explore
from tidyweights._explorer import limits

pytest.importorskip("jinja2")

PETS = build_corpus()


def list_ngrams(text, n):
    """Return the n-grams of a text of `PETS`, which end at its commas."""
    parts = (re.findall(r"\w+", part.lower()) for part in text.split(","))
    return [" ".join(words[i : i + n]) for words in parts for i in range(len(words) - n + 1)]


def get_methods(page):
    html = re.search(r'id="methods">(.*?)</p>', page.html, re.DOTALL)[1]
    return " ".join(re.sub("<.*?>", "", html).split())


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"unit": "author", "reference": "dogs", "level": 0.8},
        {"by": "era", "ngram": (1, 2), "adjust": "bonferroni", "min_count": 8},
        {"by": "era", "reference": "cats", "ngram": 2},
        {"strata": "era", "weight": "w"},
    ],
    ids=str,
)
def test_numbers_and_passages_agree_with_the_table_and_the_texts(options):
    df = PETS.assign(w=PETS.author + 1)
    page = explore(df, "pet", "text", label="doc", examples=4, **options)
    pd.testing.assert_frame_equal(page.table, compare_texts(df, "pet", "text", **options))
    unit, texts = options.get("unit", "doc"), list(PETS.itertuples())
    counts = {(t.doc, n): Counter(list_ngrams(t.text, n)) for t in texts for n in (1, 2)}
    by_label = {f"doc: {t.doc}": t for t in texts}
    table = page.table.replace([-np.inf, np.inf], [-sys.float_info.max, sys.float_info.max])

    for row, expected in zip(parse_page(page).rows, table.to_dict("records"), strict=True):
        word, era, pet = expected["word"], expected.pop("era", None), expected.pop("pet")
        assert (row.set.group, row.set.name) == (f"era: {era}" if era else "", pet)
        assert {name: getattr(row, name) for name in expected} == expected
        assert row.verdict == np.sign(row.rate - row.rate_other) * (row.p_adjusted < 0.05)

        n, group = word.count(" ") + 1, [t for t in texts if era in (None, t.era)]
        own = [t for t in group if t.pet == pet]
        others = [t for t in group if t not in own and options.get("reference", t.pet) == t.pet]
        for passages, side in ((row.here, own), (row.elsewhere, others)):
            sources = [by_label[passage.label[0]] for passage in passages]
            assert len(passages) == min(4, sum(counts[t.doc, n][word] for t in side))
            units = {(t.pet, getattr(t, unit)) for t in side if counts[t.doc, n][word]}
            assert len({(t.pet, getattr(t, unit)) for t in sources}) == min(4, len(units))
            for passage, source in zip(passages, sources, strict=True):
                assert source in side
                assert passage.set.name == source.pet
                assert passage.match.lower().replace("-", " ") == word
                assert (passage.left + passage.match + passage.right).strip("…") in source.text


@parametrize_backends(LOCAL_BACKENDS)
def test_every_frame_type_gives_the_same_page(backend):
    data = build_corpus(("b", None, "a"), 4, 12).assign(day=date(2020, 1, 2))
    options = {"set": ["pet", "day"], "text": "text", "by": "era", "min_count": 3}
    df = backend.build_frame(data)
    page = explore(df, label=["doc", "author"], examples=1, **options)
    assert type(page.table) is type(df)
    assert backend.collect(page.table) == backend.collect(compare_texts(df, **options))
    content, names = parse_page(page), ["a, 2020-01-02", "b, 2020-01-02", "(missing), 2020-01-02"]
    assert [x.name for x in content.sets] == names * 2
    assert content.sets[2].cells == ["new", None, "2020-01-02"]
    rows = {row.word[3]: row for row in content.rows if row.n and "own" in row.word}
    assert [rows[digit].set.name for digit in "201"] == names
    assert all(row.here[0].label[0].startswith(f"doc: doc{digit}") for digit, row in rows.items())


def test_boolean_sets_have_their_column_name():
    content = parse_page(explore(PETS.assign(old=PETS.era == "old"), "old", "text", examples=0))
    assert [x.name for x in content.sets] == ["old: False", "old: True"]


def test_lazy_frame_and_stop_word_file_are_read_once():
    reads = []
    lazy = pl.LazyFrame(PETS).map_batches(lambda df: reads.append(len(df)) or df)
    page = explore(lazy, "pet", "text", stop_words=io.StringIO("the\nand\n"))
    words = {*page.table.collect()["word"]}
    assert reads == [len(PETS)]
    assert words == {*parse_page(page).words} > {"of"}
    assert "the" not in words


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("Well: (Tax), then\n\n  more.", "tax", ("Well: (", "Tax", "), then more.")),
        ("我们今天在北京学习。", "北京", ("我们今天在", "北京", "学习。")),
        ("ﬁne İzmir’s ﬁsh", "fish", ("ﬁne İzmir’s ", "ﬁsh", "")),
        ("a " * 30 + "tax" + " b" * 30, "tax", ("…" + "a " * 10, "tax", " b" * 10 + "…")),
        ("." * 999 + "tax" + "!" * 999, "tax", ("…" + "." * 200, "tax", "!" * 200 + "…")),
        (["New York", None, "Tax", "."], "tax", ("New York ", "Tax", " .")),
        (["in", "New York"], "new york", ("in ", "New York", "")),
    ],
    ids=range(7),
)
def test_passage_has_the_spelling_of_the_text(text, word, expected):
    df = pd.DataFrame({"s": [1, 2, 2], "t": [text, text, None]})
    row = next(x for x in parse_page(explore(df, "s", "t", min_count=1)).rows if x.word == word)
    assert [(x.left, x.match, x.right) for x in row.here] == [expected]


@pytest.mark.parametrize(
    ("options", "word", "matches", "forms", "method"),
    [
        ({"stem": "english"}, "care", {"care", "Cares", "caring"}, ["cares"], "english"),
        ({"stem": "english", "ngram": 2}, "health care", {"Health care"}, [], "2 words"),
        (
            {"dictionary": {"K": ["health care", "car*"]}},
            "K",
            {"Health care", "Cares", "caring"},
            ["cares"],
            "dictionary",
        ),
        ({"ngram": "auto"}, "health care for all", {"Health care for all"}, [], "phrases"),
        ({"punctuation": True, "stop_words": "english"}, "!", {"!"}, [], "Punctuation"),
    ],
    ids=range(5),
)
def test_passages_follow_the_word_options(options, word, matches, forms, method):
    texts = [f"{i}, Health care for all. Cares!" for i in range(6)] + [
        "caring",
        "health care for all",
    ]
    df = pd.DataFrame({"s": [*"aaaaaaab"], "t": texts})
    page = explore(df, "s", "t", examples=20, **options)
    pd.testing.assert_frame_equal(page.table, compare_texts(df, "s", "t", **options))
    content = parse_page(page)
    row = next(x for x in content.rows if x.word == word)
    assert ({x.match for x in row.here}, len(row.here)) == (matches, row.n)
    assert content.forms == [[form, content.words.index(word)] for form in forms]
    assert method in get_methods(page)


def test_repeated_passages_are_listed_once():
    footer = " a" * 10 + " tax"
    texts = ["no tax"] * 50 + [f"{i}{footer}" for i in range(8)] + ["tax cut"]
    df = pd.DataFrame({"s": np.repeat([*"abc"], len(texts)), "t": texts * 3})
    row = next(x for x in parse_page(explore(df, "s", "t")).rows if x.word == "tax")
    for passages in (row.here, row.elsewhere):
        actual = sorted(x.left + x.match + x.right for x in passages)
        assert actual == ["no tax", "tax cut", "…" + footer[1:]]


@parametrize_backends(["pandas-categorical", "lazy-streaming", "arrow"])
def test_trend_has_binned_rates_and_passages_from_its_thirds(backend, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BIN_COUNT", 10)
    data = build_trend_corpus().assign(g="a")
    data = pd.concat([data, data[15:].assign(g="b"), data[:1].assign(year=None)])
    df = backend.build_frame(data.astype({"year": "Int64"}).to_dict("list"))
    content = parse_page(explore(df, "year", "text", trend=True, by="g", label="year"))
    ranges = ["1900 to 1909", "1920 to 1929", "1915 to 1919", "1925 to 1929"]
    assert [x.name for x in content.sets] == [f"year {x}" for x in ranges]
    assert content.trend["labels"] == [f"{x} to {x + 2}" for x in range(1900, 1930, 3)]
    expected = [i / 40 for i in range(1, 30, 3)]
    for row in (row for row in content.rows if row.word == "new"):
        rates = expected if row.set.group == "g: a" else [None] * 5 + expected[5:]
        assert content.trend["rates"][row.series] == rates
        low, high = row.set.cells[1].split(" to ")
        assert [low <= x.label[0][-4:] <= high for x in row.here] == [True] * 5


def test_file_holds_only_what_it_shows():
    texts = [t.text + "".join(f" rare{i}x{t.Index}" for i in range(12)) for t in PETS.itertuples()]
    df = PETS.assign(text=texts, author="someone" + PETS.author.astype(str), email="private")
    page = explore(df, "pet", "text", label="doc", unit="author", examples=1)
    assert not re.search("someone|private|email|rare11x", decode_payload(page))
    content = parse_page(page)
    shown = [passage for row in content.rows for passage in row.here + row.elsewhere]
    assert {*map(id, shown)} == {*map(id, content.passages)}
    assert {label for (label,) in content.labels} == {x.label[0] for x in shown}
    bare = explore(df, "pet", "text", label="doc", examples=0)
    assert not re.search(r"doc\d|rare\d|Café", decode_payload(bare))


def test_discoveries_come_first_past_the_row_limit(monkeypatch):
    table = compare_texts(PETS, "pet", "text")
    discoveries = {*table[table.p_adjusted < 0.05].set_index(["pet", "word"]).index}
    monkeypatch.setattr(limits, "MAX_ROW_COUNT", len(discoveries) + 3)
    monkeypatch.setattr(limits, "MAX_EXACT_ROW_COUNT", 5)
    content = parse_page(explore(PETS, "pet", "text"))
    assert len(content.rows) == len(discoveries) + 3 < len(table)
    assert {(row.set.name, row.word) for row in content.rows if row.verdict} == discoveries
    assert [x.tested_count for x in content.sets] == table.groupby("pet").size().tolist()
    assert content.rows[0].keyness == float(f"{table.keyness[0]:.4g}")


@pytest.mark.parametrize(
    ("name", "limit"), [("MAX_PASSAGE_COUNT", 20), ("MAX_PASSAGE_BYTES", 2000)]
)
def test_discoveries_come_first_past_the_passage_limits(name, limit, monkeypatch):
    complete = parse_page(explore(PETS, "pet", "text"))
    monkeypatch.setattr(limits, name, limit)
    content = parse_page(explore(PETS, "pet", "text"))
    assert 10 <= len(content.passages) <= 25
    assert {abs(row.verdict) for row in content.rows if row.here is not None} == {1}
    for row, expected in zip(content.rows, complete.rows, strict=True):
        assert row.here is None or row == expected


def test_long_texts_keep_both_ends():
    long = "a" + "x" * 50_000 + "z"
    df = pd.DataFrame({"s": [long, "b"], "t": f"{long} y {long}", "label": long})
    page = explore(df, "s", "t", label="label", min_count=1)
    assert "x" * 201 not in decode_payload(page)
    assert re.fullmatch("ax+…x+z", parse_page(page).sets[0].name)


def test_markup_is_escaped():
    options = {
        "unit": "<i>unit",
        "pattern": r"<b>|\S+",
        "reference": build_markup_corpus().iloc[0, 0],
    }
    page = explore(build_markup_corpus(), "=<b>set", "text", label="label", **options)
    assert not re.search("<b>|<i>|<img|<!--", page.html)
    assert page.html.count("</script>") == 2


@pytest.mark.parametrize(
    ("options", "fragments"),
    [
        ({}, ["pet was compared with all the others", "unit was the text", "Tarone", "95%"]),
        (
            {"reference": "dogs", "unit": "author", "by": "era"},
            ["with dogs", "was author", "of era"],
        ),
        (
            {"strata": "era", "weight": "author", "level": 0.9},
            ["strata of era", "by author", "90%"],
        ),
        ({"set": "author", "trend": True, "min_count": 7}, ["trend over author", "fewer than 7"]),
        (
            {"ngram": (1, 3), "stop_words": ["a", "b"], "adjust": "bonferroni"},
            ["1 to 3", "of 2", "Bonferroni"],
        ),
    ],
    ids=range(5),
)
def test_methods_paragraph_follows_the_options(options, fragments):
    methods = get_methods(explore(PETS, **{"set": "pet", "text": "text", "examples": 0} | options))
    assert [fragment for fragment in fragments if fragment not in methods] == []


@pytest.mark.parametrize("df", [PETS.head(0), PETS.assign(text=None), PETS.assign(text="…")])
def test_page_without_words_says_so(df):
    page = explore(df, "pet", "text")
    assert page.table.empty
    assert "There is nothing to compare" in page.html


def test_page_is_deterministic_and_can_be_pickled_and_saved(tmp_path):
    page = explore(PETS, "pet", "text", label=[])
    pickle.loads(pickle.dumps(explore(PETS, "pet", "text"))).save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == page.html
    assert len(repr(page)) < 100


@pytest.mark.parametrize(
    ("options", "error_type", "fragments"),
    [
        ({"examples": -1}, ValueError, ["examples=-1"]),
        ({"examples": 21}, ValueError, ["examples=21"]),
        ({"examples": 2.5}, TypeError, ["examples=2.5"]),
        ({"label": "text"}, ValueError, ["text='text'"]),
        ({"label": "dok"}, ValueError, ["label='dok'"]),
        ({"reference": "mice"}, ValueError, ["reference='mice'"]),
        ({"df": build_corpus(range(251), 1, 1)}, ValueError, ["set='pet'", "251", "250"]),
    ],
    ids=range(7),
)
def test_invalid_arguments_are_rejected(options, error_type, fragments):
    with raises_error(error_type, *fragments):
        explore(**{"df": PETS, "set": "pet", "text": "text"} | options)


def test_sql_input_and_missing_extra_are_rejected(monkeypatch):
    with raises_error(TypeError, "explore", "DuckDB"):
        explore(BACKENDS["duckdb"].build_frame(PETS), "pet", "text")
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with raises_error(ImportError, 'pip install ".[explore]"'):
        explore(PETS, "pet", "text")


@pytest.mark.release
@pytest.mark.parametrize(("copy_count", "max_size"), [(1, 6e6), (10, 15e6)])
def test_page_size(copy_count, max_size):
    speeches = datasets.state_of_the_union(since=1790)
    # Each copy permutes the letters, so that the vocabulary grows with the corpus.
    letters = "abcdefghijklmnopqrstuvwxyz"
    tables = (str.maketrans(letters, letters[i:] + letters[:i]) for i in range(copy_count))
    df = pd.concat(speeches.assign(text=speeches.text.str.translate(table)) for table in tables)
    page = explore(df, "party", "text", label=["president", "year"])
    assert len(page.html.encode()) < max_size
    assert len(parse_page(page).rows) == min(len(page.table), limits.MAX_ROW_COUNT)
