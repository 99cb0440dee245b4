"""The sets of a trend: the lowest and the highest third of each group's units."""

import numpy as np
import pyarrow as pa

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, combine_keys
from tidyweights._comparison.design import Design, Trend
from tidyweights._comparison.options import ComparisonOptions
lazy from tidyweights._comparison.formatting import format_ranges
lazy from tidyweights._frames.pandas_series import convert_to_arrow

#: The codes of `Design.set`.
LOWEST, HIGHEST, MIDDLE = range(3)


def assign_thirds(design: Design, unit_counts: Array, options: ComparisonOptions) -> Design:
    """Replace each group's sets by the thirds of its units. Tied units stay together."""
    key, frame = design.keys[-1], design.frame
    values = convert_to_arrow(
        frame.to_pandas(key).take(design.rows.take(design.set.find_first_rows()))
    )
    if frame.get_type(key) == "string" and not frame.is_ordered(key):
        raise TypeError(
            f"trend=True requires numbers, dates or ordered categories, but set={key.name!r} "
            "has unordered strings. Convert it."
        )
    is_valid = frame.is_not_null(key).take(design.rows)
    # A level is a value of `set` in a group. Levels are in order of group, and then of value.
    level = combine_keys([design.group, design.set], sort=True)
    first_cells = level.find_first_rows()
    counts = np.bincount(level.codes, unit_counts * is_valid, level.size)
    group = design.group.codes.take(first_cells)
    totals = np.bincount(group, counts, design.group.size)
    total, cumulative = totals.take(group), counts.cumsum() - (totals.cumsum() - totals).take(group)
    rank = (cumulative - counts / 2) / np.where(total > 0, total, 1)
    is_first, is_last = cumulative - counts <= 1e-9 * total, cumulative >= (1 - 1e-9) * total
    is_used = (counts > 0) & ~(is_first & is_last)
    third = np.select(
        [is_used & (is_first | (rank <= 1 / 3)), is_used & (is_last | (rank >= 2 / 3))],
        [LOWEST, HIGHEST],
        MIDDLE,
    )
    if counts.any() and not is_used.any():
        raise ValueError(f"trend=True requires at least two values of set={key.name!r} in a group.")

    used = np.flatnonzero(third != MIDDLE)
    side = combine_keys(
        [FactorizedKeys(group.take(used), design.group.size), FactorizedKeys(third.take(used), 2)],
        sort=True,
    )
    value_codes = design.set.codes.take(first_cells.take(used))
    lows, highs = (
        value_codes.take(x) for x in (side.find_first_rows(), np.bincount(side.codes).cumsum() - 1)
    )
    texts = format_ranges(values, lows, highs)
    categories = {texts[i]: None for i in np.lexsort([highs, lows])}
    label_codes = np.zeros(level.size, np.int32)
    label_codes[used] = np.take(
        [*map({x: i for i, x in enumerate(categories)}.get, texts)], side.codes
    )
    labels = pa.DictionaryArray.from_arrays(
        label_codes.take(level.codes), pa.array([*categories] or [""], pa.string()), ordered=True
    )

    sets = FactorizedKeys(third.take(level.codes), 3)
    is_reference = design.is_reference
    if is_reference.any():
        if (sets.codes[is_reference] == MIDDLE).all():
            raise ValueError(
                f"With trend=True, reference={options.reference!r} must be in the lowest or "
                f"highest third of set={key.name!r}."
            )
        sides = combine_keys([design.group, sets])
        is_reference = (np.bincount(sides.codes, is_reference).take(sides.codes) > 0) & (
            sets.codes != MIDDLE
        )
    return design._replace(
        set=sets,
        is_reference=is_reference,
        trend=Trend(np.where(is_valid, rank.take(level.codes), np.nan), labels),
    )
