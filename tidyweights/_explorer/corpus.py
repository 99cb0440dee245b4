"""The texts of a page as integer codes: their sets, units and feature occurrences."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from tidyweights._backends.numpy.factorize import IntArray, combine_keys
from tidyweights._comparison.count_matrix import read_row_weights
from tidyweights._comparison.design import build_design
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.thirds import MIDDLE, assign_thirds
from tidyweights._comparison.word_counts import merge_identical_texts
from tidyweights._explorer.limits import MAX_SET_COUNT, truncate_text
from tidyweights._expressions.columns import Column, format_names
from tidyweights._frames.base import EagerFrame
from tidyweights._plots.key_index import KeyIndex
from tidyweights._text.features import Occurrences, extract_features
from tidyweights._text.options import WordOptions, cast_texts


class Corpus:
    """A *set* here is a set within a `by` group, or one of the two thirds of a trend."""

    def __init__(
        self, frame: EagerFrame, text: Column, options: ComparisonOptions, words: WordOptions
    ) -> None:
        self.frame, self.options, self.word_options = frame, options, words
        self.texts = cast_texts(frame.to_polars(text), text.name)
        self.tokens, blocks = extract_features(self.texts, words, options.min_count)
        self.blocks = list(blocks)
        design, units = build_design(frame, options)
        if units.of_row is None:
            units = merge_identical_texts(self.texts, np.diff(self.tokens.offsets), units.cell)
        assert units.of_row is not None
        weights = read_row_weights(frame, options)[0]
        #: These arrays have an element for each text. The set is -1 if the text is not compared.
        self.weights = np.ones(len(self.texts)) if weights is None else weights
        self.unit_codes, cells = units.of_row.codes, units.cell.codes[units.of_row.codes]
        is_counted = self.weights * sum(block.sizes for block in self.blocks) > 0
        if options.trend:
            has_words = np.bincount(self.unit_codes, is_counted) > 0
            design = assign_thirds(design, np.bincount(units.cell.codes, has_words), options)
            is_counted &= design.set.codes[cells] != MIDDLE
        rows = np.flatnonzero(is_counted)
        sets = combine_keys(
            [design.group.take(cells[rows]), design.set.take(cells[rows])], sort=True
        )
        if sets.size > MAX_SET_COUNT:
            raise ValueError(
                f"set={format_names(options.set)} has {sets.size:,} values in all `by` groups; "
                f"explore supports at most {MAX_SET_COUNT}. Filter df, or use `compare_texts`."
            )
        self.set_codes, self.group_codes = np.full(len(cells), -1), design.group.codes[cells]
        self.set_codes[rows] = sets.codes

        first_rows = rows[sets.find_first_rows()]
        groups, self.set_index = KeyIndex(frame, options.by), KeyIndex(frame, options.set)
        self.group_names = [*map(truncate_text, groups.format_labels(range(len(groups)), "{}: {}"))]
        values = [frame.to_pandas(key).take(first_rows) for key in options.by + options.set]
        names = self.set_index.format_labels(self.set_index.codes[first_rows])
        if design.trend is not None:
            values[-1] = design.trend.labels.take(cells[first_rows]).to_pandas()
            names = [f"{options.set[0].name} {label}" for label in values[-1]]
        self._set_keys = _list_keys(values)
        self.sets = pl.DataFrame(
            {
                "set": np.arange(sets.size),
                "group": self.group_codes[first_rows],
                "name": [*map(truncate_text, names)],
                "is_reference": design.is_reference[cells[first_rows]],
                "cells": [[_format_cell(value) for value in key] for key in self._set_keys],
            },
            schema_overrides={"cells": pl.List(pl.String)},
        )

    def match_sets(self, result: EagerFrame) -> IntArray:
        """Return the set of each row of the comparison's result."""
        index = KeyIndex(result, tuple(result.columns[: len(self._set_keys[0])]))
        return np.take([*map(self._set_keys.index, _list_keys(index.values))], index.codes)

    def locate_occurrences(self, block: Occurrences, words: pl.DataFrame) -> pl.DataFrame:
        """Return the `position`, `length`, `row` and `word` of the occurrences of `words`."""
        features = pl.DataFrame({"text": block.words}).with_columns(ngram=block.ngram)
        codes = features.join(words, ["text", "ngram"], "left", maintain_order="left")["word"]
        positions = np.arange(len(block.codes)) if block.positions is None else block.positions
        counts = np.diff(positions.searchsorted(self.tokens.offsets))
        rows = np.arange(len(counts), dtype=np.int32).repeat(counts)
        lengths = np.broadcast_to(block.lengths, len(rows)).astype(np.int32)
        found = pl.DataFrame({"position": positions, "length": lengths, "row": rows})
        return found.with_columns(word=codes.gather(block.codes)).drop_nulls("word")

    def list_forms(self, words: pl.DataFrame) -> list[tuple[str, int]]:
        """Return the other forms of each stem or category that reach `min_count`, for searches."""
        if self.word_options.stem is None and self.word_options.dictionary is None:
            return []
        found = self.locate_occurrences(self.blocks[0], words).filter(length=1)
        found = found.with_columns(code=self.tokens.codes[found["position"].to_numpy()])
        counts = (
            found.group_by("code", "word").len().filter(pl.col("len") >= self.options.min_count)
        )
        forms = counts.select(text=self.tokens.vocabulary.gather(counts["code"]), word="word")
        forms = forms.join(words, ["text", "word"], "anti").sort("text", "word")
        return [(truncate_text(text), word) for text, word in forms.rows()]


def _list_keys(columns: list[pd.Series]) -> list[tuple[Hashable, ...]]:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [tuple(None if pd.isna(value) is True else value for value in row) for row in rows]


def _format_cell(value: Any) -> str | None:
    return None if value is None else truncate_text(str(value))
