"""The counts of the features of each group of texts, in memory."""

import numpy as np
import polars as pl
from scipy import sparse

from tidyweights._backends.numpy.factorize import (
    FactorizedKeys,
    IntArray,
    build_indicator,
    pack_keys,
    rank_values,
)
from tidyweights._text.features import extract_features
from tidyweights._text.options import WordOptions


def count_groups(
    texts: pl.Series, groups: FactorizedKeys, options: WordOptions
) -> tuple[IntArray, pl.DataFrame]:
    """Return the first row of each count's group, and the counts' `ngram`, `word` and `n`.

    Ties are in order of the group's first row, and then of the word's first position.
    """
    tokens, blocks = extract_features(texts, options)
    indicator, matrices, labels = build_indicator(groups), [], []
    for block in blocks:
        matrices.append(indicator @ block.to_matrix(tokens.offsets))
        first = FactorizedKeys(block.codes, len(block.words)).find_first_rows()
        if block.positions is not None:
            first = np.append(block.positions, 0).take(first)
        labels.append(
            pl.DataFrame({"word": block.words, "position": first}).with_columns(
                ngram=pl.lit(block.ngram, pl.Int64)
            )
        )
    counts = sparse.hstack(matrices, format="csr").tocoo()
    features = pl.concat(labels, rechunk=True)
    first_rows = groups.find_first_rows()
    feature_ranks = FactorizedKeys(
        features["position"].rank("ordinal").to_numpy().astype(np.int32), len(features) + 1
    )
    max_count = int(counts.data.max(initial=0))
    keys = [
        FactorizedKeys(max_count - counts.data, max_count + 1),
        rank_values(first_rows).take(counts.row),
        feature_ranks.take(counts.col),
    ]
    order = np.argsort(pack_keys(keys).codes)
    table = features[counts.col.take(order)].with_columns(
        n=counts.data.take(order).astype(np.int64)
    )
    return first_rows.take(counts.row.take(order)), table
