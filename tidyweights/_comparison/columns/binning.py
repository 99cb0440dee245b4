"""The ranges and tails of an ordered column, at its exact quantiles.

They are found on a histogram, whose buckets are split until each that decides a cut is one value.
So an engine gives the same edges as a sorted array, and fetches only histograms.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tidyweights._backends.numpy.factorize import Array, IntArray

#: A column with at most this many values has a feature for each.
MAX_UNBINNED_VALUES = 10
#: The tails, in thousandths of the rows.
_TAIL_SIZES = (50, 10, 1)

#: A number of ranges, or their edges.
type Bins = int | Sequence[Any]
#: An Arrow table of disjoint buckets in ascending order: `low`, `high` and `count`.
type Histogram = Any


class Ranges(NamedTuple):
    """Slices of a histogram's buckets."""

    #: Each range starts where the previous one stops.
    stops: IntArray
    #: The start and stop of each tail. One is inside the previous tail, or else inside a range.
    tails: list[tuple[int, int]]
    #: The buckets that decided the result.
    inspected: IntArray


def cut_histogram(
    histogram: Histogram, bins: Bins, split: Callable[[Histogram], Histogram]
) -> tuple[Histogram, Ranges]:
    """Cut a histogram into ranges. `split` returns finer buckets for the ones that it is given."""
    while True:
        ranges = cut_ranges(histogram, bins)
        inspected = histogram.take(ranges.inspected)
        is_wide = pc.not_equal(inspected["low"], inspected["high"]).to_numpy()
        if not is_wide.any() or len(parts := split(inspected.filter(is_wide))) <= is_wide.sum():
            return histogram, ranges
        kept = histogram.take(np.delete(np.arange(len(histogram)), ranges.inspected[is_wide]))
        histogram = pa.concat_tables([kept, parts]).sort_by("low")


def cut_ranges(histogram: Histogram, bins: Bins) -> Ranges:
    """A range ends with its quantile or edge. A value that fills a bin is a range by itself."""
    counts, size = histogram["count"].to_numpy(), len(histogram)
    if not size or (isinstance(bins, int) and size <= MAX_UNBINNED_VALUES):
        return Ranges(np.arange(1, size + 1), [], np.arange(size))
    heavy = np.flatnonzero(counts * (bins if isinstance(bins, int) else 0) >= counts.sum())
    cumulative = np.append(0, counts).astype(float)
    cumulative[heavy + 1] = 0
    cumulative = cumulative.cumsum()
    if isinstance(bins, int):
        cuts = [heavy - 1, heavy]
        for before, stop in pairwise([-1, *heavy, size]):
            if mass := cumulative[stop] - cumulative[before + 1]:
                count = max(1, round(bins * mass / cumulative[-1]))
                ranks = cumulative[before + 1] + np.arange(1, count) * max(mass - 1, 0) // count
                cuts.append(cumulative.searchsorted(ranks, "right") - 1)
        inspected = np.concatenate(cuts[1:])
        stops = np.concatenate(cuts) + 1
    else:
        highs = pd.Index(histogram["high"].to_pandas(date_as_object=False))
        stops = inspected = np.array([highs.searchsorted(edge, "right") for edge in bins])
    stops = np.unique(np.append(stops[stops > 0], size))
    tails, ends = _cut_tails(cumulative, stops)
    return Ranges(stops, tails, np.unique(np.append(inspected, ends).clip(0, size - 1)))


def _cut_tails(cumulative: Array, stops: IntArray) -> tuple[list[tuple[int, int]], IntArray]:
    """Return the tails of the outermost ranges, and the buckets at their inner ends."""
    total, starts = cumulative[-1], np.append(0, stops[:-1])
    used = np.flatnonzero(cumulative[stops] > cumulative[starts])
    masses = total * np.array(_TAIL_SIZES) / 1000
    lower = cumulative.searchsorted(masses, "right") - 1
    upper = cumulative.searchsorted(total - masses, "left")
    start, stop = starts[used[0]], stops[used[-1]]
    tails = [(start, x) for x in dict.fromkeys(lower) if start < x < stops[used[0]]]
    tails += [(x, stop) for x in dict.fromkeys(upper) if starts[used[-1]] < x < stop]
    return tails, np.append(lower, upper - 1)
