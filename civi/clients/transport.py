"""The HTTP client under both SDKs. It imports the HTTP library, so import it only when a client is made."""

from collections import deque
from contextlib import suppress
from typing import Any

import httpx2

from civi.clients._connection import Connection


class DeadlineClient(httpx2.Client):
    """Talks to one server, reads each reply whole, and follows no redirect (a key must not travel on).

    The library's own pool inspects every connection, under one lock, at the start and end of each request. Here a
    call borrows a connection from a stack, so 64 threads cost no more per call than one.
    """

    def __init__(self, base_url: str, *, deadline: float, max_bytes: int = 20_000_000) -> None:
        super().__init__(transport=httpx2.BaseTransport(), trust_env=False)
        self._deadline, self._max_bytes = deadline, max_bytes
        self._url = httpx2.URL(base_url)
        self._idle: deque[Connection] = deque()

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """Skips the merging of cookies and defaults, of which there are none, and the SDK's telemetry headers."""
        headers = [pair for pair in parts["headers"] if not pair[0].startswith("x-stainless")]
        headers.append(("accept-encoding", "gzip"))
        return httpx2.Request(method, url, headers=headers, content=parts.get("content"))

    def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = Connection(self._url, max_bytes=self._max_bytes)
        try:
            return connection.send(request, self._deadline)
        finally:
            self._idle.append(connection)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
