"""One question put to a team's own system. What it does not say of its searches is unknown, and stays so."""

import time
from collections.abc import Mapping
from typing import Any

from civi.addresses import page_key
from civi.clients.search import Hit
from civi.clients.spending import Account, paid_call
from civi.clients.systems import System
from civi.clients.wire import as_amount, as_text
from civi.errors import Cause, ItemFault, TransientFault
from civi.text import clean
from evaluation.agent import prompts
from evaluation.agent.record import Episode, total
from evaluation.agent.settings import Settings, significant

_MAX_REPLY, _MAX_SOURCES, _MAX_EXCERPT = 1_000_000, 1000, 100_000


def ask_system(
    *,
    system: System,
    name: str,
    question_id: str,
    question: prompts.Prompted,
    condition: str,
    settings: Settings,
    source: str | None = None,
    progress: dict[str, Any],
    account: Account,
) -> Episode:
    """Put a question to a team's own system.

    As `run_episode`: the reply is kept in `progress`, so that it is not asked for twice.
    """
    if condition == "injection" and not (source and source.strip()):
        raise ItemFault("There is no source text to inject. Take a snapshot of the question’s page.")
    message = prompts.question_message(question, settings, [Hit("", "", source)] if source else [])
    faults = progress.get("faults", [])
    if "returned" not in progress:
        request = {
            "id": question_id,
            "prompt": message["content"],
            "question": question.stem,
            "options": list(question.options) or None,
            "jurisdiction": question.jurisdiction,
            "source": source,
        }
        try:
            with paid_call(account, faults) as charge:
                started = time.monotonic()
                progress["returned"] = _read(system.call(request), name) | {"seconds": time.monotonic() - started}
                charge.cost = progress["returned"]["cost"]
        finally:
            if faults:
                progress["faults"] = faults
    returned = progress["returned"]
    pages, spent = returned["retrieved"], {"cost": returned["cost"], "seconds": returned["seconds"]}
    with_text = any(page["excerpt"] for page in pages or [])
    return Episode(
        reply=returned["reply"],
        cut_off=False,
        searched=returned["searched"],
        searches=[{"round": 0, "query": "", "results": pages, "withheld": []}] if with_text else [],
        retrieved=None if pages is None else list({page_key(page["url"]): page["url"] for page in pages}.values()),
        annotations=returned["cited"],
        messages=[message, {"role": "assistant", "content": returned["reply"]}],
        calls=[spent | {"finish_reason": "stop", "cited": returned["cited"]}],
        prompt_tokens=None,
        completion_tokens=None,
        cost=total([returned["cost"], *(fault["cost"] for fault in faults)]),
        seconds=returned["seconds"],
        served_by="",
        faults=faults,
        setup={
            "model": name,
            "condition": condition,
            "prompt_version": prompts.PROMPT_VERSION,
            "settings": significant(vars(settings)),
            "tools": [],
            "self_reported": True,
        },
    )


def _read(returned: Any, name: str) -> dict[str, Any]:
    fields = returned if isinstance(returned, Mapping) else {"reply": returned}
    cost = as_amount(fields.get("cost"))
    try:
        retrieved, cited = (_sources(fields.get(key), name, key) for key in ("retrieved", "cited"))
        reply = _reply(fields.get("reply"), name)
    except (ItemFault, TransientFault) as fault:
        fault.cost = cost
        raise
    said = fields.get("searched")
    searched = True if retrieved else said if isinstance(said, bool) else None if retrieved is None else False
    cited_urls = [page["url"] for page in cited or []]
    return {"reply": reply, "searched": searched, "retrieved": retrieved, "cited": cited_urls, "cost": cost}


def _reply(value: Any, name: str) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "\n".join(value)
    if value is None:
        raise ItemFault(f"{name} returned no `reply`. It must return a text, or an object with a text as its `reply`.")
    if not isinstance(value, str):
        raise ItemFault(f"{name} must return a text as its `reply`, and gave {type(value).__name__}.")
    if not (text := clean(value)).strip():
        raise TransientFault(f"{name} sent an empty reply.", cause=Cause.EMPTY_REPLY)
    if len(text) > _MAX_REPLY:
        raise ItemFault(f"The reply from {name} has over {_MAX_REPLY:,} characters.", cause=Cause.REPLY_TOO_LARGE)
    return text


def _sources(value: Any, name: str, key: str) -> list[dict[str, str]] | None:
    if value is None:
        return None
    items = list(value) if isinstance(value, list | tuple | set) else [value]
    pages = [item if isinstance(item, Mapping) else {"url": item} for item in items if item not in (None, "")]
    if len(pages) > _MAX_SOURCES or not all(as_text(page.get("url")).strip() for page in pages):
        raise ItemFault(f"`{key}` from {name} must list at most {_MAX_SOURCES:,} addresses, or objects with a `url`.")
    return [
        {
            "url": clean(page["url"]).strip(),
            "title": clean(as_text(page.get("title"))),
            "excerpt": clean(as_text(page.get("text")))[:_MAX_EXCERPT],
        }
        for page in pages
    ]
