"""Where each question stands. It is derived from handed-in verdicts, never stored."""

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from civi.models import Study
from validation.models import CalibrationQuestion, Drift, Question, Verdict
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

_EARLIER = Question.objects.filter(
    jurisdiction=OuterRef("jurisdiction"), code=OuterRef("code"), revision__lt=OuterRef("revision")
)
_TAUGHT = Q(pk__in=CalibrationQuestion.objects.filter(judged_before=False).values("question"))
_JUDGED_EARLIER = Question.objects.filter(Exists(_EARLIER.filter(~AWAITING | _TAUGHT)), revision__gt=1)
FIRST_PASS = ~Q(pk__in=_JUDGED_EARLIER.values("pk")) & ~_TAUGHT
"""Its verdicts are the question's first: no earlier wording was judged, and no calibration round gave the answer."""
WORDED = Q(revision_kind=Question.Revised.REPAIRED) | Q(origin=Question.Origin.WRITTEN, revision=1)
"""Revisions whose author chose their words. Sending a question back chooses none."""


def written_by(author: Q) -> Q:
    """Matches questions whose words, in this revision or an earlier one, were chosen by a matching `author`."""
    same = Question.objects.filter(jurisdiction=OuterRef("jurisdiction"), code=OuterRef("code"))
    worded = same.filter(WORDED, author, revision__lte=OuterRef("revision"))
    return (Q(revision__gt=1) | Q(origin=Question.Origin.WRITTEN)) & Q(Exists(worded))


JUDGED_BY_AUTHOR = written_by(Q(author__verdicts__question=OuterRef("pk"))) & JUDGED

STALE = Q(pk__in=Drift.objects.filter(snapshot=F("snapshot__page__snapshot"), confirmed_at=None).values("question"))

STANDINGS = {
    **dict(Question.Dropped.choices),
    "awaiting": "Awaiting verdicts",
    "flagged": "Flagged",
    "stale": "Stale",
    "accepted": "Accepted",
}
STANDING = Case(
    When(~Q(dropped=""), F("dropped")),
    When(FLAGGED, Value("flagged")),
    When(STALE, Value("stale")),
    When(AWAITING, Value("awaiting")),
    default=Value("accepted"),
)
"""Exactly one key of `STANDINGS` for each question, so that counts of them add up."""


def accepted_questions(study: Study) -> QuerySet[Question]:
    return current_questions(study).filter(ACCEPTED)


def releasable_questions(study: Study) -> QuerySet[Question]:
    return accepted_questions(study).exclude(STALE)


def standing_of(question: Question) -> str:
    return Question.objects.values_list(STANDING, flat=True).get(pk=question.pk)
