"""The HTTP API's releases of questions, and its exports."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router, Schema

from civi.api.routing import PAGE_SIZE, Page, PageNumber, PageSize, ReleaseName, member_of, or_not_found, paged
from civi.errors import Refused
from civi.files.exporters import Export, exporter_for, exporters
from civi.files.views import export_download
from civi.permissions import require_role
from validation.releases.freezing import find_release, latest_release

router = Router(tags=["Questions"])


class ReleaseOut(Schema):
    name: str
    size: int
    open_size: int
    content_hash: str
    frozen_at: datetime


class ExportOut(Schema):
    kind: str
    label: str
    detail: str
    formats: list[str]


@router.get("/studies/{study}/releases", response=Page[ReleaseOut])
def releases(request: HttpRequest, study: str, page: PageNumber = 1, page_size: PageSize = PAGE_SIZE) -> Any:
    """`size` counts all of a release's questions, and `open_size` the open ones among them."""
    return paged(request, member_of(request, study).study.releases.all(), page, page_size, list)


@router.get("/studies/{study}/exports", response=list[ExportOut])
def exports(request: HttpRequest, study: str) -> Any:
    """The kinds of export that your roles allow."""
    member = member_of(request, study)
    return [exporter for exporter in exporters() if member.may(*exporter.roles)]


@router.get("/studies/{study}/exports/{kind}.{ending}")
def export(
    request: HttpRequest,
    study: str,
    kind: str,
    ending: str,
    release: ReleaseName = "",
    all: Annotated[bool, Query(description="The whole study, not only what is in a release.")] = False,
    page_text: Annotated[bool, Query(description="Put the publishers’ page text in a bundle.")] = False,
) -> Any:
    """The file that `civi export` writes, such as `answers.csv`. Verdicts that are blind to you are left out."""
    member = member_of(request, study)
    if all and release:
        raise Refused("Give all or release, not both.")
    with or_not_found():
        exporter = exporter_for(kind)
    require_role(member, *exporter.roles, what="This export")
    with or_not_found():
        scope = find_release(member.study, release) if release else None if all else latest_release(member.study)
    file = Export(exporter, study=member.study, scope=scope, by=member, format=ending, page_text=page_text)
    return export_download(file)
