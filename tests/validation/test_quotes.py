from hypothesis import given, settings
from hypothesis import strategies as st

from civi.text import normalise_space
from validation.quotes import locate, missing_quotes

TEXT = "🙂 Fees\r\nThe fee is\u00a0$50.\n\nBring:\nyour card\ta photo"


def test_only_white_space_is_forgiven():
    assert missing_quotes([" fee  is $50. Bring: your card a\nphoto"], TEXT) == []
    wrong = ["fee is 50%", "the fee", "feeis", "", " \u00a0"]
    assert missing_quotes(wrong, TEXT) == wrong


def test_spans_point_into_the_original_text_and_keep_their_quotes_numbers():
    spans = locate(["ee is $5", "absent", "", "Bring: your"], TEXT)
    assert [(TEXT[start:end], number) for start, end, number in spans] == [("ee is\u00a0$5", 1), ("Bring:\nyour", 4)]


@settings(derandomize=True, deadline=None)
@given(st.text("ab🙂 \r\n\u00a0\x1f\u2003", max_size=30), st.integers(0, 30), st.integers(0, 30))
def test_any_slice_of_the_text_is_located(text, first, last):
    quote = text[first:last]
    found = [normalise_space(text[start:end]) for start, end, _ in locate([quote], text)]
    assert found == ([normalise_space(quote)] if quote.strip() else [])
