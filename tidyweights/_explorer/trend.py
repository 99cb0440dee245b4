"""Each word's rates over the column of a trend."""

from typing import Any

import numpy as np
import polars as pl

from tidyweights._comparison.formatting import format_ranges
from tidyweights._explorer import limits
from tidyweights._explorer.corpus import Corpus
from tidyweights._frames.pandas_series import convert_to_arrow


def compute_trend(corpus: Corpus, series: pl.DataFrame, words: pl.DataFrame) -> dict[str, Any]:
    """Return the rate of each `group` and `word` of `series` in bins of the column's values."""
    index = corpus.set_index
    values = convert_to_arrow(index.values[0].dropna())  # Null has the last code.
    bin_count = min(len(values), limits.MAX_BIN_COUNT)
    edges = np.arange(bin_count + 1) * len(values) // bin_count
    bins = edges.searchsorted(index.codes, "right") - 1  # Null gets an extra bin.
    rates = np.zeros((len(series), bin_count + 1))
    for block in corpus.blocks:
        sizes = np.zeros((len(corpus.group_names) or 1, bin_count + 1))
        np.add.at(sizes, (corpus.group_codes, bins), corpus.weights * block.sizes)
        found = corpus.locate_occurrences(block, words)
        found = found.with_columns(group=corpus.group_codes[found["row"].to_numpy()])
        rows, codes = found.join(series, ["group", "word"]).select("row", "series").to_numpy().T
        np.add.at(rates, (codes, bins[rows]), corpus.weights[rows])
        codes = np.unique(codes)
        rates[codes] /= np.where(sizes > 0, sizes, np.nan)[series["group"].to_numpy()[codes]]
    rounded = pl.Series(rates[:, :-1].ravel()).round_sig_figs(3).fill_nan(None)
    return {
        "name": limits.truncate_text(str(index.keys[0].name)),
        "labels": [*map(limits.truncate_text, format_ranges(values, edges[:-1], edges[1:] - 1))],
        "rates": rounded.reshape((-1, bin_count)).to_list(),
    }
