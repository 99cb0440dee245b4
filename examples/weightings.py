"""Which weighting serves a model best? Raw counts, tf-idf and information weight, measured.

Each table is split at random into training (60%), validation (20%) and test (20%) sets. Weights
come from the training sets, every setting is chosen on the validation sets, and the figures are
the test sets', averaged over several splits. A star marks the best weighting by validation.
This needs the `sklearn` extra.

The recipes are Yummly's, from the Kaggle competition "What's Cooking?".
"""

import argparse
import zipfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

import tidyweights as tw

POWERS = [0.5, 1, 2]
#: For each weighting, the options of `fit_weights`, and any `norm` other than "l2".
WEIGHTINGS = {
    "raw counts": {"weight_power": 0},
    "tf-idf": {"measure": "idf", "scheme": "sklearn"},
    **{f"iw, power {p}": {"weight_power": p} for p in POWERS},
    **{f"iw with labels, power {p}": {"weight_power": p, "target": "label"} for p in POWERS},
    "iw, power 2, not scaled": {"norm": None},
}


def classify(X, y, seed):
    """The accuracy of a linear SVM, for each `C`."""
    for C in (0.3, 1, 10):
        model = LinearSVC(C=C, dual=True, tol=0.1, random_state=seed).fit(X[0], y[0])
        yield [model.score(X[i], y[i]) for i in (1, 2)]


def cluster(X, y, seed):
    """How well k-means, with a cluster for each label, finds the labels."""
    model = KMeans(y[0].nunique(), n_init=3, max_iter=30, random_state=seed).fit(X[0])
    yield [adjusted_mutual_info_score(y[i], model.predict(X[i])) for i in (1, 2)]


def embed(X, y, seed):
    """The accuracy of the 10 nearest neighbours, by cosine in 50 dimensions of an SVD."""
    svd = TruncatedSVD(50, random_state=seed).fit(X[0])
    points = [svd.transform(each) for each in X]
    points = [each / np.linalg.norm(each, axis=1, keepdims=True).clip(1e-12) for each in points]
    model = KNeighborsClassifier(10).fit(points[0], y[0])
    yield [model.score(points[i], y[i]) for i in (1, 2)]


def score_weightings(counts, seed):
    """The validation and test scores of each weighting and task, on one split."""
    labels = counts.groupby("set")["label"].first()
    train, rest = train_test_split(labels, train_size=0.6, stratify=labels, random_state=seed)
    y = [train, *train_test_split(rest, train_size=0.5, stratify=rest, random_state=seed)]
    training = counts[counts["set"].isin(train.index)]
    for name, options in WEIGHTINGS.items():
        options = dict(options)
        norm = options.pop("norm", "l2")
        weights = tw.fit_weights(training, "set", "feature", **options)
        weighted = tw.bind_weights(counts, "set", "feature", weights=weights, norm=norm)
        X = [
            tw.to_sparse(
                weighted, "set", "feature", "n_weighted", sets=part.index, features=weights.feature
            ).matrix
            for part in y
        ]
        for task in (classify, cluster, embed):
            yield name, task.__name__, max(task(X, y, seed), key=lambda scores: scores[0])


def print_scores(title, counts, splits):
    scores = defaultdict(list)
    for seed in range(splits):
        for name, task, both in score_weightings(counts, seed):
            scores[name, task].append(both)
    tasks = list(dict.fromkeys(task for _, task in scores))
    validation, test = (
        {key: mean(both[i] for both in runs) for key, runs in scores.items()} for i in (0, 1)
    )
    best = {task: max(validation[name, task] for name in WEIGHTINGS) for task in tasks}
    print(f"{title:28}" + " ".join(f"{task:>9}" for task in tasks))
    for name in WEIGHTINGS:
        marks = {task: "*" if validation[name, task] == best[task] else " " for task in tasks}
        cells = (f"{test[name, task]:9.3f}{marks[task]}" for task in tasks)
        print(f"{name:28}{''.join(cells)}".rstrip())


def read_chapters():
    counts = tw.datasets.austen(chapters=True).query("chapter > 0")
    chapter = counts.groupby(["book", "chapter"], observed=True).ngroup()
    return counts.assign(set=chapter).rename(columns={"book": "label", "word": "feature"})


def read_recipes(path):
    source = zipfile.Path(path, "train.json") if zipfile.is_zipfile(path) else path
    with source.open(encoding="utf-8") as file:
        table = pd.read_json(file)
    table = table.explode("ingredients").rename(columns={"id": "set", "cuisine": "label"})
    table["feature"] = table["ingredients"].str.lower()
    return tw.count_features(table, ["set", "label"], "feature")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("path", nargs="?", type=Path, help="the recipes' train.json, or a zip of it")
parser.add_argument("--splits", type=int, help="by default, 5 of the chapters and 3 of the recipes")
args = parser.parse_args()
if args.path and not args.path.is_file():
    parser.error(f"{args.path} is not a file")
if args.splits is not None and args.splits < 1:
    parser.error("--splits must be at least 1")

print_scores("Austen's chapters, by novel", read_chapters(), args.splits or 5)
if args.path:
    print()
    print_scores("Recipes, by cuisine", read_recipes(args.path), args.splits or 3)
