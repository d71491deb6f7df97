"""exa-py on our own HTTP client. It imports the SDK, so import it only when a search client is made."""

from typing import Any

import httpx2
from exa_py import Exa

from civi.clients import wire
from civi.clients._connection import TooLarge
from civi.clients.transport import DeadlineClient
from civi.errors import Cause, HaltingFault, ItemFault, ServiceFault, TransientFault


class PooledExa(Exa):
    """The SDK prepares each request; only the sending is replaced.

    Its own sending opens a connection for every call, has no overall deadline, and turns every HTTP error into a
    ValueError without the status or Retry-After.
    """

    def __init__(self, key: str, base_url: str, *, deadline: float) -> None:
        super().__init__(key, base_url=base_url, timeout=deadline)
        self.http = DeadlineClient(base_url, deadline=deadline)
        self._key = key

    def _exchange(
        self, endpoint: str, method: str, *, json_data: str | None, request_headers: dict[str, str], **_: Any
    ) -> dict[str, Any]:
        url, headers = self.base_url + endpoint, request_headers.items()
        request = self.http.build_request(method, url, content=json_data, headers=headers)
        try:
            response = self.http.send(request)
        except httpx2.TimeoutException:
            raise TransientFault(f"Exa did not answer in time (the limit is {self.timeout:g} seconds).") from None
        except TooLarge as error:
            message = f"Exa’s reply is {error}. Ask for fewer results, or fewer characters of each."
            raise ItemFault(message, cause=Cause.REPLY_TOO_LARGE) from None
        except httpx2.HTTPError as error:
            cause = wire.quoted(str(error), key=self._key)
            raise TransientFault(f"The connection to Exa failed. Check the network.{cause}") from None
        reply = wire.read_object(response.content, key=self._key)
        if response.is_success and reply is not None and not reply.get("error"):
            return reply
        said = wire.quoted(str(reply.get("error") or "") if reply else response.text, key=self._key)
        if reply and reply.get("tag") in ("PROHIBITED_CONTENT", "CONTENT_FILTER_ERROR"):
            raise ItemFault(f"Exa’s content policy refuses this query.{said}", cause=Cause.CONTENT_FILTER)
        raise _fault_for(response.status_code, said, wire.retry_after(response.headers))


def _fault_for(status: int, said: str, retry_after: float | None) -> ServiceFault:
    if status == 401:
        return HaltingFault(f"Exa did not accept the key. Set a valid EXA_API_KEY, restart CIVI and resume.{said}")
    if status == 402:
        return HaltingFault(f"The credit at Exa, or the key’s budget, is spent. Add credit, then resume.{said}")
    if status == 403:
        return HaltingFault(f"Exa does not allow this request. Check the account’s plan and the key’s rights.{said}")
    if 300 <= status < 400 or status in (404, 405, 407):
        return HaltingFault(f"Exa answered HTTP {status}. Check EXA_BASE_URL and any proxy.{said}")
    if status == 429:
        return TransientFault(
            f"Exa is limiting requests. If this goes on, lower CIVI_SEARCH_RATE.{said}",
            retry_after=retry_after,
            throttled=True,
        )
    if 400 <= status < 500 and status not in (408, 409, 425):
        return ItemFault(f"Exa rejected this request (HTTP {status}).{said}")
    return TransientFault(f"Exa gave no usable reply (HTTP {status}). Try again later.{said}", retry_after=retry_after)
