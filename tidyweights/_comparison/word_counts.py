"""The units of texts, and their counts of each feature."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from scipy import sparse

from tidyweights._backends.numpy.factorize import (
    FactorizedKeys,
    IntArray,
    combine_keys,
    factorize_integers,
)
from tidyweights._comparison.design import Units
from tidyweights._text.features import Occurrences
from tidyweights._text.tokenizer import Tokens

#: Shorter texts, such as "thank you", are often identical by chance.
MIN_DUPLICATE_WORDS = 5


def merge_identical_texts(texts: pl.Series, word_counts: IntArray, cell: FactorizedKeys) -> Units:
    """Return a unit for each row, but one for all copies of a long text in a cell."""
    hashes = texts.hash().to_numpy().view(np.int64)
    ids = np.where(word_counts >= MIN_DUPLICATE_WORDS, hashes, np.arange(len(texts)))
    unit = combine_keys([cell, factorize_integers(ids)])
    return Units(unit, cell.take(unit.find_first_rows()))


def count_blocks(
    indicator: sparse.csr_array, tokens: Tokens, blocks: Iterable[Occurrences]
) -> Iterator[tuple[Occurrences, sparse.coo_array, sparse.coo_array]]:
    """Yield each block with its units x features counts, and the units' sizes as one column."""
    for block in blocks:
        counts = (indicator @ block.to_matrix(tokens.offsets)).tocoo(copy=False)
        yield block, counts, sparse.coo_array((indicator @ block.sizes)[:, None])
