"""Fetching pages politely: under an honest name, within robots.txt, and gently on each site."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from protego import Protego

from civi.addresses import checked_url, host_of
from civi.clients.fetch_faults import FetchFailed, status_fault
from civi.clients.private_networks import check_public
from civi.errors import Refused
from civi.text import clean

if TYPE_CHECKING:
    import httpx2

    from civi.clients._connection import Connection


ROBOT_NAME = "CIVI"
USER_AGENT = f"{ROBOT_NAME}/0.1 (research on access to government information; saves pages that a curator listed)"
MAX_BYTES = 20_000_000
MAX_REDIRECTS = 10
REQUESTS_PER_SITE = 2
MAX_CRAWL_DELAY = 10.0
ROBOTS_LIFETIME = 3600.0
ROBOTS_MAX_BYTES = 512_000  # RFC 9309 lets a crawler ignore the rest.

_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "text/html,application/xhtml+xml,application/pdf,text/plain;q=0.9,*/*;q=0.5",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True)
class Fetched:
    url: str
    final_url: str
    media_type: str
    charset: str
    headers: dict[str, str]  # Names are in lower case; cookies are left out.
    content: bytes


@dataclass
class _Robots:
    text: str
    rules: Protego
    read_at: float
    fault: FetchFailed | None = None


@dataclass
class _Origin:
    lock: threading.Lock = field(default_factory=threading.Lock)
    robots: _Robots | None = None


@dataclass
class _Pace:
    slots: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(REQUESTS_PER_SITE))
    turn: threading.Lock = field(default_factory=threading.Lock)
    last_start: float = float("-inf")


class Fetcher:
    """The client that fetches web pages.

    Safe to share between threads. It never retries.

    `deadline` bounds the seconds that a page and its redirects spend on the network. Waiting for a turn at a busy
    site does not count, and robots.txt has a deadline of its own.
    """

    def __init__(self, *, allow_hosts: Iterable[str] = (), deadline: float = 30.0, max_bytes: int = MAX_BYTES) -> None:
        self._allowed = {host_of(host) or host_of(f"[{host}]") for host in allow_hosts} - {""}
        self._deadline = deadline
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._origins: dict[str, _Origin] = {}
        self._paces: dict[bytes, _Pace] = {}
        self._under_way: set[Connection] = set()

    def get(self, url: str) -> Fetched:
        response = self._follow(_target(url), is_page=True)
        headers = {name: clean(value) for name, value in response.headers.items() if name != "set-cookie"}
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        return Fetched(url, str(response.url), media_type, response.charset_encoding or "", headers, response.content)

    def robots(self, url: str) -> str:
        """The site’s robots.txt, or "" if it has none. Raises `FetchFailed` if the site cannot say which."""
        return self._robots(_target(url)).text

    def close(self) -> None:
        """Fetches that are waiting or under way fail at once, as passing faults."""
        with self._lock:
            self._closed.set()
            while self._under_way:
                self._under_way.pop().abort()

    def _follow(self, target: httpx2.URL, *, is_page: bool) -> httpx2.Response:
        import httpx2

        # Some sites redirect until their cookie comes back.
        cookies = httpx2.Cookies()
        seconds_left = self._deadline
        for _ in range(MAX_REDIRECTS + 1):
            delay = self._permission(target) if is_page else 0.0
            request = httpx2.Request("GET", target, headers=_HEADERS, cookies=cookies)
            with self._turn(target, delay):
                started = time.monotonic()
                response = self._send(request, seconds_left, self._max_bytes if is_page else MAX_BYTES)
                seconds_left = max(seconds_left - (time.monotonic() - started), 0.001)
            if not response.has_redirect_location:
                if fault := status_fault(response.status_code, response.headers):
                    raise fault
                return response
            cookies.extract_cookies(response)
            target = _target(response.headers["location"], base=str(target))
        raise FetchFailed("redirect-loop", f"The site redirected more than {MAX_REDIRECTS} times.")

    def _send(self, request: httpx2.Request, seconds: float, max_bytes: int) -> httpx2.Response:
        """A connection serves one request, so every request has its address checked and can be cut off alone."""
        import httpx2

        from civi.clients._connection import Connection

        host = request.url.raw_host.decode("ascii")
        exempt = host_of(str(request.url)) in self._allowed
        connection = Connection(request.url, max_bytes=max_bytes, check=None if exempt else partial(check_public, host))
        with self._lock:
            if self._closed.is_set():
                raise _stopped()
            self._under_way.add(connection)
        try:
            with closing(connection):
                response = connection.send(request, seconds, read_errors=False)
        except httpx2.HTTPError as error:
            raise (_stopped() if self._closed.is_set() else _explained(error, host)) from None
        finally:
            with self._lock:
                self._under_way.discard(connection)
        # An aborted body of no stated length looks whole.
        if self._closed.is_set():
            raise _stopped()
        return response

    @contextmanager
    def _turn(self, target: httpx2.URL, delay: float) -> Iterator[None]:
        with self._lock:
            pace = self._paces.setdefault(target.netloc, _Pace())
        with pace.slots:
            with pace.turn:
                self._closed.wait(max(pace.last_start + delay - time.monotonic(), 0))
                if delay:
                    pace.last_start = time.monotonic()
            yield

    def _permission(self, target: httpx2.URL) -> float:
        """The seconds to leave between requests, if robots.txt allows this one."""
        rules = self._robots(target).rules
        if not rules.can_fetch(str(target), ROBOT_NAME):
            raise FetchFailed("robots", f"The robots.txt of {target.host} asks programs not to fetch this page.")
        return min(rules.crawl_delay(ROBOT_NAME) or 0.0, MAX_CRAWL_DELAY)

    def _robots(self, target: httpx2.URL) -> _Robots:
        address = target.join("/robots.txt")
        asked_at = time.monotonic()
        with self._lock:
            origin = self._origins.setdefault(str(address), _Origin())
        with origin.lock:
            robots = origin.robots
            # A failure answers only those who were already waiting: they need not each time out in turn.
            if robots is None or robots.read_at + (0 if robots.fault else ROBOTS_LIFETIME) < asked_at:
                robots = origin.robots = self._read_robots(address)
        if fault := robots.fault:
            raise FetchFailed(fault.reason, str(fault), passing=fault.passing, retry_after=fault.retry_after)
        return robots

    def _read_robots(self, address: httpx2.URL) -> _Robots:
        text, fault = "", None
        try:
            content = self._follow(address, is_page=False).content
            text = clean(content[:ROBOTS_MAX_BYTES].decode("utf-8-sig", "replace"))
        except FetchFailed as error:
            # RFC 9309: a file that is missing or withheld allows everything, but an outage allows nothing.
            if error.reason == "server-error":
                message = f"The site’s robots.txt could not be read. {error}"
                fault = FetchFailed(error.reason, message, passing=True, retry_after=error.retry_after)
            elif error.passing or error.reason in ("private-address", "certificate"):
                fault = error
        if text.lstrip().startswith("<"):
            text = ""  # Many sites answer any unknown path with a page.
        return _Robots(text, Protego.parse(text), time.monotonic(), fault)


def _target(url: str, *, base: str = "") -> httpx2.URL:
    import httpx2

    try:
        target = httpx2.URL(checked_url(urljoin(base, url))).copy_with(fragment=None)
        _ = target.host  # Malformed Punycode shows only when it is decoded.
    except (Refused, ValueError, httpx2.InvalidURL) as error:
        what = "The site redirected to an address that" if base else "This address"
        raise FetchFailed("bad-address", f"{what} cannot be fetched. {error}") from error
    return target


def _stopped() -> FetchFailed:
    return FetchFailed("stopped", "Fetching was stopped before the page arrived.", passing=True)


def _explained(error: Exception, host: str) -> FetchFailed:
    import httpx2

    from civi.clients._connection import TooLarge, UnknownCompression

    if isinstance(error, httpx2.TimeoutException):
        return FetchFailed("timed-out", f"{host} took too long to answer.", passing=True)
    if isinstance(error, TooLarge):
        return FetchFailed("too-large", f"The page is {error}.")
    if isinstance(error, UnknownCompression):
        return FetchFailed("bad-response", f"The page cannot be read. {error}")
    if isinstance(error, httpx2.DecodingError):
        return FetchFailed("bad-response", "The page arrived damaged or cut short.", passing=True)
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return FetchFailed("certificate", f"The security certificate of {host} could not be verified.")
    if isinstance(error.__cause__, socket.gaierror):
        return FetchFailed("unreachable", f"No site named {host} could be found.", passing=True)
    return FetchFailed("unreachable", f"The connection to {host} failed: {error}", passing=True)
