"""The atoms of one column, and the features that they form."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tidyweights._backends.numpy.factorize import Array, IntArray, expand_ranges
from tidyweights._comparison.columns.binning import (
    MAX_UNBINNED_VALUES,
    Histogram,
    Ranges,
    cut_ranges,
)
from tidyweights._comparison.columns.parsing import AmbiguousText, Parsed, parse_texts
from tidyweights._comparison.columns.variables import SkippedColumn, Variable, is_ordered_type
from tidyweights._comparison.formatting import format_ranges, format_values

#: The first atoms, and the first features. `OTHER` has the non-null rows without a feature.
NULL, OTHER, FIRST_VALUE = range(3)
#: Recurring integers are tested in a column with at most this many distinct values.
MAX_DISTINCT_VALUES = 1_000_000
#: A recurring integer has at least this share of the rows.
MIN_RECURRING_SHARE = 1e-5

_NO_INDICES: IntArray = np.zeros(0, int)
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|guid)|^index|^__index_level_\d+__)$|[a-z]I[dD]$")


class Encoding(NamedTuple):
    #: The feature of each atom, apart from refinements.
    base: IntArray
    #: The label of each feature. The refinements come last.
    labels: list[str | None]
    #: The parent of each refinement.
    parents: IntArray = _NO_INDICES
    #: Rows of atom and refinement.
    members: IntArray = np.zeros((0, 2), int)
    #: Why the column remains text, if it has two readings.
    ambiguity: str | None = None

    @property
    def base_count(self) -> int:
        return len(self.labels) - len(self.parents)


def encode_values(
    variable: Variable, values: Any, counts: Array, row_count: int, min_count: float
) -> tuple[Encoding, IntArray]:
    """Return the encoding and the atom of each distinct non-null value, from its `counts`.

    `row_count` is the number of those rows in the table, whatever `n` is.
    """
    atoms, ambiguity = np.full(len(values), OTHER, np.int32), None
    encoding = Encoding(np.arange(FIRST_VALUE), [None] * FIRST_VALUE)
    parsed, is_parsable = None, not variable.is_categorical and not variable.is_list
    if is_parsable and is_ordered_type(values.type):
        parsed = Parsed(values, np.zeros(len(values), bool))
    elif is_parsable and pa.types.is_large_string(values.type):
        try:
            parsed = parse_texts(values, counts)
        except AmbiguousText as error:
            ambiguity = f"has two readings: {error}. Parse it first"
    if parsed is not None:
        rows = np.flatnonzero(parsed.values.is_valid().to_numpy(False) & (counts > 0))
        numbers, spellings = parsed.values.take(rows), values.take(rows)
        encoding, atoms[rows] = _encode_ordered(
            variable, numbers, spellings, counts[rows], row_count, min_count
        )
        atoms[parsed.is_blank] = NULL
    elif variable.has_own_bins:
        reason = ambiguity or "has no numbers or dates"
        raise ValueError(f"`bins` names the column {variable.name!r}, which {reason}.")
    rows = np.flatnonzero((atoms == OTHER) & (counts >= min_count) & (counts > 0))
    atoms[rows] = len(encoding.base) + np.arange(len(rows))
    split, added = encoding.base_count, len(rows)
    return Encoding(
        np.append(encoding.base, split + np.arange(added)),
        [*encoding.labels[:split], *format_values(values.take(rows)), *encoding.labels[split:]],
        encoding.parents + added * (encoding.parents >= split),
        encoding.members,
        ambiguity,
    ), atoms


def _encode_ordered(
    variable: Variable, values: Any, texts: Any, counts: Array, row_count: int, min_count: float
) -> tuple[Encoding, IntArray]:
    """Encode numbers or times, of which several may be equal."""
    ranks = pc.rank(values, tiebreaker="dense").to_numpy().astype(np.intp) - 1
    counts = np.bincount(ranks, counts)
    rows = np.empty(len(counts), int)
    rows[ranks] = np.arange(len(ranks))
    distinct, recurring = values.take(rows), _NO_INDICES
    histogram = pa.table({"low": distinct, "high": distinct, "count": counts})
    if has_whole_numbers(distinct):
        reject_id(variable, distinct[0].as_py(), distinct[-1].as_py(), len(counts), row_count)
        threshold = max(min_count, 2, MIN_RECURRING_SHARE * counts.sum())
        recurring = np.flatnonzero((counts >= threshold) & (len(counts) <= MAX_DISTINCT_VALUES))
    ranges = cut_ranges(histogram, variable.bins)
    encoding, atoms = encode_ranges(histogram, ranges, recurring)
    if len(ranges.stops) == len(values) and pa.types.is_large_string(texts.type):
        for index, text in enumerate(texts.take(rows).to_pylist(), FIRST_VALUE):
            if re.fullmatch(r"\d+\.\d+|\d{4}-\d\d", text):  # A version or a month.
                encoding.labels[index] = text
    return encoding, atoms.take(ranks)


def has_whole_numbers(values: Any) -> bool:
    if pa.types.is_temporal(values.type) or not len(values):
        return False
    numbers = values.cast(pa.float64(), safe=False).to_numpy()
    return bool((np.floor(numbers) == numbers).all())


def reject_id(variable: Variable, low: Any, high: Any, distinct_count: int, row_count: int) -> None:
    """Skip whole numbers that are an id, whose ranges would only show how the table is sorted."""
    is_distinct = row_count > MAX_UNBINNED_VALUES and distinct_count > 0.9 * row_count
    is_consecutive = low in (0, 1) and high - low + 1 == row_count
    if is_distinct and not variable.is_named and (is_consecutive or _ID_NAME.search(variable.name)):
        raise SkippedColumn("is an id or a row number. To compare it, name it in `columns`")


def encode_ranges(
    histogram: Histogram, ranges: Ranges, recurring: IntArray = _NO_INDICES
) -> tuple[Encoding, IntArray]:
    """Return the encoding and each bucket's atom. Without `recurring` buckets, the atoms ascend."""
    stops, size = ranges.stops, len(histogram)
    starts = np.append(0, stops)[:-1]
    # One value is tested once: as a range, or else as a recurring integer.
    recurring = np.setdiff1d(recurring, starts[stops - starts == 1], assume_unique=True)
    tails = [(a, b) for a, b in ranges.tails if b - a > 1 or a not in recurring]
    ends = np.array(tails, int).reshape(-1, 2)
    cuts = np.unique(np.concatenate([starts, ends.ravel(), recurring, recurring + 1, [size]]))

    def find_range(buckets: IntArray) -> IntArray:
        return FIRST_VALUE + stops.searchsorted(buckets, "right")

    parents = find_range(np.append(ends[:, 0], recurring))
    for index, (a, b) in enumerate(tails[1:]):
        if tails[index][0] <= a and b <= tails[index][1]:
            parents[index + 1] = FIRST_VALUE + len(stops) + index
    first = cuts.searchsorted(np.append(ends[:, 0], recurring))
    lengths = cuts.searchsorted(np.append(ends[:, 1], recurring + 1)) - first
    members = [FIRST_VALUE + expand_ranges(first, lengths), np.arange(len(first)).repeat(lengths)]

    labels = [None] * FIRST_VALUE + _label_ranges(histogram, starts, stops)
    if tails:
        all_ends = np.append(starts, ends[:, 0]), np.append(stops, ends[:, 1])
        labels += _label_ranges(histogram, *all_ends)[len(stops) :]
    labels += format_values(histogram["low"].take(recurring))
    base = np.append(np.arange(FIRST_VALUE), find_range(cuts[:-1]))
    atoms = np.arange(FIRST_VALUE, len(base), dtype=np.int32).repeat(np.diff(cuts))
    return Encoding(base, labels, parents, np.column_stack(members)), atoms


def _label_ranges(histogram: Histogram, starts: IntArray, stops: IntArray) -> list[str]:
    ends = pa.chunked_array(
        histogram["low"].take(starts).chunks + histogram["high"].take(stops - 1).chunks,
        histogram["low"].type,
    )
    ranks = pc.rank(ends, tiebreaker="dense").to_numpy().astype(int) - 1
    distinct = ends.take(np.unique(ranks, return_index=True)[1]).combine_chunks()
    return format_ranges(distinct, ranks[: len(starts)], ranks[len(starts) :])
