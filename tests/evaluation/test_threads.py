"""Calls are safe across threads and forks, and load only the libraries that they need."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyweights as tw
from tests.evaluation.test_execution import generate_counts
from tidyweights._backends.numpy.parallel import ROWS_PER_THREAD

pytestmark = pytest.mark.slow

#: Enough for our own threads to take part.
ROWS = 3 * ROWS_PER_THREAD


def run_script(code, **environment):
    options = {"stdout": subprocess.PIPE, "text": True, "check": True, "timeout": 120}
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | environment, **options)
    return done.stdout.strip()


def run_pipeline(df):
    counts = tw.count_words(df, "s", "f")
    scored = tw.bind_log_odds(counts, "s", "word", backend="polars")
    return tw.bind_information_weight(df, "s", "f"), tw.top_features(scored, "s", "word")


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame])
def test_calls_from_several_threads(library):
    df = library(generate_counts(ROWS))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run_pipeline, [df] * 4))
    for frames in results:
        for actual, expected in zip(frames, run_pipeline(df), strict=True):
            assert_frame_equal(pl.DataFrame(actual), pl.DataFrame(expected), rel_tol=1e-9)


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux")
@pytest.mark.parametrize("parent", ["import tidyweights; run_pipeline()", "pass"])
def test_calls_from_forked_worker(parent):
    code = f"""
import multiprocessing, pandas as pd, polars as pl
def run_pipeline():
    import tidyweights as tw
    df = pd.DataFrame({{"s": range({ROWS}), "t": "the sea", "f": 1}})
    stop = [{{"the": 1}}.keys(), iter(["the"])]
    words = [tw.count_words(df.head(2), "s", "t", stop_words=each).word[0] for each in stop]
    try:
        tw.count_words(df, "s", "text")
    except ValueError as error:
        words.append(str(error)[:11])
    scores = [tw.bind_bm25(df, "s", "f", None, backend=each) for each in ("auto", "polars")]
    return *words, *map(len, scores)
pl.LazyFrame({{"a": [1, 2]}}).group_by("a").len().collect()
{parent}
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.apply_async(run_pipeline).get(timeout=100))
"""
    assert run_script(code) == f"sea sea text='text' {ROWS} {ROWS}"


def test_call_after_main_thread_has_ended():
    code = f"""
import atexit, pandas as pd, tidyweights as tw
df = pd.DataFrame({{"s": 1, "f": range({ROWS}), "n": 1}})
tw.bind_log_odds(df, "s", "f")
atexit.register(lambda: print(len(tw.bind_log_odds(df, "s", "f"))))
"""
    assert run_script(code) == str(ROWS)


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_eager_calls_on_saturated_polars_pool_do_not_deadlock(engine):
    """None of our threads may wait for one of polars', as all of those are waiting for ours."""
    code = f"""
import polars as pl, tidyweights as tw
row = pl.int_range({ROWS})
df = pl.select(s=row % 7 / 2, f=(row % 90_001).cast(str), n=row % 5).lazy()
def step(df):
    return tw.bind_bm25(df, "s", "f").select("n")
steps = [df.head({ROWS} - i).map_batches(step, schema={{"n": pl.Int64}}) for i in range(3)]
print(*map(len, pl.collect_all(steps, engine={engine!r})))
"""
    assert run_script(code, POLARS_MAX_THREADS="1") == f"{ROWS} {ROWS - 1} {ROWS - 2}"


def test_libraries_are_loaded_only_for_their_own_frames():
    start = "import sys, tidyweights as tw"
    loaded = "print([name for name in ('numpy', 'pandas', 'polars') if name in sys.modules])"
    assert run_script(f"{start}; {loaded}") == "[]"
    call = "import {0}; tw.bind_bm25({0}.DataFrame(dict(s=[1, 2], f=[*'ab'], n=[1, 2])), 's', 'f')"
    assert "polars" not in run_script(f"{start}; {call.format('pandas')}; {loaded}")
    assert "pandas" not in run_script(f"{start}; {call.format('polars')}; {loaded}")


@pytest.mark.skipif(sys.platform != "linux", reason="The fork guard applies to Linux.")
def test_fork_without_polars_threads_starts_no_interpreter():
    code = """
import multiprocessing, resource, pandas as pd, polars, tidyweights as tw
def get_child_cpu_time():
    tw.count_words(pd.DataFrame({"s": [1], "t": ["a"]}), "s", "t")
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(get_child_cpu_time).get(timeout=100))
"""
    assert run_script(code) == "0.0"
