"""What the generating model is asked."""

from pathlib import Path
from typing import Any

from validation.letters import LETTERS

VERSION = "built-in 1"

INSTRUCTIONS = Path(__file__).with_name("instructions.txt").read_text(encoding="utf-8").strip()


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


def request(*, model: str, instructions: str, institution: str, jurisdiction: str, level: str, text: str) -> dict:
    about = f"Institution: {institution}\nJurisdiction: {jurisdiction}\nLevel of government: {level}"
    return {
        "model": model,
        "temperature": 0,
        "max_tokens": 8192,
        "messages": [
            {"role": "system", "content": instructions},
            {"role": "user", "content": f"{about}\n\nThe page:\n{text}"},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "questions", "strict": True, "schema": SCHEMA},
        },
    }
