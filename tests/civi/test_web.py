import gzip
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from civi.clients import web
from civi.clients.fetch_faults import FetchFailed
from civi.clients.private_networks import is_public
from civi.clients.web import Fetcher
from tests.standins.web import Reply, Site


@pytest.fixture
def site():
    with Site({"/page": "Fees"}) as site:
        yield site


def fetcher(**options):
    return Fetcher(allow_hosts=[Site.host], **options)


def failure(client, url):
    with pytest.raises(FetchFailed) as caught:
        client.get(url)
    return caught.value


def test_a_page_is_fetched_through_redirects_under_an_honest_name(site):
    site["/old"] = Reply(redirect="new#top", headers={"Set-Cookie": "seen=1"})
    site["/new"] = Reply(
        gzip.compress(b"caf\xe9"),
        content_type="Text/HTML; charset=windows-1252",
        headers={"Content-Encoding": "gzip", "X-Robots-Tag": "noai"},
    )
    page = fetcher().get(site.url("/old"))
    assert (page.url, page.final_url) == (site.url("/old"), site.url("/new"))
    assert (page.media_type, page.charset, page.content) == ("text/html", "windows-1252", b"caf\xe9")
    assert page.headers["x-robots-tag"] == "noai"
    assert site.paths == ["/robots.txt", "/old", "/new"]
    assert site.requests[-1].headers["user-agent"].startswith("CIVI/")
    assert site.requests[-1].headers["cookie"] == "seen=1"


@pytest.mark.parametrize(
    ("reply", "reason", "passing"),
    [
        (Reply(status=404), "not-found", False),
        (Reply(status=403), "blocked", False),
        (Reply(status=503, headers={"cf-mitigated": "challenge"}), "blocked", False),
        (Reply(status=429), "rate-limited", True),
        (Reply(status=500), "server-error", True),
        (Reply(status=204), "bad-response", False),
        (Reply(redirect="/page"), "redirect-loop", False),
        (Reply(redirect="mailto:clerk@city.example"), "bad-address", False),
        (Reply(redirect="http://["), "bad-address", False),
        (Reply(b"x" * 2001), "too-large", False),
        (Reply(gzip.compress(b"x" * 100_000), headers={"Content-Encoding": "gzip"}), "too-large", False),
        (Reply(gzip.compress(b"Fees")[:-9], headers={"Content-Encoding": "gzip"}), "bad-response", True),
        (Reply(b"cut", headers={"Content-Length": 9, "Connection": "close"}), "unreachable", True),
    ],
)
def test_a_failure_says_why_and_whether_to_try_again(site, reply, reason, passing):
    site["/page"] = reply
    fault = failure(fetcher(max_bytes=2000), site.url("/page"))
    assert (fault.reason, fault.passing) == (reason, passing)


@pytest.mark.parametrize("padding", [b"", b"\n\0"])
def test_every_member_of_a_gzip_body_is_read_within_the_limit(site, padding):
    members = [b"Fees ", b"", b"x" * 3_000_000, b" are due"]
    site["/page"] = Reply(b"".join(map(gzip.compress, members)) + padding, headers={"Content-Encoding": "gzip"})
    assert fetcher().get(site.url("/page")).content == b"".join(members)
    assert failure(fetcher(max_bytes=3_000_010), site.url("/page")).reason == "too-large"


def test_a_name_look_up_that_hangs_ends_at_the_deadline(site, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: released.wait(20) and [])
    assert failure(fetcher(deadline=0.1), site.url("/page")).reason == "timed-out"
    released.set()


def test_retry_after_is_passed_on_and_nothing_is_retried(site):
    site["/page"] = Reply(status=429, headers={"Retry-After": "7"})
    assert failure(fetcher(), site.url("/page")).retry_after == 7
    assert site.paths.count("/page") == 1


@pytest.mark.parametrize("slowness", [{"delay": 20}, {"drip": 0.05}, {"drip_headers": 0.05}])
def test_the_deadline_covers_the_whole_response(site, slowness):
    site["/page"] = Reply("x" * 400, **slowness)
    fault = failure(fetcher(deadline=0.3), site.url("/page"))
    assert (fault.reason, fault.passing) == ("timed-out", True)


def test_robots_txt_is_read_once_and_obeyed_on_every_hop(site):
    site["/robots.txt"] = rules = "User-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nDisallow: /private"
    site["/old"] = Reply(redirect="/private/page")
    client = fetcher()
    assert client.get(site.url("/page")).content == b"Fees"
    assert failure(client, site.url("/old")).reason == "robots"
    assert client.robots(site.url("/any?x=1")) == rules
    assert site.paths == ["/robots.txt", "/page", "/old"]


@pytest.mark.parametrize("reply", [Reply(status=404), Reply(status=403), Reply("<html>Home</html>")])
def test_a_site_without_robots_txt_has_no_rules(site, reply):
    site["/robots.txt"] = reply
    assert fetcher().robots(site.url()) == ""


def test_an_outage_of_robots_txt_holds_the_page_back_and_is_not_remembered(site):
    site["/robots.txt"] = [Reply(status=503), ""]
    client = fetcher()
    assert failure(client, site.url("/page")).passing
    assert client.get(site.url("/page")).content == b"Fees"
    assert site.paths == ["/robots.txt", "/robots.txt", "/page"]


def test_a_site_gets_at_most_two_requests_at_once(site):
    site["/page"] = Reply("Fees", delay=0.05)
    with ThreadPoolExecutor(8) as pool:
        assert len(list(pool.map(fetcher().get, [site.url("/page")] * 8))) == 8
    assert site.most_at_once <= 2
    assert site.paths.count("/robots.txt") == 1


def test_crawl_delay_is_kept_within_a_bound(site, monkeypatch):
    monkeypatch.setattr(web, "MAX_CRAWL_DELAY", 0.2)
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 86400"
    client = fetcher()
    client.get(site.url("/page"))
    client.get(site.url("/page"))
    assert site.requests[-1].at - site.requests[0].at >= 0.2


def test_closing_stops_fetches(site):
    site["/page"] = Reply(delay=20)
    client = fetcher()
    client.robots(site.url())
    with ThreadPoolExecutor(3) as pool:
        faults = [pool.submit(failure, client, site.url("/page")) for _ in range(3)]
        client.close()
        assert {fault.result().reason for fault in faults} == {"stopped"}


def test_loopback_is_refused_unless_listed(site):
    assert failure(Fetcher(), site.url("/page")).reason == "private-address"
    assert site.requests == []


def test_a_redirect_to_an_unlisted_private_host_is_refused(site):
    site["/old"] = Reply(redirect=f"http://localhost:{site.port}/page")
    assert failure(fetcher(), site.url("/old")).reason == "private-address"
    assert site.paths == ["/robots.txt", "/old"]


def test_the_address_connected_to_is_checked_whatever_the_first_look_up_said(site, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, port, *a, **k: look_up(host, port, *a, **k) if port else [])
    assert failure(Fetcher(), site.url("/page")).reason == "private-address"
    assert site.requests == []


def test_private_ranges_are_told_from_public_ones():
    private = ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0"]
    private += ["224.0.0.1", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1"]
    private += ["2002:a00:1::", "::10.0.0.1"]
    public = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
    assert [address for address in private + public if is_public(address)] == public
