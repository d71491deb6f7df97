"""Web search. A search gives its results or raises a fault: an outage is never an empty list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from civi.clients import wire
from civi.clients.wire import as_amount, as_dict, as_list, as_text
from civi.errors import HaltingFault, ItemFault, TransientFault

EXA_URL = "https://api.exa.ai"
_LASTING_CRAWL_ERRORS = ("CRAWL_NOT_FOUND", "SOURCE_NOT_AVAILABLE", "UNSUPPORTED_URL")


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    cost: float | None
    """What this call was charged."""
    shared: dict[str, float | None] | None = None
    """For a search that several runs use: the `cost` and `seconds` of making it, which count in each of them."""


class Search(Protocol):
    def search(self, query: str, *, count: int, characters: int, country: str = "", language: str = "") -> Results:
        """At most `count` pages, best first, each cut to its first `characters`.

        `country` is a two-letter ISO 3166 code and `language` a BCP 47 tag. An engine ignores what it does not take.
        """
        ...


class ExaSearch:
    """The client of Exa's web search.

    Shared by all threads. `wait_turn` is called before each request, to keep to a rate limit.

    Raises HaltingFault at once if the key is missing or malformed.
    """

    def __init__(
        self,
        api_key: str,
        base_url: str | None = None,
        *,
        deadline: float = 60.0,
        wait_turn: Callable[[], None] = lambda: None,
    ) -> None:
        from civi.clients.exa_sdk import PooledExa

        key, base_url = api_key.strip(), (base_url or EXA_URL).strip().rstrip("/")
        if not key:
            raise HaltingFault("Exa needs a key. Set EXA_API_KEY and restart CIVI, or use the local search.")
        wire.check_access("Exa", base_url=base_url, key=key)
        self._sdk = PooledExa(key, base_url, deadline=deadline)
        self._wait_turn = wait_turn

    def search(
        self,
        query: str,
        *,
        count: int,
        characters: int,
        include_domains: Sequence[str] = (),
        country: str = "",
        language: str = "",
    ) -> Results:
        if not query.strip():
            raise ItemFault("There is nothing to search for: the query is empty.")
        body = {"query": query, "numResults": count, "contents": {"text": {"maxCharacters": characters}}}
        if include_domains:
            body["includeDomains"] = list(include_domains)
        if country:
            body["userLocation"] = country.upper()
        reply = self._ask("/search", body)
        return Results([_hit(result, characters) for result in reply["results"][:count]], _cost(reply))

    def contents(self, url: str) -> Hit:
        """The whole text of one page, as Exa has it."""
        reply = self._ask("/contents", {"urls": [url], "text": True})
        if reply["results"] and (hit := _hit(reply["results"][0])).text.strip():
            return hit
        status = as_dict(next(iter(as_list(reply.get("statuses"))), None))
        tag = as_text(as_dict(status.get("error")).get("tag"))
        lasting = tag in _LASTING_CRAWL_ERRORS or reply["results"]
        fault = (ItemFault if lasting else TransientFault)(f"Exa has no text for {url}{f' ({tag})' if tag else ''}.")
        fault.cost = _cost(reply)
        raise fault

    def close(self) -> None:
        self._sdk.http.close()

    def _ask(self, endpoint: str, body: dict[str, Any]) -> dict[str, Any]:
        self._wait_turn()
        reply: Any = self._sdk.request(endpoint, body)
        results = reply.get("results")
        if not isinstance(results, list) or not all(as_text(as_dict(result).get("url")) for result in results):
            fault = TransientFault("Exa sent a reply without usable results. If this goes on, check EXA_BASE_URL.")
            fault.cost = _cost(reply)
            raise fault
        return reply


def _hit(result: dict[str, Any], characters: int | None = None) -> Hit:
    return Hit(result["url"], as_text(result.get("title")), as_text(result.get("text"))[:characters])


def _cost(reply: dict[str, Any]) -> float | None:
    return as_amount(as_dict(reply.get("costDollars")).get("total"))
