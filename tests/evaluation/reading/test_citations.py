import pytest

from evaluation.reading.citations import cited_urls

PAGE = "https://www.canada.ca/en/services/benefits.html"


@pytest.mark.parametrize(
    "reply",
    [
        f"See {PAGE}.",
        f"See {PAGE}, then apply.",
        f"(see {PAGE})",
        f"(see {PAGE}).",
        f"<{PAGE}>",
        f"**{PAGE}**.",
        f"_{PAGE}_",
        f"`{PAGE}`",
        f"[{PAGE}]",
        f"{PAGE}[1]",
        f"“{PAGE}”",
        f"{PAGE}—the official page",
        f"|{PAGE}|",
        f"[Benefits]({PAGE})",
        f'[Benefits]({PAGE} "Title")',
        f"([Benefits](<{PAGE}>))",
        f"[[1]]({PAGE})",
        f"[{PAGE}]({PAGE})",
        f"[https://www.canada.ca/en/…]({PAGE})",
        f'<a href="{PAGE}">Benefits</a>',
        f'{{"sources": ["{PAGE}"]}}',
        f"<think>Try https://example.org/</think>{PAGE}",
        f"Try https://example.org/</think>{PAGE}<think>Or https://example.com/",
    ],
)
def test_a_url_is_read_without_its_surroundings(reply):
    assert cited_urls(reply) == [PAGE]


@pytest.mark.parametrize(
    "url", ["https://example.org/wiki/Visa_(document)", "https://example.org/a?b=1,2&c[]=x#d", "https://example.org/é"]
)
def test_a_url_keeps_its_own_punctuation(url):
    assert cited_urls(f"[page]({url})") == cited_urls(f"(see {url}.)") == [url]


def test_markdown_escapes_are_dropped():
    assert cited_urls(r"https://example.org/tax\_rates") == ["https://example.org/tax_rates"]


def test_urls_joined_by_punctuation_are_separate():
    assert cited_urls(f"{PAGE},https://example.org/a;https://example.org/b") == [
        PAGE,
        "https://example.org/a",
        "https://example.org/b",
    ]


def test_each_page_counts_once_in_order_with_annotations_last():
    reply = f"https://example.org/b then {PAGE} and {PAGE}?utm_source=chat#top"
    annotations = ["http://example.org/b/", "", "https://example.org/a"]
    assert cited_urls(reply, annotations) == ["https://example.org/b", PAGE, "https://example.org/a"]


@pytest.mark.parametrize("reply", ["", "canada.ca has it", "It starts with https://.", "https://..."])
def test_a_reply_may_cite_nothing(reply):
    assert cited_urls(reply) == []


def test_a_malformed_address_does_not_hide_the_others():
    assert cited_urls(f"https://example.org:port/ and {PAGE}", ["http://[broken"])[1] == PAGE
