"""A replay as one self-contained HTML file."""

import base64
import hashlib
from collections.abc import Collection
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from casework.models import CaseAttempt
from casework.packets.held_back import held_back_codes
from casework.packets.labels import require_keys
from casework.results.opening import LIMITS
from casework.results.replay import Frame, Replay
from casework.results.selection import run_name
from civi.audit import record
from civi.errors import Refused
from civi.models import Member

_STYLESHEETS = ("civi", "documents", "grading", "case-results")


def why_not_publishable(attempt: CaseAttempt) -> str:
    if not attempt.case.study.disclosures.filter(code=attempt.case.code).exists():
        return f"A replay gives the answer away, and {attempt.case.code} is not marked as disclosed."
    if attempt.case.code in held_back_codes(attempt.case.study):
        return f"{attempt.case.code} is held back from every publication."
    return "" if attempt.finished_at else "This attempt is not finished yet."


def saved_replay(*, attempt: CaseAttempt, steps: Collection[int], by: Member | None) -> str:
    """The steps are frames' numbers. It holds none of the model's reasoning or prose."""
    require_keys(by, [attempt.case.code])
    if reason := why_not_publishable(attempt):
        raise Refused(reason)
    replay = Replay(attempt)
    if not (frames := [frame for frame in replay.frames if frame.number in steps]):
        raise Refused("Choose at least one step to save.")
    html = _page(replay, frames)
    summary = f"Saved a replay of {run_name(attempt.run)} on {attempt.case.code}"
    record(attempt.case.study, by, "cases.replay_saved", summary, attempt=attempt.pk)
    return html


def public_replay(attempt_id: int, *, back: str) -> str:
    """Every step, as a page of a static site. It shows the grade but not the checks, which are part of the key."""
    replay = Replay(CaseAttempt.objects.get(pk=attempt_id))
    return _page(replay, replay.frames, back=back, without_checks=True)


def _page(replay: Replay, frames: list[Frame], **more: object) -> str:
    script = _static("js/saved-replay.js")
    context = {
        "replay": replay,
        "name": run_name(replay.attempt.run),
        "shown": [replay.shown(replay.without_reasoning(frame)) for frame in frames],
        "limits": LIMITS,
        "styles": "".join(_static(f"css/{name}.css") for name in _STYLESHEETS),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    return render_to_string("casework/results/saved_replay.html", context | more)


def _static(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
