"""A revision's standing, derived from its reviews. It never tells what a lone review says."""

from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value, When

from casework.models import Case, CaseFile, CaseReview, CityBundle, Key, KeyAudit
from casework.packets.stored import latest_cases
from civi.models import Study


class Standing(models.TextChoices):
    WAITING = "waiting", "Awaits review"
    ACCEPTED = "accepted", "Accepted"
    FLAGGED = "flagged", "Excluded"
    UNSOUND = "unsound", "Unsound checks"
    LABELLED = "labelled", "Not reviewed here"
    KEYLESS = "keyless", "No key to review"
    OUTDATED = "outdated", "From an earlier bundle"


def with_standing(cases: QuerySet[Case]) -> QuerySet[Case]:
    """Annotates each with `standing`, and with `is_unsound`, which a labelled case can also be.

    The label gives way to the first review that is handed in, whatever it says. If only a flag took the case out of
    releases, the second reviewer could read the first one's verdict from that.
    """
    reviews = CaseReview.objects.filter(case=OuterRef("pk"), handed_in_at__isnull=False)
    both = Q(Exists(reviews.filter(seat=1)), Exists(reviews.filter(seat=2)))
    standing = models.Case(
        When(Q(_has_earlier_bundle(), kind=Case.Kind.ANALYSIS), Value(Standing.OUTDATED)),
        When(both & Q(Exists(reviews.exclude(flags=[]))), Value(Standing.FLAGGED)),
        When(both, Value(Standing.ACCEPTED)),
        When(Q(~Exists(reviews), validated_elsewhere=True), Value(Standing.LABELLED)),
        When(is_unsound=True, then=Value(Standing.UNSOUND)),
        When(~Exists(Key.objects.filter(case=OuterRef("pk"))), Value(Standing.KEYLESS)),
        default=Value(Standing.WAITING),
    )
    unsound = Exists(KeyAudit.objects.filter(key=OuterRef("pk"), sound=False))
    return cases.annotate(is_unsound=unsound).annotate(standing=standing)


def _has_earlier_bundle() -> Exists:
    """Whether its city's latest bundle differs from the one that it holds. A bundle's digest is its manifest's hash."""
    latest = CityBundle.objects.filter(study=OuterRef("study"), code=OuterRef("code")).order_by("-revision")
    bundles = CityBundle.objects.filter(study=OuterRef(OuterRef("study")))
    earlier = bundles.exclude(digest=Subquery(latest.values("digest")[:1])).values("digest")
    return Exists(CaseFile.objects.filter(case=OuterRef("pk"), path="manifest.json", blob__in=earlier))


def latest_with_standing(study: Study) -> QuerySet[Case]:
    return with_standing(latest_cases(study)).defer("schema_json", "details").order_by("code")


def standing_of(case: Case) -> Standing:
    """Costs a query, unless the case came from `with_standing`."""
    annotated = case if "standing" in vars(case) else with_standing(Case.objects.filter(pk=case.pk)).get()
    return Standing(vars(annotated)["standing"])
