"""Term weights from information retrieval: tf-idf in three schemes, and BM25."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Literal

from tidyweights._expressions.nodes import Expression, log, sqrt, where
from tidyweights._expressions.request import Scores
from tidyweights._expressions.totals import CountTable
from tidyweights._measures.context import MeasureContext
from tidyweights._validation.options import check_literal, check_number
from tidyweights._validation.types import AnyFrame, Backend, Names

type Scheme = Literal["tidytext", "sklearn", "bertopic"]


def _reject_positional_columns[**P, R](verb: Callable[P, R]) -> Callable[P, R]:
    @wraps(verb)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if len(args) > 1:
            raise TypeError(
                "bind_tf_idf takes its columns by keyword, because R's tidytext and tidylo order "
                "them differently. Write: bind_tf_idf(df, set='book', feature='word', n='n')."
            )
        return verb(*args, **kwargs)

    return wrapper


@_reject_positional_columns
def bind_tf_idf[FrameT: AnyFrame](
    df: FrameT,
    *,
    set: Names | None = None,
    feature: Names | None = None,
    n: Hashable | None = "n",
    scheme: Scheme = "tidytext",
    document: Names | None = None,
    term: Names | None = None,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add `tf`, `idf` and `tf_idf`: a feature's frequency in a set, weighted by its rarity.

    Columns are passed by keyword only: tidytext takes (term, document) and tidylo takes
    (set, feature), and a swap gives plausible wrong numbers.

    Parameters
    ----------
    df, set, feature, n, by, suffix, assume_unique, backend
        As in `bind_log_odds`.
    scheme
        "tidytext" gives the numbers of R's tidytext, in which a feature of every set weighs 0.
        "sklearn" gives those of scikit-learn's `TfidfTransformer`. "bertopic" is c-TF-IDF, for a
        few large sets such as clusters.
    document, term
        Other names for `set` and `feature`.

    Examples
    --------
    >>> from tidyweights import bind_tf_idf, datasets
    >>> scored = datasets.austen().pipe(bind_tf_idf, set="book", feature="word")
    >>> scored.nlargest(2, "tf_idf").round(4).reset_index(drop=True)
                      book      word    n      tf     idf  tf_idf
    0  Sense & Sensibility    elinor  623  0.0052  1.7918  0.0093
    1  Sense & Sensibility  marianne  492  0.0041  1.7918  0.0073
    """
    idf = Idf(scheme)
    set = _resolve_synonyms(set=set, document=document)
    feature = _resolve_synonyms(feature=feature, term=term)
    context = MeasureContext(df, set, feature, n, by)
    return context.bind(
        lambda t: _compute_tf_idf(t, idf(t), scheme), suffix, assume_unique, backend
    )


def _resolve_synonyms(**synonyms: Names | None) -> Names:
    values = [names for names in synonyms.values() if names is not None]
    if len(values) != 1:
        parameter, synonym = synonyms
        got = "both" if values else "neither"
        raise TypeError(
            f"bind_tf_idf requires either `{parameter}=` or `{synonym}=`, and got {got}."
        )
    return values[0]


class Idf:
    """The inverse document frequency under a `scheme`, for `bind_tf_idf` and `fit_weights`."""

    def __init__(self, scheme: Scheme = "tidytext") -> None:
        check_literal("scheme", scheme, Scheme)
        self.scheme = scheme

    def __call__(self, t: CountTable) -> Expression:
        match self.scheme:
            case "tidytext":
                return where(t.d_w > 0, log(t.K / t.d_w), 0)
            case "sklearn":
                return where(t.d_w > 0, log((1 + t.K) / (1 + t.d_w)) + 1, 0)
            case "bertopic":
                return where(t.y_w > 0, log(1 + t.N / (t.K * t.y_w)), 0)


def _compute_tf_idf(t: CountTable, idf: Expression, scheme: Scheme) -> Scores:
    if scheme == "sklearn":
        weight = t.y * idf
        return {
            "tf": t.y,
            "idf": idf,
            "tf_idf": where(t.y > 0, weight / compute_l2_norm(t, weight), 0),
        }
    tf = where(t.y > 0, t.y / t.n_i, 0)
    return {"tf": tf, "idf": idf, "tf_idf": tf * idf}


def compute_l2_norm(t: CountTable, weight: Expression) -> Expression:
    """Return the Euclidean norm of each set's vector of weights."""
    return sqrt(t.total(weight**2, t.set))


def bind_bm25[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    feature: Names,
    n: Hashable | None = "n",
    *,
    k1: float = 1.2,
    b: float = 0.75,
    by: Names | None = None,
    suffix: str = "",
    assume_unique: bool = False,
    backend: Backend = "auto",
) -> FrameT:
    """Add `bm25`: a tf-idf in which repeats count for less and less, as in search engines.

    Parameters
    ----------
    df, set, feature, n, by, suffix, assume_unique, backend
        As in `bind_log_odds`.
    k1
        How slowly repeats saturate. At 0, only presence counts.
    b
        How much a long set is discounted, from 0 to 1.

    Examples
    --------
    >>> from tidyweights import bind_bm25, datasets
    >>> scored = datasets.austen().pipe(bind_bm25, set="book", feature="word")
    >>> scored.nlargest(2, "bm25").word.tolist()
    ['elinor', 'marianne']
    """
    k1, b = check_number("k1", k1, 0), check_number("b", b, 0, 1)
    context = MeasureContext(df, set, feature, n, by)
    return context.bind(lambda t: _compute_bm25(t, k1, b), suffix, assume_unique, backend)


def _compute_bm25(t: CountTable, k1: float, b: float) -> Scores:
    idf = log(1 + (t.K - t.d_w + 0.5) / (t.d_w + 0.5))
    saturation = k1 * (1 - b) + t.n_i * (k1 * b * t.K / t.N)
    return {"bm25": where(t.y > 0, idf * (k1 + 1) * t.y / (t.y + saturation), 0)}
