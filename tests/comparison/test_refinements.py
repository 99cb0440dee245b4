"""Recurring integers, tails and combinations have a row where they tell something new."""

import runpy

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import false_discovery_control

import tidyweights as tw
from tests.backends import ROOT, raises_error
from tidyweights._comparison.columns import refinements

EXAMPLE = ROOT / "examples" / "wide_table.py"


def generate_noise(rng, row_count):
    return pd.DataFrame(
        {
            "a": rng.choice(["x", "y", "z", None], row_count),
            "b": rng.choice([*"pq"], row_count),
            "code": rng.integers(40, size=row_count) + 100,
            "size": rng.lognormal(size=row_count),
        }
    )


def test_planted_causes_are_the_first_rows():
    events = runpy.run_path(str(EXAMPLE))["simulate_events"]()
    result = tw.compare_columns(events, "status", depth=3).filter(status="failed")
    causes = {
        ("customer_id", "1042"),
        ("region & version & platform", "eu & 2.0 & ios"),
        ("token", None),
    }
    first = result.head(4).select("column", "value").rows()
    ((column, tail),) = {*first} - causes
    assert column == "payload" and tail.endswith(f" to {events['payload'].max():,.0f}")


def test_example_reads_a_file(tmp_path, monkeypatch, capsys):
    pl.DataFrame({"s": [1, 2] * 20, "x": ["a", None] * 20}).write_csv(tmp_path / "t.csv")
    monkeypatch.setattr("sys.argv", ["wide_table.py", str(tmp_path / "t.csv"), "--set", "s"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "x is missing: 100.0% here, against 0.0% elsewhere" in capsys.readouterr().out


@pytest.mark.parametrize("unit", [None, "u"])
def test_combination_is_tested_against_the_table_and_each_parent(monkeypatch, unit):
    rng = np.random.default_rng(0)
    df = generate_noise(rng, 4000)[["a", "b"]].assign(u=rng.integers(2000, size=4000))
    df["s"] = rng.random(4000) < np.where((df.a == "x") & (df.b == "p"), 0.5, 0.2)

    def score_flag(rows, flag):
        result = tw.compare_columns(rows.assign(flag=flag), "s", "flag", unit=unit)
        return result.query("s and value == 'true'").iloc[0]

    expected = {}
    for a in ["x", "y", "z", None]:
        for b in "pq":
            has_a, has_b = df.a.isna() if a is None else df.a == a, df.b == b
            scope = df.a.notna() | (a is None)
            tests = [score_flag(df[x], has_a & has_b) for x in (scope, has_a, has_b & scope)]
            has_one_sign = len({test.keyness > 0 for test in tests}) == 1
            expected[f"{a or 'null'} & {b}"] = (
                tests[0],
                max(x.p_value for x in tests) if has_one_sign else 1,
            )
    adjusted = dict(
        zip(expected, false_discovery_control([p for _, p in expected.values()]), strict=True)
    )

    monkeypatch.setattr(refinements, "_BATCH_SIZE", 1)
    result = tw.compare_columns(df, "s", ["b", "a"], depth=2, unit=unit)
    rows = result.query("s and column == 'a & b'").set_index("value")
    assert {*rows.index} == {value for value, p in adjusted.items() if p < 0.05} == {"x & p"}
    row, own = rows.loc["x & p"], expected["x & p"][0]
    names = ["n", "units", "rate", "rate_other", "keyness", "conf_low", "p_value", "unit_rate"]
    assert [*row[names], row.p_adjusted] == pytest.approx([*own[names], adjusted["x & p"]], abs=0)


def test_depth_does_not_change_the_other_rows():
    rng = np.random.default_rng(1)
    df = generate_noise(rng, 2000).assign(s=rng.integers(3, size=2000))
    pd.testing.assert_frame_equal(tw.compare_columns(df, "s", depth=3), tw.compare_columns(df, "s"))


def test_n_equals_repeated_rows():
    rng = np.random.default_rng(2)
    df = generate_noise(rng, 500).assign(n=rng.integers(9, size=500), w=rng.random(500))
    df["s"] = (df.code == 107) | (rng.random(500) < 0.2)
    repeated = df.loc[df.index.repeat(df.n)].drop(columns="n")
    expected = tw.compare_columns(repeated, "s", depth=2, weight="w")
    assert "107" in {*expected.value}
    result = tw.compare_columns(df, "s", depth=2, weight="w", n="n")
    pd.testing.assert_frame_equal(
        *(x.sort_values(["s", "column", "value"], ignore_index=True) for x in (result, expected))
    )


def test_row_has_each_item_of_a_list_once():
    df = pd.DataFrame(
        {"s": [1, 1, 1, 1, 2], "tags": [["a", "a", "b"], ["a", None], [], None, ["b"]]}
    )
    result = tw.compare_columns(df, "s", "tags", min_count=1).query("s == 1")
    assert dict(zip(result.value.fillna("null"), result.rate, strict=True)) == {
        "a": 2 / 3,
        "b": 1 / 3,
        "null": 1 / 4,
    }


def test_too_many_candidates_are_refused():
    wide = pd.DataFrame(np.ones((2, 60))).assign(s=[0, 1])
    with raises_error(ValueError, "depth=3", "35,990 combinations of columns"):
        tw.compare_columns(wide, "s", depth=3)
    codes = pd.DataFrame(np.arange(20_000)[:, None] % np.full(20, 50)).astype("category")
    with raises_error(ValueError, "depth=3", "combinations of values"):
        tw.compare_columns(codes.assign(s=codes.index % 2), "s", depth=3, min_count=1)


@pytest.mark.slow
@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("effect", [0, 0.3])
def test_false_refinements_are_rare(depth, effect):
    def has_refinement(seed):
        rng = np.random.default_rng(seed)
        df = generate_noise(rng, 3000)
        df["s"] = rng.random(3000) < 0.1 + effect * (df.b == "p")
        result = tw.compare_columns(df, "s", depth=depth)
        return len(result) > 2 * (4 + 2 + 4 + 4)

    assert sum(map(has_refinement, range(60))) <= 6  # At a rate of 5%, more has probability 0.03.
