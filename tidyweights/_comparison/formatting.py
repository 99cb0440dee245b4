"""Text labels for values and ranges. Distinct values always get distinct labels."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from math import ceil, isfinite, log10
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy import polars as pl

_TIME_PRECISIONS = ("seconds", "milliseconds", "microseconds", "nanoseconds")


def format_ranges(values: Any, lows: Iterable[int], highs: Iterable[int]) -> list[str]:
    """Label each range from `values[low]` to `values[high]`, for an ascending Arrow array."""
    ranges = list(zip(lows, highs, strict=True))
    ends = sorted({end for bounds in ranges for end in bounds})
    labels = dict(
        zip(ends, format_values(values.take(pa.array(ends, pa.int64())), rounded=True), strict=True)
    )
    singles = sorted({low for low, high in ranges if low == high})
    exact = dict(
        zip(singles, format_values(values.take(pa.array(singles, pa.int64()))), strict=True)
    )
    return [
        exact[low] if low == high else f"{labels[low]} to {labels[high]}" for low, high in ranges
    ]


def format_values(values: Any, *, rounded: bool = False) -> list[str]:
    """Label distinct non-null values. `rounded` drops the digits that distinguish none of them."""
    dtype = values.type
    if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype):
        # DuckDB stores an infinite time as the largest integer.
        ticks = values.cast(f"int{dtype.bit_width}").to_numpy()
        is_finite = abs(ticks) < np.iinfo(ticks.dtype).max
        times = values.filter(is_finite).to_pandas(date_as_object=False).tolist()
        labels = np.where(ticks > 0, "inf", "-inf").astype(object)
        labels[is_finite] = _format_timestamps(times, rounded)
        return [*labels]
    if pa.types.is_duration(dtype):
        return _format_durations(values)
    if pa.types.is_decimal(dtype):
        numbers = values.to_pylist()
        if all(Decimal(repr(float(x))) == x and abs(x) < 10**14 for x in numbers):
            return _format_floats([*map(float, numbers)], rounded)
        return [f"{x:f}".rstrip("0").rstrip(".") if dtype.scale > 0 else f"{x:f}" for x in numbers]
    if pa.types.is_floating(dtype):
        # `str` of a NumPy scalar is the shortest form in its own precision.
        return _format_floats(
            [float(str(x)) + 0.0 for x in values.to_numpy(zero_copy_only=False)], rounded
        )
    if pa.types.is_integer(dtype) and rounded:
        return [*map(_format_number, values.to_pylist())]
    return [str(x).lower() if isinstance(x, bool) else str(x) for x in values.to_pylist()]


def _choose_format[T](values: Sequence[T], formats: Iterable[Callable[[T], str]]) -> list[str]:
    """Return the labels in the first of `formats` that keeps `values` distinct."""
    for format_value in formats:
        labels = [*map(format_value, values)]
        if len({*labels}) == len(labels):
            break
    return labels


def _format_number(number: float) -> str:
    return (f"{number:,}" if abs(number) >= 10_000 else str(number)).removesuffix(".0")


def _format_floats(numbers: list[float], rounded: bool) -> list[str]:
    format_number = _format_number if rounded else lambda x: str(x).removesuffix(".0")
    formats = [lambda x: format_number(float(f"{x:.14g}")), format_number]
    gaps = np.diff(sorted(filter(isfinite, numbers)))
    if rounded and len(gaps) and 0 < gaps.min() < np.inf:
        decimals = max(2, ceil(-log10(gaps.min()) - 1e-9))
        formats.insert(0, lambda x: format_number(float(f"{round(x, decimals):.14g}") + 0.0))
    return _choose_format(numbers, formats)


def _format_timestamps(times: list[pd.Timestamp], rounded: bool) -> list[str]:
    def format_local(time: pd.Timestamp, precision: Any) -> str:
        return time.tz_localize(None).isoformat(" ", precision).removesuffix(" 00:00:00")

    formats: list[Callable[[pd.Timestamp], str]] = [lambda x: x.date().isoformat()] * rounded
    formats += [partial(format_local, precision=precision) for precision in _TIME_PRECISIONS]
    # In the hour that a time zone repeats, only the UTC offset differs.
    return _choose_format(times, [*formats, lambda x: x.isoformat(" ")])


def _format_durations(values: Any) -> list[str]:
    ticks = values.cast(pa.int64()).to_numpy()
    steps = [
        1000**power for power in range(["s", "ms", "us", "ns"].index(values.type.unit), -1, -1)
    ]
    step = next(step for step in steps if len(np.unique(ticks // step)) == len(ticks))
    return [*pl.Series(pa.array(ticks // step * step, values.type)).dt.to_string("polars")]
