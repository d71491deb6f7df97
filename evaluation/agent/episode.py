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
from evaluation.agent.settings import Settings

CONDITIONS = ("agentic", "closed-book", "rag", "injection")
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
    progress: dict[str, Any],
    before_call: Callable[[], None],
    spend: Callable[[float | None], None],
) -> Episode:
    """Run to the final reply, or raise whatever a service or a callback raised.

    `progress` starts empty and is JSON that holds every finished call: pass it in again, and none is repeated.
    `before_call()` comes before each paid call and `spend(cost)` after it: see `paid_call`.
    """
    if condition not in CONDITIONS:
        raise ValueError(f"Unknown condition: {condition!r}")
    if condition in ("agentic", "rag") and search is None:
        raise ValueError(f"The {condition} condition needs a search back end.")
    if condition == "injection" and not (source and source.strip()):
        raise ItemFault("There is no source text to inject. Take a snapshot of the question’s page.")
    setup = {
        "model": model,
        "condition": condition,
        "prompt_version": PROMPT_VERSION,
        "settings": dict(vars(settings)),
        "tools": [prompts.SEARCH_TOOL] if condition == "agentic" else [],
    }
    fingerprint = hashlib.sha256(json.dumps([setup, vars(question), source]).encode()).hexdigest()
    if not progress:
        progress.update(fingerprint=fingerprint, messages=[], calls=[], searches=[], retrieved=[], faults=[])
    if progress.get("fingerprint") != fingerprint:
        raise ItemFault("This answer was begun with another question, prompt or settings. Start a new run.")

    optional = {"temperature": settings.temperature, "pin": settings.pin or None}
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
    )
    if not progress["messages"]:
        pages = []
        if condition == "rag":
            pages = loop.rag_context(question.stem)
        elif condition == "injection" and source:
            pages = [Hit("", "", source)]
        progress["messages"].append(prompts.question_message(question, settings, pages))
    loop.run()
    return _episode(progress, setup)


@dataclass(kw_only=True)
class _SearchLoop(ToolLoop):
    """The tool loop under a search budget. It writes each result to `progress` before any callback can raise."""

    settings: Settings
    agentic: bool
    search: Search | None
    progress: dict[str, Any]

    def rag_context(self, stem: str) -> list[Hit]:
        if not self.progress["searches"]:
            self._search(stem, None, count=self.settings.rag_results, room=self.settings.rag_results)
        return _shown(self.progress["searches"][0])

    def finished(self) -> bool:
        return "reply" in self.progress

    def request(self) -> dict[str, Any]:
        choice = self._tool_choice()
        return super().request() | ({"tools": [prompts.SEARCH_TOOL], "tool_choice": choice} if choice else {})

    def accepts(self, call: ToolCall) -> bool:
        return _is_usable(call)

    def after_model_call(self, completion: Completion, malformed: list[Any]) -> None:
        tool_choice = self._tool_choice()
        call = {name: getattr(completion, name) for name in _RECORDED}
        self.progress["calls"].append(call | {"tool_choice": tool_choice, "malformed": malformed})
        # A model that calls a tool when it has none has had its last chance: what it wrote is its reply.
        if "tool_calls" not in self.messages[-1] or tool_choice is None:
            self.progress["reply"] = completion.text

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
            if calls[-1]["tool_choice"] != "auto" or not self._may_search():
                return prompts.NOT_SENT
            if call.name != prompts.TOOL_NAME:
                return prompts.UNKNOWN_TOOL
            if not _query(call):
                return prompts.BAD_ARGUMENTS
            self._search(_query(call), call.id, count=self.settings.results_per_query, room=self._urls_left())
        if searches[-1].get("refused"):
            return prompts.QUERY_REFUSED
        return prompts.show_pages(_shown(searches[-1])) or prompts.NO_RESULTS

    def _tool_choice(self) -> str | None:
        """For the next request. None leaves the tool out, the last resort for a server that ignores "none"."""
        calls = self.progress["calls"]
        if not self.agentic or (calls and calls[-1]["tool_choice"] == "none"):
            return None
        # Each call so far was a round: one without tool calls would have ended the episode.
        return "auto" if len(calls) < self.settings.max_rounds and self._may_search() else "none"

    def _may_search(self) -> bool:
        """Searches that find no new page use none of the URL budget, so they are counted too."""
        most = max(self.settings.max_urls, self.settings.max_rounds)
        return self._urls_left() > 0 and len(self.progress["searches"]) < most

    def _urls_left(self) -> int:
        return max(self.settings.max_urls - len(self.progress["retrieved"]), 0)

    def _search(self, query: str, call_id: str | None, *, count: int, room: int) -> None:
        """Send one search and log it. `room` is how many new pages may be shown."""
        assert self.search is not None
        with paid_call(self.account, self.faults) as charge:
            started = time.monotonic()
            found: dict[str, Any] = {"round": len(self.progress["calls"]), "tool_call_id": call_id, "query": query}
            try:
                results = self.search.search(query, count=count, characters=self.settings.excerpt_characters)
            except ItemFault as fault:
                # A model can try other words. RAG has only the one query.
                if fault.cause != Cause.CONTENT_FILTER or not self.agentic:
                    raise
                results, found["refused"] = Results([], fault.cost or 0.0), True
            charge.cost = results.cost
            found |= self._admit(results.hits[:count], room)
            spent = results.shared or {"cost": results.cost, "seconds": time.monotonic() - started}
            self.progress["searches"].append(found | spent)

    def _admit(self, hits: list[Hit], room: int) -> dict[str, Any]:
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
                excerpt = hit.text[: self.settings.excerpt_characters]
                shown.append({"url": hit.url, "title": hit.title, "excerpt": excerpt})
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
    return Episode(
        reply=progress["reply"],
        cut_off=calls[-1]["finish_reason"] == "length",
        searched=setup["condition"] == "agentic" and bool(searches),
        searches=searches,
        retrieved=progress["retrieved"],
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
