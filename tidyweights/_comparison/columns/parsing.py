"""Recognition of numbers and dates in a text column. All functions take its distinct values."""

import re
import warnings
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from tidyweights._backends.numpy.factorize import Array

MIN_PARSED_SHARE = 0.9
_MAX_VERSION_COUNT = 50
#: Columns are parsed on several threads, and `catch_warnings` swaps the process's filters.
_WARNINGS_LOCK = Lock()

_GROUP_SEPARATOR = "[ '’]"
_AMOUNT = (
    rf"^(?P<sign>[-+−(]?)(?P<prefix>[A-Z]{{0,3}}\p{{Sc}}|[A-Za-z]{{2,3}}\.? )? ?"
    rf"(?P<inner_sign>[-−(]?)(?P<digits>[.,]?\d(?:\d|[.,]\d?|(?:{_GROUP_SEPARATOR})\d{{3}})*)"
    rf"(?P<exponent>[eE][-+]?\d+)? ?(?P<suffix>[^\s\d().,:/+-][^\s()]{{0,9}})?\)?$"
)


class Parsed(NamedTuple):
    #: The number or date of each text, or null.
    values: Any
    is_blank: Array


class AmbiguousText(ValueError):
    """The texts can be read in two ways. The message describes them."""


def parse_texts(texts: Any, counts: Array) -> Parsed | None:
    """Return None unless 90% of the non-blank rows, or of over ten distinct values, are parsed."""
    texts = pc.utf8_trim_whitespace(pc.utf8_normalize(texts, "NFKC"))
    is_blank = _to_mask(pc.equal(texts, ""))
    counts = counts * ~is_blank

    def is_majority(is_parsed: Array) -> bool:
        distinct_count = np.count_nonzero(counts)
        return bool(
            counts @ is_parsed >= MIN_PARSED_SHARE * counts.sum() > 0
            or is_parsed.sum() >= MIN_PARSED_SHARE * distinct_count > 10
        )

    if not is_majority(_to_mask(pc.match_substring_regex(texts, r"\d"))):
        return None
    for read in (_read_numbers, _read_dates):
        readings = [x for x in read(texts, counts) if is_majority(_to_mask(x.is_valid()))]
        if not readings:
            continue
        best = min(readings, key=lambda x: x.null_count)
        for other in readings:
            if other.null_count == best.null_count and not other.equals(best):
                row = pc.index(pc.equal(best, other).fill_null(best.is_null()), False).as_py()
                raise AmbiguousText(f"{texts[row].as_py()!r} may be {best[row]} or {other[row]}")
        return Parsed(best, is_blank)
    return None


def _to_mask(flags: Any) -> Array:
    mask: Array = flags.fill_null(False).to_numpy(zero_copy_only=False)
    return mask


def _read_numbers(texts: Any, counts: Array) -> list[Any]:
    """Return the plausible readings, with a decimal point or a decimal comma."""
    parts = pc.extract_regex(texts, _AMOUNT)
    if parts.null_count == len(parts):
        return []
    sign, prefix, inner_sign, digits, exponent, suffix = parts.flatten()
    affixes = pc.binary_join_element_wise(prefix, suffix, pa.scalar("|", texts.type))
    is_bare = pc.equal(affixes, "|")
    if len(named := affixes.filter(pc.invert(is_bare))):
        tally = pc.value_counts(named.drop_null())
        shared = tally[np.argmax(tally.field("counts"))]["values"] if len(tally) else "|"
        digits = pc.if_else(pc.or_(is_bare, pc.equal(affixes, shared)), digits, None)
    # Leading zeros mark codes, and a float cannot tell longer codes apart.
    if pc.any(pc.match_substring_regex(digits, r"^0\d+$|^\d{19,}$")).as_py():
        return []
    is_negative = pc.or_(*(pc.match_substring_regex(x, "[-−(]") for x in (sign, inner_sign)))
    readings = []
    for group, point in ((",", r"\."), (r"\.", ",")):
        separator = f"(?:{group}|{_GROUP_SEPARATOR})"
        whole = rf"\d*|[1-9]\d{{0,2}}(?:{separator}\d{{2,3}})*{separator}\d{{3}}"
        is_valid = pc.match_substring_regex(digits, rf"^(?:{whole})(?:{point}\d*)?$")
        plain = pc.replace_substring_regex(pc.if_else(is_valid, digits, None), separator, "")
        plain = pc.replace_substring(plain, ",", ".")
        plain = pc.binary_join_element_wise(plain, exponent, pa.scalar("", texts.type))
        is_integer = pc.all(pc.match_substring_regex(plain, r"^\d{1,18}$")).as_py()
        numbers = plain.cast(pa.int64() if is_integer else pa.float64())
        readings.append(pc.if_else(is_negative, pc.negate(numbers), numbers))
    if _are_versions(texts, readings[0]):
        return []
    # "1,234" is taken as in English. So is "1.234", unless "567" suggests a thousands separator.
    has_integers = pc.any(pc.match_substring_regex(digits, r"^\d+$")).as_py()
    is_ambiguous = has_integers and pc.any(pc.match_substring(digits, ".")).as_py()
    is_tied = readings[0].null_count == readings[1].null_count
    return readings[:1] if is_tied and not is_ambiguous else readings


def _are_versions(texts: Any, numbers: Any) -> bool:
    """Return whether a few texts include a pair such as "2.1" and "2.10"."""
    if len(texts) > _MAX_VERSION_COUNT:
        return False
    dotted = numbers.filter(pc.match_substring_regex(texts, r"^\d+\.\d*[1-9]\d*$"))
    return len(dotted.unique()) < len(dotted)


def _read_dates(texts: Any, counts: Array) -> list[Any]:
    """Return a reading for each format that pandas guesses from some of the texts."""
    series, formats = texts.to_pandas(), dict[str, None]()
    for text in series.iloc[np.argsort(-counts, kind="stable")[:: len(series) // 12 + 1]].dropna():
        # pandas guesses no format with a two-digit year, or for "12:00 AM".
        text = re.sub(r"\d\d?(:[\d:]+ ?)[AP]M", r"10\1AM", text)
        expanded = re.sub(r"^(\d\d?[/-]\w{1,3}[/-]|\d\d\.\d\d\.)(\d\d)\b", r"\g<1>20\2", text)
        for dayfirst in (False, True):
            with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"):
                guess = guess_datetime_format(expanded, dayfirst) or ""
            if "%Y" in guess and guess != "%Y" and not re.match(r"%Y\W?%d", guess):
                guess = "ISO8601" if guess.startswith("%Y-%m-%d") else guess
                formats[guess if expanded == text else guess.replace("%Y", "%y")] = None
    times = (pd.to_datetime(series, format=x, errors="coerce", utc=True) for x in formats)
    return [pa.array(x.dt.tz_localize(None).dt.as_unit("us")) for x in times]
