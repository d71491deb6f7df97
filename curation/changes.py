"""Queries for the pages in which a fetch found changed text."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from civi.models import Job
from curation.models import Page, Snapshot

_PREVIOUS = Snapshot.objects.filter(page=OuterRef("page"), version=OuterRef("version") - 1)
_CHANGES = Snapshot.objects.filter(Exists(_PREVIOUS.exclude(sha256=OuterRef("sha256"))), method=Snapshot.Method.FETCH)

TEXT_CHANGED = Q(Exists(_CHANGES.filter(pk=OuterRef("snapshot"), taken_at=OuterRef("checked_at"))))
"""Pages whose last fetch found other text than they had."""


def changed_by(job: Job) -> QuerySet[Page]:
    """The job's pages for which a fetch found other text while it ran."""
    during = (job.created_at, job.finished_at or timezone.now())
    versions = _CHANGES.filter(page__in=job.tasks.values("item"), taken_at__range=during)
    return job.study.pages.filter(pk__in=versions.values("page")).order_by("pk")
