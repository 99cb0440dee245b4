"""Adjustment of p-values for multiple testing."""

import numpy as np

from tidyweights._backends.numpy.factorize import Array
from tidyweights._comparison.options import ComparisonOptions
from tidyweights._comparison.statistics import Statistics

#: A feature that a set expects less than once cannot give a p-value below this by its absence.
_MIN_LOWER_TAIL = 0.25


def adjust_p_values(statistics: Statistics, options: ComparisonOptions) -> Statistics:
    """Add `p_adjusted`. A test that has no row has p = 1, and so only enlarges the family."""
    scores, is_test = statistics.scores, ~statistics.is_mirror
    test_count = float(statistics.test_counts.sum())
    if options.adjust == "bonferroni":
        adjusted = scores["p_value"] * test_count
    else:
        order = np.argsort(scores["p_value"])
        p = scores["p_value"].take(order)
        family_size: Array | float = test_count
        if options.adjust == "fdr" and not options.trend:
            # After Tarone (1990), the family at p has only the tails that can reach p.
            minima = np.append(scores["p_min_upper"][is_test], scores["p_min_lower"][is_test])
            minima.sort()
            absent_count = test_count - np.count_nonzero(is_test)
            tail_count = minima.searchsorted(p * (1 + 1e-9), "right") + absent_count * (
                1 + (p >= _MIN_LOWER_TAIL)
            )
            family_size = tail_count / 2
        # A mirror that sorts just before its test takes that test's value from the running minimum.
        ranks = is_test.take(order).cumsum()
        ratios = np.divide(p * family_size, ranks, out=np.ones(len(p)), where=ranks > 0)
        adjusted = np.empty(len(p))
        adjusted[order] = np.minimum.accumulate(ratios[::-1])[::-1]
    return statistics._replace(scores=scores | {"p_adjusted": adjusted.clip(scores["p_value"], 1)})
