"""HTTP with a deadline on the whole request and a limit on the reply's size. Import it only when a client is made."""

import socket
import threading
import time
import urllib.request
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import httpcore2
import httpx2

from civi.addresses import is_local

T = TypeVar("T")

CONNECT_SECONDS = 15.0
_BROKEN = (httpcore2.NetworkError, httpcore2.ProtocolError, httpcore2.ProxyError, OSError, UnicodeError, ImportError)
_GZIP_FIRST_BYTE = 0x1F
_tls = cache(httpx2.create_ssl_context)


class TooLarge(httpx2.TransportError):
    pass


class UnknownCompression(httpx2.DecodingError):
    pass


class Connection(httpcore2.NetworkBackend):
    """One request at a time to one server. It raises httpx2's exceptions.

    A socket's time-out limits only silence, so each operation is given the time that its request has left.
    `check` is given the server's addresses, and one of those very addresses is used. A proxy makes its own look-up:
    `check` is then given what the name means here, which may be nothing.
    """

    def __init__(self, url: httpx2.URL, *, max_bytes: int, check: Callable[[list[str]], None] | None = None) -> None:
        self._host, self._proxy = url.raw_host.decode("ascii"), _proxy_for(url)
        self._max_bytes, self._check = max_bytes, check
        self._pool: httpcore2.ConnectionPool | None = None
        self._aborted: Future[None] = Future()
        self._socket: socket.socket | None = None
        self._ends = self._connect_seconds = 0.0

    def send(self, request: httpx2.Request, seconds: float, *, read_errors: bool = True) -> httpx2.Response:
        """The response, read whole and decompressed. Without `read_errors`, only a success has a body."""
        self._ends, self._connect_seconds = time.monotonic() + seconds, min(CONNECT_SECONDS, seconds / 2)
        url = request.url
        target = httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        try:
            self._pool = self._pool or self._new_pool()
            with self._pool.stream(request.method, target, headers=request.headers.raw, content=request.content) as raw:
                headers = httpx2.Headers(raw.headers)
                body = self._body(raw.iter_stream(), headers) if read_errors or 200 <= raw.status < 300 else b""
        except httpcore2.TimeoutException:
            raise httpx2.ReadTimeout("The deadline passed.") from None
        except _BROKEN as error:
            raise httpx2.NetworkError(str(error)) from error
        except zlib.error as error:
            raise httpx2.DecodingError(str(error)) from None
        response = httpx2.Response(raw.status, content=body, request=request)
        response.headers = headers  # Set afterwards, or the body would be decompressed again.
        return response

    def abort(self) -> None:
        """Called once, from another thread: the request under way fails now."""
        self._aborted.set_result(None)
        if self._socket:
            with suppress(OSError):
                # The plain socket's method: the TLS one would also drop state that the reading thread is using.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def close(self) -> None:
        if self._pool:
            self._pool.close()

    def connect_tcp(self, host: str, port: int, *_: Any, **__: Any) -> httpcore2.NetworkStream:
        return self._open(lambda: self._connect(host, port))

    def _new_pool(self) -> httpcore2.ConnectionPool:
        proxy = None
        if self._proxy:
            try:
                parts = httpx2.Proxy(self._proxy)
            except (ValueError, httpx2.InvalidURL):
                raise httpcore2.ProxyError("The address of the proxy in the environment cannot be used.") from None
            proxy = httpcore2.Proxy(str(parts.url), auth=parts.raw_auth)
        return httpcore2.ConnectionPool(_tls(), proxy=proxy, keepalive_expiry=5, network_backend=self)

    def _connect(self, host: str, port: int) -> httpcore2.NetworkStream:
        try:
            *others, last = addresses = _look_up(host, port)
        except socket.gaierror:
            if self._proxy:
                raise httpcore2.ProxyError(f"No proxy named {host} could be found.") from None
            raise
        if self._check and self._proxy:
            addresses = []
            with suppress(socket.gaierror):
                addresses = _look_up(self._host, port)
        if self._check:
            self._check(addresses)
        for address in others:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return httpcore2.SyncBackend().connect_tcp(address, port, min(self._connect_seconds, self._left()))
        return httpcore2.SyncBackend().connect_tcp(last, port, min(self._connect_seconds, self._left()))

    def _open(self, make: Callable[[], httpcore2.NetworkStream]) -> httpcore2.NetworkStream:
        stream = self._in_thread(make)
        self._socket = stream.get_extra_info("socket")
        return _TimedStream(stream, self)

    def _in_thread(self, action: Callable[[], T]) -> T:
        """For what closing a socket cannot interrupt: a name look-up, connecting and the TLS handshake."""
        outcome: Future[Any] = Future()

        def work() -> None:
            try:
                outcome.set_result(action())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, name="connect", daemon=True).start()
        if outcome not in wait([outcome, self._aborted], self._left(), FIRST_COMPLETED).done:
            raise httpcore2.ConnectTimeout
        return outcome.result()

    def _left(self) -> float:
        if (seconds := self._ends - time.monotonic()) <= 0 or self._aborted.done():
            raise httpcore2.ReadTimeout
        return seconds

    def _body(self, chunks: Iterable[bytes], headers: httpx2.Headers) -> bytes:
        length, encoding = headers.get("content-length", ""), headers.get("content-encoding", "").strip().lower()
        if encoding in ("br", "zstd", "compress"):
            raise UnknownCompression(f"It sent a compression not asked for ({encoding}).")
        self._check_size(int(length) if length.isdecimal() else 0)
        body = bytearray()
        for chunk in _inflated(chunks) if encoding in ("gzip", "x-gzip", "deflate") else chunks:
            body += chunk
            self._check_size(len(body))
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise TooLarge(f"larger than the limit of {self._max_bytes / 1e6:g} MB")


@dataclass
class _TimedStream(httpcore2.NetworkStream):
    stream: httpcore2.NetworkStream
    connection: Connection

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self.stream.read(max_bytes, self.connection._left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self.stream.write(buffer, self.connection._left())

    def start_tls(self, ssl_context: Any, server_hostname: str | None = None, timeout: Any = None) -> Any:
        seconds = self.connection._left()
        return self.connection._open(lambda: self.stream.start_tls(ssl_context, server_hostname, seconds))

    def get_extra_info(self, info: str) -> Any:
        return self.stream.get_extra_info(info)

    def close(self) -> None:
        self.stream.close()


def _proxy_for(url: httpx2.URL) -> str | None:
    if is_local(str(url)) or urllib.request.proxy_bypass(url.host):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _look_up(host: str, port: int) -> list[str]:
    return [str(address[0]) for *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def _inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """In pieces, since a few kilobytes can inflate to gigabytes. A gzip body may have several members."""
    inflater = None
    for data in chunks:
        while data:
            if inflater and inflater.eof and data[0] != _GZIP_FIRST_BYTE:
                break  # Padding, which browsers ignore too.
            if not inflater or inflater.eof:
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            yield inflater.decompress(data, 2**20)
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater and not inflater.eof:
        raise zlib.error("The compressed reply was cut short.")
