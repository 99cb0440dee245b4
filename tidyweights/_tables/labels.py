"""The labels of a matrix's rows or columns."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._backends.numpy.factorize import IntArray, combine_keys
from tidyweights._backends.numpy.group_index import factorize_columns
from tidyweights._expressions.columns import Keys
from tidyweights._frames import is_frame
from tidyweights._frames.arrow_types import decode_views
from tidyweights._frames.base import EagerFrame
from tidyweights._frames.pandas_series import take_series, wrap_arrow
from tidyweights._validation.lookup_tables import KeyTable, resolve_key_table


def build_axis(
    frame: EagerFrame, keys: Keys, parameter: str, labels: Any
) -> tuple[IntArray, pd.Index]:
    """Return each row's index along one axis, or -1 if it has none, and the axis' labels."""
    names = [key.name for key in keys]
    if labels is None:
        indices, index = _sort_labels(frame, keys)
    else:
        index = _align_levels(parameter, convert_labels(parameter, labels), names)
        numbers = np.arange(1.0, len(index) + 1)
        resolver, columns = resolve_key_table(parameter, pd.Series(numbers, index), keys, "index")
        table = KeyTable(parameter, resolver.frame.collect(()), columns)
        table.reject_duplicates("List each label once.")
        (indices,) = evaluate_columns(frame, table.build_lookup(frame, keys, numbers) - 1)
    # scikit-learn and UMAP reject a matrix with 64-bit indices.
    return indices.astype(np.int32 if len(index) < 2**31 else np.int64), index.set_names(names)


def _sort_labels(frame: EagerFrame, keys: Keys) -> tuple[IntArray, pd.Index]:
    rows, ranks, levels = np.arange(frame.row_count), [], []
    for key, codes in zip(keys, factorize_columns(frame, keys), strict=True):
        ranks.append(frame.rank(key, codes, rows))
        first_rows = ranks[-1].find_first_rows()
        values = take_series(
            frame.to_pandas(key), np.where(frame.is_not_null(key)[first_rows], first_rows, -1)
        )
        levels.append(values.astype("float32") if values.dtype == "float16" else values)
    if len(keys) == 1:
        return ranks[0].codes, pd.Index(levels[0])
    combined = combine_keys(ranks, sort=True)
    # Null is the last value of a level, and a MultiIndex represents it as -1.
    indexes = [pd.Index(values[: values.count()]) for values in levels]
    level_codes = [rank.codes.take(combined.find_first_rows()) for rank in ranks]
    level_codes = [
        np.where(x < len(index), x, -1) for x, index in zip(level_codes, indexes, strict=True)
    ]
    return combined.codes, pd.MultiIndex(indexes, level_codes, verify_integrity=False)  # type: ignore[arg-type]


def _align_levels(parameter: str, index: pd.Index, names: list[Any]) -> pd.Index:
    """Return the labels with one level for each of `names`, in that order."""
    if len(names) == 1:
        return index.to_flat_index()
    if not len(index):
        return pd.MultiIndex.from_tuples([], names=names)
    index = expand_tuples(index)
    if not isinstance(index, pd.MultiIndex) or index.nlevels != len(names):
        raise ValueError(
            f"`{parameter}` has {index[0]!r}, but needs a tuple with a value for each of the "
            f"columns {', '.join(map(repr, names))}."
        )
    return index.reorder_levels(names) if {*index.names} == {*names} else index


def convert_labels(parameter: str, labels: Any) -> pd.Index:
    """Return the caller's labels as an Index."""
    is_unordered = isinstance(labels, str | bytes | set | frozenset) or is_frame(labels)
    if is_unordered or not isinstance(labels, Iterable):
        raise TypeError(
            f"`{parameter}` is a {type(labels).__name__}, but it must give the labels in order: "
            "as a list, an Index, one column of a frame, or a mapping from label to position."
        )
    if isinstance(labels, Mapping):
        if {*labels.values()} != {*range(len(labels))}:
            raise ValueError(
                f"`{parameter}` is a mapping, so its values must be the labels' positions, from 0 "
                f"to {len(labels) - 1:,}, each once. Otherwise pass a list of the labels."
            )
        labels = sorted(labels, key=labels.__getitem__)
    if isinstance(labels, pd.MultiIndex):
        return labels
    if isinstance(labels, pa.Array | pa.ChunkedArray):
        labels = wrap_arrow(decode_views(labels))
    elif not isinstance(labels, range | pd.Index | pd.Series | np.ndarray):
        labels = list(labels)
    index: pd.Index = pd.Index(labels, tupleize_cols=False)
    return index


def expand_tuples(index: pd.Index) -> pd.Index:
    """Return a MultiIndex if all labels are tuples of one length. pandas would pad others."""
    if isinstance(index, pd.MultiIndex) or not all(isinstance(label, tuple) for label in index):
        return index
    return pd.MultiIndex.from_tuples(index) if len({*map(len, index)}) == 1 else index
