"""The arguments that define a word."""

import json
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Literal

import polars as pl
lazy import Stemmer

from tidyweights._expressions.columns import Column
from tidyweights._frames import is_frame
from tidyweights._frames.base import EagerFrame
from tidyweights._validation.columns import ColumnResolver
from tidyweights._validation.options import check_choice, check_flags, check_integer
from tidyweights._validation.progress import check_progress

type Locale = Literal["tr", "az"]
type Dictionary = Mapping[str, Iterable[str]]
MAX_NGRAM_LENGTH = 100


@dataclass(frozen=True)
class WordOptions:
    lengths: range
    #: Whether `ngram` is a pair, so that the result has the column `ngram`.
    has_length_column: bool
    #: Whether `ngram="auto"`.
    is_auto: bool
    lowercase: bool
    stop_words: tuple[str, ...]
    stem: str | None
    dictionary: Mapping[str, tuple[str, ...]] | None
    pattern: str | None
    phrases: bool
    social: bool
    punctuation: bool
    locale: Locale | None
    progress: bool | None = None
    has_token_lists: bool = False
    #: For a batch of a larger corpus: the form that each word is shown as, and the features that
    #: `ngram="auto"` selected.
    forms: Mapping[str, str] | None = None
    listed_phrases: tuple[str, ...] | None = None

    @property
    def has_custom_tokens(self) -> bool:
        """Whether the caller defines the tokens, which may then contain spaces or punctuation."""
        return self.has_token_lists or self.pattern is not None

    @property
    def label_types(self) -> dict[str, type]:
        return {"ngram": int, "word": str} if self.has_length_column else {"word": str}


def validate_word_options(
    *,
    ngram: int | tuple[int, int] | Literal["auto"] = 1,
    lowercase: bool,
    stop_words: str | Iterable[str] | None,
    stem: str | None = None,
    dictionary: Dictionary | None = None,
    pattern: str | None,
    phrases: bool,
    social: bool,
    punctuation: bool = False,
    locale: Locale | None,
    progress: bool | None = None,
) -> WordOptions:
    check_progress(progress)
    check_flags(lowercase=lowercase, phrases=phrases, social=social, punctuation=punctuation)
    check_choice("locale", locale, None, "tr", "az")
    if pattern is not None:
        _check_pattern(pattern)
    is_auto = isinstance(ngram, str) and ngram == "auto"
    lengths, is_pair = _get_lengths(1 if is_auto else ngram), isinstance(ngram, tuple | list)
    if dictionary is not None and (is_auto or is_pair or ngram != 1):
        raise ValueError(f"{ngram=} does not apply to `dictionary`, whose entries may be phrases.")
    return WordOptions(
        lengths=lengths,
        has_length_column=is_pair,
        is_auto=is_auto,
        lowercase=lowercase,
        stop_words=() if stop_words is None else _read_stop_words(stop_words),
        stem=None if stem is None else _check_language("stem", stem, Stemmer.algorithms()),
        dictionary=None if dictionary is None else _read_dictionary(dictionary),
        pattern=pattern,
        phrases=phrases,
        social=social,
        punctuation=punctuation,
        locale=locale,
        progress=progress,
    )


def resolve_text(
    resolver: ColumnResolver, name: Hashable, options: WordOptions
) -> tuple[Column, WordOptions]:
    """Return the column `text`, and the options for its type."""
    frame, column = resolver.frame, resolver.resolve_column("text", name)
    data_type = frame.get_type(column)
    # A file's column without any text is read as NaN.
    is_empty = (
        data_type == "float"
        and isinstance(frame, EagerFrame)
        and not frame.is_not_null(column).any()
    )
    if data_type not in ("string", "list", "null") and not is_empty:
        raise TypeError(
            f"text={name!r} must contain only strings, got type {data_type}. Convert it, as with "
            "pandas' `.astype('string')`, or `.str.decode('utf-8')` for bytes."
        )
    for parameter in ("pattern", "social", "punctuation") if data_type == "list" else ():
        if (value := getattr(options, parameter)) not in (None, False):
            raise ValueError(
                f"{parameter}={value!r} does not apply to text={name!r}, which is already "
                "tokenized."
            )
    return column, replace(options, has_token_lists=data_type == "list")


def cast_texts(texts: pl.Series, name: Hashable) -> pl.Series:
    """Return the column `text` as strings, or as lists of strings."""
    if not isinstance(texts.dtype, pl.List | pl.Array):
        return (texts.fill_nan(None) if texts.dtype.is_float() else texts).cast(pl.String)
    if texts.dtype.inner not in (pl.String, pl.Categorical, pl.Enum, pl.Null):
        raise TypeError(
            f"text={name!r} has lists of {texts.dtype.inner}, but tokens must be strings. "
            "`count_features` counts the items of any lists."
        )
    return texts.cast(pl.List(pl.String))


def _get_lengths(ngram: object) -> range:
    pair = ngram if isinstance(ngram, tuple | list) else (ngram, ngram)
    bounds = [check_integer("ngram", bound, 1, MAX_NGRAM_LENGTH) for bound in pair]
    if len(bounds) != 2 or bounds[0] > bounds[1]:
        raise ValueError(f"{ngram=} must be a length, or a minimum and a maximum such as (1, 3).")
    return range(bounds[0], bounds[1] + 1)


def _check_pattern(pattern: object) -> None:
    if not isinstance(pattern, str):
        raise TypeError(f"{pattern=} must be a string.")
    try:
        pl.Series([""]).str.extract_all(pattern)
    except pl.exceptions.PolarsError as error:
        raise ValueError(
            f"{pattern=} is not a valid regular expression in polars: {error}"
        ) from None


def _check_language(name: str, language: object, known: Iterable[str]) -> str:
    if not isinstance(language, str) or language.lower() not in known:
        raise ValueError(
            f"{name}={language!r} is not a known language. Use one of: {', '.join(known)}."
        )
    return language.lower()


def _read_dictionary(dictionary: object) -> dict[str, tuple[str, ...]]:
    example = "such as {'care': ['compassion*', 'health care']}"
    if not isinstance(dictionary, Mapping) or not all(isinstance(x, str) for x in dictionary):
        raise TypeError(
            f"{dictionary=!r:.60} must map category names to lists of entries, {example}."
        )
    categories = {
        name: check_strings(
            f"dictionary[{name!r}]", [x] if isinstance(x, str) else x, "or one string"
        )
        for name, x in dictionary.items()
    }
    if not any(categories.values()):
        raise ValueError(f"{dictionary=!r:.60} has no entries. Pass a mapping {example}.")
    return categories


def _read_stop_words(stop_words: str | Iterable[str]) -> tuple[str, ...]:
    if isinstance(stop_words, str):
        lists = json.loads(files(__package__).joinpath("stop_words.json").read_bytes())
        bundled = lists[_check_language("stop_words", stop_words, lists)]
        return (*bundled, *map(str.capitalize, bundled))  # Capitals matter if `lowercase` is off.
    words = check_strings("stop_words", stop_words, "such as ['the', 'of'], or an open file")
    if not words and hasattr(stop_words, "read"):
        raise ValueError(
            "`stop_words` is a file with no unread lines. Open it again, or keep its lines with "
            "`list(file)`."
        )
    return tuple(filter(None, (word.lstrip("\ufeff").strip() for word in words)))


def check_strings(name: str, strings: object, example: str) -> tuple[str, ...]:
    if isinstance(strings, str | bytes) or not isinstance(strings, Iterable) or is_frame(strings):
        raise TypeError(f"{name}={strings!r:.60} must be a list of strings, {example}.")
    values = tuple(strings)
    for value in values:
        if not isinstance(value, str):
            advice = "words such as 'null' and 'NA' may have been parsed as missing values"
            advice = "open it with encoding='utf-8'" if isinstance(value, bytes) else advice
            raise TypeError(
                f"`{name}` contains {value!r}, which is not a string. If it is from a file, "
                f"{advice}."
            )
        if value.encode(errors="ignore").decode() != value:
            raise ValueError(
                f"`{name}` contains {value!r}, which is invalid Unicode. Read the file with its "
                "encoding."
            )
    return values
