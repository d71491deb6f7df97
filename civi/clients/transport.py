"""The HTTP client under both SDKs: cheap with many threads, and with a deadline on the whole call.

It imports the HTTP library, so import it only when a client is made.
"""

import socket
import threading
import time
import urllib.request
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from ssl import SSLContext
from typing import Any, cast

import httpx2

from civi.addresses import is_local

CONNECT_SECONDS = 15.0


class DeadlineClient(httpx2.Client):
    """Talks to one server, reads each reply whole, and follows no redirect (a key must not travel on).

    The library's own pool inspects every connection, under one lock, at the start and end of each request. Here a
    call borrows a pool of its own from a stack, so 64 threads cost no more per call than one.
    """

    def __init__(self, base_url: str, *, deadline: float) -> None:
        super().__init__(transport=httpx2.BaseTransport(), trust_env=False)
        self._deadline = deadline
        self._proxy = _proxy_for(httpx2.URL(base_url))
        self._tls = _tls()
        self._idle: deque[httpx2.HTTPTransport] = deque()

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """Skips the merging of cookies and defaults, of which there are none, and the SDK's telemetry headers."""
        headers = [pair for pair in parts["headers"] if not pair[0].startswith("x-stainless")]
        headers.append(("accept-encoding", "gzip"))
        return httpx2.Request(method, url, headers=headers, content=parts.get("content"))

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        ends = time.monotonic() + self._deadline
        timeouts = dict.fromkeys(("read", "write", "pool"), self._deadline)
        request.extensions["timeout"] = timeouts
        timeouts["connect"] = min(CONNECT_SECONDS, self._deadline)
        try:
            lane = self._idle.pop()
        except IndexError:
            lane = httpx2.HTTPTransport(verify=self._tls, proxy=self._proxy)
        try:
            response = lane.handle_request(request)
            timeouts["read"] = max(ends - time.monotonic(), 0.001)
            response.request = request
            response.stream = _TimedBody(response, ends)
            try:
                response.read()
            finally:
                response.close()
            return response
        finally:
            self._idle.append(lane)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


class _TimedBody(httpx2.SyncByteStream):
    """A time-out only limits silence, so a body that comes in drips is ended by shutting its socket."""

    def __init__(self, response: httpx2.Response, ends: float) -> None:
        self._body = cast(httpx2.SyncByteStream, response.stream)
        self._connection = response.extensions["network_stream"]
        self._length = response.headers.get("content-length")
        self._ends = ends
        self._cut = False

    def __iter__(self) -> Iterator[bytes]:
        alarm = None
        try:
            for chunk in self._body:
                # A body that arrives in one piece needs no timer thread.
                if alarm is None and str(len(chunk)) != self._length:
                    alarm = threading.Timer(self._ends - time.monotonic(), self._cut_off)
                    alarm.daemon = True
                    alarm.start()
                yield chunk
        except httpx2.TransportError:
            if not self._cut:
                raise
        finally:
            if alarm:
                alarm.cancel()
        if self._cut:
            raise httpx2.ReadTimeout("The deadline passed.")

    def _cut_off(self) -> None:
        self._cut = True
        with suppress(OSError):
            # The plain socket's method: the TLS one would also drop state that the reading thread is using.
            socket.socket.shutdown(self._connection.get_extra_info("socket"), socket.SHUT_RDWR)

    def close(self) -> None:
        self._body.close()


@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


def _proxy_for(url: httpx2.URL) -> str | None:
    if is_local(str(url)) or urllib.request.proxy_bypass(url.host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
