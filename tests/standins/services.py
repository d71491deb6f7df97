"""Scripted stand-ins for OpenRouter and Exa, on loopback.

    with OpenRouter(lambda request: reply("Answer: A")) as llm, Exa(script(results(page(url)), error(503))) as exa:
        ChatClient(Provider("OpenRouter", llm.url, "key", openrouter=True)); ExaSearch("key", exa.url)

`.respond(request)` returns a JSON-able dict (sent as HTTP 200) or a `Response`, and may be replaced at any time.
`.requests` lists what arrived. Like the real services, they answer 400 to a malformed request without calling it.
"""

import itertools
import json
import socket
import threading
import traceback
import zlib
from contextlib import suppress
from dataclasses import dataclass, field


@dataclass
class Request:
    method: str
    path: str
    headers: dict  # Names are in lower case.
    body: dict

    @property
    def prompt(self):
        """The text of the first user message."""
        return next(message["content"] for message in self.body["messages"] if message["role"] == "user")

    @property
    def tool_replies(self):
        return [message["content"] for message in self.body["messages"] if message["role"] == "tool"]

    @property
    def may_search(self):
        return bool(self.body.get("tools")) and self.body.get("tool_choice") != "none"


@dataclass
class Response:
    body: dict | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0  # Seconds of silence before anything is sent.
    drips: int = 0  # Newlines sent ahead of the body, `drip_seconds` apart.
    drip_seconds: float = 0.02
    stall: float = 0.0  # Seconds of silence between the drips and the body.
    cut_after: int | None = None  # Hang up after this many bytes of the response.
    endless: bool = False  # The body is followed by text without end, compressed if the headers say so.


def script(*responses):
    """A `respond` that gives these in turn, and the last one from then on."""
    turns = itertools.count()
    return lambda request: responses[min(next(turns), len(responses) - 1)]


def reply(content="Answer: A", *, finish_reason="stop", cost=0.001, provider="Stand-in", cited=(), **message):
    """A chat completion. Other keywords, such as `reasoning_details`, go into its message."""
    if cited:
        message["annotations"] = [{"type": "url_citation", "url_citation": {"url": url}} for url in cited]
    message = {"role": "assistant", "content": content, **message}
    return {
        "id": "gen-stand-in",
        "object": "chat.completion",
        "created": 0,
        "model": "stand-in",
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": message}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        | ({} if cost is None else {"cost": cost}),
        "openrouter_metadata": {"endpoints": {"available": [{"provider": provider, "selected": True}]}},
    }


_call_numbers = itertools.count()


def tool_call(query="", *, arguments=None, name="search_web", id=None):
    function = {"name": name, "arguments": json.dumps({"query": query}) if arguments is None else arguments}
    return {"id": f"t{next(_call_numbers):08}" if id is None else id, "type": "function", "function": function}


def searches(*calls, content=None, **keywords):
    """A completion that calls the tool. Each argument is a query or a `tool_call`."""
    calls = [tool_call(call) if isinstance(call, str) else call for call in calls]
    return reply(content, **{"finish_reason": "tool_calls", "tool_calls": calls} | keywords)


def error(status, message="Something went wrong", *, retry_after=None, metadata=None, **fields):
    body = {"error": {"code": status, "message": message, "metadata": metadata or {}, **fields}}
    return Response(body, status, {} if retry_after is None else {"Retry-After": retry_after})


def error_in_200(code=502, message="Provider returned error", **keywords):
    return error(code, message, **keywords).body


def error_in_choice(partial="Answer: A", *, code=502, cost=None):
    body = reply(partial, finish_reason="error", cost=cost)
    body["choices"][0]["error"] = {"code": code, "message": "Provider disconnected"}
    return body


def no_choices():
    return reply(cost=None) | {"choices": []}


def html(status=200):
    return Response(b"<html><body>Gateway</body></html>", status, {"Content-Type": "text/html"})


def broken_json():
    return Response(b'{"choices": [{"message": {"content": "Answer: A')


def hang_up():
    return Response(cut_after=0)


def slow(body, seconds):
    return Response(body, delay=seconds)


def dripped(body, seconds):
    return Response(body, drips=round(seconds / 0.02))


def endless(*, compressed=False):
    return Response(b'{"text": "', headers={"Content-Encoding": "gzip"} if compressed else {}, endless=True)


def with_usage(body, **usage):
    return body | {"usage": body["usage"] | usage}


def own_key(body, *, fee, upstream, is_byok=True):
    """OpenRouter's usage when the user has brought a provider's key."""
    return with_usage(body, cost=fee, is_byok=is_byok, cost_details={"upstream_inference_cost": upstream})


def in_flight_budget(retry_after=0):
    metadata = {"limit_source": "openrouter_in_flight_budget"}
    return error(402, "Too much is in flight for your credits", retry_after=retry_after, metadata=metadata)


def filtered(partial=None):
    return reply(partial, finish_reason="content_filter")


def refusal(text="I cannot help with that.", *, finish_reason="stop"):
    return reply(None, refusal=text, finish_reason=finish_reason)


def no_longer_served(model):
    return error(404, f"No endpoints found for {model}.")


def reasoning_model(respond):
    """A `respond` that first rejects what OpenAI's and Azure's reasoning models do, one parameter at a time."""

    def rejection(param, code, message):
        return Response(
            {"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}}, 400
        )

    def strictly(request):
        if "max_tokens" in request.body:
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return rejection("max_tokens", "unsupported_parameter", message)
        if request.body.get("temperature", 1) != 1:
            return rejection("temperature", "unsupported_value", "Unsupported value: 'temperature' must be 1.")
        return respond(request)

    return strictly


def vllm_overflow(context, *, prompt=300, output=8192):
    message = (
        f"This model's maximum context length is {context} tokens. However, you requested {prompt + output} tokens "
        f"({prompt} in the messages, {output} in the completion)."
    )
    return Response({"object": "error", "message": message, "type": "BadRequestError", "code": 400}, 400)


def ollama(respond, *, context):
    """A `respond` that counts tokens, and silently keeps half its context of a prompt that does not fit."""

    def counting(request):
        tokens = sum(len(message["content"] or "") for message in request.body["messages"]) // 4
        return with_usage(respond(request), prompt_tokens=tokens if tokens <= context else context // 2 + 2)

    return counting


def silent_after_tools(respond):
    return lambda request: reply("") if request.body["messages"][-1]["role"] == "tool" else respond(request)


def page(url, text="Some text.", title="A page"):
    return {"id": url, "url": url, "title": title, "text": text}


def results(*pages, cost=0.007):
    """An Exa reply. Each argument is a URL or a `page`."""
    body = {"requestId": "stand-in", "results": [page(item) if isinstance(item, str) else item for item in pages]}
    return body if cost is None else body | {"costDollars": {"total": cost}}


def crawl_failure(url, tag="CRAWL_NOT_FOUND"):
    return results(cost=None) | {"statuses": [{"id": url, "status": "error", "error": {"tag": tag}}]}


def exa_error(status, message="Something went wrong", *, retry_after=None, tag="STAND_IN"):
    body = {"requestId": "stand-in", "error": message, "tag": tag}
    return Response(body, status, {} if retry_after is None else {"Retry-After": retry_after})


def prohibited_query():
    return exa_error(403, "The request was refused", tag="PROHIBITED_CONTENT")


class StandIn:
    """A thread for each connection. `key` makes it demand that key; `record=False` keeps long runs' memory flat.

    It reads HTTP by hand because benchmarks share the machine with it, and http.server costs several times the CPU.
    """

    prefix = ""

    def __init__(self, respond=None, *, key=None, record=True):
        if respond:
            self.respond = respond
        self.key = key
        self.record = record
        self.requests = []
        self.connections = 0
        self._open = set()
        self._crashes = []
        self._stopped = threading.Event()

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._address = self._listener.getsockname()
        self.url = f"http://127.0.0.1:{self._address[1]}{self.prefix}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        with suppress(OSError):
            socket.create_connection(self._address).close()  # Wakes the accepting thread.
        self._acceptor.join()
        self._listener.close()
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        assert not self._crashes, f"The stand-in's script raised:\n{self._crashes[0]}"

    def _accept(self):
        while True:
            connection, _ = self._listener.accept()
            if self._stopped.is_set():
                connection.close()
                return
            self.connections += 1
            self._open.add(connection)
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        with suppress(OSError, ValueError), connection, connection.makefile("rb", 65536) as stream:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while line := stream.readline():
                method, path, _ = line.decode().split()
                headers = {}
                while header := stream.readline().decode("latin-1").strip():
                    name, _, value = header.partition(":")
                    headers[name.lower()] = value.strip()
                body = json.loads(stream.read(int(headers.get("content-length", 0))) or b"{}")
                if not self._send(connection, self._handle(Request(method, path, headers, body))):
                    break
        self._open.discard(connection)

    def _handle(self, request):
        if self.record:
            self.requests.append(request)
        try:
            response = self.route(request)
        except Exception:
            self._crashes.append(traceback.format_exc())
            return error(500)
        return response if isinstance(response, Response) else Response(response)

    def _send(self, connection, response):
        """Returns whether the connection stays open."""
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body) + response.drips} | response.headers
        if response.endless:
            del headers["Content-Length"]
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"HTTP/1.1 {response.status} Stand-in\r\n{lines}\r\n".encode()
        if response.delay and self._stopped.wait(response.delay):
            return False
        if response.endless:
            connection.sendall(head)
            encode = zlib.compressobj(1, wbits=31).compress if "Content-Encoding" in headers else bytes
            for chunk in itertools.chain([body], itertools.repeat(b"word " * 20_000)):
                connection.sendall(encode(chunk))  # Until the client hangs up.
        if response.drips or response.stall:
            connection.sendall(head)
            head = b""
            for _ in range(response.drips):
                connection.sendall(b"\n")
                self._stopped.wait(response.drip_seconds)
            self._stopped.wait(response.stall)
        connection.sendall((head + body)[: response.cut_after])
        return response.cut_after is None


class OpenRouter(StandIn):
    """`.url` ends in /v1. `.models` is the catalogue that it lists."""

    prefix = "/v1"
    models = (
        {
            "id": "vendor/model",
            "pricing": {"prompt": "0.000001", "completion": "0.000004"},
            "supported_parameters": ["max_tokens", "response_format", "temperature", "tool_choice", "tools"],
        },
    )

    def respond(self, request):
        return reply()

    def route(self, request):
        if self.key and request.headers.get("authorization") != f"Bearer {self.key}":
            return error(401, "No auth credentials found")
        if (request.method, request.path) == ("GET", "/v1/models"):
            return {"data": self.models}
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return error(404, "Not found")
        if problem := _chat_problem(request.body):
            return error(400, problem)
        return self.respond(request)


def _chat_problem(body):
    if not body.get("model") or not body.get("messages"):
        return "model and messages are required"
    if "tool_choice" in body and not body.get("tools"):
        return "tool_choice is only allowed with tools"
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                return "A tool message answers no tool call"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            break
        for call in message.get("tool_calls") or []:
            if not call.get("id") or call["id"] in waiting:
                return "Each tool call needs an id of its own"
            try:
                json.loads(call["function"]["arguments"])
            except (TypeError, ValueError):
                return "Tool call arguments must be a string of JSON"
            waiting.append(call["id"])
    return f"No tool message answers {waiting}" if waiting else None


class Exa(StandIn):
    """`.respond` serves both /search and /contents; tell them apart by `request.path`."""

    def respond(self, request):
        return results(*request.body.get("urls", ["https://agency.example/page"]))

    def route(self, request):
        if self.key and request.headers.get("x-api-key") != self.key:
            return exa_error(401, "Invalid API key")
        if request.method != "POST" or request.path not in ("/search", "/contents"):
            return exa_error(404, "Not found")
        if not request.body.get("query" if request.path == "/search" else "urls"):
            return exa_error(400, "A query or URLs are required")
        if not 1 <= request.body.get("numResults", 10) <= 100:
            return exa_error(400, "numResults must be from 1 to 100")
        return self.respond(request)
