"""A slow reference: each formula as published, on the whole grid, with exact fractions.

It shares no code with the package. Each function takes rows as dictionaries, with the keys
`s`, `f` and `n`, and returns one dictionary of scores for each row.
"""

from collections import Counter
from fractions import Fraction
from math import log, sqrt

from tests.dense_keyness import NO_EVIDENCE, Unit, compute_test


class Grid:
    def __init__(self, rows, set="s"):
        self.y, self.n_i, self.y_w = Counter(), Counter(), Counter()
        for row in rows:
            n = Fraction(row["n"])
            self.y[row[set], row["f"]] += n
            self.n_i[row[set]] += n
            self.y_w[row["f"]] += n
        self.sets, self.features = list(+self.n_i), list(+self.y_w)
        self.N, self.K, self.W = self.n_i.total(), len(self.sets), len(self.features)

    def d_w(self, w):
        return sum(self.y[i, w] > 0 for i in self.sets)

    def get_sides(self, i, w, compare="rest", reference=None):
        """y, n, y' and n', or None where there is no evidence."""
        others = [j for j in self.sets if compare == "all" or j != i]
        if reference is not None:
            others = [reference] if i != reference else []
        y, n = self.y[i, w], self.n_i[i]
        y_, n_ = sum(self.y[j, w] for j in others), sum(self.n_i[j] for j in others)
        return (y, n, y_, n_) if n and n_ and 0 < y + y_ < n + n_ else None

    def fitted_strength(self):
        expected = {
            (i, w): self.n_i[i] * self.y_w[w] / self.N for i in self.sets for w in self.features
        }
        X2 = sum((self.y[pair] - e) ** 2 / e for pair, e in expected.items())
        spread = sum((self.n_i[i] - 1) * (1 - self.n_i[i] / self.N) for i in self.sets)
        rho = (X2 / (self.W - 1) - (self.K - 1)) / spread if spread else 0
        return min(max(1 / rho - 1, 1), self.N) if rho > 0 else self.N


def log_odds(
    rows, prior=None, uninformative=False, prior_strength=None, balance_prior=None, **comparison
):
    g = Grid(rows)
    prior = 1 if uninformative else prior

    def score(i, w):
        sides = g.get_sides(i, w, **comparison)
        if not sides:
            return {"log_odds": 0, "z_score": 0}
        y, n, y_, n_ = sides
        if prior is None:
            y_w, N = (y + y_, n + n_) if "reference" in comparison else (g.y_w[w], g.N)
            c = 2 / min(y_w, N - y_w)
            auto = prior_strength == "auto"
            a_0 = N * min(1, g.fitted_strength() / N + c) if auto else prior_strength or N
            a_w = a_0 * y_w / N
        elif isinstance(prior, dict):
            scale = Fraction(prior_strength, sum(prior.values())) if prior_strength else 1
            a = {v: Fraction(1, 100) for v in g.features}
            a |= {v: count * scale for v, count in prior.items() if count}
            a_w, a_0 = a[w], sum(a.values())
        else:
            a_w, a_0 = Fraction(prior), g.W * Fraction(prior)
        balance = prior is not None if balance_prior is None else balance_prior
        k = 2 * n / (n + n_) if balance else 1
        k_, capped = 2 - k, (prior, prior_strength, balance_prior) == (None, None, None)
        if capped:
            k, k_ = (min(1, 10 * size / a_0 + c) for size in (n, n_))
        u, u_ = y + k * a_w, y_ + k_ * a_w
        v, v_ = n + k * a_0 - u, n_ + k_ * a_0 - u_
        delta = log(u / v) - log(u_ / v_)
        variance = 1 / u + 1 / u_ + ((1 - k) / v + (1 - k_) / v_ if capped else 0)
        return {"log_odds": delta, "z_score": delta / sqrt(variance)}

    return [score(row["s"], row["f"]) for row in rows]


def keyness(rows, unit, level=0.95, **comparison):
    g = Grid(rows)
    units = Grid([row | {"s": (row["s"], row.get(unit))} for row in rows])
    set_count = g.K - 1 if comparison else g.K if g.K > 2 else 1
    names = ["log_odds_ratio", "conf_low", "conf_high", *["burstiness"] * bool(unit)]

    def score(i, w):
        sides = (i, *comparison.values()) if comparison else g.sets
        sampled = [
            Unit(int(u[0] == i), None, units.y[u, w], units.n_i[u])
            for u in units.sets
            if u[0] in sides
        ]
        test = compute_test(sampled, level, is_plain=not unit)
        p_adjusted = 1 if test is NO_EVIDENCE else min(1, test["p_value"] * set_count * g.W)
        return {
            "keyness": test["keyness"],
            "p_value": test["p_value"],
            "p_adjusted": p_adjusted,
        } | {name: test[name] for name in names}

    return [score(row["s"], row["f"]) for row in rows]


def tidylo(rows, uninformative=False, unweighted=True):
    g = Grid(rows)
    pseudo = [
        {"s": i, "f": w, "n": y + (1 if uninformative else g.y_w[w])} for (i, w), y in g.y.items()
    ]
    p = Grid(pseudo)

    def score(i, w):
        if not 0 < p.y[i, w] < p.n_i[i]:
            return {"log_odds": 0, "log_odds_weighted": 0}
        delta = log(p.y[i, w] / (p.n_i[i] - p.y[i, w])) - log(p.y_w[w] / (p.N - p.y_w[w]))
        return {"log_odds": delta, "log_odds_weighted": delta / sqrt(1 / p.y[i, w] + 1 / p.y_w[w])}

    return [score(row["s"], row["f"]) for row in rows]


def tf_idf(rows, scheme="tidytext"):
    g = Grid(rows)

    def idf(w):
        if not g.d_w(w):
            return 0
        if scheme == "bertopic":
            return log(1 + g.N / g.K / g.y_w[w])
        return log(g.K / g.d_w(w)) if scheme == "tidytext" else log((1 + g.K) / (1 + g.d_w(w))) + 1

    def score(i, w):
        if scheme != "sklearn":
            tf, length = g.y[i, w] / (g.n_i[i] or 1), 1
        else:
            tf, length = g.y[i, w], sqrt(sum((g.y[i, v] * idf(v)) ** 2 for v in g.features))
        return {"tf": tf, "idf": idf(w), "tf_idf": tf * idf(w) / (length or 1)}

    return [score(row["s"], row["f"]) for row in rows]


def bm25(rows, k1=1.2, b=0.75):
    g = Grid(rows)

    def score(i, w):
        y, idf = g.y[i, w], log(1 + (g.K - g.d_w(w) + 0.5) / (g.d_w(w) + 0.5))
        return idf * y * (k1 + 1) / (y + k1 * (1 - b + b * g.n_i[i] * g.K / g.N)) if y else 0

    return [{"bm25": score(row["s"], row["f"])} for row in rows]


def information_weight(
    rows,
    prior_strength=0.1,
    approximate_prior=False,
    target=None,
    supervision_weight=0.95,
    feature_group=None,
    weight_power=2,
):
    whole, s = Grid(rows), Fraction(prior_strength)
    groups = {row["f"]: row.get(feature_group) for row in rows}

    def compute_divergence(w, set, approximate):
        kept = [row for row in rows if groups[row["f"]] == groups[w]]
        g = Grid([row for row in kept if set == "s" or row[set] is not None], set)
        if not g.y_w[w]:
            return 0
        iw = 0
        for i in g.sets:
            P0 = g.n_i[i] / g.N
            P = (g.y[i, w] + s * P0) / (g.y_w[w] + s)
            if g.y[i, w] or (P and not approximate):
                iw += P * log(P / P0)
        if approximate and s:
            c = s / (g.y_w[w] + s)
            iw += c * log(c) * (whole.K - g.d_w(w)) / whole.K
        return iw if iw >= 1e-12 else 0

    iw = {w: compute_divergence(w, "s", approximate_prior) for w in groups}
    mean = sum(iw.values()) / (whole.W or 1)
    if target:
        t, iw_t = supervision_weight, {w: compute_divergence(w, target, False) for w in groups}
        mean = mean ** (1 - t) * (sum(iw_t.values()) / (whole.W or 1)) ** t
        iw = {w: iw[w] ** (1 - t) * iw_t[w] ** t for w in groups}
    factor = {w: (iw[w] / mean) ** weight_power if mean else 0 for w in groups}
    return [{"iw": iw[row["f"]], "n_weighted": row["n"] * factor[row["f"]]} for row in rows]


def weights(rows, weights, norm=None):
    g = Grid(rows)

    def size(i):
        if norm == "l2":
            return sqrt(sum((g.y[i, w] * weights.get(w, 0)) ** 2 for w in g.features))
        return g.n_i[i] if norm == "total" else 1

    return [{"n_weighted": r["n"] * weights.get(r["f"], 0) / (size(r["s"]) or 1)} for r in rows]


def columns(reference, rows, /, by=None, **options):
    """Score each `by` group alone, and return the scores by column."""
    scores = {}
    for group in {row.get(by) for row in rows}:
        positions = [i for i, row in enumerate(rows) if row.get(by) == group]
        scores.update(
            zip(positions, reference([rows[i] for i in positions], **options), strict=True)
        )
    return {name: [float(scores[i][name]) for i in range(len(rows))] for name in scores[0]}
