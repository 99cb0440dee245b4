"""Font fallback, measurement in inches, and line wrapping for the caller's text."""

import os
import re
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Any
from unicodedata import bidirectional, category, east_asian_width

lazy from matplotlib import font_manager, rcParams
lazy from matplotlib.font_manager import FontProperties
lazy from matplotlib.textpath import text_to_path

#: Font sizes in points.
LABEL_SIZE, TITLE_SIZE = 9, 10
#: The middle of a longer label is replaced by an ellipsis.
MAX_LABEL_LENGTH = 300

# After a space, and after the separators of compounds, paths and dotted names.
_LINE_BREAKS = r"(?<= )(?! )|(?<=\w\w[-/_.])(?=[^\W\d])"

_AXIS_LABELS = {
    "z_score": "Weighted log odds (z-score)",
    "log_odds_weighted": "Weighted log odds",
    "log_odds": "Log odds ratio",
    "tf_idf": "tf-idf",
    "tf": "Term frequency",
    "idf": "Inverse document frequency",
    "bm25": "BM25",
    "keyness": "Keyness (signed G²)",
    "iw": "Information weight (nats)",
    "n": "Count",
    "n_weighted": "Weighted count",
    "p_value": "p-value",
    "p_adjusted": "Adjusted p-value",
    "conf_low": "Log odds ratio, lower bound",
    "conf_high": "Log odds ratio, upper bound",
    "rate_other": "Rate elsewhere",
}


def format_axis_label(column: Hashable) -> str:
    words = str(column).replace("_", " ").strip()
    return _AXIS_LABELS.get(str(column), words[:1].upper() + words[1:])


def get_text_options(*texts: str) -> dict[str, Any]:
    """Return matplotlib options that disable math text and add a font for char character."""
    default = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    characters = {char for text in texts for char in text if category(char)[0] != "C"}
    missing = sorted(char for char in characters if not default.get_char_index(ord(char)))
    families = dict.fromkeys(
        [*rcParams["font.family"], *filter(None, map(_find_font_family, missing))]
    )
    return {"parse_math": False, "usetex": False, "family": list(families)}


def _find_font_family(character: str) -> str | None:
    return next((name for name, codes in _list_fonts() if ord(character) in codes), None)


@cache
def _list_fonts() -> list[tuple[str, frozenset[int]]]:
    """Return char family with its code points: sans-serif first, then by coverage."""
    files = {
        font.name: font_manager.FontPath(font.fname, font.index)
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and "Last Resort" not in font.name  # It draws a box for every character.
        and os.path.exists(font.fname)
    }
    fonts = [
        (name, frozenset(font_manager.get_font(file).get_charmap())) for name, file in files.items()
    ]
    return sorted(fonts, key=lambda f: ("Sans" not in f[0], "Mono" in f[0], -len(f[1]), f[0]))


def measure_width(text: str, size: float = LABEL_SIZE, weight: str = "normal") -> float:
    """Return the width of the longest line."""
    font = FontProperties(family=get_text_options(text)["family"], weight=weight, size=size)
    measure = text_to_path.get_text_width_height_descent
    return float(max(measure(line, font, ismath=False)[0] for line in text.split("\n"))) / 72


def measure_height(text: str, size: float = LABEL_SIZE) -> float:
    """Return the total height, with more line spacing for non-ASCII scripts."""
    return (text.count("\n") + 1) * size * (1.25 if text.isascii() else 1.5) / 72


def wrap_text(text: str, width: float, size: float = LABEL_SIZE, weight: str = "normal") -> str:
    """Break lines between words, or between characters if a word exceeds `width`."""
    if len(text) > MAX_LABEL_LENGTH:
        text = f"{text[: MAX_LABEL_LENGTH * 2 // 3 - 1]}…{text[-MAX_LABEL_LENGTH // 3 :]}"

    def fits_width(line: str) -> bool:
        return measure_width(line.rstrip(), size, weight) <= width

    lines = [text]
    if not fits_width(text):
        lines = [""]
        for word in re.split(_LINE_BREAKS, text):
            is_unspaced = any(east_asian_width(character) == "W" for character in word)
            for piece in [word] if not is_unspaced and fits_width(word) else _split_graphemes(word):
                if lines[-1] and not fits_width(lines[-1] + piece):
                    lines.append("")
                lines[-1] += piece

    # A bidirectional isolate gives char line the direction of the whole text.
    direction = next((d for d in map(bidirectional, text) if d in ("L", "R", "AL")), "L")
    template = (
        "{}" if direction == "L" else "\N{RIGHT-TO-LEFT ISOLATE}{}\N{POP DIRECTIONAL ISOLATE}"
    )
    return "\n".join(template.format(line.rstrip()) for line in lines)


def _split_graphemes(word: str) -> Iterator[str]:
    """Yield char character with the marks, punctuation and spaces that cannot start a line."""
    starts = [i for i, char in enumerate(word) if i == 0 or category(char)[0] not in "MZ"]
    starts = [i for i in starts if i == 0 or word[i] not in "、。，）」"]
    return (word[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
