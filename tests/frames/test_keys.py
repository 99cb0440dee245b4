"""Keys whose equality depends on the library: Arrow's layouts, time zones and collations."""

import datetime as dt
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import tidyweights as tw
from tests.backends import BACKENDS, FRAME_TYPES, assert_scores, parametrize_backends

DATA = {"s": list("AABB"), "f": list("xyxz"), "n": [1, 2, 3, 4]}
PANDAS = BACKENDS["pandas"]


def build_keys(x, y, type=None):
    return pa.array([x, y, x, None], type)


ARROW_KEYS = [
    pa.table(pl.DataFrame({"f": pl.Series(DATA["f"], dtype=pl.Categorical)}))["f"],
    pa.chunked_array(
        [pa.array(["x", "y"]).dictionary_encode(), pa.array(["x", None]).dictionary_encode()]
    ),
    build_keys(uuid.UUID(int=1).bytes, uuid.UUID(int=2).bytes, pa.uuid()),
    build_keys(b"x", b"\xff", pa.binary_view()),
    build_keys(b"x", b"y", pa.binary(1)),
    build_keys("x", "y", pa.string_view()),
    build_keys('"x"', "{}", pa.json_()),
    pc.run_end_encode(build_keys("x", "y")),
    pc.run_end_encode(build_keys(7, 8)),
    build_keys({"a": 1, "b": "x"}, {"a": None, "b": None}),
    build_keys(Decimal("1.5"), Decimal("2.5"), pa.decimal32(3, 1)),
    build_keys(Decimal("1.00000000000000000001"), Decimal(1), pa.decimal256(40, 20)),
    build_keys(1.5, 2.5).cast(pa.float16()),
    build_keys(dt.time(1), dt.time(2)),
    build_keys(dt.timedelta(1), dt.timedelta(2)),
    build_keys(dt.date(2020, 1, 1), dt.date(2020, 1, 2), pa.date64()),
    build_keys(2**64 - 1, 2**64 - 2, pa.uint64()),
    build_keys(pa.MonthDayNano([1, 0, 0]), pa.MonthDayNano([0, 1, 0])),
]


@pytest.mark.parametrize("key", ARROW_KEYS, ids=lambda key: str(key.type))
@pytest.mark.parametrize("backend_name", ["auto", "polars"])
def test_arrow_keys(key, backend_name):
    table = pa.table(DATA | {"f": key})
    scored = tw.bind_log_odds(table, "s", "f", prior=table, backend=backend_name)
    expected = PANDAS.get_scores(tw.bind_log_odds, DATA, prior=pd.DataFrame(DATA))
    np.testing.assert_allclose(scored["z_score"], expected["z_score"])
    assert scored["f"].type == key.type
    weights = tw.fit_weights(table, "s", "f", backend=backend_name)
    assert weights["f"].to_pylist() == [key[i].as_py() for i in (0, 1, 3)]


@pytest.mark.parametrize(
    "distinct",
    [
        [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 1), dt.datetime(2020, 1, 1, 2)],
        [2**53, 2**53 + 1, 0.5],
        ["a\ud800", "a\ud801", "a"],
        ["a\0b", "a\0c", "\ud800"],
        [dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, tzinfo=dt.UTC), b"x"],
    ],
    ids=ascii,
)
@pytest.mark.parametrize("backend_name", ["auto", "polars", "streaming"])
def test_distinct_objects_stay_distinct(distinct, backend_name):
    df = pd.DataFrame({"s": [0, 1, 2], "f": pd.Series(distinct, dtype=object), "n": 1})
    np.testing.assert_allclose(
        tw.bind_tf_idf(df, set="s", feature="f", backend=backend_name).idf, np.log(3)
    )


@parametrize_backends(FRAME_TYPES)
def test_naive_and_aware_timestamps_do_not_match(backend):
    naive = pa.array([dt.datetime(2020, 1, 1, hour) for hour in (0, 0, 5, 5)])
    zoned = pc.assume_timezone(naive, "America/New_York")
    for column, reference in ((zoned, naive[2]), (naive, zoned[0])):
        with pytest.raises(ValueError, match=r"`reference` .* with time zone"):
            backend.get_scores(tw.bind_log_odds, DATA | {"s": column}, reference=reference.as_py())
    in_utc = dt.datetime(2020, 1, 1, 5, tzinfo=dt.UTC)
    scores = backend.get_scores(tw.bind_log_odds, DATA | {"s": zoned}, reference=in_utc)
    assert_scores(scores, PANDAS.get_scores(tw.bind_log_odds, DATA, reference="A"))


@parametrize_backends(["duckdb", "spark"])
@pytest.mark.parametrize(
    "options", [{}, {"reference": "a"}, {"prior": {"x": 2, "X": 1, "Y": 5}}], ids=str
)
def test_collation_decides_which_keys_are_equal(backend, options):
    data = {"s": list("AaAbB"), "f": list("XxyxY"), "n": [5, 3, 2, 1, 9]}
    if backend is BACKENDS["duckdb"]:
        df = backend.build_frame(data).project("s COLLATE NOCASE AS s, f COLLATE NOCASE AS f, n")
    else:
        df = backend.build_frame(data).selectExpr(
            *(f"{k} COLLATE UTF8_LCASE AS {k}" for k in "sf"), "n"
        )
    scored = backend.collect(tw.bind_log_odds(df, "s", "f", **options).select("n", "z_score"))
    folded = pd.DataFrame(data).assign(s=list("aaabb"), f=list("xxyxy")).sort_values("n")
    options = options | ({"prior": {"x": 3, "y": 5}} if "prior" in options else {})
    expected = tw.bind_log_odds(folded, "s", "f", **options).z_score
    np.testing.assert_allclose(scored.sort_by("n")["z_score"], expected)


@pytest.mark.parametrize(
    "pair",
    [
        ("it's \0\\", "null"),
        (1, 2**62 + 1),
        (0.1, 2.0),
        (True, False),
        (b"\xff'", b""),
        (dt.date(2020, 1, 1), None),
        (Decimal("1.10"), Decimal("2")),
    ],
    ids=lambda pair: type(pair[0]).__name__,
)
def test_duckdb_without_replacement_scans(pair):
    db = duckdb.connect()
    db.from_arrow(pa.table(DATA | {"s": [pair[i] for i in (0, 0, 1, 1)]})).create("counts")
    db.execute("SET enable_external_access = false")
    prior = {"x": 0.1, None: 3, "z": 7}
    scored = tw.bind_log_odds(db.table("counts"), "s", "f", reference=pair[0], prior=prior)
    expected = PANDAS.get_scores(tw.bind_log_odds, DATA, reference="A", prior=prior)
    np.testing.assert_allclose(scored.order("n").df().z_score, expected["z_score"])


@pytest.mark.parametrize(
    "key",
    [pl.duration(days=pl.col("f")), pl.struct("f"), pl.col("f").cast(str).cast(pl.Binary)],
    ids=["duration", "struct", "binary"],
)
def test_check_on_key_that_polars_cannot_print(key):
    df = pl.LazyFrame(DATA | {"f": [1, 2, 1, 3], "g": [1, 1, 1, 2]})
    expected = tw.bind_information_weight(df, "s", "f", feature_group="g").collect()["iw"]
    scored = tw.bind_information_weight(df.with_columns(f=key), "s", "f", feature_group="g")
    np.testing.assert_allclose(scored.collect()["iw"], expected)
