"""How time and memory grow with ten times the input, on pandas. It needs Linux.

    python -m benchmarks.growth

Memory is the most that a call adds to the process. It is measured in a process of its own, whose
allocators are configured to release freed memory immediately.
"""

import gc
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import tidyweights as tw
from benchmarks import inputs
from benchmarks.speed import time_call

ALLOCATOR_SETTINGS = {
    "_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0",
    "MIMALLOC_PURGE_DELAY": "0",
    "MALLOC_MMAP_THRESHOLD_": "65536",
    "MALLOC_TRIM_THRESHOLD_": "65536",
}


def _read_texts(scale: int):
    return inputs.read_texts(range(scale)).to_pandas()


def _generate_counts(scale: int):
    return inputs.generate_unit_counts(scale * inputs.M).to_pandas()


def _generate_columns(scale: int):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(1000, 200 * scale))).assign(s=rng.integers(2, size=1000))


_count_words = partial(tw.count_words, set="s", text="t")
_compare_columns = partial(tw.compare_columns, set="s")
#: Each call, and its input at a multiple of the smaller size.
CALLS = {
    "count_words": (_count_words, _read_texts),
    "count_words, lazy": (
        lambda df: _count_words(df.lazy()).collect(),
        lambda scale: inputs.read_texts(range(scale)),
    ),
    "concordance": (partial(tw.concordance, text="t", query="peace"), _read_texts),
    "compare_texts": (partial(tw.compare_texts, set="s", text="t"), _read_texts),
    "count_features": (partial(tw.count_features, set="u", feature="f"), _generate_counts),
    "compare_sets": (partial(tw.compare_sets, set="s", feature="f", unit="u"), _generate_counts),
    "compare_columns, rows": (
        _compare_columns,
        lambda scale: inputs.generate_wide(scale * 300_000).to_pandas(),
    ),
    "compare_columns, columns": (_compare_columns, _generate_columns),
    "compare_columns, depth=3": (
        partial(_compare_columns, depth=3),
        lambda scale: inputs.generate_wide(scale * 100_000)[:, :13].to_pandas(),
    ),
}


def read_megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def measure_peak(name: str, scale: int) -> float:
    call, build_table = CALLS[name]
    df = build_table(scale)
    with warnings.catch_warnings(action="ignore"):
        call(df.head(20))  # This loads the modules.
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before = read_megabytes("VmRSS")
    call(df)
    return read_megabytes("VmHWM") - before


def main() -> None:
    if sys.argv[1:]:
        print(measure_peak(sys.argv[1], int(sys.argv[2])))
        return
    print("| Call | ms | Ten times the input | Growth | MB | Ten times the input | Growth |")
    print(f"|---|{'--:|' * 6}")
    for name, (call, build_table) in CALLS.items():
        tables = build_table(1), build_table(10)
        rounds = [[time_call(partial(call, df))[0] * 1e3 for df in tables] for _ in range(3)]
        times = [median(x) for x in zip(*rounds, strict=True)]
        command = [sys.executable, "-m", "benchmarks.growth", name]
        env = os.environ | ALLOCATOR_SETTINGS
        sizes = [float(subprocess.check_output([*command, n], env=env)) for n in ("1", "10")]
        cells = [f"{a:,.0f} | {b:,.0f} | {b / a:.1f}" for a, b in (times, sizes)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
