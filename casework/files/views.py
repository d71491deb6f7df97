"""Downloading a release's results and its bundle."""

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from casework.files.exports import bundle_export, results_export
from casework.packets.releases import find_case_release
from civi.access import study_view
from civi.files.exporters import Export
from civi.models import Member, Role
from civi.tables.writing import CONTENT_TYPES


@study_view(Role.RESEARCHER)
def results(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    release = find_case_release(member.study, request.GET.get("release"))
    return _download(results_export(release=release, format=request.GET.get("format", "csv"), by=member), "results")


@study_view(Role.RESEARCHER)
def bundle(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    release, with_keys = find_case_release(member.study, request.GET.get("release")), request.GET.get("keys") == "yes"
    return _download(
        bundle_export(release=release, with_keys=with_keys, by=member), "bundle" + " with keys" * with_keys
    )


def _download(export: Export, label: str) -> StreamingHttpResponse:
    name = slugify(f"{export.study.slug} {export.scope.name} cases {label}", allow_unicode=True)
    return StreamingHttpResponse(
        export.pieces(),
        content_type=CONTENT_TYPES.get(export.format, "application/zip"),
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.{export.format}") or ""},
    )
