"""The ways of looking at a cell's pool, and moving through it."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.models import Member
from curation.cells.progress import has_problem
from curation.changes import TEXT_CHANGED
from curation.models import Cell, Opinion, Page

FILTERS = {
    "": "All",
    "candidate": "Undecided",
    "selected": "Selected",
    "rejected": "Rejected",
    "unjudged": "Not judged by you",
    "disputed": "Disputed",
    "changed": "Text changed",
    "problems": "Problems",
}


def pages_shown(cell: Cell, show: str, member: Member) -> QuerySet[Page]:
    opinions = Opinion.objects.filter(page=OuterRef("pk"))
    conditions: dict[str, Q] = {
        **{status: Q(status=status) for status in Page.Status.values},
        "unjudged": ~Q(Exists(opinions.filter(curator=member))),
        "disputed": Q(Exists(opinions.filter(choice="selected")), Exists(opinions.filter(choice="rejected"))),
        "changed": TEXT_CHANGED,
        "problems": has_problem(member.study),
    }
    return cell.pages.filter(conditions.get(show, Q())).order_by("pk")


def awaiting(cell: Cell, member: Member) -> QuerySet[Page]:
    """Undecided candidates on which this curator has given no opinion."""
    return pages_shown(cell, "unjudged", member).filter(status=Page.Status.CANDIDATE)


def neighbours(page: Page, pages: QuerySet[Page]) -> tuple[int | None, int | None]:
    ids = pages.values_list("pk", flat=True)
    return ids.filter(pk__lt=page.pk).last(), ids.filter(pk__gt=page.pk).first()


def next_to_judge(page: Page, show: str, member: Member) -> int | None:
    """The next page of the list that the curator chose; with none chosen, the next that awaits them."""
    if show:
        return neighbours(page, pages_shown(page.cell, show, member))[1]
    ids = awaiting(page.cell, member).values_list("pk", flat=True)
    return ids.filter(pk__gt=page.pk).first() or ids.first()
