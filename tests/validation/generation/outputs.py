"""What a generating model might send."""

import json

from tests.factories import OPTIONS, QUOTE
from tests.standins.services import reply
from validation.letters import LETTERS

TOPICS = ["cost", "length", "renewal", "refund", "transfer", "zone", "visitor", "vehicle", "appeal", "fine", "proof"]


def item(topic="cost", **changes):
    options = [{"label": label, "text": text} for label, text in zip(LETTERS, OPTIONS, strict=True)]
    stem = f"What is the {topic} rule? (Select all that apply)"
    return {"question": stem, "options": options, "answer": ["C", "H"], "quotes": [QUOTE]} | changes


def output(*items):
    return json.dumps({"questions": items or [item(topic) for topic in TOPICS[:3]]})


def questions(*items, **keywords):
    return reply(output(*items), **keywords)
