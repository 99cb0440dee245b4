"""The study design: the unit and cell of each row, and the group, set and stratum of each cell."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tidyweights._backends.numpy.factorize import Array, FactorizedKeys, IntArray, combine_keys
from tidyweights._backends.numpy.group_index import factorize_columns
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._expressions.columns import Column, Keys, format_names
from tidyweights._frames.base import EagerFrame

#: A `set` of fractions or timestamps with more distinct values requires `trend=True`.
MAX_CONTINUOUS_SETS = 50


class Trend(NamedTuple):
    #: Each cell's midrank among its group's units, from 0 to 1. NaN if its `set` is null.
    rank: Array
    #: The range of each cell's third, as an ordered Arrow dictionary.
    labels: Any


class Design(NamedTuple):
    """Arrays with an element for each cell: a combination of `by`, `set` and `strata`."""

    frame: EagerFrame
    #: The columns of `by` and `set` in `frame`.
    keys: Keys
    #: A row of `frame` that has the cell's keys.
    rows: IntArray
    #: These codes are ranks, in the order of the result.
    group: FactorizedKeys
    set: FactorizedKeys
    stratum: FactorizedKeys
    is_reference: Array
    trend: Trend | None = None


class Units(NamedTuple):
    """The sampling units."""

    #: The unit of each row, or None if each row is a unit.
    of_row: FactorizedKeys | None
    #: The cell of each unit.
    cell: FactorizedKeys


def build_design(
    frame: EagerFrame,
    options: ComparisonOptions,
    codes: Mapping[Column, FactorizedKeys] | None = None,
) -> tuple[Design, Units]:
    """Index the rows of `frame`. `codes` has `options.keys`, if they are factorized already."""
    codes = codes or dict(zip(options.keys, factorize_columns(frame, options.keys), strict=True))
    cell_codes, unit = [codes[key] for key in options.cell_keys], None
    if options.unit:
        unit = combine_keys([codes[key] for key in options.keys])
        unit_rows = unit.find_first_rows()
        cell_codes = [key.take(unit_rows) for key in cell_codes]
    cell = combine_keys(cell_codes)
    rows = cell.find_first_rows() if unit is None else unit_rows.take(cell.find_first_rows())
    constant = FactorizedKeys(np.zeros(len(rows), int), 1)

    def rank_cells(keys: Keys) -> FactorizedKeys:
        ranks = [frame.rank(key, codes[key].take(rows), rows) for key in keys]
        return combine_keys([constant, *ranks], sort=True)

    for key in () if options.trend else options.set:
        _reject_continuous_set(
            frame, key, rows.take(combine_keys([codes[key].take(rows)]).find_first_rows())
        )
    is_reference = np.zeros(len(rows), bool)
    if len(rows) and (lookup := options.build_reference_lookup(frame)) is not None:
        is_reference = frame.look_up(lookup, rows) > 0
    stratum = combine_keys([constant, *(codes[key].take(rows) for key in options.strata)])
    keys = options.by + options.set
    design = Design(
        frame, keys, rows, rank_cells(options.by), rank_cells(options.set), stratum, is_reference
    )
    if options.trend and unit is not None:
        whole_units = combine_keys(
            [codes[key].take(unit_rows) for key in options.by + options.strata + options.unit]
        )
        reject_coarse_unit(design, options, whole_units.size, unit.size)
    return design, Units(unit, cell)


def reject_coarse_unit(
    design: Design, options: ComparisonOptions, value_count: int, unit_count: int
) -> None:
    """Raise if the `value_count` values of `unit` span those of a trend, which have about one each.

    Such a unit would be split into `unit_count` parts, and so correct nothing.
    """
    if 1.5 * value_count < unit_count < 2 * combine_keys([design.group, design.set]).size:
        unit, name = format_names(options.unit), options.set[0].name
        raise ValueError(
            f"With trend=True, a unit has one value of set={name!r}, but unit={unit} spans "
            f"several. Give each unit one value, such as its first {name!r}. If each value is "
            f"independent, add {name!r} to `unit`."
        )


def _reject_continuous_set(frame: EagerFrame, key: Column, distinct_rows: IntArray) -> None:
    if len(distinct_rows) <= MAX_CONTINUOUS_SETS:
        return
    data_type = frame.get_type(key)
    is_fractional = data_type == "float" and (frame.to_numpy(key).take(distinct_rows) % 1 > 0).any()
    if is_fractional or data_type.startswith("timestamp"):
        raise ValueError(
            f"set={key.name!r} has {len(distinct_rows):,} distinct values of type {data_type}. "
            "Pass trend=True to test for a rise or fall over it, bin it, or cast it to strings."
        )
