"""A call on a LazyFrame adds polars' own expressions to the plan, and nothing else."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyweights as tw
from tests.verb_cases import CALLS, parametrize_calls

RNG = np.random.default_rng(0)
VALUES = {"s": "ABC", "f": "uvwxy", "label": "pq", "g": "123", "group": "g"}
DF = pl.DataFrame({name: RNG.choice([*values], 90) for name, values in VALUES.items()})
DF = DF.with_columns(n=RNG.integers(9, size=90) / 2)
parametrize_polars_backends = pytest.mark.parametrize("backend_name", ["auto", "streaming"])


def apply_verb(source, verb, **options):
    return verb(source, set="s", feature="f", **options)


@parametrize_polars_backends
def test_plans_hold_no_python_and_run_without_package(backend_name, tmp_path):
    calls = [(verb, options) for verb, _, options in CALLS] + [(tw.fit_weights, {})]
    for i, (verb, options) in enumerate(calls):
        plan = apply_verb(DF.lazy(), verb, backend=backend_name, **options)
        assert "python" not in plan.explain().lower()
        plan.serialize(tmp_path / f"{i}.plan")
    code = (
        "import sys, pathlib, polars as pl; sys.modules['tidyweights'] = None\n"
        "for path in pathlib.Path().glob('*.plan'):\n"
        "    pl.LazyFrame.deserialize(path).collect().write_parquet(path.with_suffix('.parquet'))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    for i, (verb, options) in enumerate(calls):
        result = pl.read_parquet(tmp_path / f"{i}.parquet")
        expected = apply_verb(DF, verb, **options)
        is_ordered = verb is not tw.fit_weights
        assert_frame_equal(result, expected, rel_tol=1e-9, check_row_order=is_ordered)


@parametrize_calls
def test_later_filter_on_group_reaches_scan(verb, reference, options, tmp_path):
    DF.write_parquet(tmp_path / "counts")
    plan = apply_verb(pl.scan_parquet(tmp_path / "counts"), verb, by="g", **options).filter(g="2")
    assert_frame_equal(plan.collect(), apply_verb(DF, verb, by="g", **options).filter(g="2"))
    spans_groups = {"reference", "weights"} & {*options} or isinstance(options.get("prior"), dict)
    assert ("SELECTION" in plan.explain()) == (not spans_groups)
