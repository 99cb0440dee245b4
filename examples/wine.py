"""A map of wines from their categorical columns alone, coloured by variety and by region.

The reviews are Wine Enthusiast's, collected by Zack Thoutt. This needs the `examples` extra.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import tidyweights as tw

COLUMNS = ["variety", "winery", "region_2", "designation"]
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", nargs="?", type=Path, help="a Parquet file; by default, from OpenML")
parser.add_argument("--output", type=Path, default=Path("wine.png"))
args = parser.parse_args()

if args.path:
    wines = pd.read_parquet(args.path)
else:
    from sklearn.datasets import fetch_openml

    wines = fetch_openml("wine_reviews", version=1, as_frame=True).frame
if missing := {*COLUMNS, "price"} - {*wines.columns}:
    parser.error(f"the table lacks the columns {sorted(missing)}")
wines = wines.reset_index(drop=True).rename_axis("wine")
bands = pd.qcut(wines["price"], 10, labels=False, duplicates="drop")

# One row for each value that a wine has. If missing values were features too, every wine would
# have one feature in each column, and all columns would have the same baseline.
features = (
    wines[COLUMNS]
    .assign(price=bands)
    .astype("string")
    .melt(var_name="column", ignore_index=False)
    .dropna()
)
weighted = tw.bind_information_weight(
    features, "wine", ["column", "value"], n=None, feature_group="column", weight_power=1
)
matrix, rows, _ = tw.to_sparse(weighted, "wine", ["column", "value"], "n_weighted")

from umap import UMAP  # noqa: E402  (slow to import, so bad arguments are refused first)

umap = UMAP(n_neighbors=30, min_dist=0.5, metric="hellinger", unique=True, random_state=0, n_jobs=1)
xy = umap.fit_transform(matrix)

figure, panels = plt.subplots(1, 2, figsize=(13, 7), layout="constrained")
for axes, (column, title) in zip(
    panels, [("variety", "Variety"), ("region_2", "Region")], strict=True
):
    labels = wines.loc[rows, column].astype(object)
    common = labels.value_counts().index[: len(COLOURS)]
    axes.scatter(*xy.T, s=3, color="#D9D9D9", linewidths=0)
    dots = [
        axes.scatter(*xy[labels == label].T, s=5, color=colour, linewidths=0)
        for label, colour in zip(common, COLOURS, strict=False)
    ]
    legend = axes.legend(
        dots,
        common,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncols=3,
        markerscale=3,
        frameon=False,
    )
    plt.setp(legend.get_texts(), parse_math=False)
    axes.set_title(title, loc="left", weight="bold")
    axes.set_axis_off()
figure.savefig(args.output, dpi=130)
print(f"Wrote a map of {len(rows):,} wines to {args.output}")
