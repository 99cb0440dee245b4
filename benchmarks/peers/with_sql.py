"""Each verb as DuckDB SQL over the table `counts`, summing repeated pairs, with no checks.

Aggregates and joins are used, as they take half the time of window functions. DuckDB has no
`erfc`, so the p-value is formula 7.1.26 of Abramowitz and Stegun, which is right to 1.5e-7.
"""

_TOTALS = """
WITH pairs AS (SELECT s, f, sum(n)::DOUBLE AS y FROM counts GROUP BY s, f),
sets AS (SELECT s, sum(y) AS n_i FROM pairs GROUP BY s),
features AS (SELECT f, sum(y) AS y_w, count(*) AS d_w FROM pairs GROUP BY f),
whole AS (SELECT sum(n_i) AS total, count(*) AS K FROM sets)
"""
_JOINED = "counts JOIN pairs USING (s, f) JOIN sets USING (s) JOIN features USING (f), whole"

QUERIES = {
    "bind_log_odds": f"""{_TOTALS}
        SELECT s, f, n, ln(u / v) - ln(u2 / v2) AS log_odds,
            log_odds / sqrt(1 / u + 1 / u2 + (1 - k1) / v + (1 - k2) / v2) AS z_score
        FROM (
            SELECT *, 2 / least(y_w, total - y_w) AS c,
                least(1, 10 * n_i / total + c) AS k1, least(1, 10 - 10 * n_i / total + c) AS k2,
                y + k1 * y_w AS u, y_w - y + k2 * y_w AS u2,
                n_i + k1 * total - u AS v, total - n_i + k2 * total - u2 AS v2
            FROM {_JOINED})""",
    "bind_keyness": f"""{_TOTALS},
        cells AS (
            SELECT *, n_i - y AS b, y_w - y AS c, total - n_i - y_w + y AS d, n_i / total AS h,
                abs(2 * (y * ln(y / (y_w * h))
                    + if(b > 0, b * ln(b / ((total - y_w) * h)), 0)
                    + if(c > 0, c * ln(c / (y_w * (1 - h))), 0)
                    + d * ln(d / ((total - y_w) * (1 - h))))) AS G2,
                1 / (1 + 0.3275911 * sqrt(G2 / 2)) AS t,
                t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027
                    + t * 1.061405429)))) AS tail,
                y * d / total AS ad, b * c / total AS bc, 2 * pi() AS tau,
                sqrt((1 + tau * n_i) * (1 + tau * (c + d)) * (1 + tau * y_w) * (1 + tau * (b + d))
                    / (1 + tau * y) / (1 + tau * b) / (1 + tau * c) / (1 + tau * d)
                    / (1 + tau * total)) AS bound
            FROM {_JOINED}),
        tested AS (SELECT *, least(1, greatest(tail, bound) * exp(-G2 / 2)) AS p_value FROM cells),
        spreads AS (
            SELECT *, ((y + d + 1) * bc + (b + c + 1) * ad) / total * 3.841458820694124 AS model,
                (ad - bc) ** 2 * ln(0.05) / ln(greatest(least(p_value, 0.525), 1e-300)) AS implied,
                if(p_value < 0.05, least(model, implied), greatest(model, implied)) AS spread
            FROM tested),
        roots AS (
            SELECT *, 2 * ad * bc + spread + sqrt(spread * (4 * ad * bc + spread)) AS root
            FROM spreads)
        SELECT s, f, n, G2 * sign(ad - bc) AS keyness, p_value,
            least(1, p_value * K * W) AS p_adjusted,
            ln(2 * ad * ad / root) AS conf_low, ln(root / (2 * bc * bc)) AS conf_high,
            least(conf_high, greatest(conf_low,
                ln((y + h) * (d + 1 - h) / ((b + h) * (c + 1 - h))))) AS log_odds_ratio
        FROM roots, (SELECT count(*) AS W FROM features)""",
    "bind_tf_idf": f"""{_TOTALS}
        SELECT s, f, n, y / n_i AS tf, ln(K / d_w) AS idf, tf * idf AS tf_idf FROM {_JOINED}""",
    "bind_bm25": f"""{_TOTALS}
        SELECT s, f, n, ln(1 + (K - d_w + 0.5) / (d_w + 0.5)) * y * 2.2
            / (y + 1.2 * (0.25 + 0.75 * n_i * K / total)) AS bm25
        FROM {_JOINED}""",
    "bind_information_weight": f"""{_TOTALS},
        terms AS (
            SELECT f, n_i / total AS P0, (y + 0.1 * P0) / (y_w + 0.1) AS P, 0.1 / (y_w + 0.1) AS c
            FROM pairs JOIN sets USING (s) JOIN features USING (f), whole),
        weights AS (
            SELECT f, sum(P * ln(P / P0)) + any_value(c) * ln(any_value(c)) * (1 - sum(P0)) AS iw
            FROM terms GROUP BY f)
        SELECT s, f, n, iw, n * pow(iw / (SELECT avg(iw) FROM weights), 2) AS n_weighted
        FROM counts JOIN weights USING (f)""",
}
WEIGHTS = (
    "SELECT s, f, n, n * coalesce(weight, 0) AS n_weighted FROM batch LEFT JOIN weights USING (f)"
)

#: The sums that `compare_sets` needs, without and with the unit `u`.
PAIR_SUMS = "SELECT s, f, sum(n)::DOUBLE FROM counts GROUP BY s, f"
UNIT_SUMS = """
WITH cells AS (SELECT s, u, f, sum(n)::DOUBLE AS y FROM counts GROUP BY s, u, f),
sizes AS (SELECT s, u, sum(n)::DOUBLE AS n FROM counts GROUP BY s, u)
SELECT s, f, count(*), sum(y), sum(y * y), sum(y * n), sum(y * y * y), sum(y * y * n),
    sum(y * n * n)
FROM cells JOIN sizes USING (s, u) GROUP BY s, f"""


def count_columns(connection):
    """Count each column of the table `wide` by set, with floats and times at exact quartiles."""
    table, results = connection.table("wide"), []
    for name, dtype in zip(table.columns[1:], table.types[1:], strict=True):
        value, edges = name, []
        if dtype.id in ("double", "timestamp"):
            query = f"SELECT quantile_disc({name}, [0.25, 0.5, 0.75]) FROM wide"
            ((edges,),) = connection.sql(query).fetchall()
            value = " + ".join([f"({name} > ?)::INT"] * len(edges))
        query = f"SELECT s, {value}, count(*) FROM wide GROUP BY 1, 2"
        results.append(connection.sql(query, params=edges).to_arrow_table())
    return results
