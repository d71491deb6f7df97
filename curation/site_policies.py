"""What a site says about AI use in robots.txt and in its TDM reservation file, as lines of evidence."""

import json
import re
import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from protego import Protego

from civi.clients.fetch_faults import FetchFailed
from civi.clients.web import Fetcher
from civi.clients.wire import as_dict, as_list, as_text
from curation.extraction.result import tidy

AI_CRAWLERS = (
    "GPTBot", "ChatGPT-User", "OAI-SearchBot", "ClaudeBot", "Claude-User", "Claude-SearchBot", "anthropic-ai",
    "Google-Extended", "Applebot-Extended", "CCBot", "PerplexityBot", "Perplexity-User", "Bytespider", "Amazonbot",
    "Meta-ExternalAgent", "cohere-ai", "MistralAI-User", "Diffbot", "AI2Bot",
)  # fmt: skip
TDM_FILE = "/.well-known/tdmrep.json"
MAX_TDM_RULES = 1000

_CONTENT_SIGNAL = re.compile(r"^content-signal:.{0,200}?\bai-\w{1,20} ?= ?no\b.{0,200}", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Policy:
    robots: Protego
    content_signals: list[str]
    tdm_rules: list[Any]

    @classmethod
    def parse(cls, robots: str, tdm_file: bytes = b"") -> "Policy":
        tdm_rules = []
        with suppress(ValueError, RecursionError):
            tdm_rules = as_list(json.loads(tdm_file))[:MAX_TDM_RULES]
        signals = [f"robots.txt: {tidy(line)}" for line in _CONTENT_SIGNAL.findall(robots)[:1]]
        return cls(Protego.parse(robots), signals, tdm_rules)

    def evidence(self, url: str) -> dict[str, list[str]]:
        barred = [name for name in AI_CRAWLERS if not self.robots.can_fetch(url, name)]
        whom = "every AI crawler" if len(barred) == len(AI_CRAWLERS) else ", ".join(barred)
        lines = [f"robots.txt bars {whom} from this page"] if barred else []
        return {"ai_robots": lines + self.content_signals, "site_tdm": self._tdm_reservation(urlsplit(url).path or "/")}

    def _tdm_reservation(self, path: str) -> list[str]:
        """The first rule whose location fits decides."""
        for rule in map(as_dict, self.tdm_rules):
            if (location := as_text(rule.get("location"))) and _fits(location, path):
                reserved = rule.get("tdm-reservation") in (1, "1")
                return [f"{TDM_FILE} reserves text and data mining for {tidy(location)[:200]}"] if reserved else []
        return []


class SitePolicies:
    """A cache of what sites say about the use of their pages by AI.

    Safe to share between threads. Each site is asked once.
    """

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._lock = threading.Lock()
        self._site_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._policies: dict[str, Policy] = {}

    def evidence(self, url: str) -> dict[str, list[str]]:
        """Empty if the site cannot say, which is not the same as its having no restriction."""
        address = urljoin(url, TDM_FILE)
        with self._lock:
            site_lock = self._site_locks[address]
        with site_lock:
            if address not in self._policies:
                try:
                    robots = self._fetcher.robots(url)
                except FetchFailed:
                    return {}
                tdm_file = b""
                with suppress(FetchFailed):
                    tdm_file = self._fetcher.get(address).content
                self._policies[address] = Policy.parse(robots, tdm_file)
        return self._policies[address].evidence(url)


def _fits(pattern: str, path: str) -> bool:
    """As in robots.txt: a prefix, with `*` for any text and a final `$` for the end."""
    first, *rest = pattern.split("*")
    rest_of_path = path + "$"
    if not rest_of_path.startswith(first):
        return False
    at = len(first)
    for piece in rest:
        if (found := rest_of_path.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return True
