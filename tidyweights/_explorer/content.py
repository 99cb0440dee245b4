"""The data of a page, as the plain values that `page/data.js` reads."""

from typing import Any

import numpy as np
import polars as pl

from tidyweights._explorer.corpus import Corpus
from tidyweights._explorer.excerpts import select_passages
from tidyweights._explorer.limits import truncate_text
from tidyweights._explorer.rows import ALPHA, read_rows, select_rows
from tidyweights._explorer.trend import compute_trend
from tidyweights._expressions.columns import Keys
from tidyweights._frames.base import EagerFrame
from tidyweights._plots.key_index import KeyIndex


def build_content(
    corpus: Corpus, result: EagerFrame, labels: Keys, examples: int
) -> dict[str, Any]:
    options, tested = corpus.options, read_rows(corpus, result)
    totals = tested.group_by("set").agg(
        tested_count=pl.len(), discovery_count=(pl.col("verdict") != 0).sum()
    )
    sets = corpus.sets.join(totals, "set", "left", maintain_order="left").fill_null(0)
    rows = select_rows(tested)
    words = rows.select("word", "text", "ngram").unique().sort("word")
    unit = tuple(key for key in options.unit if key not in options.cell_keys) or options.unit
    content = {
        "groups": corpus.group_names or [""],
        "sets": sets.to_dicts(),
        "words": [*map(truncate_text, words["text"])],
        "forms": corpus.list_forms(words),
        "header": [truncate_text(str(name)) for name in result.names if name is not None],
        "has_reference": options.reference is not None,
        "unit": join_names(unit),
        "level": f"{100 * options.level:.10g}%",
        "alpha": ALPHA,
    }
    if examples:
        rows, passages = select_passages(corpus, rows, words, examples)
        text_rows, label = np.unique(passages["row"].to_numpy(), return_inverse=True)
        indexes = (KeyIndex(corpus.frame, (key,)) for key in labels)
        texts = (map(truncate_text, x.format_labels(x.codes[text_rows], "{}: {}")) for x in indexes)
        content["labels"] = [*zip(*texts, strict=True)]
        content["passages"] = (
            passages.drop("row").with_columns(label=label).to_dict(as_series=False)
        )
    if options.trend:
        rows = rows.with_columns(series=pl.struct("group", "word").rank("dense") - 1)
        series = rows.select("series", "group", "word").unique().sort("series")
        content["trend"] = compute_trend(corpus, series, words)
    return content | {"rows": rows.drop("text", "group", "priority").to_dict(as_series=False)}


def join_names(keys: Keys) -> str:
    return truncate_text(" and ".join(str(key.name) for key in keys))
