"""Each cuisine's top three ingredients by frequency, tf-idf and information weight.

The recipes are Yummly's, from the Kaggle competition "What's Cooking?".
"""

import argparse
import zipfile
from pathlib import Path

import polars as pl

import tidyweights as tw

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", type=Path, help="train.json, or a zip file that holds it")
path = parser.parse_args().path
if not path.is_file():
    parser.error(f"{path} is not a file")
source = zipfile.Path(path, "train.json") if zipfile.is_zipfile(path) else path

recipes = pl.read_json(source.read_bytes()).select(
    "id", "cuisine", ingredient=pl.col("ingredients").list.eval(pl.element().str.to_lowercase())
)
by_recipe = tw.count_features(recipes, ["cuisine", "id"], "ingredient")
by_cuisine = tw.count_features(by_recipe, "cuisine", "ingredient", "n")

# Here a set is one recipe, and an ingredient weighs what it tells about the recipe's cuisine.
weighted = tw.bind_information_weight(by_recipe, "id", "ingredient", target="cuisine")

rankings = {
    "frequency": (by_cuisine, "n"),
    "tf-idf": (tw.bind_tf_idf(by_cuisine, set="cuisine", feature="ingredient"), "tf_idf"),
    "information weight": (tw.count_features(weighted, "cuisine", "ingredient", "n_weighted"), "n"),
}
top = {
    name: tw.top_features(df, "cuisine", "ingredient", score, k=3)
    for name, (df, score) in rankings.items()
}
for cuisine in by_cuisine["cuisine"].unique().sort():
    print(cuisine)
    for name, df in top.items():
        print(f"  {name:20}{', '.join(df.filter(cuisine=cuisine)['ingredient'])}")
