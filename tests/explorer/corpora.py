"""Small corpora for the explorer's tests, and a parser for the data in a page."""

import gzip
import json
import re
from base64 import b64decode
from types import SimpleNamespace

import numpy as np
import pandas as pd

MARKUP = [
    "</script><script>document.title='ran'</script>",
    "<img/src=x/onerror=document.title='ran'>",
    "<!--<script>",
    "\"quoted\"&amp;'too'",
    "{{7*7}}",
]
FORMULAS = ["=1+1", "+1+1", "-1+1", "@sum(a1)"]


def build_corpus(sets=("cats", "dogs", "fish"), text_count=12, length=30):
    """Each set has two exclusive words, and its own distribution over the common ones."""
    rng, rows = np.random.default_rng(0), []
    for i, name in enumerate(sets):
        words = [*"the and of runs sleeps eats Café well-fed".split(), f"own{i}", f"own{i}ish"]  # noqa: SIM905
        probabilities = rng.dirichlet(np.full(len(words), 6))
        for j in range(text_count):
            text = " ".join(rng.choice(words, length, p=probabilities)).replace(" of ", ", of ")
            rows.append((name, text, f"doc{i}.{j}", j // 2, ["old", "new"][j % 2]))
    return pd.DataFrame(rows, columns=["pet", "text", "doc", "author", "era"])


def build_markup_corpus():
    """Return markup in every column, and words like formulas. It needs `pattern=r"\\S+"`."""
    words = " ".join([*MARKUP, *FORMULAS, "plain"])
    sets = [MARKUP[0], FORMULAS[0]] * 3
    return pd.DataFrame({"=<b>set": sets, "text": words, "label": MARKUP[1], "<i>unit": range(6)})


def build_trend_corpus():
    """The rate of "new" rises from 0 in 1900 to 29 of 40 words in 1929."""
    texts = [" ".join(["new"] * i + ["old"] * (39 - i) + [f"id{i}"]) for i in range(30)]
    return pd.DataFrame({"year": range(1900, 1930), "text": texts})


def decode_payload(page):
    return gzip.decompress(b64decode(re.search(r'application/gzip">(.*?)<', page.html)[1])).decode()


def parse_page(page):
    """Return the page's data, with records in which indices are replaced by their targets."""
    data = json.loads(decode_payload(page))

    def list_records(columns):
        records = zip(*columns.values(), strict=True)
        return [SimpleNamespace(**dict(zip(columns, values, strict=True))) for values in records]

    sets = [SimpleNamespace(**x | {"group": data["groups"][x["group"]]}) for x in data["sets"]]
    rows, passages = list_records(data["rows"]), list_records(data.get("passages", {}))
    for passage in passages:
        passage.set = sets[passage.set]
        passage.label = data["labels"][passage.label] if data["labels"] else []
    for row in rows:
        row.set, row.word = sets[row.set], data["words"][row.word]
        for side in ("here", "elsewhere"):
            indices = getattr(row, side, None)
            setattr(row, side, None if indices is None else [passages[i] for i in indices])
    return SimpleNamespace(**data | {"sets": sets, "rows": rows, "passages": passages})
