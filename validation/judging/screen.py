"""What the workbench shows for one question. It reads nobody's verdicts but the validator's own."""

from typing import Any, NamedTuple

from django.db.models import Case, FilteredRelation, Q, QuerySet, When

from civi.formatting import duration
from civi.models import Member
from curation.display import render_lines, utf16_length
from validation.judging.criteria import DEFINITIONS
from validation.judging.queue import Progress, in_order, progress_of
from validation.judging.verdicts import MAX_NOTE
from validation.models import CRITERIA, Assignment, Question
from validation.outcomes import STALE
from validation.quotes import locate
from validation.revising import is_author

STRIP_REACH = 5
"""How many of the page's questions are offered on each side of the one on screen."""


class Turn(NamedTuple):
    """The validator's verdict, or lack of one, on one of a page's questions."""

    number: int
    question: int
    version: int
    state: str
    flags: list[str]
    note: str
    final: bool


def _turns(validator: Member, assignments: QuerySet[Assignment]) -> list[Turn]:
    own = FilteredRelation("question__verdicts", condition=Q(question__verdicts__validator=validator))
    on_copy = FilteredRelation(
        "question__planted_verdicts", condition=Q(question__planted_verdicts__validator=validator)
    )
    columns = [
        Case(When(planted=True, then=f"on_copy__{name}"), default=f"own__{name}")
        for name in ("note", "handed_in_at", *CRITERIA)
    ]
    rows = assignments.alias(own=own, on_copy=on_copy).values_list("question", "version", "skipped", *columns)
    return [_turn(number, *row) for number, row in enumerate(rows, 1)]


def describe(validator: Member, assignment: Assignment, *, showing: str = "") -> dict[str, Any]:
    """The templates' context. `showing` is the key of the source that the browser has, which is left out."""
    question = Question.objects.select_related("snapshot", "jurisdiction__parent__parent").get(
        pk=assignment.question_id
    )
    source_key = f"{question.page_id}-{question.snapshot_id or 0}"
    snapshot = question.snapshot if showing != source_key else None
    marks = _marks(question.quotes, question.snapshot.text if question.snapshot else "")
    if assignment.planted:  # It keeps the original's marks, or an altered quote would be pointed out.
        question = question.planted_fault.applied_to(question)
    found = {number for _, _, number in marks}
    turns = _turns(validator, in_order(assignment.share_id).filter(page=assignment.page_id))
    place = next(index for index, turn in enumerate(turns) if turn.question == question.pk)
    progress = progress_of(validator)
    has_author = question.revision > 1 or question.origin == Question.Origin.WRITTEN
    return {
        "validator": validator,
        "base": validator.study.url("judging:queue"),
        "question": question,
        "jurisdiction": question.jurisdiction.full_name,
        "quotes": [(number, quote, number in found) for number, quote in enumerate(question.quotes, 1)],
        "is_author": has_author and is_author(validator, question),
        "is_stale": Question.objects.filter(STALE, pk=question.pk).exists(),
        "marks": marks,
        "source_key": source_key,
        "snapshot": snapshot,
        "source": render_lines(snapshot.text, snapshot.structure) if snapshot else "",
        "own": turns[place],
        "strip": turns[max(min(place - STRIP_REACH, len(turns) - 2 * STRIP_REACH - 1), 0) :][: 2 * STRIP_REACH + 1],
        "on_page": len(turns),
        "criteria": DEFINITIONS,
        "max_note": MAX_NOTE,
        "share": assignment.share,
        "progress": progress,
        "time_left": time_left(progress),
    }


def time_left(progress: Progress) -> str:
    return f"· about {duration(progress.seconds_left)} left" if progress.seconds_left else ""


def starting_state(screen: dict[str, Any]) -> dict[str, Any]:
    """What the script needs to move through the cell by itself. `screen` is from `describe`."""
    share, progress = screen["share"], screen["progress"]
    assignments = in_order(share.pk)
    pages = dict(share.assignments.values_list("question", "page"))
    return {
        "base": f"{screen['base']}questions/",
        "questions": [
            (turn.question, pages.get(turn.question), turn.state) for turn in _turns(screen["validator"], assignments)
        ],
        "elsewhere": {"judged": progress.judged - share.judged, "assigned": progress.assigned - share.assigned},
        "source_key": screen["source_key"],
        "own": screen["own"]._asdict(),
    }


def _marks(quotes: list[str], text: str) -> list[list[int]]:
    """Start, end and number of each quote that is on the page, in the units that JavaScript counts."""
    return [
        [utf16_length(text[:start]), utf16_length(text[:end]), number] for start, end, number in locate(quotes, text)
    ]


def _turn(
    number: int, question: int, version: int, skipped: bool, note: str | None, handed_in_at: object, *passes: bool
) -> Turn:
    if note is None:
        return Turn(number, question, version, "skipped" if skipped else "unjudged", [], "", final=False)
    flags = [name for name, passed in zip(CRITERIA, passes, strict=True) if not passed]
    return Turn(number, question, version, "flagged" if flags else "accepted", flags, note, bool(handed_in_at))
