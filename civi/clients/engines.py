"""SearXNG, Brave and Tavily, as `Search` back ends. Each is shared by all threads."""

import html
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from civi.clients import wire
from civi.clients._json_service import JsonService, Reply
from civi.clients.search import Hit, Results
from civi.clients.wire import as_dict, as_list, as_text
from civi.errors import HaltingFault, ItemFault, TransientFault

_MAX_QUERY, _MAX_RESULTS = 400, 20

# Brave rejects any other country or language.
_BRAVE_COUNTRIES = (
    "AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR TW US ZA"
)
_BRAVE_LANGUAGES = (
    "ar bg bn ca cs da de en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl pa pl pt-br "
    "pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant"
)
_BRAVE_SPELLINGS = {"ja": "jp", "no": "nb", "pt": "pt-pt", "zh": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant"}
_TAVILY_SPELLINGS = {"CZ": "czech republic", "RU": "russia", "TR": "turkey"}


class _Engine:
    """The base of the search engines' clients.

    `wait_turn` is called before each request. Raises HaltingFault at once for a malformed key or address.
    """

    name: str
    _url_setting: str
    _key_setting: str
    _default_url = ""
    _cost: float | None = None
    """Of a search. Brave and Tavily do not say, and it depends on the account's plan."""

    def __init__(
        self, *, key: str = "", url: str = "", deadline: float = 60.0, wait_turn: Callable[[], None] = lambda: None
    ) -> None:
        self._key, self._url = key.strip(), (url or self._default_url).strip().rstrip("/")
        wire.check_access(self.name, base_url=self._url, key=self._key)
        self._service = JsonService(self.name, self._url, secrets=[self._key], deadline=deadline)
        self._wait_turn = wait_turn

    def search(self, query: str, *, count: int, characters: int, country: str = "", language: str = "") -> Results:
        if not query.strip():
            raise ItemFault("There is nothing to search for: the query is empty.")
        self._wait_turn()
        reply = self._ask(query, count, country.upper(), language)
        results = self._results(as_dict(reply.value)) if reply.status == 200 else None
        if not isinstance(results, list):
            raise self._service.fault(reply, key=self._key_setting, address=self._url_setting)
        pages = [result for result in map(as_dict, results) if as_text(result.get("url"))][:count]
        if results and not pages:
            raise self._service.fault(reply, key=self._key_setting, address=self._url_setting)
        hits = [Hit(page["url"], as_text(page.get("title")), self._text(page)[:characters]) for page in pages]
        return Results(hits, self._cost)

    def close(self) -> None:
        self._service.close()

    def _ask(self, query: str, count: int, country: str, language: str) -> Reply:
        raise NotImplementedError

    def _results(self, reply: dict[str, Any]) -> Any:
        return reply.get("results")

    def _text(self, result: dict[str, Any]) -> str:
        return as_text(result.get("content"))


class SearxngSearch(_Engine):
    name = "SearXNG"
    _url_setting = "SEARXNG_URL"
    _key_setting = "that `json` is among `search.formats` in its settings.yml"
    _cost = 0.0

    def _ask(self, query: str, count: int, country: str, language: str) -> Reply:
        # A word that starts with one of these marks would choose an engine, a language or a time limit.
        parameters = {"q": re.sub(r"(?<!\S)[!:<]+(?=\S)", "", query), "format": "json"}
        if language:
            parameters["language"] = f"{language}-{country}" if country and "-" not in language else language
        return self._service.send(
            "GET", f"{self._url.removesuffix('/search')}/search?{urlencode(parameters)}", headers={}
        )

    def _results(self, reply: dict[str, Any]) -> Any:
        if reply.get("results") == [] and (down := as_list(reply.get("unresponsive_engines"))):
            names = ", ".join(": ".join(map(str, as_list(engine) or [engine])) for engine in down)
            raise TransientFault(f"SearXNG found nothing while its engines were down.{wire.quoted(names, key='')}")
        return reply.get("results")


class BraveSearch(_Engine):
    name = "Brave"
    _url_setting = "BRAVE_BASE_URL"
    _key_setting = "BRAVE_API_KEY"
    _default_url = "https://api.search.brave.com"

    def _ask(self, query: str, count: int, country: str, language: str) -> Reply:
        parameters = {
            "q": " ".join(query.split()[:50])[:_MAX_QUERY],
            "count": min(count, _MAX_RESULTS),
            "extra_snippets": "true",
            "text_decorations": "false",
        }
        if country:  # Left out, it would be the United States.
            parameters["country"] = country if country in _BRAVE_COUNTRIES.split() else "ALL"
        base = language.lower().partition("-")[0]
        spellings = (_BRAVE_SPELLINGS.get(tag, tag) for tag in (f"{base}-{country}".lower(), language.lower(), base))
        if known := next((tag for tag in spellings if tag in _BRAVE_LANGUAGES.split()), None):
            parameters["search_lang"] = known
        url = f"{self._url.removesuffix('/res/v1')}/res/v1/web/search?{urlencode(parameters)}"
        reply = self._service.send("GET", url, headers={"X-Subscription-Token": self._key})
        # A bad key comes as HTTP 422, and a spent quota as 429.
        code = as_text(as_dict(as_dict(reply.value).get("error")).get("code"))
        meant = {"SUBSCRIPTION_TOKEN_INVALID": 401, "OPTION_NOT_IN_PLAN": 403, "QUOTA_LIMITED": 402}
        return reply._replace(status=meant.get(code, reply.status))

    def _results(self, reply: dict[str, Any]) -> Any:
        """A search that finds nothing has no `web`."""
        if reply.get("web") is None and reply.get("type") == "search":
            return []
        return as_dict(reply.get("web")).get("results")

    def _text(self, result: dict[str, Any]) -> str:
        snippets = map(as_text, [result.get("description"), *as_list(result.get("extra_snippets"))])
        return html.unescape(re.sub("</?strong>", "", "\n".join(dict.fromkeys(filter(None, snippets)))))


class TavilySearch(_Engine):
    name = "Tavily"
    _url_setting = "TAVILY_BASE_URL"
    _key_setting = "TAVILY_API_KEY"
    _default_url = "https://api.tavily.com"

    def _ask(self, query: str, count: int, country: str, language: str) -> Reply:
        body = {"query": query[:_MAX_QUERY], "max_results": min(count, _MAX_RESULTS), "include_raw_content": "text"}
        wanted = {"country": _tavily_country(country), "language": language.partition("-")[0].lower()}
        wanted = {name: value for name, value in wanted.items() if value}
        while True:
            headers = {"Authorization": f"Bearer {self._key}"}
            reply = self._service.send("POST", f"{self._url}/search", headers=headers, body=body | wanted)
            if reply.status in (432, 433):
                raise HaltingFault(f"The plan’s limit at Tavily is reached. Raise it, then resume.{reply.said}")
            rejected = [name for name in wanted if reply.status in (400, 422) and name in reply.said.lower()]
            if not rejected:
                return reply
            del wanted[rejected[0]]
            self._wait_turn()

    def _text(self, result: dict[str, Any]) -> str:
        return as_text(result.get("raw_content")).strip() or as_text(result.get("content"))


def _tavily_country(code: str) -> str:
    """It takes English names in lower case."""
    import pycountry

    if not code or not (country := pycountry.countries.get(alpha_2=code)):
        return ""
    return _TAVILY_SPELLINGS.get(code) or getattr(country, "common_name", country.name).lower()
