"""One guarded request over a caller's httpx transport, as the fetcher made them in 0.1."""

from __future__ import annotations

import socket
import threading
import zlib
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from civi.clients.fetch_faults import FetchFailed
from civi.clients.private_networks import is_public

if TYPE_CHECKING:
    import httpx


class Exchange:
    """The request runs on a thread of its own, because socket time-outs limit only silence.

    They do not bound a name look-up, or headers and bodies that arrive a byte at a time.
    """

    def __init__(self, transport: httpx.BaseTransport, request: httpx.Request, *, exempt: bool, max_bytes: int) -> None:
        self._transport = transport
        self._request = request
        self._host = request.url.raw_host.decode("ascii")
        self._exempt = exempt
        self._max_bytes = max_bytes
        self._outcome: Future[tuple[httpx.Response, bytes]] = Future()
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None

    def run(self, seconds: float) -> tuple[httpx.Response, bytes]:
        """The response, and its body if it is a success."""
        self._request.extensions = {
            "timeout": {"connect": seconds / 2, "read": seconds, "write": seconds, "pool": seconds},
            "trace": self._on_step,
        }
        threading.Thread(target=self._work, name="fetch", daemon=True).start()
        try:
            return self._outcome.result(seconds)
        except TimeoutError:
            self.abort(self._timed_out())
            return self._outcome.result()

    def abort(self, fault: Exception) -> None:
        with self._lock:
            if not self._outcome.done():
                self._outcome.set_exception(fault)
            if self._socket:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)

    def _work(self) -> None:
        try:
            result = self._send()
            with self._lock:
                if not self._outcome.done():
                    self._outcome.set_result(result)
        except Exception as error:
            self.abort(self._explained(error))
        finally:
            with self._lock:
                if self._socket:
                    self._socket.close()

    def _send(self) -> tuple[httpx.Response, bytes]:
        if not self._exempt:
            for *_, address in socket.getaddrinfo(self._host, None, type=socket.SOCK_STREAM):
                self._check(str(address[0]))
        with closing(self._transport.handle_request(self._request)) as response:
            response.request = self._request
            return response, self._body(response) if response.is_success else b""

    def _on_step(self, step: str, details: dict[str, Any]) -> None:
        """A name can resolve differently the second time, so the connection is checked before anything is sent."""
        if step != "connection.connect_tcp.complete":
            return
        stream = details["return_value"]
        try:
            with self._lock:
                if self._outcome.done():
                    raise self._timed_out()
                # TLS takes the original socket over; a duplicate can still cut the connection.
                self._socket = stream.get_extra_info("socket").dup()
            self._check(stream.get_extra_info("server_addr")[0])
        except Exception:
            stream.close()
            raise

    def _check(self, address: str) -> None:
        if not self._exempt and not is_public(address):
            raise FetchFailed(
                "private-address",
                f"{self._host} is on a private network. To fetch from it, list it in CIVI_FETCH_ALLOW_HOSTS.",
            )

    def _body(self, response: httpx.Response) -> bytes:
        length = response.headers.get("content-length", "")
        self._check_size(int(length) if length.isdecimal() else 0)
        body = bytearray()
        for chunk in response.iter_raw():
            body += chunk
            self._check_size(len(body))
        encoding = response.headers.get("content-encoding", "").strip().lower()
        if encoding in ("br", "zstd", "compress"):
            raise FetchFailed("bad-response", f"The site sent the page in a compression not asked for ({encoding}).")
        if encoding not in ("gzip", "x-gzip", "deflate") or not body:
            return bytes(body)
        # httpx would inflate without limit, and a few kilobytes can inflate to gigabytes.
        inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
        content = inflater.decompress(body, self._max_bytes + 1)
        self._check_size(len(content))
        if not inflater.eof:
            raise FetchFailed("bad-response", "The page arrived cut short.", passing=True)
        return content

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise FetchFailed("too-large", f"The page is larger than the limit of {self._max_bytes / 1e6:g} MB.")

    def _timed_out(self) -> FetchFailed:
        return FetchFailed("timed-out", f"{self._host} took too long to answer.", passing=True)

    def _explained(self, error: Exception) -> Exception:
        import httpx

        if isinstance(error, httpx.TimeoutException):
            return self._timed_out()
        if isinstance(error, httpx.ConnectError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
            return FetchFailed("certificate", f"The security certificate of {self._host} could not be verified.")
        if isinstance(error, socket.gaierror):
            return FetchFailed("unreachable", f"No site named {self._host} could be found.", passing=True)
        if isinstance(error, httpx.TransportError | OSError):
            return FetchFailed("unreachable", f"The connection to {self._host} failed: {error}", passing=True)
        if isinstance(error, zlib.error):
            return FetchFailed("bad-response", "The page arrived damaged.", passing=True)
        return error
