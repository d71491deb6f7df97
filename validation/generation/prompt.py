"""What the generating model is asked, and a lead's edits to it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.languages import language_name, primary_language
from civi.models import Member, Study
from civi.text import clean
from validation.letters import LETTERS
from validation.models import Form, Prompt
from validation.select_all import select_all_in

MAX_LENGTH = 20_000


@dataclass(frozen=True)
class Instructions:
    version: str
    text: str

    @classmethod
    def of(cls, prompt: Prompt) -> "Instructions":
        return cls(f"edit {prompt.version}", prompt.text)

    def filled_in(self, study: Study) -> str:
        """The prompt with its placeholders filled.

        Only these two names are replaced: any other braces are the lead's own text.
        """
        text = self.text.replace("{min_questions}", str(study.min_questions))
        return text.replace("{max_questions}", str(study.max_questions))


def _built_in(version: str, file: str) -> Instructions:
    return Instructions(version, Path(__file__).with_name(file).read_text(encoding="utf-8").strip())


BUILT_IN = _built_in("built-in 1", "instructions.txt")
_BUILT_IN_OPEN = _built_in("built-in open 1", "open_instructions.txt")


def all_instructions(study: Study, form: str = Form.CHOICE) -> list[Instructions]:
    """Newest first, so the first is the one in use."""
    edits = study.prompts.filter(form=form).order_by("-version")
    return [*map(Instructions.of, edits), _BUILT_IN_OPEN if form == Form.OPEN else BUILT_IN]


def current_instructions(study: Study, form: str = Form.CHOICE) -> Instructions:
    return all_instructions(study, form)[0]


@transaction.atomic
def edit_instructions(*, study: Study, text: str, form: str = Form.CHOICE, by: Member | None) -> Instructions:
    text = "\n".join(clean(text).strip().splitlines())
    if not text or len(text) > MAX_LENGTH:
        raise Refused(f"The prompt needs some text, and at most {MAX_LENGTH:,} characters.")
    Study.lock(study.pk)
    versions = all_instructions(study, form)
    if text == versions[0].text:
        return versions[0]
    edited = Instructions.of(study.prompts.create(version=study.prompts.count() + 1, text=text, form=form, author=by))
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
_OPEN_QUESTION = _object(question=_TEXT, reference=_TEXT, quotes={"type": "array", "items": _TEXT})
_SCHEMAS: dict[str, Any] = {
    Form.CHOICE: SCHEMA,
    Form.OPEN: _object(questions={"type": "array", "items": _OPEN_QUESTION}),
}


def response_format(form: str) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "questions", "strict": True, "schema": _SCHEMAS[form]}}


def output_rule(form: str) -> str:
    """Follows any instructions, because providers may drop or reject `response_format`."""
    return f"Reply with one JSON object in this schema, and nothing else:\n{json.dumps(_SCHEMAS[form])}"


RESPONSE_FORMAT, OUTPUT_RULE = response_format(Form.CHOICE), output_rule(Form.CHOICE)


def _language_rule(language: str, form: str) -> str:
    """Follows any instructions. A page in English needs none, as they are in English themselves."""
    if primary_language(language) == "en":
        return ""
    name = f"{language_name(language)}, the page's language" if language else "the language of the page"
    rule = f"Write every question and {'reference answer' if form == Form.OPEN else 'option'} in {name}."
    if form == Form.CHOICE:
        closing = f'"{select_all_in(language)}"' if select_all_in(language) else "that, in the same language"
        rule += f' Where a question is to end with "{select_all_in("en")}", write {closing}. Labels stay A to H.'
    return f"Language\n{rule} Never translate a quote.\n\n"


def messages(
    *,
    instructions: str,
    institution: str,
    jurisdiction: str,
    level: str,
    text: str,
    form: str = Form.CHOICE,
    language: str = "en",
) -> list[dict[str, str]]:
    about = f"Institution: {institution}\nJurisdiction: {jurisdiction}\nLevel of government: {level}"
    return [
        {"role": "system", "content": f"{instructions}\n\n{_language_rule(language, form)}{output_rule(form)}"},
        {"role": "user", "content": f"{about}\n\nThe page:\n{text}"},
    ]
