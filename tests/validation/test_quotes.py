import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from civi.text import normalise_space
from evaluation.arise import evidence_shown
from validation.checks import quote_fault
from validation.quotes import locate, missing_quotes

TEXT = "🙂 Fees\r\nThe fee is\u00a0$50.\n\nBring:\nyour card\ta photo"


def test_only_white_space_is_forgiven():
    assert missing_quotes([" fee  is $50. Bring: your card a\nphoto"], TEXT) == []
    wrong = ["fee is 50%", "the fee", "feeis", "", " \u00a0"]
    assert missing_quotes(wrong, TEXT) == wrong


def test_spans_point_into_the_original_text_and_keep_their_quotes_numbers():
    spans = locate(["fee is $50", "absent", "", "Bring: your"], TEXT)
    assert [(TEXT[start:end], number) for start, end, number in spans] == [("fee is\u00a0$50", 1), ("Bring:\nyour", 4)]


@settings(derandomize=True, deadline=None)
@given(st.text("市民🙂 \r\n\t\u00a0\x1f\u2003", max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_any_slice_of_a_text_without_word_ends_is_located(text, first, last):
    quote = text[first:last]
    found = [normalise_space(text[start:end]) for start, end, _ in locate([quote], text)]
    assert found == ([normalise_space(quote)] if quote.strip() else [])


def split(marked):
    """The quote between the bars, and the text without them."""
    return marked.split("|")[1], marked.replace("|", "")


@pytest.mark.parametrize(
    "marked",
    [
        *("It |costs $50|0.", "|$50|.75", "|$50.|75", "|$50|,000", "|50| 000 $", "$1,|500 a year|", "|$50|k"),
        *("1|5 days|", "5-|10 days|", "|up to 50|%", "at -|5 degrees|", "|at 9|:30", "|1|½ hours", "|below 10|⁶"),
        *("|up to $5| million", "|within 1| 1/2 hours"),
        *("il|legal parking|", "non-|refundable|", "You |can|’t", "|caf|é", "|Сбор|ы", "|कर|ें"),
        *("|手数料は40|0円", "|费用为50|万元", "|三十|五日内", "|５０|０円", "|ค่าธรรมเนียม 50|0 บาท"),
    ],
)
def test_a_quote_that_cuts_a_word_or_figure_is_nowhere_found(marked):
    quote, text = split(marked)
    assert missing_quotes([quote], text) == [quote]
    assert locate([quote], text) == []
    assert evidence_shown([quote], [text]) is False
    assert "inside a word or figure" in quote_fault(quotes=[quote], text=text)


@pytest.mark.parametrize(
    "marked",
    [
        *("It |costs $50|.", "|$50|, or less", "(|$50|)", "|costs $45|¹", "|$10|²", "|Dog $50|\t100", "|$50|\n200"),
        *("l’|avis|", "the |owner|’s dog", "首次|申领不收|取费用", "|手数料は400|円です", "|5000원|입니다"),
        "It costs $500. It |costs $50| online.",
    ],
)
def test_a_whole_quote_is_marked_where_it_is_whole(marked):
    quote, text = split(marked)
    assert locate([quote], text) == [(marked.index("|"), marked.rindex("|") - 1, 1)]
    assert evidence_shown([quote], [text])
