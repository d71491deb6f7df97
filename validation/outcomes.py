"""Where each question stands. It is derived from handed-in verdicts, never stored."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from civi.models import Study
from validation.models import Question, Verdict
from validation.models.verdicts import PASSED


def current_questions(study: Study) -> QuerySet[Question]:
    """Those that passed the automatic checks, each in its latest revision."""
    return Question.objects.filter(study=study, dropped="", revised_by=None)


def _handed_in() -> QuerySet[Verdict]:
    return Verdict.objects.filter(question=OuterRef("pk"), handed_in_at__isnull=False)


# One verdict alone decides nothing, so that no count gives it away to the other validator.
JUDGED = Q(Exists(_handed_in().filter(seat=1)), Exists(_handed_in().filter(seat=2)))
FLAGGED = JUDGED & Q(Exists(_handed_in().exclude(PASSED)))
ACCEPTED = (JUDGED | Q(validated_elsewhere=True)) & ~FLAGGED
AWAITING = ~JUDGED & Q(validated_elsewhere=False)


def accepted_questions(study: Study) -> QuerySet[Question]:
    return current_questions(study).filter(ACCEPTED)
