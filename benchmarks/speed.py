"""Time each function beside its best alternative, and print the ratios as Markdown tables.

    python -m benchmarks.speed                                # the main inputs
    python -m benchmarks.speed --full                         # all inputs
    python -m benchmarks.speed verbs -i bigrams -g pandas     # one suite, input and group

The two sides alternate in one process. A ratio is the median, over the rounds, of the peer's time
divided by ours.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from statistics import median
from typing import Any

from benchmarks.cases import SUITES, Case, Suite

PACKAGES = "tidyweights pandas polars numpy pyarrow duckdb scikit-learn vectorizers".split()  # noqa: SIM905


def time_call(function: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def measure_case(case: Case) -> list[tuple[float, float]]:
    """Check the results, then run up to 41 rounds: at least 3, unless one takes over 15 seconds."""
    (ours, our_result), (theirs, their_result) = time_call(case.ours), time_call(case.theirs)
    case.check(our_result, their_result)
    del our_result, their_result
    rounds, deadline = [(ours, theirs)], time.perf_counter() + 1
    min_rounds = 3 if ours + theirs < 15 else 1
    while len(rounds) < min_rounds or (
        min_rounds > 1 and len(rounds) < 41 and time.perf_counter() < deadline
    ):
        rounds.append((time_call(case.ours)[0], time_call(case.theirs)[0]))
    return rounds


def run_suite(suite: Suite, args: argparse.Namespace) -> None:
    selected = args.inputs or suite.inputs + suite.extra_inputs * args.full
    names = [name for name in suite.inputs + suite.extra_inputs if name in selected]
    ratios: dict[tuple[str, str], dict[str, str]] = {}
    for name in names:
        try:
            for case in suite.iterate_cases(name):
                if case.group in (args.groups or [case.group]) and args.call in case.call:
                    rounds = measure_case(case)
                    ratio = median(theirs / ours for ours, theirs in rounds)
                    ratios.setdefault(case[:2], {})[name] = f"{ratio:.2f}"
                    ours, theirs = (median(times) * 1e3 for times in zip(*rounds, strict=True))
                    times = f"{ours:.1f} ms against {theirs:.1f}"
                    print(name, *case[:2], times, f"{ratio:.2f}x", file=sys.stderr)
        except FileNotFoundError as error:
            print(f"Skipping {name}: {error}", file=sys.stderr)
    if ratios:
        print(f"\n| Group | Call | {' | '.join(names)} |\n|---|---|{'--:|' * len(names)}")
    for row, cells in sorted(ratios.items()):
        print(f"| {' | '.join([*row, *(cells.get(name, '') for name in names)])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", default=list(SUITES), help=", ".join(SUITES))
    parser.add_argument("--full", action="store_true", help="add the largest inputs")
    parser.add_argument("-i", "--inputs", nargs="*", default=[])
    parser.add_argument("-g", "--groups", nargs="*", default=[], help="such as pandas or lazy")
    parser.add_argument("-c", "--call", default="", help="only the calls with this in their name")
    args = parser.parse_args()
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES), f"on {os.cpu_count()} cores")
    for suite in args.suites:
        run_suite(SUITES[suite], args)


if __name__ == "__main__":
    main()
