"""Each type of input frame, behind one interface for the tests."""

import os
import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

ROOT = Path(__file__).parents[1]
ORDER_COLUMN = "_order"
#: The Spark tests share one worker, and so one JVM.
ON_SPARK = [pytest.mark.slow, pytest.mark.xdist_group("spark")]


def get_external_data(name):
    """Return the path of a data file outside the repository, or skip the test."""
    path = Path(os.environ.get("TIDYWEIGHTS_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"{name} is not in TIDYWEIGHTS_DATA; see tests/data/README.md")
    return path


@cache
def get_spark_session():
    if not os.environ.get("CI") and not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java 17")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = pytest.importorskip("pyspark.sql").SparkSession.builder.master("local[1]")
    for option, value in {
        "spark.driver.host": "127.0.0.1",
        # Hundreds of plans, and tables copied into them, would fill the default heap.
        "spark.driver.memory": "4g",
        "spark.sql.ui.retainedExecutions": "1",
        "spark.ui.retainedJobs": "10",
        "spark.ui.retainedStages": "10",
        "spark.sql.execution.arrow.localRelationThreshold": "0",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.codegen.wholeStage": "false",  # compiling costs more than these tables do
    }.items():
        builder = builder.config(option, value)
    session = builder.getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session


@cache
def get_duckdb_connection():
    return pytest.importorskip("duckdb").connect()


def _to_pandas_categorical(table):
    df = table.to_pandas()
    for name in df.select_dtypes(exclude="number"):
        df[name] = df[name].astype("category")
        if pd.api.types.is_string_dtype(df[name].cat.categories):
            df[name] = df[name].cat.set_categories(["not used", *df[name].cat.categories[::-1]])
    return df


def _to_polars_categorical(table):
    columns = pl.DataFrame(table).get_columns()
    return pl.DataFrame([c.cast(pl.Categorical) if c.dtype == pl.String else c for c in columns])


def _to_pandas_nullable(table):
    types = {pa.int64(): pd.Int64Dtype(), pa.float64(): pd.Float64Dtype()}
    types |= dict.fromkeys([pa.string(), pa.large_string()], pd.StringDtype("python"))
    return table.to_pandas(types_mapper=types.get)


def _to_spark(table):
    names = [f"c{i}" for i in range(table.num_columns)]
    return (
        get_spark_session().createDataFrame(table.rename_columns(names)).toDF(*table.column_names)
    )


@dataclass(frozen=True)
class FrameBackend:
    from_arrow: object
    options: dict = field(default_factory=dict)
    engine: str = "auto"
    is_sql: bool = False

    def build_frame(self, data):
        return self.from_arrow(pa.table(data))

    def collect(self, df):
        """Return any frame as an Arrow table."""
        if isinstance(df, pl.LazyFrame):
            df = df.collect(engine=self.engine)
        if isinstance(df, pl.DataFrame):
            return df.to_arrow()
        if isinstance(df, pd.DataFrame):
            return pa.Table.from_pandas(df, preserve_index=False)
        if hasattr(df, "toArrow"):
            return df.toArrow()
        return df.to_arrow_table() if self.is_sql else df

    def get_rows(self, function, data, *args, **options):
        """Return the rows of the result of `function`, as tuples."""
        df = self.build_frame(data)
        result = function(df, *args, **options)
        assert type(result) is type(df)
        return list(zip(*self.collect(result).to_pydict().values(), strict=True))

    def get_scores(self, verb, data, **options):
        """Return the columns that `verb` adds, in row order, and check that it keeps the rest."""
        table = pa.table(data)
        order = np.arange(len(table))
        table = table.append_column(ORDER_COLUMN, pa.array(order))
        df = self.build_frame(table)
        result = verb(df, **{"set": "s", "feature": "f"} | self.options | options)
        assert type(result) is type(df)
        result = self.collect(result)
        if self.is_sql:
            result = result.sort_by(ORDER_COLUMN)
        assert result.column_names[: table.num_columns] == table.column_names
        assert result[ORDER_COLUMN].to_pylist() == order.tolist()
        added = result.column_names[table.num_columns :]
        for name in added:
            assert result[name].type == pa.float64()
            assert name.startswith("conf_") or np.isfinite(result[name].to_numpy()).all()
        return {name: result[name].to_numpy() for name in added}

    @contextmanager
    def raises_value_error(self, *fragments):
        """Expect an error about a cell's value, which a lazy engine wraps in its own type."""
        is_lazy = self.from_arrow is pl.LazyFrame
        expected = pl.exceptions.InvalidOperationError if is_lazy else ValueError
        with raises_error(Exception if self.is_sql else expected, *fragments):
            yield


@contextmanager
def raises_error(error_type, *fragments):
    """Expect `error_type`, with each of `fragments` (a parameter or a value) in its message."""
    with pytest.raises(error_type) as error:
        yield
    assert [fragment for fragment in fragments if fragment not in str(error.value)] == []


BACKENDS = {
    "pandas": FrameBackend(lambda t: t.to_pandas()),
    "pandas-nullable": FrameBackend(_to_pandas_nullable),
    "pandas-arrow": FrameBackend(lambda t: t.to_pandas(types_mapper=pd.ArrowDtype)),
    "pandas-object": FrameBackend(lambda t: t.to_pandas().astype(object)),
    "pandas-categorical": FrameBackend(_to_pandas_categorical),
    "pandas-on-polars": FrameBackend(lambda t: t.to_pandas(), {"backend": "polars"}),
    "polars": FrameBackend(pl.DataFrame),
    "polars-categorical": FrameBackend(_to_polars_categorical),
    "polars-on-expressions": FrameBackend(pl.DataFrame, {"backend": "polars"}),
    "lazy-in-memory": FrameBackend(pl.LazyFrame, engine="in-memory"),
    "lazy-streaming": FrameBackend(pl.LazyFrame, engine="streaming"),
    "lazy-joins": FrameBackend(pl.LazyFrame, {"backend": "streaming"}),
    "arrow": FrameBackend(lambda t: t),
    "duckdb": FrameBackend(lambda t: get_duckdb_connection().from_arrow(t), is_sql=True),
    "spark": FrameBackend(_to_spark, is_sql=True),
}
FRAME_TYPES = [name for name in BACKENDS if name != "spark"]
#: One back end for each evaluator. DuckDB tests the planner that Spark uses too.
ENGINE_BACKENDS = ["pandas", "lazy-streaming", "lazy-joins", "duckdb"]
ALL_ENGINES = [*ENGINE_BACKENDS, "spark"]
#: The back ends whose frames are in this process.
LOCAL_BACKENDS = [
    name for name, backend in BACKENDS.items() if not backend.is_sql and not backend.options
]


def mark_backends(names):
    return [pytest.param(name, marks=ON_SPARK) if name == "spark" else name for name in names]


def parametrize_backends(names):
    """Run a test on these back ends, in place of `ENGINE_BACKENDS`."""
    return pytest.mark.parametrize("backend", mark_backends(names), indirect=True)


def assert_scores(actual, expected, rtol=1e-9, atol=1e-12):
    assert list(actual) == list(expected)
    for name in expected:
        np.testing.assert_allclose(
            actual[name], np.asarray(expected[name], float), rtol, atol, err_msg=name
        )
