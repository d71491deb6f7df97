"""A web site on the loopback interface.

with Site({"/fees": "<p>$50</p>", "/old": Reply(redirect="/fees")}) as site:
    fetch(site.url("/fees"))
    assert site.paths == ["/robots.txt", "/fees"]
"""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str = "text/html; charset=utf-8"
    delay: float = 0.0
    redirect: str = ""
    drip: float = 0.0  # Seconds between the bytes of the body.
    drip_headers: float = 0.0


@dataclass
class Request:
    path: str
    headers: dict
    at: float


class Site:
    """`pages` maps a path to text, bytes, a `Reply`, or a list of them: served in turn, the last for good."""

    host = "127.0.0.1"

    def __init__(self, pages=None):
        self.pages = dict(pages or {})
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()

    def __enter__(self):
        self._server = _Server((self.host, 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def __setitem__(self, path, reply):
        self.pages[path] = reply

    def url(self, path="/"):
        return f"http://{self.host}:{self.port}{path}"

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def answer(self, path, headers):
        with self._lock:
            self.requests.append(Request(path, headers, time.monotonic()))
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            reply = self.pages.get(path, self.pages.get(path.partition("?")[0], Reply("Not found", status=404)))
            if isinstance(reply, list):
                reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self._closing.wait(reply.delay)
        with self._lock:
            self._at_once -= 1
        return reply

    def send(self, stream, data, pause):
        for piece in [bytes([byte]) for byte in data] if pause else [data]:
            stream.write(piece)
            self._closing.wait(pause)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        site = self.server.site
        reply = site.answer(self.path, {name.lower(): value for name, value in self.headers.items()})
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": reply.content_type, "Content-Length": len(body)}
        if reply.redirect:
            headers["Location"] = reply.redirect
        headers |= {name.title(): value for name, value in reply.headers.items()}
        status = 302 if reply.redirect and reply.status == 200 else reply.status
        lines = [f"HTTP/1.1 {status} Reply", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        site.send(self.wfile, "\r\n".join(lines).encode(), reply.drip_headers)
        site.send(self.wfile, body, reply.drip)
        self.close_connection = headers.get("Connection") == "close"

    def do_CONNECT(self):
        """The far end of the tunnel is this same server, behind TLS."""
        self.server.site.answer(self.path, {})
        self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        with suppress(OSError), self.server.site.tls.wrap_socket(self.connection, server_side=True) as secured:
            _Handler(secured, self.client_address, self.server)
        self.close_connection = True

    def log_message(self, *message):
        pass


class Proxy(Site):
    """A forward proxy that forwards nothing: it serves `pages` by whole URL, or by path inside a tunnel."""

    def __init__(self, pages=None, *, tls=None):
        super().__init__(pages)
        self.tls = tls
