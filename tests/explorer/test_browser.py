"""The saved page, used in Chromium and Firefox as a reader would."""

import io
import re
import zlib
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

from tests.explorer.corpora import (
    FORMULAS,
    MARKUP,
    build_corpus,
    build_markup_corpus,
    build_trend_corpus,
)
from tidyweights import explore
from tidyweights._explorer import limits

pytestmark = pytest.mark.slow

PETS = build_corpus()


@pytest.fixture(scope="module")
def page():
    return explore(PETS, "pet", "text", label=["doc", "author"])


def get_view(browser):
    """Return the set in the menu and in the heading, the word, the search and the listed words."""
    return (
        browser.get_text("#set :checked"),
        browser.get_text("[data-shows=set]"),
        browser.get_text("#word h2"),
        browser.find_element("#search").get_property("value"),
        browser.get_texts("#rows th"),
    )


def format_number(value):
    return f"{float(f'{value:.3g}'):,.10f}".rstrip("0").rstrip(".")


def format_cells(row):
    ratio, low, high = map(format_number, np.exp([row.log_odds_ratio, row.conf_low, row.conf_high]))
    interval = (
        f"at least {low}"
        if high == "inf"
        else f"at most {high}"
        if low == "0"
        else f"{low} to {high}"
    )
    shares = [int(100 * share + 0.5) for share in (row.unit_rate, row.unit_rate_other)]
    verdict = "▲ more" if row.keyness > 0 else "▼ less"
    return [
        *(row.word, str(row.n), format_number(1e4 * row.rate), format_number(1e4 * row.rate_other)),
        "{}% vs {}%".format(*shares),
        f"{ratio}× {interval}",
        "<0.001" if row.p_adjusted < 0.001 else f"{row.p_adjusted:.3f}",
        verdict if row.p_adjusted < 0.05 else "unclear",
    ]


def test_each_set_shows_the_numbers_of_the_table(browser, page):
    browser.open_page(page)
    assert np.isinf(page.table[["conf_low", "conf_high"]]).any().all()
    for pet, table in page.table.groupby("pet"):
        browser.click("#set option", pet)
        expected = [cell for row in table.itertuples() for cell in format_cells(row)]
        assert browser.get_texts("#rows tr > *") == expected
        row = table.iloc[0]
        assert browser.get_text("#word h2") == row.word
        assert "range, not adjusted: at least" in browser.get_text("#verdict")
        usage = f"Used {row.n} times, in {row.unit_rate:.0%} of these texts and 0% of the others."
        assert browser.get_text("#usage") == usage


def test_chart_thresholds_separate_the_verdicts(browser, page):
    browser.open_page(page)
    table = page.table.query("pet == 'cats'")
    upper, lower = browser.evaluate(
        "[...document.querySelectorAll('.threshold')].map((x) => x.y1.baseVal.value)"
    )
    signs = np.sign(table.keyness) * (table.p_adjusted < 0.05)
    for name, sign in {"more": 1, "unclear": 0, "less": -1}.items():
        path = browser.find_element(f".points .{name}").get_attribute("d")
        y = np.array(re.findall(r"M[\d.]+ ([\d.]+)", path), float)
        assert 0 < len(y) <= (signs == sign).sum()
        assert {*((y < upper).astype(int) - (y > lower))} == {sign}


def test_back_forward_reload_and_link_restore_the_state(browser, page):
    browser.open_page(page)
    views = [get_view(browser)]
    browser.click("#set option", "fish")
    views.append(get_view(browser))
    browser.search("own1")
    views.append(get_view(browser))
    browser.click("[data-sort=word] button")
    browser.click("#rows button", "own1ish")
    views.append(get_view(browser))
    assert [view[:3] for view in views[2:]] == [
        ("fish", "fish", "own1"),
        ("fish", "fish", "own1ish"),
    ]
    back, forward = browser.driver.back, browser.driver.forward
    for navigate, index in [(back, 2), (back, 2), (back, 1), (back, 0), (forward, 1), (forward, 2)]:
        navigate()
        browser.wait_until(lambda index=index: get_view(browser) == views[index])
    forward()
    forward()
    browser.driver.refresh()
    browser.wait_until_rendered()
    assert get_view(browser) == views[3]

    browser.click("#copy")
    assert browser.wait_until(lambda: browser.get_text("#status")) == "Link copied."
    browser.click("#search")
    browser.find_element("#search").send_keys("\ue009av")  # Ctrl+A, Ctrl+V
    link = get_view(browser)[3]
    assert link.endswith(".html#set=fish&word=own1ish&search=own1&sort=word")
    browser.open_page(page, link[link.index("#") :])
    assert get_view(browser) == views[3]
    assert browser.get_text("[aria-sort=ascending]") == "Word"


def test_unknown_state_falls_back_to_the_defaults(browser, page):
    browser.open_page(page, "#group=%&set=mice&sort=constructor")
    expected = page.table.query("pet == 'cats'").word.tolist()
    assert get_view(browser) == ("cats", "cats", expected[0], "", expected)


def test_sorting(browser, page):
    browser.open_page(page)
    table = page.table.query("pet == 'cats'").set_index("word", drop=False)
    for sort in ["word", "-n", "-rate_other", "-unit_rate", "p_adjusted", "-keyness"]:
        for is_descending in (sort[0] == "-", sort[0] != "-"):
            browser.click(f"[data-sort='{sort}'] button")
            values = table[sort.lstrip("-")]
            assert values[browser.get_texts("#rows th")].tolist() == sorted(
                values, reverse=is_descending
            )
        order = "descending" if is_descending else "ascending"
        assert browser.get_texts(f"[data-sort='{sort}'][aria-sort={order}]")


def test_search_ranks_and_folds(browser):
    text = "warfare award wars war embrace أسوأ łódź straße café we're were ışık, 很 差"
    df = pd.DataFrame({"s": [*"ab"] * 5, "t": [text, f"{text}, warfare, award"] * 5})
    browser.open_page(explore(df, "s", "t", ngram=(1, 2), examples=0), "#sort=word")
    expected = {
        "اسوأ": "أسوأ",
        "lodz": "łódź",
        "STRASSE": "straße",
        "很差": "很 差",
        "isik": "ışık",
    }
    expected |= {" Cafe ": "café", "were": "were", "“we’re”": "we're", '"War",': "war"}
    for query, word in expected.items():
        browser.search(query)
        assert browser.get_text("#word h2") == browser.get_texts("#rows th")[0] == word
    browser.search("race")
    assert (browser.get_text("#word h2"), browser.get_texts("#rates")) == ("race", [])
    assert browser.get_text("#verdict") == "Not tested: it occurs fewer than 5 times."
    assert "embrace" in browser.get_texts("#rows th")


def test_searched_word_survives_changes_of_set_and_group(browser):
    df = PETS.assign(
        text=PETS.text + np.where((PETS.era == "new") & (PETS.pet == "cats"), " ball", "")
    )
    page = explore(df, "pet", "text", by="era", reference="dogs")
    browser.open_page(page)
    browser.search("ball")
    first = get_view(browser)
    assert first == ("cats", "cats (era: new)", "ball", "ball", ["ball"])
    assert browser.get_texts("#word h3")[1:] == ["In cats (era: new)", "In dogs (era: new)"]
    browser.click("#set option", "fish")
    assert browser.get_text("#verdict").startswith("Never used in fish (era: new)")
    browser.click("#set option", "cats")
    assert get_view(browser) == first

    browser.click("#group option", "era: old")
    browser.search("ball")
    assert get_view(browser) == ("cats", "cats (era: old)", "ball", "ball", [])
    assert browser.get_text("#verdict").startswith("Not tested in era: old")
    browser.click("#verdict button", "cats (era: new)")
    assert get_view(browser) == first

    browser.search("own1")
    rate = page.table.query("era == 'new' and word == 'own1'").rate_other.iloc[0]
    assert browser.get_texts("#rates li") == ["cats0", f"dogs{format_number(1e4 * rate)}", "fish0"]


def test_chart_label_opens_passages(browser, page):
    browser.open_page(page)
    browser.click_at(".labels text", "own0ish")
    assert browser.get_text("#word h2") == browser.get_text("#rows [aria-current] th") == "own0ish"
    assert "adjusted p" in browser.get_text("#tooltip")
    browser.click("#rows button", "sleeps")
    rows = page.table.query("word == 'sleeps'").itertuples()
    assert {*browser.get_texts("#rates li")} == {x.pet + format_number(1e4 * x.rate) for x in rows}
    assert browser.get_texts("mark") == ["sleeps"] * 10
    for side, pets in {"#here": {"cats"}, "#elsewhere": {"dogs", "fish"}}.items():
        labels = [text.split(" · ") for text in browser.get_texts(f"{side} cite")]
        sources = PETS.set_index("doc").loc[[label[-2].removeprefix("doc: ") for label in labels]]
        assert {*sources.pet} == pets
        assert [label[-1] for label in labels] == [f"author: {x}" for x in sources.author]
        for passage, text in zip(
            browser.get_texts(f"{side} blockquote"), sources.text, strict=True
        ):
            assert passage.strip("…") in text
    browser.click("#rates button", "fish")
    assert get_view(browser)[:3] == ("fish", "fish", "sleeps")


def test_every_row_is_listed_and_downloaded(browser):
    texts = [" ".join(f"w{j}" for j in range(i, 3000)) for i in range(0, 60, 10)]
    page = explore(
        pd.DataFrame({"s": [-1, -1, -1, 2, 2, 2], "t": texts}), "s", "t", min_count=1, examples=0
    )
    browser.open_page(page)
    expected = page.table.query("s == 2").word.tolist()
    browser.click("#later")
    assert browser.get_texts("#rows th") == expected[:100]
    browser.press_keys("END")
    assert browser.get_text("#rows [aria-current] th") == expected[-1]
    row, scroller = map(browser.get_box, ("#rows [aria-current]", "#scroller"))
    assert scroller["top"] < row["top"] < scroller["bottom"]
    browser.click("#earlier")
    assert browser.get_texts("#rows th") == expected[-76:]

    content = browser.download_csv()
    assert content.startswith(b"\xef\xbb\xbf")
    finite = page.table.replace([np.inf, -np.inf], np.nan)
    actual = pd.read_csv(io.BytesIO(content))
    pd.testing.assert_frame_equal(actual, finite, check_dtype=False, rtol=1e-14, atol=0)


def test_page_says_when_rows_or_passages_are_limited(browser, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_COUNT", 40)
    monkeypatch.setattr(limits, "MAX_PASSAGE_COUNT", 1)
    browser.open_page(explore(PETS, "pet", "text"))
    assert browser.get_text("#download") == "Download CSV (40 of 45 rows, clear differences first)"
    assert browser.get_text("#no-passages").startswith("No passages")
    assert "The page holds" in browser.get_text("#totals")
    browser.search("zebra")
    assert "limit of rows" in browser.get_text("#verdict")


def test_keyboard_reaches_every_control(browser, page):
    browser.open_page(page)
    table = page.table.query("pet == 'dogs'")
    browser.evaluate("document.querySelector('#set').focus()")
    browser.press_keys("DOWN", "TAB", *"eats", "ENTER")
    assert get_view(browser)[:3] == ("dogs", "dogs", "eats")
    browser.press_keys(*["BACKSPACE"] * 4, "TAB", "TAB", "TAB", "HOME")
    assert browser.get_text("#word h2") == table.word.iloc[0]
    browser.press_keys(*["TAB"] * 4, "ENTER", *["TAB"] * 8, "END", "UP")
    assert browser.get_text("#word h2") == sorted(table.word)[-2]


def test_trend_has_a_chart_of_rates(browser):
    browser.open_page(explore(build_trend_corpus()[:12], "year", "text", trend=True))
    assert get_view(browser)[:3] == ("year 1908 to 1911", "year 1908 to 1911", "new")
    titles = browser.evaluate("[...document.querySelectorAll('#trend li')].map((x) => x.title)")
    assert titles == [f"{1900 + i}: {250 * i:,}" for i in range(12)]
    heights = [browser.get_box(f"#trend li:nth-child({i}) .bar")["height"] for i in (1, 2, 12)]
    assert heights == pytest.approx([0, heights[2] / 11, 71], abs=0.1)
    browser.click("#set option", "year 1900 to 1903")
    assert "Clearly falls with year" in browser.get_text("#verdict")


def test_search_finds_a_stem_by_another_form(browser):
    df = pd.DataFrame(
        {"s": [*"ab"] * 5, "t": ["pony pony", "ponies ran"] * 5, "k": [*"xxyyxxyyxx"]}
    )
    browser.open_page(explore(df, "s", "t", stem="english", strata="k"))
    browser.search("Ponies")
    assert (browser.get_text("#word h2"), browser.get_texts("#here mark")) == ("pony", ["ponies"])
    assert {*browser.get_texts("#elsewhere mark")} == {"pony"}


def test_dark_theme_and_print_style(browser, page):
    browser.open_page(page, "#word=eats")
    style = browser.find_element("#word").value_of_css_property
    background, text = (int(re.search(r"\d+", style(x))[0]) for x in ("background-color", "color"))
    assert background < 50 < 200 < text
    assert "Benjamini" in browser.get_text("#methods")
    pdf = b64decode(browser.driver.print_page())
    streams = re.findall(rb"stream\r?\n(x.*?)endstream", pdf, re.DOTALL)
    operators = b"".join(zlib.decompressobj().decompress(stream) for stream in streams)
    colors = np.array(re.findall(rb"([\d.]+) ([\d.]+) ([\d.]+) rg", operators), float)
    assert [0, 104, 165] in (255 * colors).round().tolist()  # The light theme's blue.
    # Selenium cannot emulate print media, so the print rules are applied to the screen.
    browser.evaluate("[...document.styleSheets[0].cssRules].at(-1).media.mediaText = 'all'")
    assert not any(browser.find_element(x).is_displayed() for x in ("#set", "#search", "#copy"))
    assert browser.get_box("#rows")["bottom"] <= browser.get_box("footer")["top"]
    assert browser.get_box("#elsewhere")["bottom"] <= browser.get_box("#rows")["top"]


@pytest.mark.parametrize("width", [320, 600])
def test_narrow_screen_cuts_off_nothing(browser, width):
    texts = ["我们今天在北京学习经济。", "نحن ندرس الاقتصاد في القاهرة اليوم."]
    prefix = "Strongly agree with the statement about the future of the "
    df = pd.DataFrame({"s": [prefix + "economy", prefix + "climate"] * 5, "t": texts * 5})
    browser.open_page(explore(df, "s", "t"), width=width)
    assert [text[-7:] for text in browser.get_texts("#set option") if len(text) < 32] == [
        "climate",
        "economy",
    ]
    browser.find_element("#search").send_keys("اقتصاد")
    if width < 500:
        assert 0 < browser.get_box("#matches")["top"] - browser.get_box("#search")["bottom"] < 20
    browser.click("#matches button" if width < 500 else "#rows button", "الاقتصاد")
    assert browser.get_texts("blockquote:dir(rtl)") == [texts[1]]
    assert browser.get_box("#word h2")["top"] < 800
    overflowing = """[...document.querySelectorAll('html, .card, .card > *, td, th, #rates li > *')]
        .filter((x) => x.scrollWidth > x.clientWidth + 1).map((x) => x.outerHTML.slice(0, 50))"""
    assert browser.evaluate(overflowing) == []


def test_set_without_a_baseline(browser):
    browser.open_page(explore(PETS.head(12), "pet", "text"))
    text = browser.get_text("main")
    assert "nothing to compare" in text
    assert not re.search("NaN|null|undefined", text)


def test_markup_stays_text_and_notebook_frames_are_independent(browser, page):
    df = build_markup_corpus()
    markup = explore(df, "=<b>set", "text", label="label", unit="<i>unit", pattern=r"\S+")
    browser.open_page(
        f"<meta charset=utf-8><body style=display:flex>{page._repr_html_()}{markup._repr_html_()}"
    )
    browser.enter_frame(0)
    browser.click("#set option", "fish")
    browser.search("eats")
    assert not browser.find_element("#copy").is_displayed()

    browser.enter_frame(1)
    assert browser.get_texts("#set option") == [MARKUP[0], FORMULAS[0]]
    assert {*browser.get_texts("#rows th")} == {*MARKUP, *FORMULAS, "plain"}
    for word in MARKUP:
        browser.click("#rows button", word)
        assert {browser.get_text("#word h2"), *browser.get_texts("mark")} == {word}
        assert browser.get_texts("blockquote") == [df.text[0]] * 2
        assert browser.get_text("#here cite") == f"label: {MARKUP[1]}"
    assert browser.get_text("title") == browser.get_text("h1") == "Words by =<b>set"
    assert browser.get_texts("img, b, i") == []
    table = pd.read_csv(io.BytesIO(browser.download_csv()))
    assert {*table["'=<b>set"]} == {MARKUP[0], "'=1+1"}
    assert {*table.word} == {*MARKUP, "plain", *(f"'{formula}" for formula in FORMULAS)}
    browser.enter_frame(0)
    assert get_view(browser)[:3] == ("fish", "fish", "eats")
