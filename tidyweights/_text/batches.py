"""Texts on DuckDB, Spark or a LazyFrame, which pass through the tokenizer in Arrow batches.

The batch functions are pickled for Spark's executors, so they capture only options.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tidyweights._backends.numpy.factorize import FactorizedKeys
from tidyweights._backends.query.table import Table, refer
from tidyweights._expressions.columns import Column
from tidyweights._frames.arrow import ArrowFrame
from tidyweights._frames.query import QueryFrame
from tidyweights._text.groups import count_groups
from tidyweights._text.matching import choose_forms
from tidyweights._text.options import WordOptions, cast_texts
from tidyweights._text.phrases import MAX_PHRASE_LENGTH, select_listed_phrases
from tidyweights._text.tokenizer import split_batches
from tidyweights._validation.progress import track_progress

#: The size of the texts that are tokenized together, for single words.
BATCH_BYTES = 24_000_000
LABEL_FIELDS = (pa.field("ngram", pa.int64()), pa.field("word", pa.string()))
_COUNT_SCHEMA = pa.schema([*LABEL_FIELDS, *((x, pa.int64()) for x in ("n", "row", "position"))])


def regroup_batches(
    batches: Iterator[Any], text: Column, options: WordOptions
) -> Iterator[tuple[ArrowFrame, pl.Series]]:
    """Yield about `BATCH_BYTES` of rows at a time, and their texts, which are the last column."""
    size = BATCH_BYTES // len(options.lengths)

    def iterate_tables() -> Iterator[Any]:
        pending, pending_size = [], 0
        for batch in batches:
            pending.append(batch)
            if (pending_size := pending_size + batch.nbytes) >= size:
                yield pa.Table.from_batches(pending)
                pending, pending_size = [], 0
        if pending:
            yield pa.Table.from_batches(pending)

    for table in track_progress(iterate_tables(), None, "batch", options.progress):
        texts = cast_texts(pl.Series(table.columns[-1]), text.name)
        for rows in split_batches(texts, 2 * size):
            yield ArrowFrame(table[rows]), texts[rows]


def build_batches(frame: ArrowFrame, key_count: int, rows: Any, added: Any, schema: Any) -> Any:
    """Return the first `key_count` columns of `frame` at `rows`, and `added` as in `schema`."""
    keys = {key.name: pa.array(frame.take(key, rows)) for key in frame.columns[:key_count]}
    columns = {field.name: added[field.name].to_arrow().cast(field.type) for field in schema}
    return pa.table(keys | columns).to_batches()


def _count_batches(batches: Iterator[Any], text: Column, options: WordOptions) -> Iterator[Any]:
    row_offset = 0
    for frame, texts in regroup_batches(batches, text, options):
        keys = tuple(frame.columns[:-1])
        groups = frame.factorize(keys) if keys else FactorizedKeys(np.zeros(len(texts), int), 1)
        rows, counts = count_groups(texts, groups, replace(options, progress=False))
        # These order the ties as if all texts were one batch.
        counts = counts.with_columns(pl.col("position") + (row_offset << 31), row=rows + row_offset)
        yield from build_batches(frame, len(keys), rows, counts, _COUNT_SCHEMA)
        row_offset += len(texts)


def count_in_batches(
    frame: QueryFrame, table: Table, keys: Sequence[str], text: Column, options: WordOptions
) -> tuple[QueryFrame, Table]:
    """Return `keys`, `ngram`, `word` and `n`, with the first `row` and `position` of each."""
    function = partial(_count_batches, text=text, options=options)
    frame, table = frame.map_batches(table, [*keys, text.alias], function, _COUNT_SCHEMA, keys)
    totals = table.aggregate(
        [*keys, "ngram", "word"], {"total": refer("n")}, (), ["row", "position"]
    )
    return frame, totals


def learn_corpus(
    frame: QueryFrame, text: Column, options: WordOptions, min_count: float = 0
) -> WordOptions:
    """Add what a batch cannot know: each stem's most frequent form, and the automatic phrases."""

    def fetch_counts(min_count: float, **changes: Any) -> pl.DataFrame:
        changed = replace(options, dictionary=None, is_auto=False, **changes)
        source, totals = count_in_batches(
            frame, Table(frame.dialect, frame.source), [], text, changed
        )
        fetched = source.fetch(totals.filter(refer("total") >= min_count), ["word", "total"])
        return pl.DataFrame([*map(fetched.to_polars, fetched.columns)], ["word", "n"])

    if options.stem is not None and options.dictionary is None:
        words = fetch_counts(0, stem=None, stop_words=(), lengths=range(1, 2))
        forms = choose_forms(words["word"], words["n"].to_numpy(), options)
        options = replace(
            options, forms=dict(zip(words["word"], words["word"][forms], strict=True))
        )
    if options.is_auto:
        longest, recurring = MAX_PHRASE_LENGTH + 1, max(min_count, 2)
        counts = [
            fetch_counts(min_count, lengths=range(1, 2)),
            fetch_counts(recurring, lengths=range(2, longest)),
            fetch_counts(recurring, lengths=range(longest, longest + 1), stop_words=()),
        ]
        options = replace(
            options, listed_phrases=select_listed_phrases(pl.concat(counts), min_count)
        )
    return options
