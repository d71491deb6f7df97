"""Downloading a release's results and its bundle."""

from django.http import HttpRequest, StreamingHttpResponse

from casework.files.exports import bundle_export, results_export
from casework.packets.releases import find_case_release
from civi.access import study_view
from civi.files.views import export_download
from civi.models import Member, Role


@study_view(Role.RESEARCHER)
def results(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    release = find_case_release(member.study, request.GET.get("release"))
    export = results_export(release=release, format=request.GET.get("format", "csv"), by=member)
    return export_download(export, "cases results")


@study_view(Role.RESEARCHER)
def bundle(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    release, with_keys = find_case_release(member.study, request.GET.get("release")), request.GET.get("keys") == "yes"
    return export_download(
        bundle_export(release=release, with_keys=with_keys, by=member), "cases bundle" + " with keys" * with_keys
    )
