"""The HTTP API's runs, report and comparison, for questions."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Schema

from civi.api.routing import (
    PAGE_SIZE,
    Page,
    PageNumber,
    PageSize,
    ReleaseFilter,
    ReleaseName,
    fields_of,
    member_of,
    or_not_found,
    paged,
)
from civi.models import Role
from evaluation.models import Run
from evaluation.results.comparing import compare_runs
from evaluation.results.report import build_report, html_report
from evaluation.results.scope import scopes_of
from evaluation.running.tallies import RunRow, run_rows
from validation.releases.freezing import find_release, latest_release

router = Router(tags=["Questions"])
_RunName = Annotated[str, Query(description="A label or a run’s `id`.")]


class RunOut(Schema):
    id: int
    release: str
    model: str
    label: str | None
    started_at: str
    condition: str
    form: str
    search: str | None
    subset: str | None
    repeat: int
    imported: bool
    hidden: bool
    questions: int
    scored: int
    unscored: int
    correct: int
    accuracy: float | None
    unread: int
    judge: str | None
    judge_agreement: dict[str, Any] | None


def _run(row: RunRow) -> dict[str, Any]:
    run = row.run
    return {
        **fields_of(run, "id", "model", "label", "started_at", "condition", "form", "search", "repeat"),
        **fields_of(run, "imported", "hidden", "judge"),
        **fields_of(row, "scored", "unscored", "accuracy"),
        "release": run.release.name,
        "subset": run.subset and run.subset.name,
        "questions": run.size,
        "correct": row.right,
        "unread": row.abstained,
        "judge_agreement": row.agreement and row.agreement.as_json(),
    }


@router.get("/studies/{study}/runs", response=Page[RunOut])
def runs(
    request: HttpRequest, study: str, release: ReleaseFilter = "", page: PageNumber = 1, page_size: PageSize = PAGE_SIZE
) -> Any:
    """Runs with their progress and score, hidden ones too. The report has the intervals. For researchers."""
    found = member_of(request, study, Role.RESEARCHER).study
    with or_not_found():
        within = {"release": find_release(found, release)} if release else {"release__study": found}
    listed = Run.objects.filter(parent=None, **within).select_related("release", "subset")
    return paged(request, listed, page, page_size, lambda shown: map(_run, run_rows(shown)))


@router.get("/studies/{study}/report", response=dict[str, Any])
def report(
    request: HttpRequest, study: str, release: ReleaseName = "", format: Literal["json", "html"] = "json"
) -> Any:
    """What `civi report` prints. For researchers."""
    found = member_of(request, study, Role.RESEARCHER).study
    with or_not_found():
        chosen = find_release(found, release) if release or format == "html" else latest_release(found)
    return html_report(scopes_of(chosen)) if chosen and format == "html" else build_report(found, chosen, checks=True)


@router.get("/studies/{study}/compare", response=dict[str, Any])
def compare(
    request: HttpRequest,
    study: str,
    a: _RunName,
    b: _RunName,
    fail_on_drop: Annotated[Decimal | None, Query(description="In percentage points.")] = None,
    model: Annotated[str, Query(description="Only this system, where a label has several.")] = "",
    form: Literal["choice", "open"] | None = None,
) -> Any:
    """What `civi compare A B --format json` prints. Its `status` is the command's exit status. For researchers."""
    found = member_of(request, study, Role.RESEARCHER).study
    return compare_runs(found, a, b, fail_on_drop=fail_on_drop, model=model, form=form or "").as_json()
