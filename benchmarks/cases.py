"""Our calls, each with what a user would run instead and a check that the two agree."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer

import tidyweights as tw
from benchmarks import inputs
from benchmarks.peers import comparisons, with_matrices, with_pandas, with_polars, with_sql

VERBS = {name: partial(getattr(tw, name), set="s", feature="f") for name in with_sql.QUERIES}
VERBS["bind_keyness"] = partial(VERBS["bind_keyness"], unit=None)
#: The peers' G2 loses digits, which a p-value near 1 magnifies. So does SQL's erfc.
TOLERANCES = {"keyness": 1e-4, "p_value": 1e-3, "p_adjusted": 0.1}
TOLERANCES |= dict.fromkeys(["conf_low", "conf_high", "log_odds_ratio"], 1e-2)


def check_scores(ours: Any, theirs: Any, keys: tuple[str, ...] = (), skipped: str = "") -> None:
    """With `keys`, the rows are in any order."""
    ours, theirs = pl.DataFrame(ours), pl.DataFrame(theirs)
    if keys:
        ours, theirs = (df.sort(pl.col(keys).cast(str).hash()) for df in (ours, theirs))
    for name in theirs.drop("s", "u", "f", "column", "value", skipped, strict=False).columns:
        is_close = np.isclose(ours[name], theirs[name], 1e-7, TOLERANCES.get(name, 1e-8))
        # SQL's p-values have no relative accuracy in the tail, where an interval may use them.
        assert is_close.mean() >= (
            0.99 if name in ("conf_low", "conf_high", "log_odds_ratio") else 1
        ), name


class Case(NamedTuple):
    group: str
    call: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    check: Callable[[Any, Any], None] = check_scores


def run_lazily(function: Callable[..., pl.LazyFrame], *args: Any) -> pl.DataFrame:
    return function(*args).collect()


def fetch_result(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args).to_arrow_table()


def connect(**tables: pl.DataFrame) -> Any:
    connection = duckdb.connect()
    for name, df in tables.items():
        connection.from_arrow(df.to_arrow()).create(name)
    return connection


def iterate_verb_cases(name: str) -> Iterator[Case]:
    df = inputs.PAIRS[name]()
    pandas, lazy, connection = df.to_pandas(), df.lazy(), connect(counts=df)
    for call, verb in VERBS.items():
        in_pandas, in_polars = getattr(with_pandas, call), getattr(with_polars, call)
        yield Case("pandas", call, partial(verb, pandas), partial(in_pandas, pandas))
        yield Case("polars", call, partial(verb, df), partial(in_polars, df))
        yield Case(
            "lazy", call, partial(run_lazily, verb, lazy), partial(run_lazily, in_polars, lazy)
        )
        ours = partial(fetch_result, verb, connection.table("counts"))
        theirs = partial(fetch_result, connection.sql, with_sql.QUERIES[call])
        yield Case("duckdb", call, ours, theirs, partial(check_scores, keys=("s", "f")))

    ours = partial(VERBS["bind_tf_idf"], pandas, scheme="sklearn")
    yield Case("scikit-learn", "bind_tf_idf", ours, partial(with_matrices.bind_tf_idf, pandas))
    exact = partial(VERBS["bind_information_weight"], pandas)

    def check_approximation(_: Any, theirs: Any) -> None:
        check_scores(exact(approximate_prior=True), theirs.assign(iw=theirs.iw.clip(0)))

    theirs = partial(with_matrices.bind_information_weight, pandas)
    with_matrices.bind_information_weight(pandas.head(100))  # This compiles its functions.
    yield Case("vectorizers", "bind_information_weight", exact, theirs, check_approximation)

    # These peers break ties arbitrarily, and do not look for repeated pairs.
    for library, frame, peers in (("pandas", pandas, with_pandas), ("polars", df, with_polars)):
        scored = VERBS["bind_log_odds"](frame)
        for call, rows, column in (
            ("count_features", frame, "n"),
            ("top_features", scored, "z_score"),
        ):
            function = getattr(tw, call)
            peer = getattr(peers, call)
            check = partial(check_values, column)
            yield Case(library, call, partial(function, rows, "s", "f"), partial(peer, rows), check)
            if library == "polars":
                ours = partial(run_lazily, function, rows.lazy(), "s", "f")
                yield Case("lazy", call, ours, partial(run_lazily, peer, rows.lazy()), check)


def check_values(column: str, ours: Any, theirs: Any) -> None:
    assert np.array_equal(np.sort(ours[column]), np.sort(theirs[column]))


def check_token_count(ours: Any, theirs: Any) -> None:
    """The tokenizers differ in apostrophes and numbers, and a comparison omits rare words."""
    total = theirs["n"].sum() if isinstance(theirs, pl.DataFrame) else theirs.sum()
    assert 0.1 * total < pl.DataFrame(ours)["n"].sum() < 1.1 * total


def iterate_text_cases(name: str) -> Iterator[Case]:
    df = inputs.TEXTS[name]()
    frames = {
        "pandas": df.to_pandas(),
        "polars": df,
        "lazy": df.lazy(),
        "duckdb": connect(texts=df).table("texts"),
    }

    def run_call(function: Callable[..., Any], library: str, *args: Any, **options: Any) -> Any:
        result = function(frames[library], *args, **options)
        return (
            result.collect()
            if library == "lazy"
            else result.pl()
            if library == "duckdb"
            else result
        )

    for library in frames:
        for call, key in (("count_words by text", "d"), ("count_words by set", "s")):
            ours = partial(run_call, tw.count_words, library, key, "t")
            yield Case(
                library, call, ours, partial(with_polars.count_words, df, key), check_token_count
            )
        for ngram in (1, (1, 3), "auto")[: 3 if library in ("pandas", "polars") else 1]:
            vectorizer = CountVectorizer(ngram_range=(1, 1 if ngram == 1 else 3))
            ours = partial(run_call, tw.compare_texts, library, "s", "t", ngram=ngram)
            theirs = partial(vectorizer.fit_transform, frames["pandas"]["t"])
            yield Case(library, f"compare_texts {ngram=}", ours, theirs, check_token_count)


def check_has_rows(ours: Any, theirs: Any) -> None:
    """For a peer that computes something else."""
    assert len(ours) and len(theirs)


def iterate_set_cases(name: str) -> Iterator[Case]:
    df = inputs.UNIT_COUNTS[name]()
    pandas, compare = df.to_pandas(), partial(tw.compare_sets, set="s", feature="f", unit="u")
    theirs = partial(comparisons.compare_sets, pandas)
    check = partial(check_scores, keys=("s", "f"), skipped="p_adjusted")
    yield Case("pandas", "compare_sets", partial(compare, pandas), theirs, check)
    yield Case("polars", "compare_sets", partial(compare, df), theirs, check)
    yield Case("lazy", "compare_sets", partial(run_lazily, compare, df.lazy()), theirs, check)
    ours = partial(tw.bind_keyness, pandas, "s", "f", unit="u")
    yield Case(
        "pandas", "bind_keyness with unit", ours, partial(with_pandas.bind_unit_keyness, pandas)
    )
    # These two are relative to the plain comparison.
    designs = pandas.assign(era=pandas["u"] // 8 % 5, year=pandas["u"] % 200)
    for call, options in (("strata", {"strata": "era"}), ("trend", {"set": "year", "trend": True})):
        ours = partial(compare, designs, **options)
        yield Case(
            "pandas", f"compare_sets with {call}", ours, partial(compare, designs), check_has_rows
        )


def check_columns(ours: Any, theirs: pd.DataFrame) -> None:
    """Ranges are spelled differently, so the rows are matched by their counts."""
    ours, theirs = pl.DataFrame(ours), pl.DataFrame(theirs.astype({"s": str}))
    keys = ("s", "column", "n", "rate_other")
    check_scores(ours.join(theirs, keys[:3], "semi"), theirs, keys, "p_adjusted")


def iterate_column_cases(name: str) -> Iterator[Case]:
    df = inputs.generate_wide({"300k": 300_000, "1M": inputs.M, "3M": 3 * inputs.M}[name])
    depth = 3 if name == "1M" else 1
    df = df[:, :13] if depth == 3 else df
    pandas, compare = df.to_pandas(), partial(tw.compare_columns, set="s", depth=depth)
    peer = comparisons.compare_columns if depth == 1 else comparisons.count_combinations
    theirs, check = partial(peer, pandas), check_columns if depth == 1 else check_has_rows
    call = f"compare_columns {depth=}"
    yield Case("pandas", call, partial(compare, pandas), theirs, check)
    yield Case("polars", call, partial(compare, df), theirs, check)
    if depth == 1:
        yield Case("lazy", call, partial(run_lazily, compare, df.lazy()), theirs, check)


def iterate_subgroup_cases(name: str) -> Iterator[Case]:
    """DivExplorer has no limit on depth, so its minimum support of 1% bounds the search."""
    df = inputs.generate_wide({"100k": 100_000, "1M": inputs.M}[name])[:, :13].to_pandas()
    df["s"] = df["s"] == "label 0"
    ours = partial(tw.compare_columns, df, "s", depth=3)
    theirs = partial(comparisons.find_divergent_subgroups, df)
    yield Case("pandas", "compare_columns depth=3", ours, theirs, check_has_rows)


def iterate_duckdb_cases(name: str) -> Iterator[Case]:
    """The comparisons, beside the aggregates that they need."""
    row_count = {"300k": 300_000, "10M": 10 * inputs.M}[name]
    wide = inputs.generate_wide(row_count)[:, :11].fill_nan(None)
    connection = connect(counts=inputs.generate_unit_counts(row_count, 30_000), wide=wide)
    for unit, sql in ((None, with_sql.PAIR_SUMS), ("u", with_sql.UNIT_SUMS)):
        ours = partial(
            fetch_result, partial(tw.compare_sets, unit=unit), connection.table("counts"), "s", "f"
        )
        yield Case(
            "duckdb",
            f"compare_sets {unit=}",
            ours,
            partial(fetch_result, connection.sql, sql),
            check_has_rows,
        )
    ours = partial(fetch_result, tw.compare_columns, connection.table("wide"), "s")
    yield Case(
        "duckdb",
        "compare_columns",
        ours,
        partial(with_sql.count_columns, connection),
        check_has_rows,
    )


def iterate_weight_cases(name: str) -> Iterator[Case]:
    """A batch of 100 rows against 500,000 weights, beside a left join."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"f": rng.permutation(500_000), "weight": rng.random(500_000)})
    if name == "strings":
        table = table.with_columns(f="word" + pl.col("f").cast(str))
    batch = table.sample(100, seed=0).select(s=pl.int_range(100) // 10, f="f", n=2)

    def bind_weights(batch: Any, table: Any) -> Any:
        return tw.bind_weights(batch, "s", "f", weights=table)

    for library, frames, peer in (
        ("pandas", (batch.to_pandas(), table.to_pandas()), with_pandas.bind_weights),
        ("polars", (batch, table), with_polars.bind_weights),
    ):
        yield Case(library, "bind_weights", partial(bind_weights, *frames), partial(peer, *frames))
    ours, theirs = (
        partial(run_lazily, x, batch.lazy(), table.lazy())
        for x in (bind_weights, with_polars.bind_weights)
    )
    yield Case("lazy", "bind_weights", ours, theirs)
    connection = connect(batch=batch, weights=table)
    ours = partial(
        fetch_result, bind_weights, connection.table("batch"), connection.table("weights")
    )
    theirs = partial(fetch_result, connection.sql, with_sql.WEIGHTS)
    yield Case("duckdb", "bind_weights", ours, theirs, partial(check_scores, keys=("f",)))


class Suite(NamedTuple):
    iterate_cases: Callable[[str], Iterator[Case]]
    #: The inputs of a default run, and those that a full one adds.
    inputs: list[str]
    extra_inputs: list[str]


SUITES = {
    "verbs": Suite(
        iterate_verb_cases,
        ["1k", "bigrams", "recipes", "1M"],
        ["10M-string", "10M-integer", "10M-category", "10M-held-out"],
    ),
    "texts": Suite(
        iterate_text_cases, ["novels", "long-2M", "short-2M"], ["long-18M", "short-18M"]
    ),
    "sets": Suite(iterate_set_cases, [*inputs.UNIT_COUNTS], []),
    "columns": Suite(iterate_column_cases, ["300k", "1M", "3M"], []),
    "subgroups": Suite(iterate_subgroup_cases, ["100k"], ["1M"]),
    "duckdb": Suite(iterate_duckdb_cases, ["300k", "10M"], []),
    "weights": Suite(iterate_weight_cases, ["strings", "integers"], []),
}
