"""The search tool's calls, as they were read before the loop took any tool."""

from typing import Any

from civi import tool_loop
from civi.clients.wire import as_text, read_object
from evaluation.agent.episode import _is_usable


def query_in(arguments: Any) -> str:
    body = arguments if isinstance(arguments, bytes) else as_text(arguments).encode(errors="replace")
    return as_text((read_object(body, key="") or {}).get("query")).strip()


def replayable(message: dict[str, Any], *, turn: int) -> tuple[dict[str, Any], list[Any]]:
    return tool_loop.replayable(message, turn=turn, accepts=_is_usable)
