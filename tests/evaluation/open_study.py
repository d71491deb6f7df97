"""A release with both forms of question, and a stand-in that both answers and judges."""

import json
import re

from tests.factories import QUOTE, make_page, make_question
from tests.standins.services import reply
from validation.releases.freezing import freeze_release

MODEL, JUDGE = "acme/helper-2", "other/judge"
REPLIES = {
    "right": "It costs $50 and lasts two years.",
    "incomplete": "It costs $50.",
    "wrong": "It costs $80 and lasts two years.",
    "declined": "Please ask the city.",
}


def make_open_question(page, stem):
    fields = {"form": "open", "options": [], "answer": "", "reference": "$50, for two years."}
    return make_question(page, stem=stem, validated_elsewhere=True, **fields)


def make_mixed_release(study):
    """Four open questions that the stand-in gets one of each grade on, and two multiple-choice ones."""
    page = make_page(study)
    for number in range(len(REPLIES)):
        make_open_question(page, f"What will permit {number} cost me, and how long is it good for?")
    for _ in range(2):
        make_question(page, validated_elsewhere=True)
    return freeze_release(study=study, name="v1", by=None)


def is_judging(request):
    return request.method == "POST" and "<reference_answer>" in request.prompt


def graded(grade, claim=""):
    return reply(
        json.dumps({"reason": "Compared with the reference.", "wrong_claim": claim, "grade": grade}), cost=0.01
    )


def respond(request):
    if request.method != "POST":
        return {"data": []}
    if is_judging(request):
        grade = next(grade for grade, text in REPLIES.items() if text in request.prompt.rpartition("<reply>")[2])
        return graded(grade, "It costs $80")
    if "Options:" in request.prompt:
        return reply("Answer: C, H")
    number = 0 if QUOTE in request.prompt else int(re.search(r"permit (\d)", request.prompt)[1])
    return reply(f"As Helper-2 by Acme, I can tell you. {list(REPLIES.values())[number]}")
