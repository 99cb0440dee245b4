"""The nodes of an expression graph: one type for each kind of operation.

An `Expression` is a deferred number or boolean with a *grouping set*: the key columns that it
varies by. A set's total has the grouping set {set}, a grand total the empty one, and an input
column `ROWS`. An elementwise node has the union of its operands' grouping sets, and a `Total`
aggregates to a coarser one. Back ends implement those, `Lookup` and `Require`.

On every back end a null operand gives null, a comparison with null is not true, and a total skips
nulls. Nodes are immutable, and are compared by identity.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any, NamedTuple

from tidyweights._expressions.columns import GRAND_TOTAL, ROWS, Column, GroupingSet, Keys


class Function(IntEnum):
    """The elementwise operations."""

    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    POWER = auto()
    GREATER = auto()
    GREATER_OR_EQUAL = auto()
    AND = auto()
    LOG = auto()
    LOG1P = auto()
    EXP = auto()
    SQRT = auto()
    FLOOR = auto()
    ERFC = auto()
    WHERE = auto()
    CLIP_LOWER = auto()
    CLIP_UPPER = auto()


_CONDITIONS = (Function.GREATER, Function.GREATER_OR_EQUAL, Function.AND)


class ErrorTemplate(NamedTuple):
    """An error message: `prefix`, the failing row's `keys` or `value_column`, and `suffix`."""

    prefix: str
    suffix: str = ""
    keys: Keys = ()
    value_column: Column | None = None


class LookupTable(NamedTuple):
    """An in-memory mapping from keys to Float64 values."""

    #: The key columns, in the representation that the input frame's adapter has chosen.
    keys: Any
    values: Any
    is_unique: bool = False


class Expression:
    """A node of an expression graph."""

    grouping: GroupingSet
    inputs: Sequence[Expression] = ()

    @property
    def is_condition(self) -> bool:
        return False

    def with_inputs(self, replacements: Mapping[Expression, Expression]) -> Expression:
        """Return a copy of this node, with each input replaced."""
        return self

    def __add__(self, other: Operand) -> Expression:
        return Apply(Function.ADD, (self, other))

    def __sub__(self, other: Operand) -> Expression:
        return Apply(Function.SUBTRACT, (self, other))

    def __rsub__(self, other: float) -> Expression:
        return Apply(Function.SUBTRACT, (other, self))

    def __mul__(self, other: Operand) -> Expression:
        return self if other == 1 else Apply(Function.MULTIPLY, (self, other))

    def __truediv__(self, other: Operand) -> Expression:
        return self if other == 1 else Apply(Function.DIVIDE, (self, other))

    def __rtruediv__(self, other: float) -> Expression:
        return Apply(Function.DIVIDE, (other, self))

    def __pow__(self, other: float) -> Expression:
        return self * self if other == 2 else Apply(Function.POWER, (self, other))

    def __gt__(self, other: Operand) -> Expression:
        return Apply(Function.GREATER, (self, other))

    def __ge__(self, other: Operand) -> Expression:
        return Apply(Function.GREATER_OR_EQUAL, (self, other))

    def __lt__(self, other: Operand) -> Expression:
        return Apply(Function.GREATER, (other, self))

    def __le__(self, other: Operand) -> Expression:
        return Apply(Function.GREATER_OR_EQUAL, (other, self))

    def __and__(self, other: Expression) -> Expression:
        return Apply(Function.AND, (self, other))

    def __bool__(self) -> bool:
        raise TypeError("An Expression has no truth value. Use `where`.")

    def _set_inputs(self, *operands: Operand) -> None:
        """Record the inputs of a new elementwise node, and the union of their grouping sets."""
        inputs, grouping = [node for node in operands if isinstance(node, Expression)], GRAND_TOTAL
        for node in inputs:
            grouping = grouping if node.grouping <= grouping else grouping | node.grouping
        vars(self).update(inputs=inputs, grouping=ROWS if grouping >= ROWS else grouping)

    __radd__ = __add__
    __rmul__ = __mul__


type Operand = Expression | float


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Expression):
    number: float
    grouping: GroupingSet = GRAND_TOTAL


@dataclass(frozen=True, eq=False, repr=False)
class NumericColumn(Expression):
    """A numeric column as Float64."""

    column: Column
    grouping: GroupingSet = field(default=ROWS, init=False)


@dataclass(frozen=True, eq=False, repr=False)
class IsNotNull(Expression):
    """Whether a key column is neither null nor NaN."""

    key: Column
    grouping: GroupingSet = field(default=ROWS, init=False)

    @property
    def is_condition(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Lookup(Expression):
    """The sum of the values in `table` that match `keys`, or else `default`. Null matches null."""

    keys: Keys
    table: LookupTable
    default: float = 0.0

    def __post_init__(self) -> None:
        vars(self).update(grouping=frozenset(self.keys))


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Expression):
    function: Function
    args: tuple[Operand, ...]

    def __post_init__(self) -> None:
        self._set_inputs(*self.args)

    @property
    def is_condition(self) -> bool:
        return self.function in _CONDITIONS

    def with_inputs(self, replacements: Mapping[Expression, Expression]) -> Expression:
        return replace(
            self, args=tuple(replacements[a] if isinstance(a, Expression) else a for a in self.args)
        )


@dataclass(frozen=True, eq=False, repr=False)
class Require(Expression):
    """`value`, but evaluating it raises wherever `condition` is not true.

    The check wraps a value because query optimizers drop nodes that the result does not depend on.
    """

    value: Expression
    condition: Expression
    error: ErrorTemplate

    def __post_init__(self) -> None:
        self._set_inputs(self.value, self.condition)

    def with_inputs(self, replacements: Mapping[Expression, Expression]) -> Expression:
        return replace(self, value=replacements[self.value], condition=replacements[self.condition])


@dataclass(frozen=True, eq=False, repr=False)
class Total(Expression):
    """The sum of `addend`, once for each group of `source`, within each group of `grouping`.

    A true value counts as 1.
    """

    addend: Expression
    source: GroupingSet
    grouping: GroupingSet

    def __post_init__(self) -> None:
        vars(self).update(inputs=(self.addend,))

    def with_inputs(self, replacements: Mapping[Expression, Expression]) -> Expression:
        return replace(self, addend=replacements[self.addend])


def log(x: Expression) -> Expression:
    return Apply(Function.LOG, (x,))


def log1p(x: Expression) -> Expression:
    return Apply(Function.LOG1P, (x,))


def exp(x: Expression) -> Expression:
    return Apply(Function.EXP, (x,))


def sqrt(x: Expression) -> Expression:
    return Apply(Function.SQRT, (x,))


def floor(x: Expression) -> Expression:
    return Apply(Function.FLOOR, (x,))


def erfc(x: Expression) -> Expression:
    """The complementary error function, for `x >= 0`."""
    return Apply(Function.ERFC, (x,))


def where(condition: Expression, then: Operand, otherwise: Operand) -> Expression:
    """Select elementwise. The other branch may be infinite or undefined. NaN represents null."""
    return Apply(Function.WHERE, (condition, then, otherwise))


def clip_lower(x: Expression, bound: float) -> Expression:
    return Apply(Function.CLIP_LOWER, (x, bound))


def clip_upper(x: Expression, bound: float) -> Expression:
    return Apply(Function.CLIP_UPPER, (x, bound))


def minimum(a: Expression, b: Expression) -> Expression:
    return where(a < b, a, b)


def maximum(a: Expression, b: Expression) -> Expression:
    return where(a > b, a, b)
