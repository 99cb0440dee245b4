"""The comparisons in pandas, with plain Benjamini-Hochberg adjustment and without refinements.

They fill in the whole grid of sets and tested features, which is fast for the few sets here.
"""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
lazy from divexplorer import DivergenceExplorer

from benchmarks.peers.keyness import POWERS, add_powers, compute_moments, score_table

MIN_COUNT = 5


def compare_sets(df: pd.DataFrame) -> pd.DataFrame:
    """Counts `n` of features `f` in the units `u` of sets `s`, one row a unit and feature."""
    by_unit = df.groupby(["s", "u"], sort=False)["n"]
    n_u = by_unit.sum().astype(float)
    df = add_powers(df, by_unit.transform("sum")).assign(units=1)
    pairs = df.groupby(["f", "s"], sort=False)[["units", *POWERS]].sum()
    features = pairs.groupby("f", sort=False).sum().query("n >= @MIN_COUNT")
    sets = n_u.groupby("s").agg(["sum", "size"])
    index = pd.MultiIndex.from_product([features.index, sets.index])
    grid = pairs[["n", "units"]].reindex(index, fill_value=0).reset_index()
    sums = {name: column.to_numpy().repeat(len(sets)) for name, column in features.items()}
    n_i, D_i = (np.tile(sets[name], len(features)) for name in sets)
    grid["unit_rate"] = grid["units"] / D_i
    grid["unit_rate_other"] = (sums["units"] - grid["units"]) / (len(n_u) - D_i)
    return _score_grid(grid, n_i, sums["n"], n_u.sum(), compute_moments(sums, n_u.to_numpy()))


def _bin_columns(df: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        name: pd.qcut(x, 4, duplicates="drop") if x.dtype.kind in "ifM" and x.nunique() > 10 else x
        for name, x in df.drop(columns="s").items()
    }


def compare_columns(df: pd.DataFrame) -> pd.DataFrame:
    """Every column by the sets `s`, each row a unit."""
    sets, parts = df["s"].astype("category"), []
    for name, column in _bin_columns(df).items():
        table = (
            df.groupby([column.rename("value"), sets], dropna=False).size().unstack(fill_value=0)
        )
        counts, is_null = table.to_numpy(), table.index.isna()[:, None]
        n_i = np.where(is_null, counts.sum(axis=0), (counts * ~is_null).sum(axis=0))
        grid = table.set_axis(table.index.astype(str)).stack().reset_index(name="n")
        totals = {"y_w": counts.sum(axis=1), "N": n_i.sum(axis=1)}
        totals = {key: x.repeat(table.shape[1]) for key, x in totals.items()}
        parts.append(grid.assign(column=name, n_i=n_i.ravel(), **totals))
    grid = pd.concat(parts, ignore_index=True).query("y_w >= @MIN_COUNT")
    n_i, y_w, N = (grid.pop(name).to_numpy(float) for name in ("n_i", "y_w", "N"))
    m2 = y_w * (1 - y_w / N)
    return _score_grid(grid, n_i, y_w, N, (m2, m2 * (1 - 2 * y_w / N), 1 / N, N))


def count_combinations(df: pd.DataFrame) -> list[pd.Series]:
    """One group-by on categoricals for each combination of up to three columns, and no test."""
    table = pd.DataFrame(_bin_columns(df)).assign(s=df["s"]).astype("category")
    groups = (x for size in (1, 2, 3) for x in combinations(table.columns[:-1], size))
    return [table.groupby(["s", *group], dropna=False).size() for group in groups]


def find_divergent_subgroups(df: pd.DataFrame) -> pd.DataFrame:
    table = pd.DataFrame(_bin_columns(df)).astype(str).assign(s=df["s"].astype(int))
    return DivergenceExplorer(table).get_pattern_divergence(0.01, boolean_outcomes=["s"])


def _score_grid(grid, n_i, y_w, N, moments) -> pd.DataFrame:
    y = grid["n"].to_numpy(float)
    b, c, d, h = n_i - y, y_w - y, N - n_i - y_w + y, n_i / N
    k, k_ = (np.minimum(1, 10 * share + 2 / np.minimum(y_w, N - y_w)) for share in (h, 1 - h))
    u, v, u_, v_ = y + k * y_w, b + k * (N - y_w), c + k_ * y_w, d + k_ * (N - y_w)
    z = np.log(u * v_ / (u_ * v)) / np.sqrt(1 / u + 1 / u_ + (1 - k) / v + (1 - k_) / v_)
    scores, is_shown = score_table(y, y_w, n_i, N, moments), (y > 0) | (h * y_w >= 1)
    result = grid.assign(rate=y / n_i, rate_other=c / (N - n_i), z_score=z, **scores)
    result["p_adjusted"] = false_discovery_control(np.where(is_shown, scores["p_value"], 1))
    return result[is_shown].sort_values(
        ["s", "keyness"], ascending=[True, False], ignore_index=True
    )
