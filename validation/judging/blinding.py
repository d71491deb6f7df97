"""Which verdicts may be read. Everything that shows, counts or exports verdicts starts here."""

from django.db.models import QuerySet

from civi.models import Member, Study
from civi.reviewing import readable_reviews
from validation.models import Verdict


def open_verdicts(study: Study) -> QuerySet[Verdict]:
    """The verdicts that anyone may read, the command line included."""
    return readable_reviews(Verdict, subject="question", study=study)


def verdicts_visible_to(member: Member) -> QuerySet[Verdict]:
    """The open verdicts, and the member's own, handed in or not."""
    return readable_reviews(Verdict, subject="question", study=member.study, by=member)
