"""SQL that is built one SELECT at a time, and assembled into one statement.

DuckDB's relational API is slow to chain, and cannot compute a step once for several consumers.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

STEP_PREFIX = "tidyweights_"
_STEP_NAME = re.compile(rf"{STEP_PREFIX}\d+")
_step_numbers = count()


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """A SELECT, which refers to its `inputs` by name."""

    sql: str
    inputs: tuple[Step, ...] = ()
    #: An Arrow table that the step reads.
    table: Any = None
    #: Whether it only filters and extends a stored table, so that each consumer may scan it again.
    is_stored: bool = False
    name: str = field(default_factory=lambda: f"{STEP_PREFIX}{next(_step_numbers)}")

    def list_steps(self) -> list[Step]:
        """Return this step and its dependencies, each once and after its inputs."""
        visited: dict[Step, None] = {}

        def visit(step: Step) -> None:
            if step not in visited:
                for child in step.inputs:
                    visit(child)
                visited[step] = None

        visit(self)
        return list(visited)


def build_statement(root: Step, cte_hint: str) -> str:
    """Return SQL in which a step with one consumer is a subquery, and any other a CTE."""
    steps = root.list_steps()
    consumer_counts = Counter(child for step in steps for child in step.inputs)
    ctes: list[str] = []
    subqueries: dict[str, str] = {}
    for step in steps:
        sql = _STEP_NAME.sub(lambda name: subqueries.pop(name[0], name[0]), step.sql)
        if consumer_counts[step] > 1:
            hint = f"NOT {cte_hint}" if step.is_stored else cte_hint
            ctes.append(f"{step.name} AS {hint} ({sql})")
        else:
            subqueries[step.name] = f"({sql})"
    return f"WITH {', '.join(ctes)} {sql}" if ctes else sql


def format_select_list(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
