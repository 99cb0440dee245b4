"""Each of Jane Austen's novels by its most characteristic words, under three measures."""

import pandas as pd

import tidyweights as tw

keys = {"set": "book", "feature": "word"}
scored = (
    tw.datasets.austen()
    .pipe(tw.bind_log_odds, **keys)
    .pipe(tw.bind_tf_idf, **keys)
    .pipe(tw.bind_information_weight, **keys)
)

measures = {"weighted log odds": "z_score", "tf-idf": "tf_idf", "information weight": "n_weighted"}
for book, words in scored.groupby("book"):
    top = {
        name: tw.top_features(words, **keys, score=score, k=8)["word"].tolist()
        for name, score in measures.items()
    }
    print(f"{book}\n{pd.DataFrame(top).to_string(index=False, col_space=18)}\n")
