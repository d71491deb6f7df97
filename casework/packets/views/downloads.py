"""Files and packets to download. Each is an attachment, since a record may be HTML with scripts."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from casework.models import Case, CaseFile, KeyFile
from casework.packets.exporting import cases_to_export, packet_entries
from casework.packets.labels import require_keys
from civi.access import study_view
from civi.blobs import stream_blob
from civi.models import Member, Role
from civi.parameters import chosen
from civi.tables.zips import write_zip


@study_view()
def starting_file(request: HttpRequest, member: Member, case_id: int, file_id: int) -> StreamingHttpResponse:
    file = get_object_or_404(CaseFile, case__study=member.study, case=case_id, pk=file_id)
    return attachment(file.path, stream_blob(file.blob_id))


@study_view(Role.RESEARCHER)
def key_file(request: HttpRequest, member: Member, case_id: int, key_file_id: int) -> StreamingHttpResponse:
    file = get_object_or_404(KeyFile, key__case__study=member.study, key=case_id, pk=key_file_id)
    require_keys(member, [file.key.case.code])
    return attachment(file.path, stream_blob(file.blob_id))


@study_view()
def public_packets(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    return _packets(request, member, with_keys=False)


@study_view(Role.RESEARCHER)
def whole_packets(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    return _packets(request, member, with_keys=True)


def _packets(request: HttpRequest, member: Member, *, with_keys: bool) -> StreamingHttpResponse:
    """Of `?case=ID`, of `?release=ID`, or else of every case."""
    study = member.study
    case, release = chosen(request, "case", study.cases.all()), chosen(request, "release", study.case_releases.all())
    if request.GET.keys() & {"case", "release"} and not (case or release):
        raise Http404
    cases = study.cases.filter(pk=case.pk) if case else cases_to_export(study, release, public=not with_keys)
    return packets_download(member, cases, str(case or release or "cases"), with_keys=with_keys)


def packets_download(member: Member, cases: QuerySet[Case], label: str, *, with_keys: bool) -> StreamingHttpResponse:
    if with_keys:
        require_keys(member, [case.code for case in cases])
    name = slugify(f"{member.study.slug} {label} {'with keys' if with_keys else 'public'}", True)
    return attachment(f"{name}.zip", write_zip(packet_entries(cases, with_keys=with_keys)), "application/zip")


def attachment(
    path: str, pieces: Iterator[bytes], content_type: str = "application/octet-stream"
) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, path.rpartition("/")[2]) or ""
    return StreamingHttpResponse(pieces, content_type=content_type, headers={"Content-Disposition": disposition})
