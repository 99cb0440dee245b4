"""`compare_texts` on an engine: batches of texts become sums or counts, which it aggregates."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tidyweights._backends.numpy.factorize import FactorizedKeys
from tidyweights._backends.query.table import Table, refer
from tidyweights._comparison.count_matrix import build_unit_indicator, sum_count_matrix
from tidyweights._comparison.engine import Engine, FetchedSums
from tidyweights._comparison.results import compare_sums, label_from_table
from tidyweights._comparison.sums import Sums
from tidyweights._comparison.word_counts import MIN_DUPLICATE_WORDS, count_blocks
from tidyweights._expressions.columns import ROWS, Column
from tidyweights._expressions.nodes import Constant, IsNotNull, where
from tidyweights._measures.power_sums import PowerSums
from tidyweights._text.batches import LABEL_FIELDS, build_batches, learn_corpus, regroup_batches
from tidyweights._text.features import extract_features
from tidyweights._text.options import WordOptions

#: In either output, a row with a null `word` has the size.
_SUM_SCHEMA = pa.schema([*LABEL_FIELDS, *((f"part_{x}", pa.float64()) for x in PowerSums._fields)])
_COUNT_SCHEMA = pa.schema([*LABEL_FIELDS, ("y", pa.float64()), ("raw", pa.float64())])
_WORD = Column(10**9, "word")  # No input column has this position.


def compare_on_engine(engine: Engine, text: Column, word_options: WordOptions) -> Any:
    options = engine.options
    word_options = learn_corpus(engine.frame, text, word_options, options.min_count)
    weight = Constant(1, ROWS) if engine.weight is None else engine.weight
    rows = engine.scan().filter(engine.count > 0).assign(weight=weight)
    fetch = _fetch_unit_sums if options.unit else _fetch_row_sums
    counts, sizes = fetch(engine, rows, text, word_options)

    lengths = [x.keys.to_numpy(x.keys.columns[0]).astype(np.int64) for x in (counts, sizes)]
    feature = counts.keys.factorize(tuple(counts.keys.columns[:2]))
    first_rows = feature.find_first_rows()
    words = counts.keys.to_polars(counts.keys.columns[1]).gather(first_rows)
    labels = pl.DataFrame({"ngram": lengths[0].take(first_rows), "word": words})
    sums = Sums(
        counts.sums._replace(column=feature.codes),
        sizes.sums._replace(column=lengths[1]),
        lengths[0].take(first_rows),
        word_options.lengths.stop,
    )
    labels = labels.select(list(word_options.label_types))
    return compare_sums(engine.design, sums, label_from_table(labels), options)


def _split_sizes(table: Table) -> tuple[Table, Table]:
    has_word = IsNotNull(_WORD)
    table = table.copy(**{_WORD.key_name: "word"})
    return table.filter(has_word), table.filter(where(has_word, 0, 1) > 0)


def _fetch_unit_sums(
    engine: Engine, rows: Table, text: Column, options: WordOptions
) -> tuple[FetchedSums, FetchedSums]:
    keys = ["cell", *engine.unit_names]
    function = partial(_count_units, text=text, options=options)
    frame, table = engine.frame.map_batches(
        rows.assign(cell=engine.cell), [*keys, "weight", text.alias], function, _COUNT_SCHEMA, keys
    )
    return engine.read_from(frame, has_cell_codes=True).fetch_unit_sums(
        *_split_sizes(table), ["word"], ["ngram"]
    )


def _count_units(batches: Iterator[Any], text: Column, options: WordOptions) -> Iterator[Any]:
    for frame, texts in regroup_batches(batches, text, options):
        *keys, weight, _ = frame.columns
        unit = frame.factorize(tuple(keys))
        indicator = build_unit_indicator(unit, frame.to_numpy(weight), None)
        features = extract_features(texts, replace(options, progress=False))
        for block, *matrices in count_blocks(indicator, *features):
            for matrix, words in zip(
                matrices, (block.words, pl.Series([None], dtype=pl.String)), strict=True
            ):
                counts = pl.DataFrame(
                    {"word": words[matrix.col], "y": matrix.data.real, "raw": matrix.data.imag}
                )
                rows = unit.find_first_rows().take(matrix.row)
                yield from build_batches(
                    frame, len(keys), rows, counts.with_columns(ngram=block.ngram), _COUNT_SCHEMA
                )


def _fetch_row_sums(
    engine: Engine, rows: Table, text: Column, options: WordOptions
) -> tuple[FetchedSums, FetchedSums]:
    """Each row is a unit, or a known share of one, so the batches' sums add up."""
    keys = [*engine.cell_names, "text_hash"]
    totals = {"copies": Constant(1, ROWS), "pooled": refer("weight")}
    first, second = (
        rows.scan(number, [text.alias]).add_native(text_hash=rows.dialect.hash_column(text.alias))
        for number in (1, 2)
    )
    rows = second.join(first.aggregate(keys, totals).filter(refer("copies") > 1), keys, [*totals])
    function = partial(_sum_rows, text=text, options=options)
    frame, table = engine.frame.map_batches(
        rows.assign(cell=engine.cell),
        ["cell", "weight", *totals, text.alias],
        function,
        _SUM_SCHEMA,
        ["cell"],
    )
    engine, (counts, sizes) = engine.read_from(frame, has_cell_codes=True), _split_sizes(table)
    addends = PowerSums(*(refer(f"part_{name}") for name in PowerSums._fields))
    # The shares of a unit sum to 1 only within rounding error.
    min_count = engine.options.min_count * (1 - 1e-9)
    return (
        _round_counts(engine.fetch_sums(counts, ["ngram", "word"], addends, min_count)),
        _round_counts(engine.fetch_sums(sizes, ["ngram"], addends)),
    )


def _round_counts(fetched: FetchedSums) -> FetchedSums:
    values = fetched.sums.values
    values = values._replace(count=values.count.round(), units=values.units.round())
    return fetched._replace(sums=fetched.sums._replace(values=values))


def _sum_rows(batches: Iterator[Any], text: Column, options: WordOptions) -> Iterator[Any]:
    for frame, texts in regroup_batches(batches, text, options):
        cell_key, *columns, _ = frame.columns
        cell, (weights, copies, pooled) = frame.factorize((cell_key,)), map(frame.to_numpy, columns)
        tokens, blocks = extract_features(texts, replace(options, progress=False))
        is_copy = (copies > 1) & (np.diff(tokens.offsets) >= MIN_DUPLICATE_WORDS)
        copies, weights = np.where(is_copy, copies, 1), np.where(is_copy, pooled, weights)
        unit = FactorizedKeys(np.arange(len(texts)), len(texts))
        indicator = build_unit_indicator(unit, weights / copies, copies)
        for block, counts, sizes in count_blocks(indicator, tokens, blocks):
            scope = np.zeros(len(block.words), np.int32)
            sums = sum_count_matrix(counts, sizes, scope, cell, shares=1 / copies)
            for part, words in (
                (sums.counts, block.words),
                (sums.sizes, pl.Series([None], dtype=pl.String)),
            ):
                table = pl.DataFrame({f"part_{k}": x for k, x in part.values._asdict().items()})
                table = table.with_columns(word=words[part.column], ngram=block.ngram)
                yield from build_batches(
                    frame, 1, cell.find_first_rows().take(part.cell), table, _SUM_SCHEMA
                )
