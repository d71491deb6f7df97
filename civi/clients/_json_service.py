"""A JSON service that has no SDK here: a search engine, or a team's own system."""

import base64
import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from civi.clients import wire
from civi.errors import Cause, HaltingFault, ItemFault, ServiceFault, TransientFault


class Reply(NamedTuple):
    status: int
    value: Any
    """None unless the body is JSON."""
    said: str
    """The start of the body, as a closing sentence for a fault's message."""
    retry_after: float | None


class JsonService:
    """The client of a service that answers in JSON.

    Shared by all threads. It follows no redirect, and keeps `secrets` out of what it returns or raises.
    """

    def __init__(self, name: str, url: str, *, secrets: Collection[str] = (), deadline: float) -> None:
        import httpx2

        from civi.clients.transport import DeadlineClient

        wire.check_access(name, base_url=url, key="")
        try:
            parts = httpx2.URL(url)
        except httpx2.InvalidURL:
            raise HaltingFault(f"The address of {name} is not a web address.") from None
        self.name, self._deadline = name, deadline
        self._secrets = sorted(filter(None, [*secrets, parts.password]), key=len, reverse=True)
        self._headers = {"accept": "application/json", "user-agent": "CIVI"}
        if parts.username or parts.password:
            login = base64.b64encode(f"{parts.username}:{parts.password}".encode()).decode()
            self._headers["authorization"] = f"Basic {login}"
        self._http = DeadlineClient(url, deadline=deadline, max_bytes=20_000_000)

    def send(self, method: str, url: str, *, headers: Mapping[str, str], body: Any = None) -> Reply:
        import httpx2

        from civi.clients._connection import TooLarge

        sent = self._headers | ({} if body is None else {"content-type": "application/json"})
        sent |= {name.lower(): value for name, value in headers.items()}
        content = None if body is None else json.dumps(body).encode()
        try:
            response = self._http.send(self._http.build_request(method, url, headers=sent.items(), content=content))
        except httpx2.InvalidURL:
            raise ItemFault(f"The request’s address is too long for {self.name}. Send the text in a body.") from None
        except httpx2.TimeoutException:
            message = f"{self.name} did not answer in time (the limit is {self._deadline:g} seconds)."
            raise TransientFault(message) from None
        except TooLarge as error:
            raise ItemFault(f"The reply from {self.name} is {error}.", cause=Cause.REPLY_TOO_LARGE) from None
        except httpx2.HTTPError as error:
            raise TransientFault(
                f"The connection to {self.name} failed. Check its address and the network.{self._quoted(str(error))}"
            ) from None
        value = wire.read_json(response.content, keys=self._secrets)
        said = self._quoted(response.content[:4000].decode(errors="replace"))
        return Reply(response.status_code, value, said, wire.retry_after(response.headers))

    def fault(self, reply: Reply, *, key: str, address: str) -> ServiceFault:
        """The fault for a reply that cannot be used. `key` and `address` say where a person sets those."""
        name, (status, _, said, wait) = self.name, reply
        if status in (401, 403):
            return HaltingFault(f"{name} did not allow the request (HTTP {status}). Check {key}, then resume.{said}")
        if status == 402:
            return HaltingFault(f"The credit at {name}, or the key’s limit, is spent. Add some, then resume.{said}")
        if 300 <= status < 400 or status in (404, 405, 407):
            return HaltingFault(f"{name} answered HTTP {status}. Check {address} and any proxy.{said}")
        if status == 429:
            return TransientFault(f"{name} is limiting requests.{said}", retry_after=wait, throttled=True)
        if 400 <= status < 500 and status not in (408, 409, 425):
            return ItemFault(f"{name} rejected this request (HTTP {status}).{said}")
        what = f"failed to answer (HTTP {status})" if status >= 400 else "sent a reply that cannot be used"
        return TransientFault(f"{name} {what}. If this goes on, check {address}.{said}", retry_after=wait)

    def close(self) -> None:
        self._http.close()

    def _quoted(self, words: str) -> str:
        for secret in self._secrets:
            words = words.replace(secret, "[key]")
        return wire.quoted(words, key="")
