"""One question put to one model, within the search budget, resumable after any call."""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from civi.addresses import page_key
from civi.clients.llm import Chat, Completion
from civi.clients.search import Hit, Results, Search
from civi.clients.spending import CallbackAccount, paid_call
from civi.clients.wire import as_text
from civi.errors import Cause, ItemFault
from civi.tool_loop import ToolCall, ToolLoop, ToolResult
from evaluation.agent import prompts
from evaluation.agent.prompts import PROMPT_VERSION, Prompted
from evaluation.agent.record import Episode, total
from evaluation.agent.settings import Settings, significant

CONDITIONS = ("agentic", "closed-book", "rag", "injection")
FETCH_CHARACTERS = 20_000
_RECORDED = (
    "prompt_tokens",
    "completion_tokens",
    "cost",
    "seconds",
    "served_by",
    "finish_reason",
    "cited",
    "reported_model",
    "adapted",
    "prompt_truncated",
)


def run_episode(
    *,
    question: Prompted,
    condition: str,
    model: str,
    settings: Settings,
    chat: Chat,
    search: Search | None,
    source: str | None = None,
    fetch: Callable[[str], Hit] | None = None,
    country: str = "",
    language: str = "",
    progress: dict[str, Any],
    before_call: Callable[[], None],
    spend: Callable[[float | None], None],
) -> Episode:
    """Run to the final reply, or raise whatever a service or a callback raised.

    `progress` starts empty and is JSON that holds every finished call: pass it in again, and none is repeated.
    `before_call()` comes before each paid call and `spend(cost)` after it: see `paid_call`.
    `fetch(url)` gives a page, or raises an ItemFault that the model is shown. `country` and `language` go to `search`.
    """
    if condition not in (*CONDITIONS, "native"):
        raise ValueError(f"Unknown condition: {condition!r}")
    if condition in ("agentic", "rag") and search is None:
        raise ValueError(f"The {condition} condition needs a search back end.")
    if condition == "injection" and not (source and source.strip()):
        raise ItemFault("There is no source text to inject. Take a snapshot of the question’s page.")
    tools = [prompts.SEARCH_TOOL, *[prompts.FETCH_TOOL] * settings.fetch] if condition == "agentic" else []
    if prompts.FETCH_TOOL in tools and fetch is None:
        raise ValueError("The fetch tool needs a way to fetch pages.")
    setup = {
        "model": model,
        "condition": condition,
        "prompt_version": PROMPT_VERSION,
        "settings": significant(vars(settings)),
        "tools": tools,
        **({"self_reported": True} if condition == "native" else {}),
    }
    asked = {name: getattr(question, name) for name in ("jurisdiction", "stem", "options")}
    fingerprint = hashlib.sha256(json.dumps([setup, asked, source]).encode()).hexdigest()
    if not progress:
        progress.update(fingerprint=fingerprint, messages=[], calls=[], searches=[], retrieved=[], faults=[])
    if progress.get("fingerprint") != fingerprint:
        raise ItemFault("This answer was begun with another question, prompt or settings. Start a new run.")

    optional = {
        "temperature": settings.temperature,
        "pin": settings.pin or None,
        "native_search": condition == "native" or None,
    }
    loop = _SearchLoop(
        chat=chat,
        parameters={"model": model, "max_tokens": settings.max_tokens}
        | {name: value for name, value in optional.items() if value is not None},
        messages=progress["messages"],
        account=CallbackAccount(before_call, spend),
        faults=progress["faults"],
        settings=settings,
        agentic=condition == "agentic",
        search=search,
        progress=progress,
        offered=tools,
        fetch=fetch if settings.fetch else None,
        locale={name: value for name, value in {"country": country, "language": language}.items() if value},
    )
    if not progress["messages"]:
        pages = []
        if condition == "rag":
            pages = loop.rag_context(question.stem)
        elif condition == "injection" and source:
            pages = [Hit("", "", source)]
        system = [{"role": "system", "content": settings.prompt}] if settings.prompt else []
        progress["messages"] += [*system, prompts.question_message(question, settings, pages)]
    loop.run()
    return _episode(progress, setup)


@dataclass(kw_only=True)
class _SearchLoop(ToolLoop):
    """The tool loop under a search budget. It writes each result to `progress` before any callback can raise."""

    settings: Settings
    agentic: bool
    search: Search | None
    progress: dict[str, Any]
    offered: list[Any]
    fetch: Callable[[str], Hit] | None
    locale: dict[str, str]

    def rag_context(self, stem: str) -> list[Hit]:
        if not self.progress["searches"]:
            self._search(stem, None, count=self.settings.rag_results, room=self.settings.rag_results)
        return _shown(self.progress["searches"][0])

    def finished(self) -> bool:
        return "reply" in self.progress

    def request(self) -> dict[str, Any]:
        choice = self._tool_choice()
        return super().request() | ({"tools": self.offered, "tool_choice": choice} if choice else {})

    def accepts(self, call: ToolCall) -> bool:
        return _is_usable(call)

    def after_model_call(self, completion: Completion, malformed: list[Any]) -> None:
        tool_choice = self._tool_choice()
        call = {name: getattr(completion, name) for name in _RECORDED}
        self.progress["calls"].append(call | {"tool_choice": tool_choice, "malformed": malformed})
        # A model that calls a tool when it has none has had its last chance: what it wrote is its reply.
        if "tool_calls" not in self.messages[-1] or tool_choice is None:
            self.progress.update(reply=completion.text, provider_retrieved=completion.retrieved)

    def call_tool(self, call: ToolCall) -> ToolResult:
        content = self._result_of(call)
        turn = next(message for message in reversed(self.messages) if message["role"] == "assistant")
        if call.id == turn["tool_calls"][-1]["id"] and self._tool_choice() != "auto":
            content += f"\n\n{prompts.BUDGET_SPENT}"
        return ToolResult(content)

    def _result_of(self, call: ToolCall) -> str:
        calls, searches = self.progress["calls"], self.progress["searches"]
        # The search is already there if the work was stopped just as it was paid for.
        if not searches or (searches[-1]["round"], searches[-1]["tool_call_id"]) != (len(calls), call.id):
            run = self._run_fetch if self.fetch and call.name == prompts.FETCH_NAME else self._run_search
            if refusal := run(call) if calls[-1]["tool_choice"] == "auto" else prompts.NOT_SENT:
                return refusal
        if "error" in searches[-1]:
            return f"Error: {searches[-1]['error']}"
        if searches[-1].get("refused"):
            return prompts.QUERY_REFUSED
        return prompts.show_pages(_shown(searches[-1])) or prompts.NO_RESULTS

    def _run_search(self, call: ToolCall) -> str:
        """Returns why it was not run, if it was not."""
        if not self._may_search():
            return prompts.NOT_SENT
        if call.name != prompts.TOOL_NAME:
            return prompts.UNKNOWN_OF_TWO_TOOLS if self.fetch else prompts.UNKNOWN_TOOL
        if not _query(call):
            return prompts.BAD_ARGUMENTS
        self._search(_query(call), call.id, count=self.settings.results_per_query, room=self._urls_left())
        return ""

    def _run_fetch(self, call: ToolCall) -> str:
        """A page that a search has shown takes no more of the URL budget."""
        assert self.fetch is not None
        if not (url := as_text(call.arguments.get("url")).strip()):
            return prompts.BAD_ADDRESS
        seen = page_key(url) in map(page_key, self.progress["retrieved"])
        if not self._may_fetch() or not (seen or self._urls_left()):
            return prompts.NOT_FETCHED
        self.account.before_call()
        started, characters = time.monotonic(), max(FETCH_CHARACTERS, self.settings.excerpt_characters)
        try:
            page = self.fetch(url)
            found = self._admit([Hit(url, page.title, page.text) if seen else page], 1, characters)
        except ItemFault as fault:
            found = {"results": [], "withheld": [], "error": str(fault)}
        asked = {"round": len(self.progress["calls"]), "tool_call_id": call.id, "query": url, "fetch": True}
        self.progress["searches"].append(asked | found | {"cost": 0.0, "seconds": time.monotonic() - started})
        return ""

    def _tool_choice(self) -> str | None:
        """For the next request. None leaves the tool out, the last resort for a server that ignores "none"."""
        calls = self.progress["calls"]
        if not self.agentic or (calls and calls[-1]["tool_choice"] == "none"):
            return None
        # Each call so far was a round: one without tool calls would have ended the episode.
        return "auto" if len(calls) < self.settings.max_rounds and (self._may_search() or self._may_fetch()) else "none"

    def _may_search(self) -> bool:
        """Searches that find no new page use none of the URL budget, so they are counted too."""
        most = max(self.settings.max_urls, self.settings.max_rounds)
        return self._urls_left() > 0 and len(self.progress["searches"]) - self._fetches() < most

    def _may_fetch(self) -> bool:
        return self.fetch is not None and self._fetches() < self.settings.max_urls

    def _fetches(self) -> int:
        return sum("fetch" in search for search in self.progress["searches"])

    def _urls_left(self) -> int:
        return max(self.settings.max_urls - len(self.progress["retrieved"]), 0)

    def _search(self, query: str, call_id: str | None, *, count: int, room: int) -> None:
        """Send one search and log it. `room` is how many new pages may be shown."""
        assert self.search is not None
        with paid_call(self.account, self.faults) as charge:
            started = time.monotonic()
            found: dict[str, Any] = {"round": len(self.progress["calls"]), "tool_call_id": call_id, "query": query}
            try:
                results = self.search.search(
                    query, count=count, characters=self.settings.excerpt_characters, **self.locale
                )
            except ItemFault as fault:
                # A model can try other words. RAG has only the one query.
                if fault.cause != Cause.CONTENT_FILTER or not self.agentic:
                    raise
                results, found["refused"] = Results([], fault.cost or 0.0), True
            charge.cost = results.cost
            found |= self._admit(results.hits[:count], room, self.settings.excerpt_characters)
            spent = results.shared or {"cost": results.cost, "seconds": time.monotonic() - started}
            self.progress["searches"].append(found | spent)

    def _admit(self, hits: list[Hit], room: int, characters: int) -> dict[str, Any]:
        """Split hits into those shown and those beyond the budget. A page seen before takes no room."""
        seen = {page_key(url) for url in self.progress["retrieved"]}
        shown, withheld = [], []
        for hit in hits:
            key = page_key(hit.url)
            if key not in seen and room:
                seen.add(key)
                self.progress["retrieved"].append(hit.url)
                room -= 1
            if key in seen:
                shown.append({"url": hit.url, "title": hit.title, "excerpt": hit.text[:characters]})
            else:
                withheld.append(hit.url)
        return {"results": shown, "withheld": withheld}


def _query(call: ToolCall) -> str:
    return as_text(call.arguments.get("query")).strip()


def _is_usable(call: ToolCall) -> bool:
    return call.name != prompts.TOOL_NAME or bool(_query(call))


def _shown(search: dict[str, Any]) -> list[Hit]:
    return [Hit(result["url"], result["title"], result["excerpt"]) for result in search["results"]]


def _episode(progress: dict[str, Any], setup: dict[str, Any]) -> Episode:
    calls, searches = progress["calls"], progress["searches"]
    searched: bool | None = setup["condition"] == "agentic" and bool(searches)
    retrieved = progress["retrieved"]
    if setup["condition"] == "native":
        # Sources show that the provider searched. Their absence shows nothing, unless it lists what it found.
        cited, found = calls[-1]["cited"], progress["provider_retrieved"]
        retrieved = None if found is None else list({page_key(url): url for url in found + cited}.values())
        searched = True if cited or found else None if found is None else False
    return Episode(
        reply=progress["reply"],
        cut_off=calls[-1]["finish_reason"] == "length",
        searched=searched,
        searches=searches,
        retrieved=retrieved,
        annotations=calls[-1]["cited"],
        messages=progress["messages"],
        calls=calls,
        prompt_tokens=total(call["prompt_tokens"] for call in calls),
        completion_tokens=total(call["completion_tokens"] for call in calls),
        cost=total(part["cost"] for part in calls + searches + progress["faults"]),
        seconds=sum(part["seconds"] for part in calls + searches),
        served_by=", ".join(dict.fromkeys(call["served_by"] for call in calls if call["served_by"])),
        faults=progress["faults"],
        setup=setup,
    )
