"""`backend="polars"` and `backend="streaming"` for pandas and Arrow input.

polars receives each key as integer codes, so keys of any type group as they do on NumPy.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from tidyweights._backends.numpy.evaluator import evaluate_request
from tidyweights._backends.numpy.factorize import Array, IntArray
from tidyweights._expressions.nodes import Expression, Lookup, LookupTable
from tidyweights._expressions.request import EvaluationRequest
from tidyweights._expressions.traversal import rewrite_nodes
from tidyweights._frames.base import Backend, EagerFrame
from tidyweights._frames.polars import EagerPolarsFrame


def evaluate_on_polars(
    frame: EagerFrame, request: EvaluationRequest, backend: Backend
) -> tuple[dict[str, Array], IntArray | None]:
    """Return the same as `evaluate_request`."""
    series = {c: pl.Series(frame.to_numpy(c)) for c in request.columns if c not in request.keys}
    for key, codes in zip(request.keys, frame.to_query(request.keys).collect(), strict=True):
        series[key] = codes.scatter(np.flatnonzero(~frame.is_not_null(key)), None)

    def encode_lookup(node: Expression) -> Expression:
        if not isinstance(node, Lookup):
            return node
        rows = frame.factorize(node.keys).find_first_rows()
        keys = pl.DataFrame({key.key_name: series[key][rows] for key in node.keys})
        return replace(node, table=LookupTable(keys, frame.look_up(node, rows), is_unique=True))

    scores = rewrite_nodes(request.build_scores(request.assume_unique), encode_lookup)
    unused = pl.repeat(None, frame.row_count, eager=True)
    df = pl.DataFrame({column.alias: series.get(column, unused) for column in frame.columns})
    try:
        result = EagerPolarsFrame(df).evaluate(
            request._replace(build_scores=lambda _: scores), backend
        )
    except ValueError:  # The message shows codes, so have NumPy raise it with the keys.
        evaluate_request(frame, request)
        raise
    rows = None
    if names := [key.alias for key in request.result_keys]:
        result.columns = [*names, *scores]
        groups = (
            df.select(names).with_row_index("row").unique(names, keep="first", maintain_order=True)
        )
        result = groups.join(result, names, nulls_equal=True, maintain_order="left")
        rows = result["row"].to_numpy()
    return {x.name: x.to_numpy(writable=True) for x in result.get_columns()[-len(scores) :]}, rows
