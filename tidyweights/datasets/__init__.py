"""Example data that comes with the package."""

from typing import Any, Literal, overload
lazy from pathlib import Path

lazy import numpy as np
lazy import pandas as pd
lazy import polars as pl
lazy import pyarrow.parquet as pq

from tidyweights._validation.options import check_flags, check_integer, check_literal
from tidyweights._validation.types import Library

__all__ = ["austen", "state_of_the_union"]


@overload
def austen(chapters: bool = False, library: Literal["pandas"] = "pandas") -> pd.DataFrame: ...
@overload
def austen(chapters: bool = False, *, library: Literal["polars"]) -> pl.DataFrame: ...
@overload
def austen(chapters: bool, library: Literal["polars"]) -> pl.DataFrame: ...
def austen(chapters: bool = False, library: Library = "pandas") -> Any:
    """The word counts of Jane Austen's six novels: `book`, `word` and `n`, largest first.

    The novels are in the public domain. Their text is that of the R package janeaustenr 1.0.0
    (Julia Silge, MIT licence), split into words by tidytext 0.4.3.

    Parameters
    ----------
    chapters
        Count by `chapter` too, in reading order. Chapter 0 is the title page.
    library
        The kind of DataFrame to return: "pandas" or "polars".

    Examples
    --------
    >>> from tidyweights import datasets
    >>> datasets.austen().head(2)
                 book word     n
    0  Mansfield Park  the  6206
    1  Mansfield Park   to  5475
    """
    check_flags(chapters=chapters)
    table = _read_table("austen")
    if not chapters:
        table = table.group_by(["book", "word"]).aggregate([("n", "sum")])
        table = table.select(["book", "word", "n_sum"]).rename_columns(["book", "word", "n"])
        table = table.sort_by([("n", "descending"), ("book", "ascending"), ("word", "ascending")])
    return _convert_table(table, library)


@overload
def state_of_the_union(
    library: Literal["pandas"] = "pandas", *, since: int = 1946
) -> pd.DataFrame: ...
@overload
def state_of_the_union(library: Literal["polars"], *, since: int = 1946) -> pl.DataFrame: ...
def state_of_the_union(library: Library = "pandas", *, since: int = 1946) -> Any:
    """The State of the Union addresses up to 2021: `year`, `president`, `party` and `text`.

    They are works of the US government, in the public domain, as collected by
    stdlib-js/datasets-sotu (PDDL and CC0). Two years have two addresses. The texts keep their
    transcribers' notes, such as "(Applause.)".

    Parameters
    ----------
    library
        The kind of DataFrame to return: "pandas" or "polars".
    since
        The first year. There are 78 addresses from 1946, and 233 from 1790.

    Examples
    --------
    >>> from tidyweights import datasets
    >>> datasets.state_of_the_union().drop(columns="text").tail(2)
        year       president       party
    76  2020  Donald J Trump  Republican
    77  2021  Joseph R Biden  Democratic
    """
    table = _read_table("state_of_the_union")
    return _convert_table(
        table[np.searchsorted(table["year"], check_integer("since", since, 0)) :], library
    )


def _read_table(name: str) -> Any:
    return pq.ParquetFile(Path(__file__).with_name(f"{name}.parquet")).read()


def _convert_table(table: Any, library: Library) -> Any:
    check_literal("library", library, Library)
    if library == "pandas":
        return table.to_pandas()

    return pl.DataFrame(table)
