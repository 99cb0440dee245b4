"""From a long pandas frame through scikit-learn or vectorizers, and back to rows."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer


def _build_matrix(df: pd.DataFrame) -> tuple[sparse.csr_matrix, np.ndarray, np.ndarray]:
    rows, columns = pd.factorize(df["s"])[0], pd.factorize(df["f"])[0]
    return sparse.csr_matrix((df["n"].to_numpy(float), (rows, columns))), rows, columns


def bind_tf_idf(df: pd.DataFrame) -> pd.DataFrame:
    matrix, rows, columns = _build_matrix(df)
    weighted = TfidfTransformer().fit_transform(matrix)
    return df.assign(tf_idf=np.asarray(weighted[rows, columns]).ravel())


def bind_information_weight(df: pd.DataFrame) -> pd.DataFrame:
    from vectorizers.transformers import information_weight

    matrix, _, columns = _build_matrix(df)
    return df.assign(iw=information_weight(matrix, 0.1, approximate_prior=True)[columns])
