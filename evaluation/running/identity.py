"""What makes two runs the same run."""

import hashlib
import json
import unicodedata
from dataclasses import asdict, replace
from typing import Any

from civi.clients import systems
from civi.errors import Refused
from civi.models import Member
from civi.text import normalise_space
from evaluation.agent.prompts import PROMPT_VERSION
from evaluation.agent.settings import Settings, as_used_by_a_system, as_used_in, significant
from evaluation.models import Run, Subset
from validation.models import Form, Release

MAX_LABEL = 80


def checked_label(text: str) -> str:
    label = normalise_space(unicodedata.normalize("NFC", text))
    if len(label) > MAX_LABEL or any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
        raise Refused(f"A label is plain text of at most {MAX_LABEL} characters.")
    return label


def run_fields(
    *,
    model: str,
    condition: str,
    settings: Settings,
    search: str = "",
    subset: Subset | None = None,
    repeat: int = 1,
    parent: Run | None = None,
    label: str = "",
    form: str = Form.CHOICE,
    agent: systems.Spec | None = None,
) -> dict[str, Any]:
    """Everything that a run fixes, with the fingerprint of it."""
    if is_open := (parent.form if parent else form) == Form.OPEN:
        settings = replace(settings, ask_answer_line=Settings.ask_answer_line)
    if search == Run.Search.LOCAL:  # It takes no country or language.
        settings = replace(settings, localise_search=False)
    used = asdict(as_used_by_a_system(settings) if agent else as_used_in(condition, settings))
    fixed = {
        "subset_id": subset.pk if subset else None,
        "parent_id": parent.pk if parent else None,
        "model": model,
        "condition": condition,
        "search": search if condition in (Run.Condition.AGENTIC, Run.Condition.RAG) and not agent else "",
        "repeat": repeat,
        "settings": significant(used),
        "prompt_version": PROMPT_VERSION,
    }
    # What came after 0.1 counts only where it is given, so that earlier runs keep their fingerprints.
    fixed |= {
        name: value for name, value in {"label": label, "agent": agent and systems.identity(agent)}.items() if value
    }
    if is_open:
        fixed["form"] = Form.OPEN.value
    # Read back with every number as a float, so that a temperature of 0 and one of 0.0 are one run.
    canonical = json.dumps(json.loads(json.dumps(fixed), parse_int=float), sort_keys=True)
    return fixed | {"settings": used, "agent": agent, "fingerprint": hashlib.sha256(canonical.encode()).hexdigest()}


def find_or_create_run(*, release: Release, by: Member | None = None, **choices: Any) -> Run:
    """`choices` are the arguments of `run_fields`. A child is read as its parent is."""
    fields = run_fields(**choices) | {"created_by": by}
    if (parent := choices.get("parent")) and not parent.imported:
        fields |= {"extractor": parent.extractor, "next_extractor": parent.next_extractor}
    if parent:
        fields |= {"judge": parent.judge, "next_judge": parent.next_judge}
    return Run.objects.get_or_create(release=release, fingerprint=fields.pop("fingerprint"), defaults=fields)[0]
