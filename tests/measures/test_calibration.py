"""The test's false positive rate on real text, and its interval's coverage."""

import runpy

import numpy as np
import pandas as pd
import pytest

import tidyweights as tw
from tests.backends import ROOT

CALIBRATION = runpy.run_path(str(ROOT / "examples" / "calibration.py"))


@pytest.mark.slow
def test_shuffled_real_text_rarely_has_discovery():
    """At a true rate of 5%, more than 14 of 140 runs has a probability below 0.005."""
    results = pd.DataFrame(
        CALIBRATION["measure_errors"](counts, draw_labels, 20, unit="document", **options)
        for _, counts, draw_labels, options in CALIBRATION["list_scenarios"]()
    )
    assert results["any discovery"].mean() <= 0.1
    assert 0.02 < results["p < 0.05"].median() < 0.06


@pytest.mark.release
def test_documented_calibration_is_current():
    table = CALIBRATION["run_calibration"](200).to_string(float_format="{:.1%}".format)
    assert " ".join(table.split()) in " ".join(
        (ROOT / "docs" / "keyness.md").read_text("utf-8").split()
    )


@pytest.mark.parametrize(("unit", "spread"), [(None, 1e9), ("unit", 2.0)])
def test_interval_covers_planted_effect(unit, spread):
    """In each trial, a feature's odds are 1.5 times as high in one set. Its rate varies by unit."""
    rng, trials, units, size = np.random.default_rng(0), 1000, 60, 1000
    trial, s, u = np.indices((trials, 2, units)).reshape(3, -1)
    odds = np.where(s, 0.01, 0.015)
    y = rng.binomial(size, odds / (1 + odds) * rng.gamma(spread, 1 / spread, len(s)))
    keys = pd.DataFrame({"trial": trial, "s": s, "unit": u})
    df = pd.concat([keys.assign(f=0, n=y), keys.assign(f=1, n=size - y)])
    pair = tw.bind_keyness(df, "s", "f", unit=unit, by="trial").query("s == f == unit == 0")
    assert 0.935 < ((pair.conf_low < np.log(1.5)) & (np.log(1.5) < pair.conf_high)).mean() < 0.965
    assert (pair.p_value < 0.05).mean() > 0.7
