"""The adapter for PyArrow tables, which wraps their columns in pandas without a copy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tidyweights._backends.numpy.factorize import Array
from tidyweights._frames.pandas import PandasFrame
from tidyweights._frames.pandas_series import wrap_arrow


class ArrowFrame(PandasFrame):
    def __init__(self, table: Any) -> None:
        df = pd.DataFrame(dict(enumerate(map(wrap_arrow, table.columns))), copy=False)
        super().__init__(df.set_axis(table.column_names, axis=1))
        self._table, self.names = table, table.column_names

    def _append_columns(self, scores: Mapping[str, Array]) -> Any:
        names = self._table.column_names
        table = self._table.select([i for i, name in enumerate(names) if name not in scores])
        for name, array in scores.items():
            table = table.append_column(name, pa.array(array, from_pandas=True))
        return table

    def _convert_series(self, values: Any) -> pd.Series:
        if isinstance(values, pd.Series | np.ndarray):
            return super()._convert_series(values)
        return wrap_arrow(values if isinstance(values, pa.Array) else values.to_arrow())

    def _to_native(self, df: pd.DataFrame, *, inherit: bool = False) -> Any:
        table = pa.table([pa.array(series) for _, series in df.items()], names=list(df.columns))
        return table.replace_schema_metadata(self._table.schema.metadata) if inherit else table
