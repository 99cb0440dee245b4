"""Between long tables and SciPy's sparse matrices."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any, Literal, NamedTuple, overload

import numpy as np
import pandas as pd
from scipy import sparse
lazy import polars as pl

from tidyweights._tables.labels import build_axis, convert_labels, expand_tuples
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import check_literal
from tidyweights._validation.types import AnyFrame, Library, Names


class SparseTable(NamedTuple):
    """A sets x features matrix, with the labels of its rows and columns."""

    matrix: sparse.csr_array
    sets: pd.Index
    features: pd.Index


def to_sparse(
    df: AnyFrame,
    set: Names,
    feature: Names,
    value: Hashable = "n",
    *,
    sets: Iterable[Any] | None = None,
    features: Iterable[Any] | None = None,
) -> SparseTable:
    """Spread a long table into a SciPy CSR array with a row for each set.

    Parameters
    ----------
    df
        A pandas, polars or PyArrow table with one row a pair. A LazyFrame is collected.
    set, feature
        The column, or list of columns, that identifies each. Several give a MultiIndex of labels.
    value
        The column that fills the matrix, such as "n_weighted" or "tf_idf".
    sets, features
        The labels of the rows and columns, in order, such as those of a model's training matrix:
        a list, Index or Series, with tuples for several columns, or a mapping from label to
        position. Other keys are left out, and absent ones stay empty. By default, the table's
        own, sorted.

    Examples
    --------
    >>> from tidyweights import datasets, to_sparse
    >>> matrix, books, words = to_sparse(datasets.austen(), "book", "word")
    >>> matrix.shape, int(matrix[books.get_loc("Emma"), words.get_loc("emma")])
    ((6, 14516), 786)
    """
    resolver = ColumnResolver(df)
    resolver.require_local("to_sparse", "Fetch the table as Arrow first.")
    keys = resolver.resolve_keys("set", set), resolver.resolve_keys("feature", feature)
    column = resolver.resolve_numeric("value", value)
    frame = resolver.frame.collect(resolver.columns)
    values = frame.to_numpy(column)
    if not np.isfinite(values).all():
        raise ValueError(
            f"{value=} contains a null, NaN or infinite value. Drop those rows or fill them in."
        )
    if frame.get_type(column) != "float":
        if values.max(initial=0) >= 2**63:
            raise ValueError(
                f"{value=} contains {values.max():.3g}, which does not fit into a 64-bit integer. "
                "Cast it to floats."
            )
        # Float64 would round large integers.
        values = values if values.dtype.kind in "iu" else frame.to_pandas(column).to_numpy(np.int64)
    values = values.astype(float if frame.get_type(column) == "float" else np.int64, copy=False)

    rows, row_labels = build_axis(frame, keys[0], "sets", sets)
    columns, column_labels = build_axis(frame, keys[1], "features", features)
    if not (is_kept := (rows >= 0) & (columns >= 0)).all():
        values, rows, columns = values[is_kept], rows[is_kept], columns[is_kept]
    matrix = sparse.csr_array((values, (rows, columns)), (len(row_labels), len(column_labels)))
    if matrix.nnz < len(values):
        raise ValueError(
            f"{len(values) - matrix.nnz:,} row(s) repeat a pair of set and feature, and a cell "
            f"holds one value. Sum them first with count_features(df, set, feature, n={value!r})."
        )
    matrix.eliminate_zeros()
    return SparseTable(matrix, row_labels, column_labels)


@overload
def from_sparse(
    matrix: Any,
    sets: Collection[Any] | None = None,
    features: Collection[Any] | None = None,
    *,
    library: Literal["pandas"] = "pandas",
) -> pd.DataFrame: ...
@overload
def from_sparse(
    matrix: Any,
    sets: Collection[Any] | None = None,
    features: Collection[Any] | None = None,
    *,
    library: Literal["polars"],
) -> pl.DataFrame: ...
def from_sparse(
    matrix: Any,
    sets: Collection[Any] | None = None,
    features: Collection[Any] | None = None,
    *,
    library: Library = "pandas",
) -> Any:
    """Gather a matrix's nonzero cells into a long table of `set`, `feature` and `n`.

    Parameters
    ----------
    matrix
        A sparse or dense matrix with a row for each set.
    sets, features
        The labels of its rows and columns. By default, their numbers. A mapping, such as a
        vectorizer's `vocabulary_`, gives each label's position. Those of a MultiIndex become
        tuples in pandas and structs in polars.
    library
        The kind of DataFrame to return: "pandas" or "polars".

    Examples
    --------
    >>> from tidyweights import from_sparse
    >>> from_sparse([[2, 0], [0, 1]], ["A", "B"], ["sea", "ball"])
      set feature  n
    0   A     sea  2
    1   B    ball  1
    """
    check_literal("library", library, Library)
    cells = sparse.csr_array(matrix, copy=True)
    if cells.ndim != 2:
        raise ValueError(f"`matrix` has the shape {cells.shape}, but it must have two dimensions.")
    cells.sum_duplicates()
    cells.eliminate_zeros()
    cells = cells.tocoo()

    columns: dict[str, Any] = {}
    for dimension, (name, labels) in enumerate((("set", sets), ("feature", features))):
        size = cells.shape[dimension]
        index = convert_labels(f"{name}s", range(size) if labels is None else labels)
        if len(index) != size:
            raise ValueError(
                f"`{name}s` has {len(index):,} labels, but the matrix has {size:,} "
                f"{('rows', 'columns')[dimension]}. Sets go in rows, and features in columns."
            )
        if library == "pandas":
            columns[name] = index.to_flat_index().take(cells.coords[dimension])
        else:
            columns[name] = _convert_to_polars(expand_tuples(index)).gather(cells.coords[dimension])
    if library == "pandas":
        return pd.DataFrame(columns | {"n": cells.data})

    return pl.DataFrame(columns | {"n": cells.data})


def _convert_to_polars(index: pd.Index) -> pl.Series:
    df = pl.from_pandas(index.to_frame(index=False).rename(columns=str))
    return df.to_struct() if df.width > 1 else df.to_series()
