"""Evaluation of expression graphs on NumPy arrays.

A node's array has one element for each group of its grouping set, so the logarithm of a feature's
total is computed once per feature. Arithmetic runs over cache-sized blocks on several threads, and
only totals and results are materialized. NaN represents null.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from tidyweights._backends import special
from tidyweights._backends.numpy import parallel
from tidyweights._backends.numpy.factorize import Array, IntArray, has_duplicates
from tidyweights._backends.numpy.group_index import ColumnSource, GroupIndex
from tidyweights._expressions.columns import GRAND_TOTAL, ROWS, GroupingSet
from tidyweights._expressions.nodes import (
    Apply,
    Constant,
    ErrorTemplate,
    Expression,
    Function,
    IsNotNull,
    Lookup,
    NumericColumn,
    Require,
    Total,
)
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._expressions.traversal import batch_totals, list_nodes

_FUNCTIONS: dict[Function, Callable[..., Any]] = {
    Function.ADD: operator.add,
    Function.SUBTRACT: operator.sub,
    Function.MULTIPLY: operator.mul,
    Function.DIVIDE: operator.truediv,
    Function.POWER: lambda x, power: x**power if power else np.where(np.isnan(x), x, 1.0),
    Function.GREATER: operator.gt,
    Function.GREATER_OR_EQUAL: operator.ge,
    Function.AND: operator.and_,
    Function.LOG: np.log,
    Function.LOG1P: np.log1p,
    Function.EXP: np.exp,
    Function.SQRT: np.sqrt,
    Function.FLOOR: np.floor,
    Function.ERFC: partial(special.erfc, exp=np.exp),
    Function.WHERE: np.where,
    Function.CLIP_LOWER: np.maximum,
    Function.CLIP_UPPER: np.minimum,
}
_EXPENSIVE_FUNCTIONS = (Function.LOG, Function.POWER, Function.SQRT)


def evaluate_request(
    source: ColumnSource, request: EvaluationRequest
) -> tuple[dict[str, Array], IntArray | None]:
    """Return an array for each score and, if there are `result_keys`, each group's first row."""
    index = GroupIndex(source)
    index.factorize(request.keys)
    is_unique = request.assume_unique or not has_duplicates(index.factorize(tuple(request.cell)))
    scores, grouping = request.build_scores(is_unique), request.get_result_grouping(is_unique)
    arrays = Evaluator(index).evaluate([*scores.values()], grouping)
    if not request.result_keys:
        return dict(zip(scores, arrays, strict=True)), None
    rows = index.get_first_rows(grouping)
    order = np.argsort(rows)[np.count_nonzero(rows < 0) :]
    return dict(zip(scores, arrays.take(order, axis=1), strict=True)), rows.take(order)


def evaluate_columns(source: ColumnSource, *expressions: Expression) -> Array:
    """Return a matrix with a row for each expression and a column for each row of `source`."""
    return Evaluator(GroupIndex(source)).evaluate(expressions, ROWS)


def evaluate_arrays(
    formula: Callable[..., Mapping[str, Expression]], **arguments: Any
) -> dict[str, Array]:
    """Evaluate an elementwise `formula` on arrays of one length, or named tuples of them."""
    arrays: dict[Expression, Array] = {}

    def wrap_argument(value: Any) -> Any:
        if isinstance(value, tuple):
            return type(value)(*map(wrap_argument, value))
        arrays[leaf := Constant(np.nan, ROWS)] = value
        return leaf

    results = formula(**{name: wrap_argument(value) for name, value in arguments.items()})
    run = _compile_steps([*results.values()], arrays.__contains__)

    def run_block(block: slice) -> list[Array]:
        return run({leaf: array[block] for leaf, array in arrays.items()})

    row_count = len(next(iter(arrays.values())))
    matrix = _fill_matrix(run_block, len(results), row_count, float, cost=len(results))
    return dict(zip(results, matrix, strict=True))


class _CheckFailed(Exception):
    """Its arguments are the `ErrorTemplate` and the offset of the failure in the block."""


def _compile_steps(
    roots: Sequence[Expression], is_leaf: Callable[[Expression], bool]
) -> Callable[[dict[Expression, Array]], list[Array]]:
    """Return a function from the leaves' arrays to those of `roots`."""
    steps = [node for node in list_nodes(roots, is_leaf) if not is_leaf(node)]
    last_uses = {node: step for step in steps for node in step.inputs} | dict.fromkeys(roots)

    @np.errstate(all="ignore")  # Formulas guard their results with `where`.
    def run(arrays: dict[Expression, Array]) -> list[Array]:
        for step in steps:
            if isinstance(step, Require):
                if not arrays[step.condition].all():
                    raise _CheckFailed(step.error, arrays[step.condition].argmin())
                arrays[step] = arrays[step.value]
            else:
                assert isinstance(step, Apply)
                args = [arrays[x] if isinstance(x, Expression) else float(x) for x in step.args]
                arrays[step] = _FUNCTIONS[step.function](*args)
            for node in step.inputs:
                if last_uses.get(node) is step:  # Free it, so that cached memory is reused.
                    arrays.pop(node, None)
        return [arrays[root] for root in roots]

    return run


def _fill_matrix(
    run: Callable[[slice], list[Array]], count: int, size: int, dtype: type, cost: int = 1
) -> Array:
    matrix = parallel.allocate_array(count * size, dtype).reshape(count, size)

    def fill_block(block: slice) -> None:
        for array, result in zip(matrix, run(block), strict=True):
            array[block] = result

    parallel.run_in_blocks(fill_block, size, cost)
    return matrix


class Evaluator:
    """Evaluates expressions on one table, and caches the materialized nodes."""

    def __init__(self, index: GroupIndex) -> None:
        self._index = index
        self._cache: dict[Expression, Array] = {}
        self._summed_groupings = {GRAND_TOTAL}
        #: Nodes to materialize at their own grouping set, and not recompute for each row.
        self._expensive: set[Expression] = set()

    def evaluate(self, roots: Sequence[Expression], grouping: GroupingSet) -> Array:
        """Return a matrix with a row for each of `roots` and a column for each group."""
        if not self._index.source.row_count:
            return np.empty((len(roots), self._index.get_group_count(grouping)))
        for node in list_nodes(roots):
            is_slow = isinstance(node, Apply) and node.function in _EXPENSIVE_FUNCTIONS
            inherits = not isinstance(node, Total) and not self._expensive.isdisjoint(node.inputs)
            if is_slow or inherits or isinstance(node, Require):
                self._expensive.add(node)
        for totals in batch_totals(roots, key=lambda total: total.source):
            self._compute_totals(totals, totals[0].source)
        return self._compute_matrix(roots, grouping, float)

    def _compute_totals(self, totals: Sequence[Total], source: GroupingSet) -> None:
        """Compute totals that have the same `source`, in one pass."""
        index, length = self._index, self._index.get_group_count(source)
        run = self._compile([total.addend for total in totals], source)
        parents = [
            index.get_parent_codes(source, t.grouping) if t.grouping else None for t in totals
        ]
        # The extra element receives the unused codes.
        sizes = [index.get_group_count(total.grouping) + 1 for total in totals]
        # `np.bincount` allocates its output for each block, so blocks must not be much shorter.
        block_size = min(2 * max(parallel.BLOCK_SIZE, *sizes), 16 * parallel.BLOCK_SIZE)

        def sum_partition(rows: slice) -> list[Array]:
            sums: list[Array] = [np.zeros(size) for size in sizes]
            for block in parallel.split_blocks(rows, block_size):
                for output, codes, addend in zip(sums, parents, run(block), strict=True):
                    if len(addend) == 1:
                        addend = addend.repeat(block.stop - block.start)
                    _accumulate(output, None if codes is None else codes[block], addend)
            return sums

        partials = parallel.map_in_threads(sum_partition, parallel.split_partitions(length), length)
        for total, *parts in zip(totals, *partials, strict=True):
            self._cache[total] = reduce(operator.iadd, parts)[:-1]
            self._summed_groupings.add(total.grouping)

    def _compute_matrix(
        self, roots: Sequence[Expression], grouping: GroupingSet, dtype: type
    ) -> Array:
        size = self._index.get_group_count(grouping)
        return _fill_matrix(self._compile(roots, grouping), len(roots), size, dtype)

    def _materialize(self, nodes: Sequence[Expression]) -> dict[Expression, Array]:
        """Return each node's array at its own grouping set."""
        source = self._index.source
        pending: dict[tuple[GroupingSet, type], list[Expression]] = {}
        for node in nodes:
            match node:
                case _ if node in self._cache:
                    pass
                case Constant(number):
                    self._cache[node] = np.full(1, number, float)
                case NumericColumn(column):
                    self._cache[node] = source.to_numpy(column)
                case IsNotNull(key):
                    self._cache[node] = source.is_not_null(key)
                case Lookup():
                    rows = self._index.get_first_rows(node.grouping)
                    self._cache[node] = np.where(rows < 0, 0.0, source.look_up(node, rows.clip(0)))
                case _:
                    dtype: type = bool if node.is_condition else float
                    pending.setdefault((node.grouping, dtype), []).append(node)
        for (grouping, dtype), roots in pending.items():
            self._cache.update(
                zip(roots, self._compute_matrix(roots, grouping, dtype), strict=True)
            )
        return {node: self._cache[node] for node in nodes}

    def _compile(
        self, roots: Sequence[Expression], grouping: GroupingSet
    ) -> Callable[[slice], list[Array]]:
        """Return a function that computes `roots` for a block of the groups of `grouping`."""

        def is_leaf(node: Expression) -> bool:
            is_coarser = node.grouping != grouping and node.grouping in self._summed_groupings
            return (
                not node.inputs or node in self._cache or (is_coarser and node in self._expensive)
            )

        leaves = self._materialize([*filter(is_leaf, list_nodes(roots, is_leaf))])
        run = _compile_steps(roots, leaves.__contains__)
        parents = {
            node.grouping: self._index.get_parent_codes(grouping, node.grouping)
            for node, array in leaves.items()
            if node.grouping != grouping and len(array) > 1
        }

        def run_block(block: slice) -> list[Array]:
            indices = {
                key: codes[block].astype(np.intp, copy=False) for key, codes in parents.items()
            }
            arrays = {}
            for node, array in leaves.items():
                if len(array) > 1:
                    index = indices.get(node.grouping)
                    array = array[block] if index is None else array.take(index, mode="clip")
                arrays[node] = array if node.is_condition else array.astype(float, copy=False)
            try:
                return run(arrays)
            except _CheckFailed as failure:
                error, offset = failure.args
                row = int(self._index.get_first_rows(grouping)[block][offset])
                raise ValueError(format_error(error, self._index.source, row)) from None

        return run_block


def format_error(error: ErrorTemplate, source: ColumnSource, row: int) -> str:
    """Return the message of `error`, with the cells of `row`."""
    cells = [source.get_cell(key, row) for key in error.keys]
    texts = ["null" if cell is None or cell != cell else str(cell) for cell in cells]
    if error.value_column:
        cell = source.get_cell(error.value_column, row)
        texts.append("null" if cell is None else str(cell).removesuffix(".0").replace("nan", "NaN"))
    return error.prefix + ", ".join(texts) + error.suffix


def _accumulate(sums: Array, codes: IntArray | None, values: Array) -> None:
    """Add the non-NaN `values` to `sums[codes]`, or to `sums[0]` if `codes` is None."""
    if values.dtype != bool and np.isnan(values.max()):
        values = np.where(np.isnan(values), 0, values)
    if codes is None:
        sums[0] += values.sum()
    else:
        is_count = values.dtype == bool and values.all()
        sums += np.bincount(codes, None if is_count else values, len(sums))
