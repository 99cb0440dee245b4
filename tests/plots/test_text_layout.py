import io
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib import font_manager

import tidyweights as tw
from tidyweights._plots.text_layout import (
    format_axis_label,
    get_text_options,
    measure_width,
    wrap_text,
)


@pytest.mark.filterwarnings("ignore:Glyph")  # where no font has the script
@pytest.mark.parametrize(
    "text", ["some words " * 5, "W" * 30, "org.example.deep.Name" * 2, "经济，" * 9, "น้ำที่" * 12]
)
def test_wrapping_fits_and_loses_nothing(text):
    lines = wrap_text(text, 1).split("\n")
    assert len(lines) > 1
    assert max(map(measure_width, lines)) <= 1
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(line[0].isalpha() for line in lines)


def test_a_number_keeps_its_sign_and_point():
    assert wrap_text("from -12.5 to -10.25", 0.5).split("\n") == ["from", "-12.5 to", "-10.25"]


def test_only_labels_over_max_length_are_truncated():
    assert wrap_text("a" * 300, 100) == "a" * 300
    assert wrap_text("a" * 10**6 + "z", 100) == "a" * 199 + "…" + "a" * 99 + "z"


def test_each_line_of_a_right_to_left_label_is_marked():
    assert wrap_text("שלום NATO!", 0.5) == "\u2067שלום\u2069\n\u2067NATO!\u2069"


def test_a_font_is_found_for_letters_that_the_default_lacks():
    assert get_text_options("tax")["family"] == ["sans-serif"]
    letter = "\N{SCRIPT SMALL G}"  # not in DejaVu Sans, but in another of matplotlib's own fonts
    _, found = get_text_options(letter)["family"]
    assert font_manager.get_font(font_manager.findfont(found)).get_char_index(ord(letter))


def test_axis_labels():
    assert [*map(format_axis_label, ["n", "sale_year", 3])] == ["Count", "Sale year", "3"]


def test_markup_and_control_characters_stay_text_in_an_svg_file():
    df = pd.DataFrame({"s": "--> <b>", "f": ["\x1b[31m & \x00"], "z_score": 1})
    tw.plot_top(df, "s", "f").savefig(file := io.StringIO(), format="svg")
    assert ElementTree.fromstring(file.getvalue()).tag.endswith("svg")
    assert "\ufffd[31m &amp; \ufffd" in file.getvalue()
