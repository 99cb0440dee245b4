"""The public function `explore`."""

from collections.abc import Hashable, Iterable
from typing import Literal

from tidyweights._comparison.options import Adjust, validate_comparison_options
from tidyweights._comparison.texts import compare_words
from tidyweights._explorer.content import build_content
from tidyweights._explorer.corpus import Corpus
from tidyweights._explorer.document import Explorer, render_page
from tidyweights._explorer.limits import MAX_EXAMPLE_COUNT
from tidyweights._expressions.columns import Column
from tidyweights._frames import wrap_frame
from tidyweights._frames.forks import guard_fork
from tidyweights._text.options import Dictionary, Locale, resolve_text, validate_word_options
from tidyweights._validation.options import check_integer, require_extra
from tidyweights._validation.types import AnyFrame, Names


@guard_fork
def explore[FrameT: AnyFrame](
    df: FrameT,
    set: Names,
    text: Hashable,
    *,
    label: Names | None = None,
    examples: int = 5,
    unit: Names | None = None,
    reference: Hashable | None = None,
    by: Names | None = None,
    strata: Names | None = None,
    trend: bool = False,
    weight: Hashable | None = None,
    min_count: float = 5,
    adjust: Adjust = "fdr",
    level: float = 0.95,
    ngram: int | tuple[int, int] | Literal["auto"] = 1,
    lowercase: bool = True,
    stop_words: str | Iterable[str] | None = None,
    stem: str | None = None,
    dictionary: Dictionary | None = None,
    pattern: str | None = None,
    phrases: bool = True,
    social: bool = False,
    punctuation: bool = False,
    locale: Locale | None = None,
) -> Explorer[FrameT]:
    """Make a page on which to search each set's words, and read them in context.

    The page shows in Jupyter, and `save` writes it as one HTML file that works offline. Its
    `table` is the result of `compare_texts`. It needs the `explore` extra.

    The file holds the sets' names, up to 200,000 rows of `table`, up to 30,000 passages and their
    `label` columns. Past either limit, discoveries come first.

    Parameters
    ----------
    df, set, text
        As in `compare_texts`. There may be 250 sets, counted in each `by` group.
    label
        The column, or list of columns, to show beside each passage.
    examples
        How many passages to show from each side for a word, at most 20. With 0, the file holds no
        passage and no label.
    unit, reference, by, strata, trend, weight, min_count, adjust, level
        As in `compare_texts`. A word's passages come from as many units as they can.
    ngram, lowercase, stop_words, stem, dictionary, pattern, phrases, social, punctuation, locale
        As in `compare_texts`.

    Examples
    --------
    >>> from tidyweights import datasets, explore
    >>> recent = datasets.state_of_the_union().query("year > 2012")
    >>> page = explore(recent, set="party", text="text", label=["president", "year"])
    >>> page.table.word[0]
    'folks'
    >>> page.save("parties.html")  # doctest: +SKIP
    """
    with require_extra("explore", "`explore`"):
        import jinja2  # noqa: F401
    examples = check_integer("examples", examples, 0, MAX_EXAMPLE_COUNT)
    word_options = validate_word_options(
        ngram=ngram,
        lowercase=lowercase,
        stop_words=stop_words,
        stem=stem,
        dictionary=dictionary,
        pattern=pattern,
        phrases=phrases,
        social=social,
        punctuation=punctuation,
        locale=locale,
    )
    options = validate_comparison_options(
        df,
        set,
        unit=unit,
        reference=reference,
        by=by,
        strata=strata,
        trend=trend,
        weight=weight,
        min_count=min_count,
        adjust=adjust,
        level=level,
    )
    resolver, labels = options.resolver, tuple[Column, ...]()
    resolver.require_local("explore", "Filter or sample the texts there, and fetch them.")
    if resolver.list_names(label):
        labels = resolver.resolve_keys("label", label, shared=resolver.columns)
    options.reject_collisions(*word_options.label_types)
    column, word_options = resolve_text(resolver, text, word_options)
    # A lazy frame is read once, so that the table and the passages come from the same rows.
    frame = resolver.frame.collect(resolver.columns)
    table, data = compare_words(frame, column, options, word_options), {}
    if len(table):
        corpus = Corpus(frame, column, options, word_options)
        data = build_content(corpus, wrap_frame(table).collect(()), labels, examples)
    html = render_page(data, options, word_options, weight=weight)
    return Explorer(table if frame is resolver.frame else table.lazy(), html)
