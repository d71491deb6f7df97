"""The HTTP API's releases, runs, report, comparisons and exports, for cases."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Schema

from casework.files.exports import bundle_export, results_export
from casework.models import CaseRelease, CaseRun, Grade
from casework.packets.exporting import cases_to_export
from casework.packets.releases import find_case_release, latest_case_release
from casework.packets.views.downloads import packets_download
from casework.results.actions import find_scope
from casework.results.exhibits.cells import warnings
from casework.results.exhibits.pairs import compared_pairs
from casework.results.report import NO_RELEASE, full_report, html_report, kinds_to_report
from casework.results.selection import Selection, run_name, select
from casework.running.tallies import Tally, tallies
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
from civi.errors import Refused
from civi.files.views import export_download
from civi.models import Member, Role, Study

router = Router(tags=["Cases"])
_Kind = Annotated[Literal["office", "analysis"] | None, Query(description="The default is each kind, on its own.")]
_Scope = Annotated[str, Query(description="Only the cases in this named scope.")]
_All = Annotated[bool, Query(description="The latest revision of every case, released or not.")]


class CaseReleaseOut(Schema):
    name: str
    size: int
    content_hash: str
    frozen_at: datetime


class CaseRunOut(Schema):
    id: int
    release: str
    name: str
    model: str
    kind: str
    memory: str
    repeat: int
    imported: bool
    hidden: bool
    fingerprint: str
    started_at: datetime
    passed: int
    failed: int
    incomplete: int
    awaiting_review: int
    unscored: int


def _run(tally: Tally) -> dict[str, Any]:
    run = tally.run
    return {
        **fields_of(run, "id", "model", "kind", "memory", "repeat", "imported", "hidden", "fingerprint"),
        **{"release": run.release.name, "name": run_name(run), "started_at": run.created_at},
        **{status: tally.counts[status] for status in Grade.Status.values},
    }


def _release(study: Study, name: str) -> CaseRelease | None:
    with or_not_found():
        return find_case_release(study, name) if name else latest_case_release(study)


def _selection(study: Study, release: str, scope: str) -> Selection | None:
    with or_not_found():
        within = find_scope(study, scope)
    return select(chosen, scope=within, in_full=True) if (chosen := _release(study, release)) else None


@router.get("/studies/{study}/cases/releases", response=Page[CaseReleaseOut])
def case_releases(request: HttpRequest, study: str, page: PageNumber = 1, page_size: PageSize = PAGE_SIZE) -> Any:
    return paged(request, member_of(request, study).study.case_releases.all(), page, page_size, list)


@router.get("/studies/{study}/cases/runs", response=Page[CaseRunOut])
def case_runs(
    request: HttpRequest, study: str, release: ReleaseFilter = "", page: PageNumber = 1, page_size: PageSize = PAGE_SIZE
) -> Any:
    """Runs with their cases counted by status, hidden ones too. For researchers."""
    found = member_of(request, study, Role.RESEARCHER).study
    within = {"release": _release(found, release)} if release else {"release__study": found}
    listed = CaseRun.objects.filter(**within).select_related("release")
    return paged(request, listed, page, page_size, lambda shown: map(_run, tallies(shown)))


@router.get("/studies/{study}/cases/report", response=dict[str, Any])
def case_report(
    request: HttpRequest,
    study: str,
    release: ReleaseName = "",
    scope: _Scope = "",
    kind: _Kind = None,
    format: Literal["json", "html"] = "json",
) -> Any:
    """What `civi cases report` prints. For researchers."""
    found = member_of(request, study, Role.RESEARCHER).study
    selection = _selection(found, release, scope)
    kinds = kinds_to_report(selection, kind)
    if format == "json":
        return full_report(found, selection, kinds)
    if not selection:
        raise Refused(NO_RELEASE)
    return html_report(selection, kinds)


@router.get("/studies/{study}/cases/compare", response=dict[str, Any])
def case_compare(
    request: HttpRequest, study: str, release: ReleaseName = "", scope: _Scope = "", kind: _Kind = None
) -> Any:
    """Each pair of ranked models on their common cases, as on the Compare tab. For researchers.

    `difference` is the first's pass rate minus the second's. `p_value` has Holm's correction; the interval has not.
    """
    if not (selection := _selection(member_of(request, study, Role.RESEARCHER).study, release, scope)):
        raise Refused(NO_RELEASE)
    parts = list(map(selection.of_kind, kinds_to_report(selection, kind)))
    comparisons = [
        {
            "kind": part.kind,
            **{side: {"name": one.name, "runs": one.ids} for side, one in [("first", first), ("second", second)]},
            "common": found.n,
            "difference": found.difference,
            "difference_ci": found.interval and list(found.interval),
            "p_value": p_value,
        }
        for part in parts
        for first, second, found, p_value in compared_pairs(part)
    ]
    cautions = [warning for part in parts for warning in warnings(part)]
    return {"release": selection.release.name, "comparisons": comparisons, "warnings": cautions}


@router.get("/studies/{study}/cases/exports/results.{ending}")
def case_results(request: HttpRequest, study: str, ending: str, release: ReleaseName = "") -> Any:
    """A row for each run and case, as `jsonl`, `json`, `csv` or `xlsx`. For researchers."""
    member = member_of(request, study, Role.RESEARCHER)
    file = results_export(release=_release(member.study, release), format=ending, by=member)
    return export_download(file, "cases results")


@router.get("/studies/{study}/cases/exports/bundle.zip")
def case_bundle(request: HttpRequest, study: str, release: ReleaseName = "", with_keys: bool = False) -> Any:
    """What `civi verify` takes. For researchers from whom no key of the release is hidden."""
    member = member_of(request, study, Role.RESEARCHER)
    file = bundle_export(release=_release(member.study, release), with_keys=with_keys, by=member)
    return export_download(file, "cases bundle" + " with keys" * with_keys)


@router.get("/studies/{study}/cases/exports/public.zip")
def public_packets(request: HttpRequest, study: str, release: ReleaseName = "", all: _All = False) -> Any:
    """The packets without their keys."""
    return _packets(member_of(request, study), release, all, with_keys=False)


@router.get("/studies/{study}/cases/exports/packets.zip")
def packets(request: HttpRequest, study: str, release: ReleaseName = "", all: _All = False) -> Any:
    """The packets with their keys. For researchers from whom none of those keys is hidden."""
    return _packets(member_of(request, study, Role.RESEARCHER), release, all, with_keys=True)


def _packets(member: Member, release: str, every: bool, *, with_keys: bool) -> Any:
    if every and release:
        raise Refused("Give all or release, not both.")
    chosen = None if every else _release(member.study, release)
    return packets_download(member, cases_to_export(member.study, chosen), str(chosen or "cases"), with_keys=with_keys)
