"""Studies and their jobs."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema
from ninja.errors import HttpError

from civi.api.routing import PAGE_SIZE, Page, PageNumber, PageSize, fields_of, member_of, paged
from civi.jobs.handlers import HANDLERS
from civi.jobs.progress import with_progress
from civi.models import Job, Member, Role
from civi.permissions import memberships_of

router = Router(tags=["Studies"])
_WATCHERS = (Role.CURATOR, Role.RESEARCHER)


class StudyOut(Schema):
    slug: str
    name: str
    demo: bool
    benchmarks: list[str]
    created_at: datetime
    roles: list[str]


class JobOut(Schema):
    id: int
    kind: str
    label: str | None
    state: str
    message: str | None
    done: int
    failed: int
    pending: int
    spent: float
    spent_before: float
    unpriced_calls: int
    max_cost: float | None
    created_at: datetime
    finished_at: datetime | None


def _study(member: Member) -> dict[str, Any]:
    described = fields_of(member.study, "slug", "name", "benchmarks", "created_at")
    return described | {"demo": member.study.is_demo, "roles": member.roles}


def _jobs(jobs: list[Job]) -> list[dict[str, Any]]:
    counts = ("done", "failed", "pending")
    stored = [name for name in JobOut.model_fields if name not in counts]
    return [fields_of(progress.job, *stored) | fields_of(progress, *counts) for progress in with_progress(jobs)]


@router.get("/studies", response=Page[StudyOut])
def studies(request: HttpRequest, page: PageNumber = 1, page_size: PageSize = PAGE_SIZE) -> Any:
    """Your studies, with your roles in each. The other routes name a study by its `slug`."""
    return paged(request, memberships_of(vars(request)["auth"]), page, page_size, lambda own: map(_study, own))


@router.get("/studies/{study}", response=StudyOut)
def study(request: HttpRequest, study: str) -> Any:
    return _study(member_of(request, study))


@router.get("/studies/{study}/jobs", response=Page[JobOut])
def jobs(request: HttpRequest, study: str, page: PageNumber = 1, page_size: PageSize = PAGE_SIZE) -> Any:
    """Background work, with its tasks counted and its cost in dollars. For curators and researchers."""
    unlisted = [kind for kind, handler in HANDLERS.items() if not handler.listed]
    listed = member_of(request, study, *_WATCHERS).study.jobs.exclude(kind__in=unlisted)
    return paged(request, listed, page, page_size, _jobs)


@router.get("/studies/{study}/jobs/{int:job_id}", response=JobOut)
def job(request: HttpRequest, study: str, job_id: int) -> Any:
    if found := _jobs(list(member_of(request, study, *_WATCHERS).study.jobs.filter(pk=job_id))):
        return found[0]
    raise HttpError(404, f"The study has no job {job_id}.")
