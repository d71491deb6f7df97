from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pytest

from civi.clients.engines import BraveSearch, SearxngSearch, TavilySearch
from civi.clients.search import Hit
from civi.errors import HaltingFault, ItemFault, TransientFault
from tests.standins.services import Response, html, script
from tests.standins.systems import JsonApi

KEY, URL = "a-key-that-is-long-enough-to-hide", "https://agency.example/fees"


def search(engine, *responses, query="permit fee", count=2, **where):
    with JsonApi(script(*responses)) as api, closing(engine(key=KEY, url=api.url)) as client:
        return client.search(query, count=count, characters=20, **where), api.requests


def sent(request):
    parts = urlsplit(request.path)
    return parts.path, dict(parse_qsl(parts.query))


def test_searxng_is_asked_for_json_and_a_query_cannot_choose_its_engines():
    pages = [{"url": f"{URL}/{number}", "title": "Fees", "content": "x" * 30} for number in range(5)]
    found, [request] = search(SearxngSearch, {"results": pages}, query="!!g fee :de a&b", country="ca", language="fr")
    assert sent(request) == ("/search", {"q": "g fee de a&b", "format": "json", "language": "fr-CA"})
    assert found.hits == [Hit(f"{URL}/{number}", "Fees", "x" * 20) for number in range(2)] and found.cost == 0


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, {}),
        ({"country": "BR", "language": "pt"}, {"country": "BR", "search_lang": "pt-br"}),
        ({"country": "JP", "language": "ja"}, {"country": "JP", "search_lang": "jp"}),
        ({"country": "KE", "language": "sw"}, {"country": "ALL"}),
    ],
)
def test_brave_is_asked_within_its_limits(where, expected):
    page = {"url": URL, "title": "Fees", "description": "<strong>A</strong> &amp; B", "extra_snippets": ["C"]}
    found, [request] = search(BraveSearch, {"web": {"results": [page]}}, query="fee " * 60, count=50, **where)
    fixed = {"q": " ".join(["fee"] * 50), "count": "20", "extra_snippets": "true", "text_decorations": "false"}
    assert sent(request) == ("/res/v1/web/search", fixed | expected)
    assert request.headers["x-subscription-token"] == KEY
    assert found.hits == [Hit(URL, "Fees", "A & B\nC")] and found.cost is None


def test_tavily_gives_a_pages_text_and_goes_on_without_a_country_that_it_rejects():
    pages = [{"url": URL, "content": "Short", "raw_content": "Whole"}, {"url": URL, "content": "Short"}]
    rejection = Response({"detail": {"error": "Invalid country"}}, 400)
    found, (first, second) = search(TavilySearch, rejection, {"results": pages}, country="KR", language="ko-KR")
    assert (first.method, first.path, first.headers["authorization"]) == ("POST", "/search", f"Bearer {KEY}")
    assert first.body == second.body | {"country": "south korea"} and second.body["language"] == "ko"
    assert [hit.text for hit in found.hits] == ["Whole", "Short"]


@pytest.mark.parametrize(
    ("engine", "reply"),
    [(SearxngSearch, {"results": []}), (BraveSearch, {"type": "search"}), (TavilySearch, {"results": []})],
)
def test_finding_nothing_is_no_fault(engine, reply):
    assert search(engine, reply)[0].hits == []


@pytest.mark.parametrize(
    ("engine", "reply", "fault", "words"),
    [
        (SearxngSearch, html(403), HaltingFault, "search.formats"),
        (SearxngSearch, html(), TransientFault, "SEARXNG_URL"),
        (SearxngSearch, {"results": [], "unresponsive_engines": [["one", "CAPTCHA"]]}, TransientFault, "one: CAPTCHA"),
        (BraveSearch, Response({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422), HaltingFault, "BRAVE_API_KEY"),
        (BraveSearch, Response({"error": {"code": "QUOTA_LIMITED"}}, 429), HaltingFault, "is spent"),
        (BraveSearch, Response({"error": {"code": "RATE_LIMITED"}}, 429), TransientFault, "limiting"),
        (BraveSearch, {}, TransientFault, "cannot be used"),
        (TavilySearch, Response({"detail": {"error": f"Bad key {KEY}"}}, 401), HaltingFault, "TAVILY_API_KEY"),
        (TavilySearch, Response({}, 432), HaltingFault, "limit"),
        (TavilySearch, Response({}, 400), ItemFault, "rejected"),
        (TavilySearch, {"results": [{"title": "No address"}]}, TransientFault, "cannot be used"),
    ],
)
def test_an_outage_is_never_an_empty_list(engine, reply, fault, words):
    with pytest.raises(fault, match=words) as raised:
        search(engine, reply)
    assert KEY not in str(raised.value)
