"""Which features are characteristic of each set?

Each `bind_*` verb takes a long table of sets, features and counts, and adds score columns.
"""

lazy import tidyweights.datasets as datasets
lazy import tidyweights.tidylo as tidylo
lazy from tidyweights._comparison.columns.compare import compare_columns
lazy from tidyweights._comparison.sets import compare_sets
lazy from tidyweights._comparison.texts import compare_texts
lazy from tidyweights._explorer.document import Explorer
lazy from tidyweights._explorer.explore import explore
lazy from tidyweights._measures.information_weight import bind_information_weight
lazy from tidyweights._measures.keyness import bind_keyness
lazy from tidyweights._measures.log_odds import bind_log_odds
lazy from tidyweights._measures.tf_idf import bind_bm25, bind_tf_idf
lazy from tidyweights._measures.weights import bind_weights, fit_weights
lazy from tidyweights._plots import (
    plot_funnel,
    plot_information,
    plot_keyness,
    plot_rates,
    plot_top,
)
lazy from tidyweights._tables.counting import complete_counts, count_features
lazy from tidyweights._tables.sparse import SparseTable, from_sparse, to_sparse
lazy from tidyweights._tables.top_features import top_features
lazy from tidyweights._text.concordance import concordance
lazy from tidyweights._text.counting import count_words

__version__ = "0.3.0"

__all__ = [
    "Explorer",
    "SparseTable",
    "bind_bm25",
    "bind_information_weight",
    "bind_keyness",
    "bind_log_odds",
    "bind_tf_idf",
    "bind_weights",
    "compare_columns",
    "compare_sets",
    "compare_texts",
    "complete_counts",
    "concordance",
    "count_features",
    "count_words",
    "datasets",
    "explore",
    "fit_weights",
    "from_sparse",
    "plot_funnel",
    "plot_information",
    "plot_keyness",
    "plot_rates",
    "plot_top",
    "tidylo",
    "to_sparse",
    "top_features",
]
