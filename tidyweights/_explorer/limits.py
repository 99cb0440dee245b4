"""The limits that bound a page's size."""

MAX_SET_COUNT, MAX_ROW_COUNT, MAX_EXAMPLE_COUNT, MAX_BIN_COUNT = 250, 200_000, 20, 24
#: Above this many rows, the scores are rounded to `SIGNIFICANT_DIGITS`.
MAX_EXACT_ROW_COUNT, SIGNIFICANT_DIGITS = 20_000, 4
MAX_PASSAGE_COUNT, MAX_PASSAGE_BYTES = 30_000, 4_000_000
#: The tokens on each side of a passage's match, and the characters in any one text.
WINDOW_SIZE, MAX_TEXT_LENGTH = 10, 200


def truncate_text(text: str) -> str:
    """Elide the middle of a long text, and replace lone surrogates, which UTF-8 cannot encode."""
    text, half = text.encode(errors="replace").decode(), MAX_TEXT_LENGTH // 2
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[: half - 1]}…{text[-half:]}"
