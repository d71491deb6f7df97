"""The record of one finished episode."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

Amount = TypeVar("Amount", int, float)


@dataclass(frozen=True)
class Episode:
    reply: str
    cut_off: bool
    searched: bool | None
    searches: list[dict[str, Any]]
    retrieved: list[str] | None
    annotations: list[str]
    messages: list[dict[str, Any]]
    calls: list[dict[str, Any]]
    prompt_tokens: int | None
    completion_tokens: int | None
    cost: float | None
    seconds: float
    served_by: str
    faults: list[dict[str, Any]]
    setup: dict[str, Any]

    def trace(self) -> dict[str, Any]:
        """Every field by its name, as JSON. A total is None if any of its parts is unknown.

        setup        {model, condition, prompt_version, settings, tools}, and `self_reported` if the provider or a
                     team's own system did the searching: `searched` and `retrieved` are then its word, or None
        messages     the conversation in chat format as it was sent, ending with the final reply
        reply        the final reply's text
        cut_off      the final reply ended at the token limit
        searched     the model chose to search and a search was sent, or a page fetched
        searches     [{round, tool_call_id, query, results: [{url, title, excerpt}], withheld: [url], cost, seconds}]
                     `results` were shown; `withheld` came back but lay beyond the URL budget. RAG is round 0.
                     `refused` is there, and true, if the engine's content policy refused the query.
                     `fetch` is there, and true, for the fetch tool: `query` is the address, and `error` any failure.
        retrieved    the URL of each distinct page shown, in order
        annotations  URLs that the provider attached to the final reply as citations
        calls        [{prompt_tokens, completion_tokens, cost, seconds, served_by, finish_reason, tool_choice, cited,
                     malformed}], one for each assistant message. `tool_choice` is "auto", "none", or None where no
                     tool was offered; `malformed` holds tool calls as they came, where `messages` has them repaired.
                     `reported_model`, `adapted` and `prompt_truncated` are as in `Completion`; 0.1 did not record them.
        faults       [{message, cost}] for failed calls that were charged all the same
        prompt_tokens, completion_tokens   totals over `calls`
        cost         dollars over `calls`, `searches` and `faults`
        seconds      time spent in `calls` and `searches`, without pauses between attempts
        served_by    the providers that served the calls, joined by ", "
        """
        return dict(vars(self))


def total(parts: Iterable[Amount | None]) -> Amount | None:
    amounts = list(parts)
    return None if None in amounts else sum(amount for amount in amounts if amount is not None)
