"""The sums over units that the keyness test needs."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any, NamedTuple


class PowerSums[T](NamedTuple):
    """Sums of `y^i n^j`, where `y` is a feature's count in a unit and `n` is the unit's size.

    The values are arrays or expressions. With sampling weights, `y` and `n` are weighted.
    """

    #: The unweighted count, and the number of units in which it is positive.
    count: T  # type: ignore[assignment]
    units: T
    y: T
    yy: T
    yn: T
    yyy: T
    yyn: T
    ynn: T

    def map[R](self, function: Callable[[T], R]) -> PowerSums[R]:
        """Apply `function` to each field, and only once to an object that several fields share."""
        results = {key: function(value) for key, value in {id(x): x for x in self}.items()}
        return PowerSums(*(results[id(value)] for value in self))

    def take(self, indices: Any) -> PowerSums[T]:
        return self.map(methodcaller("take", indices))

    def scale_weights(self, factor: Any) -> PowerSums[T]:
        """Return the sums as if the sampling weights were multiplied by `factor`."""
        degrees = (0, 0, 1, 2, 2, 3, 3, 3)
        return PowerSums(*(x * factor**degree for x, degree in zip(self, degrees, strict=True)))


def compute_powers(y: Any, n: Any, count: Any) -> PowerSums[Any]:
    """Return the addends of one unit."""
    yy, yn = y * y, y * n
    return PowerSums(count, y > 0, y, yy, yn, yy * y, yy * n, yn * n)


def expand_items(count: Any, weight: Any = None) -> PowerSums[Any]:
    """Return the sums over `count` units of size 1 that have the feature, each with a `weight`."""
    if weight is None:
        return PowerSums(*[count] * len(PowerSums._fields))
    squares = (y := count * weight) * weight
    cubes = squares * weight
    return PowerSums(count, count, y, squares, squares, cubes, cubes, cubes)
