"""A replay as one self-contained HTML file."""

import base64
import hashlib
from collections.abc import Collection
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from casework.models import CaseAttempt
from casework.packets.labels import require_keys
from casework.results.opening import LIMITS
from casework.results.replay import Replay
from casework.results.selection import run_name
from civi.audit import record
from civi.errors import Refused
from civi.models import Member

_STYLESHEETS = ("civi", "documents", "grading", "case-results")


def why_not_publishable(attempt: CaseAttempt) -> str:
    if not attempt.case.study.disclosures.filter(code=attempt.case.code).exists():
        return f"A replay gives the answer away, and {attempt.case.code} is not marked as disclosed."
    return "" if attempt.finished_at else "This attempt is not finished yet."


def saved_replay(*, attempt: CaseAttempt, steps: Collection[int], by: Member | None) -> str:
    """The steps are frames' numbers. It holds none of the model's reasoning or prose."""
    require_keys(by, [attempt.case.code])
    if reason := why_not_publishable(attempt):
        raise Refused(reason)
    replay = Replay(attempt)
    if not (frames := [replay.without_reasoning(frame) for frame in replay.frames if frame.number in steps]):
        raise Refused("Choose at least one step to save.")
    script = _static("js/saved-replay.js")
    context = {
        "replay": replay,
        "name": run_name(attempt.run),
        "shown": [replay.shown(frame) for frame in frames],
        "limits": LIMITS,
        "styles": "".join(_static(f"css/{name}.css") for name in _STYLESHEETS),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    html = render_to_string("casework/results/saved_replay.html", context)
    summary = f"Saved a replay of {context['name']} on {attempt.case.code}"
    record(attempt.case.study, by, "cases.replay_saved", summary, attempt=attempt.pk)
    return html


def _static(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
