"""A slow reference for the comparisons, on the whole grid of sets and features."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import nan

import numpy as np
from scipy.stats import false_discovery_control

from tests import dense
from tests.dense_keyness import Unit, compute_test, compute_trend, split_strata, standardize_table


def compute_comparison(rows, unit, min_count=5, adjust="fdr", level=0.95, **options):
    """Return the scores of each (g, s, f).

    A row has those keys, `n`, and optionally the unit, the stratum `k` and the weight `w`. For a
    trend it has the `rank` of its unit, and `s` is its third, or None in the middle.
    """
    results, tests = {}, {}
    for group in {row.get("g") for row in rows}:
        own = [row for row in rows if row.get("g") == group and row["n"]]
        grid = dense.Grid(own)
        sets = [
            s
            for s in grid.sets
            if s != options.get("reference", ...) and not (options.get("trend") and s is None)
        ]
        is_mutual = len(sets) == 2 and "reference" not in options
        for s, f in product(sets, [f for f in grid.features if grid.y_w[f] >= min_count]):
            scores = _score_pair(own, s, f, unit, level, **options)
            key = group, None if is_mutual else s, f
            tests[key] = scores or tests.get(key)
            if scores:
                results[group, s, f] = key, scores

    p = np.array([scores["p_value"] if scores else 1 for scores in tests.values()], float)
    if adjust == "bonferroni":
        adjusted = np.minimum(1, p * len(p))
    elif adjust == "bh" or options.get("trend"):
        adjusted = false_discovery_control(p)
    else:
        minima = np.array([x["tail_minima"] if x else (0, 0.25) for x in tests.values()], float)
        ratios = np.array([x * (minima <= x * (1 + 1e-9)).sum() / 2 / (p <= x).sum() for x in p])
        ratios[[scores is None for scores in tests.values()]] = 1
        adjusted = [min(1, max(x, ratios[p >= x].min())) for x in p]
    adjusted = dict(zip(tests, adjusted, strict=True))
    return {
        pair: {name: float(x) for name, x in scores.items() if name != "tail_minima"}
        | {"p_adjusted": adjusted[key]}
        for pair, (key, scores) in results.items()
    }


def _score_pair(rows, s, f, unit, level, trend=False, **reference):
    """Return None if the pair has no row."""
    scale = Fraction(sum(row["n"] for row in rows)) / Fraction(
        sum(row["n"] * row.get("w", 1) for row in rows)
    )
    is_stratified = "k" in rows[0]
    is_plain = not unit and not is_stratified and not trend
    if not unit and not is_plain:
        rows = [
            row | {"n": 1, "item": (i, j)} for i, row in enumerate(rows) for j in range(row["n"])
        ]
    y, n = Counter(), Counter()
    for row in rows:
        key = row["s"], row.get("k"), row.get(unit or "item"), row.get("rank")
        n[key] += (count := Fraction(row["n"] * row.get("w", 1)) * scale)
        y[key] += count * (row["f"] == f)
    statistic = None
    if trend:
        is_highest = max(n, key=lambda key: key[3])[0] == s
        statistic = compute_trend([Unit(key[3], key[1], y[key], n[key]) for key in n])
        statistic *= 1 if is_highest else -1
    keys = [
        key
        for key in n
        if key[0] in (s, reference.get("reference", key[0])) and not (trend and key[0] is None)
    ]
    units = [Unit(int(key[0] == s), key[1], y[key], n[key]) for key in keys]

    count = sum(row["n"] for row in rows if (row["s"], row["f"]) == (s, f))
    expected = sum(
        sum(u.y for u in stratum) * sum(u.n * u.x for u in stratum) / sum(u.n for u in stratum)
        for stratum in split_strata(units)
    )
    if not count and expected < 1:
        return None
    inside, outside = ([u for u in units if u.x == x] for x in (1, 0))
    scores = compute_test(units, level, is_plain=is_plain, trend=statistic) | {"n": count}
    if table := standardize_table(units):
        scores |= {"rate": table[0] / sum(table[:2]), "rate_other": table[2] / sum(table[2:4])}
    else:
        scores |= {"rate": sum(u.y for u in inside) / sum(u.n for u in inside), "rate_other": nan}
    if not is_stratified and not trend:
        cells = [{"s": u.x, "f": i, "n": x} for u in units for i, x in enumerate((u.y, u.n - u.y))]
        scores["z_score"] = dense.log_odds([{"s": 1, "f": 0, "n": 0}, *cells])[0]["z_score"]
    if not unit:
        return {name: value for name, value in scores.items() if name != "burstiness"}
    shares = [np.mean([u.y > 0 for u in side]) if side else nan for side in (inside, outside)]
    return scores | {
        "units": sum(u.y > 0 for u in inside),
        "unit_rate": shares[0],
        "unit_rate_other": shares[1],
    }


def assert_matches(table, expected, get_key):
    """Compare an Arrow table with `compute_comparison`. `get_key` returns a row's (g, s, f)."""
    rows = {get_key(row): row for row in table.to_pylist()}
    assert len(rows) == len(table)
    assert rows.keys() == expected.keys()
    for name in next(iter(expected.values())):
        actual = np.array([rows[pair][name] for pair in expected], float)
        expected_values = [scores[name] for scores in expected.values()]
        np.testing.assert_allclose(actual, expected_values, 1e-9, 1e-12, err_msg=name)
