"""The `progress` argument of the functions that work in batches."""

import sys
from collections.abc import Iterable, Iterator

lazy from tqdm import tqdm

from tidyweights._validation.options import check_flags

DELAY_SECONDS = 2


def check_progress(progress: bool | None) -> None:
    if progress is not None:
        check_flags(progress=progress)


def track_progress[T](
    items: Iterable[T], total: int | None, unit: str, progress: bool | None
) -> Iterator[T]:
    """Yield `items` with a bar. With None, it shows after a delay in a terminal or notebook."""
    is_interactive = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    if not (is_interactive if progress is None else progress):
        return iter(items)
    delay = 0 if progress else DELAY_SECONDS
    bar: Iterable[T] = tqdm(items, "tidyweights", total, leave=False, unit=unit, delay=delay)
    return iter(bar)
