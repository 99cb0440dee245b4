"""Word and phrase boundaries: Unicode's rules (UAX #29) as regular expressions.

polars' expressions cannot look ahead or use a dictionary. So `insert_breaks` first puts a `BREAK`
at the boundaries that need either, and `WORD` then matches what is left.
"""

import polars as pl
lazy from icu4py.breakers import WordBreaker

from tidyweights._text.normalization import BREAK, INVISIBLE, SEPARATOR

_LETTER = r"[\p{wb=ALetter}\p{wb=Hebrew_Letter}--\p{Han}]"
_DIGIT = r"[\p{wb=Numeric}₀-₉]"
_MARK = rf"[\p{{wb=Extend}}\p{{wb=ZWJ}}\p{{wb=Format}}--{INVISIBLE}]"
#: The letters of scripts that are written without spaces.
_UNSPACED = rf"[\p{{L}}\p{{Nl}}--{_LETTER}--{_MARK}]"

_IN_NUMBERS = r"[\p{wb=MidNum}\p{wb=MidNumLet}']"
# A colon between letters is more often a missing space than a Swedish abbreviation.
_IN_WORDS = r"[\p{wb=MidLetter}\p{wb=MidNumLet}'--[﹕︓：:]]"
_FULL_STOP = r"\p{wb=MidNumLet}"
_UNDERSCORE = r"\p{wb=ExtendNumLet}"

_HEBREW = r"\p{wb=Hebrew_Letter}[\p{Hebrew}&&\p{M}]*"
_ONE_LETTER = rf"""(?:{_HEBREW}(?:"{_HEBREW})*'?|{_LETTER}){_MARK}*"""
_LETTERS = rf"{_ONE_LETTER}(?:(?:{_IN_WORDS}{_MARK}*)?{_ONE_LETTER})*"
_NUMBER = rf"{_DIGIT}{_MARK}*(?:(?:{_IN_NUMBERS}{_MARK}*)?{_DIGIT}{_MARK}*)*"
_PARTS = rf"(?:{_LETTERS}|{_NUMBER})+"
_KATAKANA = rf"(?:\p{{wb=Katakana}}{_MARK}*)+"
_JOINER = rf"(?:{_UNDERSCORE}{_MARK}*)+"
_UNSPACED_RUN = rf"{_UNSPACED}[{_UNSPACED}{_MARK}]*"
WORD = "|".join(
    [
        rf"(?:{_KATAKANA}{_JOINER})*{_PARTS}(?:{_JOINER}(?:{_PARTS}|{_KATAKANA}))*",
        rf"{_KATAKANA}(?:{_JOINER}{_KATAKANA})+",
        _UNSPACED_RUN,
    ]
)

# These run across the breaks that `insert_breaks` put in them.
_ALNUM = rf"[{_LETTER}{_DIGIT}{_MARK}]"
_DOMAIN = rf"{_ALNUM}+(?:-+{_ALNUM}+)*(?:{BREAK}?\.{_ALNUM}+(?:-+{_ALNUM}+)*)+"
_IN_URL = rf"[{_ALNUM}{BREAK}!-~--[<>()\x22]]"
_URL = rf"(?i:https?://|ftp://|www{BREAK}?\.)(?:{_IN_URL}*(?:[{_ALNUM}/=_\-]|\({_IN_URL}*\)))+"
_EMAIL = rf"{_ALNUM}+(?:{BREAK}?[._+'\-]{_ALNUM}+){{0,5}}@{_DOMAIN}"
_NAME = rf"@[{_ALNUM}_]+(?:@{_DOMAIN})?"
_TAG = rf"#[\d_{BREAK}]*[{_LETTER}{_UNSPACED}][{_ALNUM}{_UNSPACED}_{BREAK}]*"
_PICTURE = r"[\p{Extended_Pictographic}--[©®™]]\p{wb=Extend}*"
_EMOJI = rf"\p{{Regional_Indicator}}{{2}}|[#*]\ufe0f?\u20e3|{_PICTURE}(?:\u200d{_PICTURE})*"
SOCIAL = "|".join([_URL, _EMAIL, _EMOJI, _NAME, _TAG])

_SIGN = r"[\p{P}\p{S}]"
_UNSOCIAL_SIGN = rf"[{_SIGN}--[#@\p{{Extended_Pictographic}}\p{{Regional_Indicator}}--[©®™]]]"
#: The tokens of `punctuation=True`. With `social`, a run must not consume the start of a tag.
SIGNS = rf"{_SIGN}(?:{BREAK}?{_SIGN}|{_MARK})*"
SIGNS_BESIDE_SOCIAL = rf"{_UNSOCIAL_SIGN}(?:{BREAK}?{_UNSOCIAL_SIGN}|{_MARK})*|#+|@+"

# Underscores mark italics, and Tibetan and Ethiopic put a sign where others put a space.
PUNCTUATION = r"[\p{P}|--[\p{Pc}་፡]]"
PUNCTUATION_TOKEN = f"^{PUNCTUATION}+$"
_HYPHENS = ["-", "‐", "‑", "־"]
_TITLES = "mr|mrs|ms|mx|messrs|mme|mlle|dr|prof|rev|hon|st|mt|gen|col|capt|lt|sgt|gov|sen|sr|sra|vs"
_ABBREVIATION = rf"^(?i:{_TITLES}|[\p{{Cased}}--i]|(?:\p{{L}}\p{{M}}*\.)+\p{{L}}\p{{M}}*)$"


def insert_breaks(text: pl.Expr) -> pl.Expr:
    """Insert a `BREAK` into normalized text at each boundary that `WORD` would not find."""
    letter = f"{_LETTER}{_MARK}*"
    # A full stop joins only initials: not if two letters follow it, or two come before it.
    dotted: pl.Expr = pl.when(text.str.contains(f"{_FULL_STOP}.")).then(text)
    dotted = dotted.str.replace_all(f"{_FULL_STOP}{_MARK}*{letter}{_LETTER}", BREAK + "${0}")
    prefix = f"[{_LETTER}{_DIGIT}]{_MARK}*['_]?{letter}"
    dotted = dotted.str.replace_all(
        f"({prefix})({_FULL_STOP}{_MARK}*{_LETTER})", "${1}" + BREAK + "${2}"
    )
    return dotted.fill_null(text).map_batches(_break_by_dictionary, pl.String, is_elementwise=True)


def _break_by_dictionary(texts: pl.Series) -> pl.Series:
    if texts.str.len_bytes().equals(texts.str.len_chars()):  # All ASCII.
        return texts
    rows = texts.str.contains(_UNSPACED).arg_true()
    if rows.is_empty():
        return texts

    def break_runs(pieces: list[str]) -> str:
        runs = "\n".join(pieces[1::2])
        pieces[1::2] = BREAK.join(WordBreaker(runs, "und")).split(f"{BREAK}\n{BREAK}")
        return "".join(pieces)

    marked = texts.gather(rows).str.replace_all(_UNSPACED_RUN, SEPARATOR + "${0}" + SEPARATOR)
    return texts.clone().scatter(rows, [break_runs(text.split(SEPARATOR)) for text in marked])


def is_phrase_end(word: pl.Expr, gap: pl.Expr) -> pl.Expr:
    """Return whether the `gap` after a `word` has punctuation that ends a phrase."""
    # Few gaps are more than a space, and only those are matched.
    gap = pl.when(gap != " ").then(gap)
    word = pl.when(gap.is_not_null()).then(word)
    is_abbreviation = gap.str.contains(r"^\.[\s\-']*$") & word.str.contains(_ABBREVIATION)
    is_possessive = gap.str.contains(r"^'\s[\s_]*$") & word.str.contains("[sS]$")
    ends = gap.str.contains(PUNCTUATION) & ~(gap.is_in(_HYPHENS) | is_abbreviation | is_possessive)
    return ends.fill_null(False)
