"""Agents with no language model. They go through the same loop and see only the messages, so they are honest floors:
a question that they get right can be answered without understanding it.
"""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from civi.clients.llm import Completion
from civi.errors import HaltingFault
from evaluation.agent import prompts
from evaluation.agent.overlap import Choice, closest_passage, guess, pick
from validation.select_all import SELECT_ALL


def _question_and_place(question: prompts.Prompted) -> str:
    return f"{SELECT_ALL.sub('', question.stem).removesuffix('()').strip()} {question.jurisdiction}"


def _opening_words(question: prompts.Prompted) -> str:
    return " ".join(question.stem.split()[:5])


@dataclass(frozen=True)
class BuiltinAgent:
    description: str
    wants_search: Callable[[Choice], bool]
    query_for: Callable[[prompts.Prompted], str] = _question_and_place

    def complete(self, request: dict[str, Any]) -> Completion:
        started = time.monotonic()
        message = self._respond(request)
        return Completion(
            message=message,
            text=message["content"] or "",
            finish_reason="tool_calls" if "tool_calls" in message else "stop",
            prompt_tokens=0,
            completion_tokens=0,
            cost=0.0,
            served_by="built-in",
            seconds=time.monotonic() - started,
        )

    def _respond(self, request: dict[str, Any]) -> dict[str, Any]:
        first, *later = (message for message in request["messages"] if message["role"] != "system")
        asked = prompts.read_question(first["content"])
        if asked is None:
            raise HaltingFault("A built-in agent can only answer questions. Choose a language model for this.")
        question, pages = asked
        hunch = guess(question) if question.options else Choice([], sure=False)
        if request.get("tools") and request.get("tool_choice") != "none" and not later and self.wants_search(hunch):
            function = {"name": prompts.TOOL_NAME, "arguments": json.dumps({"query": self.query_for(question)})}
            call = {"id": "search001", "type": "function", "function": function}
            return {"role": "assistant", "content": None, "tool_calls": [call]}

        pages += [page for sent in later if sent["role"] == "tool" for page in prompts.read_pages(sent["content"])]
        if not question.options:
            text, url = closest_passage(question, pages) or ("I don’t know.", "")
            return {"role": "assistant", "content": f"{text} <{url}>" if url else text}
        choice = pick(question, pages)
        if choice is None:
            choice, reason = hunch, "This is a guess from the wording of the options."
        else:
            reason = f"Chosen by word overlap with {f'<{choice.url}>' if choice.url else 'the text provided'}."
        letters = ", ".join(ascii_uppercase[place] for place in choice.places)
        return {"role": "assistant", "content": f"{reason}\n\nAnswer: {letters}"}


BUILTIN_AGENTS = {
    "builtin/guesser": BuiltinAgent("Never searches; guesses from the wording of the options.", lambda hunch: False),
    "builtin/searcher": BuiltinAgent("Always searches; picks by word overlap with what it finds.", lambda hunch: True),
    "builtin/cautious": BuiltinAgent(
        "Searches only when the wording of the options gives it no clear guess.", lambda hunch: not hunch.sure
    ),
    "builtin/hasty": BuiltinAgent(
        "Always searches, but only for the first five words of the question.", lambda hunch: True, _opening_words
    ),
}
