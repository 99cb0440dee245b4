"""Protection of pandas and Arrow callers against polars hanging after a fork.

If a parent process has run a polars query, its threads are missing in a forked child, where any
query then blocks forever. A caller who passes a pandas frame cannot know that polars is used, so
such a call runs in a new interpreter.
"""

import os
import sys
from collections.abc import Callable, Iterator, KeysView, ValuesView
from functools import cache, wraps
from pathlib import Path
from threading import Thread
from typing import Any
lazy import pickle
lazy import subprocess

lazy import polars as pl

_PF_FORKNOEXEC = 0x40
_PROBE_TIMEOUT_SECONDS = 1
_WORKER_SOURCE = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
try:
    function, args, kwargs = pickle.load(sys.stdin.buffer)
    result = function(*args, **kwargs)
except Exception as error:
    result = error
pickle.dump(result, sys.stdout.buffer)
"""


@cache
def _start_probe(process_id: int) -> Thread | None:
    """In a forked process that has loaded polars, run a query on each of its thread pools."""
    stat = Path(f"/proc/{process_id}/stat")
    if "polars" not in sys.modules or not stat.exists():
        return None
    if not int(stat.read_bytes().rpartition(b")")[2].split()[6]) & _PF_FORKNOEXEC:
        return None
    query = pl.LazyFrame({"key": [2, 1]}).group_by("key").len().sort("key")
    probe = Thread(
        target=lambda: (query.collect(engine="streaming"), query.collect(engine="in-memory")),
        daemon=True,
    )
    probe.start()
    probe.join(_PROBE_TIMEOUT_SECONDS)
    return probe


def is_forked_with_polars_threads() -> bool:
    probe = _start_probe(os.getpid())
    return probe is not None and probe.is_alive()


def _make_picklable(argument: Any) -> Any:
    return list(argument) if isinstance(argument, Iterator | KeysView | ValuesView) else argument


def guard_fork[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a public function that runs polars on pandas and Arrow input."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        modules = (base.__module__ for base in type(args[0] if args else kwargs.get("df")).__mro__)
        is_guarded = any(module.startswith(("pandas", "pyarrow")) for module in modules)
        if not is_guarded or not is_forked_with_polars_threads():
            return function(*args, **kwargs)
        options = {name: _make_picklable(value) for name, value in kwargs.items()}
        request = pickle.dumps(sys.path) + pickle.dumps(
            (wrapper, [*map(_make_picklable, args)], options)
        )
        command = [sys.executable, "-I", "-c", _WORKER_SOURCE]
        result: R = pickle.loads(subprocess.check_output(command, input=request))
        if isinstance(result, Exception):
            raise result
        return result

    return wrapper
