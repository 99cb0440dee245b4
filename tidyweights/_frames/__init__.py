"""A stateless adapter for each dataframe library, behind the interfaces in `base`."""

import sys
from importlib import import_module

from tidyweights._frames.base import Frame

#: A library's module and class, then the adapter's. An instance implies that its module is loaded,
#: so the type test imports nothing.
_ADAPTERS = {
    ("pandas", "DataFrame"): ("pandas", "PandasFrame"),
    ("polars", "DataFrame"): ("polars", "EagerPolarsFrame"),
    ("polars", "LazyFrame"): ("polars", "PolarsFrame"),
    ("pyarrow", "Table"): ("arrow", "ArrowFrame"),
    ("duckdb", "DuckDBPyRelation"): ("duckdb", "DuckDBFrame"),
    ("pyspark.sql", "DataFrame"): ("spark", "SparkFrame"),
}


def _find_adapter(df: object) -> tuple[str, str] | None:
    for (module, name), adapter in _ADAPTERS.items():
        if isinstance(df, getattr(sys.modules.get(module), name, ())):
            return adapter
    return None


def is_frame(df: object) -> bool:
    return _find_adapter(df) is not None


def wrap_frame(df: object) -> Frame:
    if (adapter := _find_adapter(df)) is None:
        name = type(df).__name__
        advice = "Pass a pandas, polars, PyArrow, DuckDB or PySpark table."
        if "Group" in name:
            advice = "Pass the ungrouped frame, and name the grouping columns in `by`."
        elif name == "Series":
            advice = "Convert it to a frame; for pandas counts, with `.reset_index(name='n')`."
        raise TypeError(f"df must be a data frame, got {name}. {advice}")
    frame: Frame = getattr(import_module(f"{__name__}.{adapter[0]}"), adapter[1])(df)
    return frame
