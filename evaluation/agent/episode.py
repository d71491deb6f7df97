"""One question put to one model, within the search budget, resumable after any call."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from civi.addresses import page_key
from civi.clients.llm import Chat
from civi.clients.search import Hit, Search
from civi.errors import ItemFault, ServiceFault
from evaluation.agent import prompts
from evaluation.agent.prompts import PROMPT_VERSION, Prompted
from evaluation.agent.record import Episode, total
from evaluation.agent.settings import Settings
from evaluation.agent.tool_calls import query_in, replayable

CONDITIONS = ("agentic", "closed-book", "rag", "injection")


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
    `before_call()` comes before each paid call and `spend(cost)` after it. A failed call that was charged is spent
    here too, and its fault goes on without a `cost`, so that it cannot be counted twice.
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

    loop = _Loop(model, settings, condition == "agentic", chat, search, progress, before_call, spend)
    if not progress["messages"]:
        pages = []
        if condition == "rag":
            pages = loop.rag_context(question.stem)
        elif condition == "injection" and source:
            pages = [Hit("", "", source)]
        progress["messages"].append(prompts.question_message(question, settings, pages))
    while "reply" not in progress:
        loop.answer_tool_calls()
        loop.ask_model()
    return _episode(progress, setup)


@dataclass
class _Loop:
    """Keeps no state of its own, and writes each result to `progress` before any callback can raise."""

    model: str
    settings: Settings
    agentic: bool
    chat: Chat
    search: Search | None
    progress: dict[str, Any]
    before_call: Callable[[], None]
    spend: Callable[[float | None], None]

    def rag_context(self, stem: str) -> list[Hit]:
        if not self.progress["searches"]:
            self.spend(self._search(stem, count=self.settings.rag_results, room=self.settings.rag_results)["cost"])
        return _shown(self.progress["searches"][0])

    def ask_model(self) -> None:
        messages, calls = self.progress["messages"], self.progress["calls"]
        tool_choice = self._tool_choice()
        request = {"model": self.model, "messages": list(messages), "max_tokens": self.settings.max_tokens}
        if self.settings.temperature is not None:
            request["temperature"] = self.settings.temperature
        if self.settings.pin:
            request["pin"] = self.settings.pin
        if tool_choice:
            request |= {"tools": [prompts.SEARCH_TOOL], "tool_choice": tool_choice}
        with self._paid_call():
            completion = self.chat.complete(request)
        message, malformed = replayable(completion.message, turn=len(calls))
        messages.append(message)
        calls.append(
            {
                "prompt_tokens": completion.prompt_tokens,
                "completion_tokens": completion.completion_tokens,
                "cost": completion.cost,
                "seconds": completion.seconds,
                "served_by": completion.served_by,
                "finish_reason": completion.finish_reason,
                "tool_choice": tool_choice,
                "cited": completion.cited,
                "malformed": malformed,
            }
        )
        # A model that calls a tool when it has none has had its last chance: what it wrote is its reply.
        if "tool_calls" not in message or tool_choice is None:
            self.progress["reply"] = completion.text
        self.spend(completion.cost)

    def answer_tool_calls(self) -> None:
        """Reply to those calls of the latest turn that have no reply yet."""
        messages = self.progress["messages"]
        turn = max(place for place, message in enumerate(messages) if message["role"] != "tool")
        tool_calls = messages[turn].get("tool_calls", [])
        for call in tool_calls[len(messages) - turn - 1 :]:
            query, found = query_in(call["function"]["arguments"]), None
            if self.progress["calls"][-1]["tool_choice"] != "auto" or not self._urls_left():
                content = prompts.NOT_SENT
            elif call["function"]["name"] != prompts.TOOL_NAME:
                content = prompts.UNKNOWN_TOOL
            elif not query:
                content = prompts.BAD_ARGUMENTS
            else:
                found = self._search(query, count=self.settings.results_per_query, room=self._urls_left())
                found["tool_call_id"] = call["id"]
                content = prompts.show_pages(_shown(found)) or prompts.NO_RESULTS
            if call is tool_calls[-1] and self._tool_choice() != "auto":
                content += f"\n\n{prompts.BUDGET_SPENT}"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
            if found:
                self.spend(found["cost"])

    def _tool_choice(self) -> str | None:
        """For the next request. None leaves the tool out, the last resort for a server that ignores "none"."""
        calls = self.progress["calls"]
        if not self.agentic or (calls and calls[-1]["tool_choice"] == "none"):
            return None
        # Each call so far was a round: one without tool calls would have ended the episode.
        return "auto" if len(calls) < self.settings.max_rounds and self._urls_left() else "none"

    def _urls_left(self) -> int:
        return max(self.settings.max_urls - len(self.progress["retrieved"]), 0)

    def _search(self, query: str, *, count: int, room: int) -> dict[str, Any]:
        """Send one search and log it. `room` is how many new pages may be shown; a page seen before takes none."""
        assert self.search is not None
        characters = self.settings.excerpt_characters
        with self._paid_call():
            started = time.monotonic()
            results = self.search.search(query, count=count, characters=characters)
        seen = {page_key(url) for url in self.progress["retrieved"]}
        shown, withheld = [], []
        for hit in results.hits[:count]:
            key = page_key(hit.url)
            if key not in seen and room:
                seen.add(key)
                self.progress["retrieved"].append(hit.url)
                room -= 1
            if key in seen:
                shown.append({"url": hit.url, "title": hit.title, "excerpt": hit.text[:characters]})
            else:
                withheld.append(hit.url)
        found = {
            "round": len(self.progress["calls"]),
            "tool_call_id": None,
            "query": query,
            "results": shown,
            "withheld": withheld,
            "cost": results.cost,
            "seconds": time.monotonic() - started,
        }
        self.progress["searches"].append(found)
        return found

    @contextmanager
    def _paid_call(self) -> Iterator[None]:
        self.before_call()
        try:
            yield
        except ServiceFault as fault:
            if fault.cost:
                cost, fault.cost = fault.cost, None
                self.progress["faults"].append({"message": str(fault), "cost": cost})
                self.spend(cost)
            raise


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
