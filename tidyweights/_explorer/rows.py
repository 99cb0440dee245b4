"""Selection of the rows of a comparison that a page holds."""

import sys

import polars as pl

from tidyweights._explorer import limits
from tidyweights._explorer.corpus import Corpus
from tidyweights._frames.base import EagerFrame

#: A row is a discovery if its adjusted p-value is below this.
ALPHA = 0.05


def read_rows(corpus: Corpus, result: EagerFrame) -> pl.DataFrame:
    """Return the result's rows with `group`, `set`, the word's `text`, and a `verdict` sign."""
    columns = result.columns[len(corpus.options.by + corpus.options.set) :]
    series = {str(x.name): result.to_polars(x) for x in columns if x.name is not None}
    rows = pl.DataFrame(series | {"set": corpus.match_sets(result)}).fill_nan(None)
    if "ngram" not in rows:
        rows = rows.with_columns(ngram=corpus.blocks[0].ngram)
    verdict = pl.col("keyness").sign().cast(pl.Int8) * (pl.col("p_adjusted") < ALPHA)
    rows = rows.rename({"word": "text"}).with_columns(verdict=verdict.fill_null(0))
    return rows.join(corpus.sets.select("set", "group"), "set", maintain_order="left")


def select_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep the rows of lowest `priority`: discoveries, then each set's strongest and commonest."""

    def rank_in_set(values: pl.Expr) -> pl.Expr:
        return values.rank("ordinal", descending=True).over("set")

    keyness, frequency = pl.col("keyness"), pl.sum_horizontal("rate", "rate_other")
    turn = pl.min_horizontal(
        rank_in_set(keyness.abs()), 2 * rank_in_set(keyness), 2 * rank_in_set(frequency)
    )
    order = pl.arg_sort_by(pl.col("verdict") == 0, turn, maintain_order=True)
    rows = rows.with_columns(priority=order.arg_sort())
    rows = rows.filter(pl.col("priority") < limits.MAX_ROW_COUNT)
    scores = pl.col(pl.Float64)
    if len(rows) > limits.MAX_EXACT_ROW_COUNT:
        rows = rows.with_columns(scores.round_sig_figs(limits.SIGNIFICANT_DIGITS))
    return rows.with_columns(
        scores.clip(-sys.float_info.max, sys.float_info.max),  # JSON has no infinity.
        word=pl.struct("ngram", "text").rank("dense").cast(pl.Int32) - 1,
    )
