"""What the workbench shows for one question. It reads nobody's verdicts but the validator's own."""

from typing import Any, NamedTuple

from django.db.models import F, FilteredRelation, Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from civi.models import Member
from curation.display import render_lines, utf16_length
from validation.judging.criteria import DEFINITIONS
from validation.judging.prepared import Prepared
from validation.judging.queue import in_order, progress_of
from validation.judging.verdicts import MAX_NOTE
from validation.models import CRITERIA, Assignment, Question, Share
from validation.quotes import locate
from validation.revising import is_author

STRIP_REACH = 5
"""How many of the page's questions are offered on each side of the one on screen."""
_LINEAGE = {"place": "jurisdiction", "above": "jurisdiction__parent", "top": "jurisdiction__parent__parent"}


class Turn(NamedTuple):
    """Where the validator stands with one of a page's questions."""

    number: int
    question: int
    version: int
    state: str
    flags: list[str]
    note: str
    final: bool


@Prepared
def _question(pk: int) -> QuerySet[Any]:
    names = {
        alias: Coalesce(NullIf(f"{path}__title", Value("")), f"{path}__name", output_field=TextField())
        for alias, path in _LINEAGE.items()
    }
    fields = ["page", "snapshot", "jurisdiction", "code", "origin", "stem", "options", "answer", "quotes"]
    fields += ["revision", "revision_kind", "revision_note"]
    return Question.objects.filter(pk=pk).only(*fields).annotate(text=F("snapshot__text"), **names)


@Prepared
def _share(pk: int) -> QuerySet[Share]:
    return Share.objects.filter(pk=pk)


@Prepared
def _turns(validator: int, share: int, page: int) -> QuerySet[Any, Any]:
    own = FilteredRelation("question__verdicts", condition=Q(question__verdicts__validator=validator))
    columns = [f"own__{name}" for name in ("note", "handed_in_at", *CRITERIA)]
    return in_order(share).filter(page=page).alias(own=own).values_list("question", "version", "skipped", *columns)


def describe(validator: Member, assignment: Assignment, *, showing: str = "") -> dict[str, Any]:
    """`showing` is the key of the source that the browser has already, which is then not drawn again."""
    question = _question.first(assignment.question_id)
    source_key = f"{question.page_id}-{question.snapshot_id or 0}"
    snapshot = question.snapshot if showing != source_key else None
    marks = _marks(question.quotes, question.text or "")
    found = {number for _, _, number in marks}
    rows = _turns.rows(validator.pk, assignment.share_id, assignment.page_id)
    turns = [_turn(number, *row) for number, row in enumerate(rows, 1)]
    place = next(index for index, turn in enumerate(turns) if turn.question == question.pk)
    has_author = question.revision > 1 or question.origin == Question.Origin.WRITTEN
    return {
        "validator": validator,
        "base": validator.study.url("judging:queue"),
        "question": question,
        "jurisdiction": ", ".join(filter(None, (getattr(question, alias) for alias in _LINEAGE))),
        "quotes": [(number, quote, number in found) for number, quote in enumerate(question.quotes, 1)],
        "is_author": has_author and is_author(validator, question),
        "marks": marks,
        "source_key": source_key,
        "snapshot": snapshot,
        "source": render_lines(snapshot.text, snapshot.structure) if snapshot else "",
        "own": turns[place],
        "strip": turns[max(min(place - STRIP_REACH, len(turns) - 2 * STRIP_REACH - 1), 0) :][: 2 * STRIP_REACH + 1],
        "on_page": len(turns),
        "criteria": DEFINITIONS,
        "max_note": MAX_NOTE,
        "share": _share.first(assignment.share_id),
        "progress": progress_of(validator),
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
