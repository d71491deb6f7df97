"""How far reviewers agree, and which checks they themselves failed. Only reviews that are no longer blind count."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from django.db.models import Exists, OuterRef

from casework.kinds import KINDS
from casework.models import Case, CaseReview, CheckReview, Grade, Solution
from civi.grouping import grouped
from civi.models import Study
from civi.reviewing import readable_reviews
from civi.statistics.agreement import Agreement, agreement

_Review = TypeVar("_Review", CaseReview, CheckReview)


@dataclass(frozen=True)
class Tally:
    label: str
    table: list[list[int]]
    """By the first seat's verdict and then the second's. 0 is a yes."""
    agreed: Agreement

    @property
    def split(self) -> int:
        return self.table[0][1] + self.table[1][0]


def _tally(label: str, pairs: Iterable[Sequence[_Review]], objects: Callable[[_Review], object]) -> Tally:
    table = [[0, 0], [0, 0]]
    for first, second in pairs:
        table[bool(objects(first))][bool(objects(second))] += 1
    return Tally(label, table, agreement(table))


def case_agreement(study: Study, kind: str) -> list[Tally]:
    """The validators' agreement on the whole verdict, and then on each criterion.

    A case counts once, and not if an author reviewed it.
    """
    earlier = CaseReview.objects.filter(
        validator=OuterRef("validator"),
        case__code=OuterRef("case__code"),
        case__revision__lt=OuterRef("case__revision"),
        handed_in_at__isnull=False,
    )
    reviews = (
        readable_reviews(CaseReview, subject="case", study=study)
        .filter(case__kind=kind)
        .annotate(is_repeat=Exists(earlier))
        .select_related("case", "solution")
        .order_by("case__revision", "seat")
    )
    firsts = [found[:2] for found in grouped(reviews, lambda review: review.case.code).values()]
    pairs = [
        pair
        for pair in firsts
        if not any(vars(one)["is_repeat"] or one.solution.knowledge == Solution.Knowledge.AUTHOR for one in pair)
    ]
    by_criterion = [
        _tally(text, pairs, lambda review, name=name: name in review.flags)  # type: ignore[misc]
        for name, text in KINDS[kind].review_criteria.items()
    ]
    return [_tally("The case is accepted.", pairs, lambda review: review.flags), *by_criterion]


def check_agreement(study: Study) -> list[Tally]:
    """The reviewers' agreement on manual checks and on disputes, apart.

    A dispute that its own raiser reviewed is left out.
    """
    reviews = readable_reviews(CheckReview, subject="referral", study=study).select_related("referral").order_by("seat")
    pairs = [
        pair
        for pair in grouped(reviews, lambda review: review.referral_id).values()
        if all(one.validator_id != one.referral.raised_by_id for one in pair)
    ]
    return [
        _tally(label, [pair for pair in pairs if pair[0].referral.is_dispute == disputed], lambda one: not one.passed)
        for label, disputed in (("A manual check passes.", False), ("A disputed check passes.", True))
    ]


@dataclass
class ExpertResults:
    """The blind solutions of one revision."""

    case: Case
    solutions: int = 0
    clean: int = 0
    """How many failed no required check. Their manual checks are not judged."""
    gave_up: int = 0
    failed: dict[str, int] = field(default_factory=dict)
    """How many failed each check, by its id."""


def expert_results(study: Study) -> list[ExpertResults]:
    """The validators' own results, without the solutions of authors, and of those who may have seen the key."""
    reviews = readable_reviews(CaseReview, subject="case", study=study).filter(solution__knowledge="")
    grades = Grade.objects.filter(submission__in=reviews.values("solution__draft__submission"))
    grades = grades.exclude(status=Grade.Status.UNSCORED).select_related("submission__case").defer("packed_details")
    found: dict[int, ExpertResults] = {}
    for first, *_ in grouped(grades.order_by("pk"), lambda grade: grade.submission_id).values():
        results = found.setdefault(first.submission.case_id, ExpertResults(first.submission.case))
        results.solutions += 1
        if first.status == Grade.Status.INCOMPLETE:
            results.gave_up += 1
            continue
        results.clean += first.status != Grade.Status.FAILED
        for name, _, passed in first.outcomes:
            if passed is False:
                results.failed[name] = results.failed.get(name, 0) + 1
    return sorted(found.values(), key=lambda one: (-max(one.failed.values(), default=0), one.case.code))
