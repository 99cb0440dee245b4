"""The information weight as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from tidyweights._backends.numpy.evaluator import evaluate_columns
from tidyweights._expressions.nodes import Constant
from tidyweights._measures.context import MeasureContext
from tidyweights._measures.information_weight import InformationWeight
from tidyweights._validation.options import require_extra

with require_extra("sklearn", "tidyweights.sklearn"):
    from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
    from sklearn.utils.multiclass import type_of_target
    from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

__all__ = ["InformationWeightTransformer"]


class InformationWeightTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Scale each column of a count matrix by what it tells about the row, or the row's label.

    This is `bind_information_weight` with rows for sets and columns for features, except that
    empty rows and columns count towards the number of sets and the mean weight.

    Parameters
    ----------
    prior_strength, approximate_prior, weight_power, supervision_weight
        As in `bind_information_weight`.

    Attributes
    ----------
    information_weights_
        Each column's factor: `(iw / mean of iw) ** weight_power`.

    Examples
    --------
    >>> from tidyweights.sklearn import InformationWeightTransformer
    >>> InformationWeightTransformer().fit_transform([[2, 1, 0], [1, 0, 1]]).round(2)
    array([[0.  , 1.09, 0.  ],
           [0.  , 0.  , 3.73]])
    """

    def __init__(
        self,
        prior_strength: float = 0.1,
        approximate_prior: bool = False,
        weight_power: float = 2.0,
        supervision_weight: float = 0.95,
    ) -> None:
        self.prior_strength = prior_strength
        self.approximate_prior = approximate_prior
        self.weight_power = weight_power
        self.supervision_weight = supervision_weight

    def fit(
        self, X: Any, y: ArrayLike | None = None, column_groups: ArrayLike | None = None
    ) -> Self:
        """Learn the weights of the columns of `X`, which is dense or sparse.

        `y` has a class for each row, or None or NaN for no label; -1 is a class like any other.
        A continuous or multilabel `y` is ignored. `column_groups` names each column's variable,
        for one-hot data.
        """
        X = sparse.csr_array(validate_data(self, X, accept_sparse="csr", dtype=np.float64))
        check_non_negative(X, type(self).__name__)
        (K, W), cells = X.shape, X.tocoo()
        # A row of zeros for each column gives the empty ones their weight too.
        rows = np.concatenate([np.zeros(W, cells.row.dtype), cells.row])
        columns = np.concatenate([np.arange(W, dtype=cells.col.dtype), cells.col])
        table = {"row": rows, "column": columns, "X": np.concatenate([np.zeros(W), cells.data])}
        if y is not None and _has_class_labels(y, K):
            table["y"] = _broadcast_labels("y", y, K, "rows", rows)
        if column_groups is not None:
            table["group"] = _broadcast_labels(
                "column_groups", column_groups, W, "columns", columns
            )

        context = MeasureContext(pd.DataFrame(table, copy=False), "row", "column", "X", by=None)
        weight = InformationWeight(
            context,
            self.prior_strength,
            self.approximate_prior,
            "y" if "y" in table else None,
            self.supervision_weight,
            None if column_groups is None else "group",
            self.weight_power,
        )
        # Those zeros may repeat a pair, but they add nothing to any total.
        t = context.build_table(is_unique=X.has_canonical_format)
        t.K, t.W = Constant(K), Constant(W)
        (factors,) = evaluate_columns(context.frame.collect(()), weight.compute_factor(t))
        self.information_weights_ = factors[:W].copy()
        return self

    def transform(self, X: Any) -> Any:
        """Scale the columns of `X`. Sparse input stays sparse, in CSR format."""
        check_is_fitted(self)
        X = validate_data(
            self, X, accept_sparse="csr", dtype=(np.float64, np.float32), copy=True, reset=False
        )
        check_non_negative(X, type(self).__name__)
        if sparse.issparse(X):
            X.data *= self.information_weights_[X.indices]
            return X
        return X * self.information_weights_.astype(X.dtype)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _has_class_labels(y: Any, rows: int) -> bool:
    """Return whether `y` has one class for each row. A pipeline passes any kind of target."""
    y = y if sparse.issparse(y) else np.asarray(y, dtype=object)
    if y.ndim == 2 and y.shape[0] == rows and (y.shape[1] > 1 or sparse.issparse(y)):
        return False
    labels = pd.Series(y.ravel()).dropna().infer_objects()
    return labels.dtype.kind != "f" or type_of_target(labels, "y") != "continuous"


def _broadcast_labels(name: str, labels: Any, size: int, axis: str, positions: Any) -> Any:
    """Return the label of each cell's row or column, as a categorical."""
    labels = np.asarray(labels, dtype=object)
    if labels.shape not in ((size,), (size, 1)):
        raise ValueError(
            f"`{name}` has shape {labels.shape}, but it needs one value for each of the "
            f"{size:,} {axis} of X."
        )
    codes, distinct = pd.factorize(labels.ravel())
    return pd.Categorical.from_codes(codes[positions], pd.RangeIndex(len(distinct)))
