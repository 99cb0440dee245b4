"""The distinct values of key columns, as integer codes and as labels."""

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
lazy import pandas as pd

from tidyweights._backends.numpy.factorize import IntArray, combine_keys
from tidyweights._expressions.columns import Keys
from tidyweights._frames.base import EagerFrame
from tidyweights._validation.lookup_tables import build_value_lookup, format_missing_value
lazy from tidyweights._frames.pandas_series import take_series


class KeyIndex:
    """The combinations of `keys` in sort order. Without keys, all rows have the code 0."""

    def __init__(self, frame: EagerFrame, keys: Keys) -> None:
        self._frame, self.keys, rows = frame, keys, np.arange(frame.row_count)
        ranks = [frame.rank(key, frame.factorize((key,)), rows) for key in keys]
        self.codes: IntArray = combine_keys(ranks, sort=True).codes if keys else rows * 0
        self.first_rows = np.unique(self.codes, return_index=True)[1]
        #: A Series for each key, with an element for each code.
        self.values = [take_series(frame.to_pandas(key), self.first_rows) for key in keys]

    def __len__(self) -> int:
        return len(self.first_rows)

    @property
    def is_continuous(self) -> bool:
        """Whether the first key has numbers or dates."""
        data_type = self._frame.get_type(self.keys[0])
        is_period = isinstance(self.values[0].dtype, pd.PeriodDtype)
        return is_period or data_type.startswith(("integer", "float", "date", "timestamp"))

    @property
    def is_ordered(self) -> bool:
        """Whether the first key has numbers, dates or ordered categories."""
        return self.is_continuous or self._frame.is_ordered(self.keys[0])

    def format_labels(self, codes: Any, template: str = "", separator: str = ", ") -> list[str]:
        """Join each key's `template` of name and value. By default, see `_format_key`."""
        names = [format_value(key.name) for key in self.keys]
        labels = []
        for values in zip(*(x.take(codes) for x in self.values), strict=True):
            pairs, key_template = [*zip(names, values, strict=True)], template
            if names == ["column", "value"]:
                pairs, key_template = _split_combination(*values), "{}: {}"
            labels.append(separator.join(_format_key(*pair, key_template) for pair in pairs))
        return labels

    def find_code(self, parameter: str, value: Hashable) -> int | None:
        lookup = build_value_lookup(parameter, value, self._frame, self.keys)
        matches = self._frame.look_up(lookup, self.first_rows) if len(self) else np.zeros(0)
        return int(matches.argmax()) if matches.any() else None

    def require_codes(self, parameter: str, values: Iterable[Any], advice: str = "") -> list[int]:
        """Return the distinct codes of `values`, or raise if one is absent."""
        codes = []
        for value in values:
            if (code := self.find_code(parameter, value)) is None:
                raise ValueError(format_missing_value(parameter, value, self.keys) + advice)
            codes.append(code)
        return list(dict.fromkeys(codes))

    def split_rows(self, rows: IntArray) -> dict[int, IntArray]:
        """Group `rows` by code, in ascending order."""
        rows = rows[np.argsort(self.codes[rows], kind="stable")]
        codes, starts = np.unique(self.codes[rows], return_index=True)
        return dict(zip(codes.tolist(), np.split(rows, starts)[1:], strict=True))


def _format_key(name: str, value: Any, template: str) -> str:
    """Without a `template`, only a number or a boolean gets its column's name."""
    is_number = pd.api.types.is_number(value) or pd.api.types.is_bool(value)
    default = "{}: {}" if is_number and not pd.isna(value) else "{1}"
    return (template or default).format(name, format_value(value))


def _split_combination(column: Any, value: Any) -> list[tuple[str, Any]]:
    """Pair the parts of a `compare_columns` row, such as "region & version" and "eu & 2.0"."""
    names, values = format_value(column).split(" & "), format_value(value).split(" & ")
    is_aligned = len(names) == len(values)
    return [*zip(names, values, strict=True)] if is_aligned else [(format_value(column), value)]


def format_value(value: Any) -> str:
    if pd.isna(value) is True:
        return "(missing)"
    text = str(value).removesuffix(".0" if isinstance(value, float) else " 00:00:00")
    # No font has control characters or lone surrogates, and they are invalid in SVG.
    text = re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", " ".join(text.split()))
    return text or "(blank)"
