"""How often `compare_sets` finds a difference in real text when there is none.

Each scenario assigns documents to sets at random, so every discovery is false. A valid test gives
p < 0.05 to at most 5% of the pairs, and has a discovery in at most 5% of the shuffles.
"""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import tidyweights as tw

#: Returns a label for each of some number of documents.
type Sampler = Callable[[np.random.Generator, int], np.ndarray]


def count_documents(texts: pd.Series) -> pd.DataFrame:
    df = texts.reset_index(drop=True).rename("text").rename_axis("document").reset_index()
    counts = tw.count_words(df, "document", "text")
    return counts.assign(word=counts.word.factorize()[0])


def draw_uneven_sets(rng: np.random.Generator, size: int) -> np.ndarray:
    weights = np.arange(1, 201) ** -1.2
    return rng.choice(200, size, p=weights / weights.sum())


def list_scenarios() -> Iterator[tuple[str, pd.DataFrame, Sampler, dict[str, object]]]:
    speeches = tw.datasets.state_of_the_union()
    addresses = count_documents(speeches.text)
    presidents = count_documents(speeches.groupby("president").text.agg(" ".join))
    words = speeches.text.str.split().explode(ignore_index=True)
    passages = count_documents(words.groupby(words.index // 200).agg(" ".join))
    eras = speeches.year.to_numpy() // 20 - 97

    yield "addresses, 2 sets", addresses, lambda rng, size: rng.permutation(size) % 2, {}
    yield "addresses, 3 against 75", addresses, lambda rng, size: rng.permutation(size) < 3, {}
    yield "presidents, 2 sets", presidents, lambda rng, size: rng.permutation(size) % 2, {}
    yield "passages, 200 uneven sets", passages, draw_uneven_sets, {}
    yield "addresses, trend", addresses, lambda rng, size: rng.permutation(size), {"trend": True}
    yield (
        "addresses, sets tied to eras",
        addresses.assign(era=eras[addresses.document]),
        lambda rng, size: rng.random(size) < 0.1 + 0.2 * eras,
        {"strata": "era"},
    )
    yield (
        "adjacent passages as pairs",
        passages.assign(pair=passages.document // 2),
        lambda rng, size: (rng.integers(2, size=size).repeat(2)[:size] + np.arange(size)) % 2,
        {"strata": "pair"},
    )


def measure_errors(
    counts: pd.DataFrame, draw_labels: Sampler, shuffle_count: int, **options: object
) -> dict[str, float]:
    """Return the share of p < 0.05 among words with 50 or more uses, and of any discovery."""
    rng = np.random.default_rng(0)
    totals = counts.groupby("word").n.sum()
    rejections = []
    discoveries = []
    for _ in range(shuffle_count):
        labels = draw_labels(rng, counts.document.max() + 1)
        result = tw.compare_sets(
            counts.assign(set=labels[counts.document]), "set", "word", **options
        )
        rejections.append((result.p_value[totals[result.word].to_numpy() >= 50] < 0.05).mean())
        discoveries.append((result.p_adjusted < 0.05).any())
    return {"p < 0.05": np.mean(rejections), "any discovery": np.mean(discoveries)}


def run_calibration(shuffle_count: int) -> pd.DataFrame:
    rows = {
        name: {
            (f"unit={unit!r}", measure): share
            for unit in (None, "document")
            for measure, share in measure_errors(
                counts, draw_labels, shuffle_count, unit=unit, **options
            ).items()
        }
        for name, counts, draw_labels, options in list_scenarios()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shuffles", type=int, default=200)
    print(run_calibration(parser.parse_args().shuffles).to_string(float_format="{:.1%}".format))
