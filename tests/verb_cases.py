"""Every verb with every option, each beside its reference."""

from functools import partial

import pytest

import tidyweights as tw
from tests import dense

BACKGROUND = {"u": 30, "v": 2, "w": 0, None: 4, "elsewhere": 11}
WEIGHTS = {"u": 0.5, "v": 3, "x": 0, None: 2, "elsewhere": 7, "7": 1.5}

_CALLS = {
    (tw.bind_log_odds, dense.log_odds): [
        {},
        {"balance_prior": False},
        {"prior": 0.01},
        {"uninformative": True, "balance_prior": False},
        {"prior_strength": 7, "balance_prior": True},
        {"prior_strength": "auto"},
        {"prior": BACKGROUND},
        {"prior": BACKGROUND, "prior_strength": 5, "reference": "A"},
        {"compare": "all"},
        {"compare": "all", "prior": 2},
        {"reference": "A"},
        {"reference": "A", "prior_strength": "auto"},
    ],
    (tw.bind_keyness, dense.keyness): [
        {"unit": None},
        {"unit": None, "reference": "A", "level": 0.8},
        {"unit": "label"},
        {"unit": "label", "reference": "A"},
    ],
    (tw.tidylo.bind_log_odds, dense.tidylo): [
        {"unweighted": True},
        {"unweighted": True, "uninformative": True},
    ],
    (tw.bind_tf_idf, dense.tf_idf): [{}, {"scheme": "sklearn"}, {"scheme": "bertopic"}],
    (tw.bind_bm25, dense.bm25): [{}, {"k1": 0, "b": 1}],
    (tw.bind_information_weight, dense.information_weight): [
        {},
        {"prior_strength": 0, "weight_power": 0.5},
        {"approximate_prior": True, "prior_strength": 2, "weight_power": 0},
        {"target": "label", "supervision_weight": 0.6},
        {"feature_group": "group"},
        {"feature_group": "group", "target": "label", "approximate_prior": True},
    ],
    (tw.bind_weights, dense.weights): [
        {"weights": WEIGHTS},
        {"weights": WEIGHTS, "norm": "l2"},
        {"weights": WEIGHTS, "norm": "total"},
    ],
}
#: What a verb cannot be called without.
_REQUIRED = {tw.bind_keyness: {"unit": None}, tw.bind_weights: {"weights": WEIGHTS}}

CALLS = [(*pair, options) for pair, variants in _CALLS.items() for options in variants]
parametrize_calls = pytest.mark.parametrize(
    ("verb", "reference", "options"),
    [pytest.param(*call, id="-".join([call[1].__name__, *call[2]])) for call in CALLS],
)
parametrize_verbs = pytest.mark.parametrize(
    "verb",
    [
        pytest.param(partial(verb, **_REQUIRED.get(verb, {})), id=reference.__name__)
        for verb, reference in _CALLS
    ],
)
