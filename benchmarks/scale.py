"""Time and peak memory from Parquet to Parquet on each engine, each in a process of its own.

    python -m benchmarks.scale bind_log_odds 10 pandas polars streaming duckdb spark spark-by-hand
    python -m benchmarks.scale compare_columns 100 duckdb
    python -m benchmarks.scale compare_texts 200 duckdb

The number is of rows or tokens, in millions. Memory is the anonymous resident memory of the process
and its children, so the file cache is left out. It needs Linux.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import psutil
from polars.testing import assert_frame_equal
lazy import duckdb
lazy import pandas as pd
lazy from pyspark.find_spark_home import _find_spark_home
lazy from pyspark.sql import SparkSession

import tidyweights as tw
from benchmarks.inputs import M, generate_pairs, generate_wide, read_texts
lazy from benchmarks.peers import with_spark

ENGINES = ["pandas", "polars", "streaming", "duckdb", "spark", "spark-by-hand"]
#: Each call's arguments, and the keys of its result.
CALLS = {
    "bind_log_odds": (("s", "f"), ["s", "f"]),
    "compare_columns": (("s",), ["s", "column", "value"]),
    "compare_texts": (("s", "t"), ["s", "word"]),
}


def write_input(call: str, millions: int, directory: Path) -> None:
    if call == "bind_log_odds":  # Files of 10M rows, each with its own sets.
        df = generate_pairs(min(millions, 10) * M, 30_000, 500_000, "string", "shuffled")
        parts = (df.with_columns(pl.col("s") + f"-{i}") for i in range(max(millions // 10, 1)))
    elif call == "compare_columns":
        parts = (generate_wide(M, seed)[:, :11] for seed in range(millions))
    else:
        copies = range(round(millions / 1.8))
        parts = (read_texts(range(i, i + 1), is_short=True) for i in copies)
    for index, part in enumerate(parts):
        part.write_parquet(directory / f"{index}.parquet")


def run_call(call: str, engine: str, directory: Path) -> None:
    source, target = str(directory / "input"), str(directory / engine)

    def apply_call(df, **options):
        return getattr(tw, call)(df, *CALLS[call][0], **options)

    if engine == "pandas":
        apply_call(pd.read_parquet(source)).to_parquet(target)
    elif engine in ("polars", "streaming"):
        options = {"backend": "streaming", "assume_unique": True} if engine == "streaming" else {}
        apply_call(pl.scan_parquet(source), **options).sink_parquet(target)
    elif engine == "duckdb":
        config = {"memory_limit": "2GB", "temp_directory": str(directory / "spill")}
        apply_call(duckdb.connect(config=config).read_parquet(f"{source}/*")).write_parquet(target)
    else:
        with start_cluster() as spark:
            function = apply_call if engine == "spark" else getattr(with_spark, call)
            function(spark.read.parquet(source)).write.parquet(target)


def start_cluster():
    """Start two executor processes on this machine."""
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=_find_spark_home(), PYSPARK_PYTHON=sys.executable
    )
    builder = SparkSession.builder.master("local-cluster[2,1,1024]")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    # Otherwise Spark merges all partitions into one for each core, which hides any skew.
    builder = builder.config("spark.sql.files.minPartitionNum", "8")
    builder = builder.config("spark.sql.adaptive.coalescePartitions.minPartitionNum", "8")
    return builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()


def read_anonymous_bytes(process: psutil.Process) -> int:
    try:
        infos = [x.memory_info() for x in (process, *process.children(recursive=True))]
    except psutil.NoSuchProcess:
        return 0
    return sum(info.rss - info.shared for info in infos)


def measure_process(call: str, engine: str, directory: Path) -> tuple[float, int]:
    command = [sys.executable, "-m", "benchmarks.scale", call, "0", engine]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*command, "--directory", str(directory)])
    while process.poll() is None:
        peak = max(peak, read_anonymous_bytes(process))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{engine} failed")
    return time.perf_counter() - start, peak


def read_sample(path: Path, keys: list[str]) -> pl.DataFrame:
    """Return up to about 10M rows, selected by their keys, so the same ones for every engine."""
    rows = pl.scan_parquet(path / "*.parquet" if path.is_dir() else path)
    key = pl.struct(keys).hash()
    step = max(1, rows.select(pl.len()).collect().item() // (10 * M))
    return rows.filter(key % step == 0).sort(key).collect()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("call", choices=CALLS)
    parser.add_argument("millions", type=int)
    parser.add_argument("engines", nargs="+", choices=ENGINES)
    parser.add_argument("--directory", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.directory:
        run_call(args.call, args.engines[0], args.directory)
        return

    with tempfile.TemporaryDirectory() as name:
        directory, expected = Path(name), None
        (directory / "input").mkdir()
        write_input(args.call, args.millions, directory / "input")
        print("| Call | Size | Engine | Seconds | Peak GB |\n|---|--:|---|--:|--:|")
        for engine in args.engines:
            seconds, peak = measure_process(args.call, engine, directory)
            cells = args.call, f"{args.millions}M", engine, f"{seconds:.0f}", f"{peak / 1e9:.1f}"
            print(f"| {' | '.join(cells)} |", flush=True)
            result = read_sample(directory / engine, CALLS[args.call][1])
            expected = result if expected is None else expected
            assert_frame_equal(result, expected, rel_tol=1e-6, abs_tol=1e-9)


if __name__ == "__main__":
    main()
