"""What the workbench shows for one question. It reads nobody's verdicts but the validator's own."""

from typing import Any

from django.db.models import FilteredRelation, Q
from django.utils.safestring import mark_safe

from civi.models import Member
from curation.display import render_lines, utf16_length
from curation.models import Snapshot
from validation.judging.criteria import DEFINITIONS
from validation.judging.queue import in_order, progress_of
from validation.judging.verdicts import MAX_NOTE
from validation.models import CRITERIA, Assignment, Question, Share
from validation.quotes import locate

STRIP_REACH = 6
"""How many of the page's questions are offered on each side of the one on screen."""


def describe(validator: Member, assignment: Assignment, *, showing: str = "") -> dict[str, Any]:
    """`showing` is the key of the source that the browser has already, which is then not drawn again."""
    question = Question.objects.select_related("page", "jurisdiction__parent__parent").get(pk=assignment.question_id)
    source_key = f"{question.page_id}-{question.snapshot_id or 0}"
    snapshot, source = None, ""
    if question.snapshot_id:
        drawn = [] if showing == source_key else ["structure", "taken_at"]
        snapshot = Snapshot.objects.only("text", *drawn).get(pk=question.snapshot_id)
        source = mark_safe(render_lines(snapshot.text, snapshot.structure)) if drawn else ""
    marks = _marks(question.quotes, snapshot.text) if snapshot else []
    found = {number for _, _, number in marks}

    siblings = _page_questions(validator, assignment)
    place = next(index for index, sibling in enumerate(siblings) if sibling["question"] == question.pk)
    return {
        "validator": validator,
        "base": validator.study.url("judging:queue"),
        "question": question,
        "quotes": [(number, quote, number in found) for number, quote in enumerate(question.quotes, 1)],
        "marks": marks,
        "source_key": source_key,
        "snapshot": snapshot,
        "source": source,
        "own": siblings[place],
        "strip": siblings[max(place - STRIP_REACH, 0) : place + STRIP_REACH + 1],
        "on_page": len(siblings),
        "criteria": DEFINITIONS,
        "max_note": MAX_NOTE,
        "share": Share.objects.get(pk=assignment.share_id),
        "progress": progress_of(validator),
    }


def _marks(quotes: list[str], text: str) -> list[list[int]]:
    """Start, end and number of each quote that is on the page, in the units that JavaScript counts."""
    return [
        [utf16_length(text[:start]), utf16_length(text[:end]), number] for start, end, number in locate(quotes, text)
    ]


def _page_questions(validator: Member, assignment: Assignment) -> list[dict[str, Any]]:
    own = FilteredRelation("question__verdicts", condition=Q(question__verdicts__validator=validator))
    rows = (
        in_order(assignment.share_id)
        .filter(page=assignment.page_id)
        .alias(own=own)
        .values_list(
            "question", "version", "skipped", "own__note", "own__handed_in_at", *(f"own__{name}" for name in CRITERIA)
        )
    )
    siblings = []
    for number, (question, version, skipped, note, handed_in_at, *passes) in enumerate(rows, 1):
        flags = [name for name, passed in zip(CRITERIA, passes, strict=True) if passed is False]
        state = "flagged" if flags else "accepted" if note is not None else "skipped" if skipped else "unjudged"
        siblings.append(
            {"number": number, "question": question, "version": version, "state": state}
            | {"flags": flags, "note": note or "", "final": bool(handed_in_at)}
        )
    return siblings
