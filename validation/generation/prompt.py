"""What the generating model is asked, and a lead's edits to it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from civi.text import clean
from validation.letters import LETTERS
from validation.models import Prompt

MAX_LENGTH = 20_000


@dataclass(frozen=True)
class Instructions:
    version: str
    text: str

    @classmethod
    def of(cls, prompt: Prompt) -> "Instructions":
        return cls(f"edit {prompt.version}", prompt.text)

    def filled_in(self, study: Study) -> str:
        """Only these two names are replaced: any other braces are the lead's own text."""
        text = self.text.replace("{min_questions}", str(study.min_questions))
        return text.replace("{max_questions}", str(study.max_questions))


BUILT_IN = Instructions("built-in 1", Path(__file__).with_name("instructions.txt").read_text(encoding="utf-8").strip())


def all_instructions(study: Study) -> list[Instructions]:
    """Newest first, so the first is the one in use."""
    return [*map(Instructions.of, study.prompts.order_by("-version")), BUILT_IN]


def current_instructions(study: Study) -> Instructions:
    return all_instructions(study)[0]


@transaction.atomic
def edit_instructions(*, study: Study, text: str, by: Member | None) -> Instructions:
    text = "\n".join(clean(text).strip().splitlines())
    if not text or len(text) > MAX_LENGTH:
        raise Refused(f"The prompt needs some text, and at most {MAX_LENGTH:,} characters.")
    Study.lock(study.pk)
    versions = all_instructions(study)
    if text == versions[0].text:
        return versions[0]
    edited = Instructions.of(Prompt.objects.create(study=study, version=len(versions), text=text, author=by))
    record(study, by, "prompt.edited", f"Saved the generation prompt as {edited.version}")
    return edited


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_LETTER = {"type": "string", "enum": list(LETTERS)}
_TEXT = {"type": "string"}
SCHEMA = _object(
    questions={
        "type": "array",
        "items": _object(
            question=_TEXT,
            options={"type": "array", "items": _object(label=_LETTER, text=_TEXT)},
            answer={"type": "array", "items": _LETTER},
            quotes={"type": "array", "items": _TEXT},
        ),
    }
)
RESPONSE_FORMAT = {"type": "json_schema", "json_schema": {"name": "questions", "strict": True, "schema": SCHEMA}}
OUTPUT_RULE = f"Reply with one JSON object in this schema, and nothing else:\n{json.dumps(SCHEMA)}"
"""Follows any instructions, because providers may drop or reject `response_format`."""


def messages(*, instructions: str, institution: str, jurisdiction: str, level: str, text: str) -> list[dict[str, str]]:
    about = f"Institution: {institution}\nJurisdiction: {jurisdiction}\nLevel of government: {level}"
    return [
        {"role": "system", "content": f"{instructions}\n\n{OUTPUT_RULE}"},
        {"role": "user", "content": f"{about}\n\nThe page:\n{text}"},
    ]
