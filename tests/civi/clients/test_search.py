from contextlib import closing

import pytest

from civi.clients.search import ExaSearch, Hit, Results
from civi.errors import HaltingFault, ItemFault, TransientFault
from tests.standins import services as fake
from tests.standins.services import Exa, exa_error, page, results, script

KEY = "exa-test-key"
URL = "https://agency.example/fees"


@pytest.fixture
def server():
    with Exa(key=KEY) as server:
        yield server


@pytest.fixture
def exa(server):
    with closing(ExaSearch(KEY, server.url)) as exa:
        yield exa


def test_a_search_asks_for_only_what_is_shown(server, exa):
    server.respond = script(results(page(URL, "Fees\x00 are due", None), page(f"{URL}/2", None), f"{URL}/3"))
    found = exa.search("fees", count=2, characters=8, include_domains=["agency.example"])
    assert found == Results([Hit(URL, "", "Fees are"), Hit(f"{URL}/2", "A page", "")], 0.007)
    assert server.requests[0].body == {
        "query": "fees",
        "numResults": 2,
        "contents": {"text": {"maxCharacters": 8}},
        "includeDomains": ["agency.example"],
    }


def test_finding_nothing_is_a_result_and_a_missing_cost_is_unknown(server, exa):
    server.respond = script(results(cost=None))
    assert exa.search("fees", count=5, characters=10) == Results([], None)


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        *[(exa_error(status, KEY), ItemFault) for status in (400, 422)],
        *[(exa_error(status, KEY), HaltingFault) for status in (401, 402, 403, 404)],
        *[(exa_error(status, KEY), TransientFault) for status in (200, 408, 429, 500, 503)],
        (results() | {"error": "Index unavailable"}, TransientFault),
        ({"requestId": "r"}, TransientFault),
        ({"results": None}, TransientFault),
        ({"results": [{"title": "No address"}]}, TransientFault),
        (fake.prohibited_query(), ItemFault),
        (fake.endless(), ItemFault),
        (fake.endless(compressed=True), ItemFault),
        (fake.html(), TransientFault),
        (fake.broken_json(), TransientFault),
        (fake.hang_up(), TransientFault),
    ],
)
def test_an_outage_is_never_an_empty_result(server, exa, response, kind):
    server.respond = script(response)
    with pytest.raises(kind) as caught:
        exa.search("fees", count=5, characters=10)
    assert KEY not in str(caught.value)
    assert len(server.requests) == 1


def test_a_rate_limit_passes_on_its_wait(server, exa):
    server.respond = script(exa_error(429, retry_after=3))
    with pytest.raises(TransientFault) as caught:
        exa.search("fees", count=5, characters=10)
    assert (caught.value.retry_after, caught.value.throttled) == (3, True)


def test_a_dripped_reply_ends_at_the_deadline(server):
    server.respond = script(fake.dripped(results(URL), 30))
    with closing(ExaSearch(KEY, server.url, deadline=0.1)) as exa, pytest.raises(TransientFault, match="in time"):
        exa.search("fees", count=5, characters=10)


def test_each_request_waits_its_turn_and_all_share_a_connection(server):
    sent_before = []
    with closing(ExaSearch(KEY, server.url, wait_turn=lambda: sent_before.append(len(server.requests)))) as exa:
        exa.search("fees", count=5, characters=10)
        exa.contents(URL)
    assert sent_before == [0, 1]
    assert server.connections == 1


def test_nothing_is_sent_without_a_key_or_a_query(server, exa):
    with pytest.raises(HaltingFault, match="EXA_API_KEY"):
        ExaSearch("", server.url)
    with pytest.raises(ItemFault, match="empty"):
        exa.search(" ", count=5, characters=10)
    assert server.requests == []


def test_contents_are_the_whole_page(server, exa):
    server.respond = script(results(page(URL, "x" * 200_000)))
    assert exa.contents(URL) == Hit(URL, "A page", "x" * 200_000)
    assert server.requests[0].body == {"urls": [URL], "text": True}


@pytest.mark.parametrize(("tag", "kind"), [("CRAWL_NOT_FOUND", ItemFault), ("CRAWL_TIMEOUT", TransientFault)])
def test_a_page_that_exa_could_not_crawl_is_a_fault(server, exa, tag, kind):
    server.respond = script(fake.crawl_failure(URL, tag))
    with pytest.raises(kind, match=tag):
        exa.contents(URL)
