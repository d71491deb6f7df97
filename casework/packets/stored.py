"""Finding stored cases, and loading them as packets."""

from collections.abc import Iterable
from functools import partial

from django.db.models import Exists, OuterRef, QuerySet

from casework.models import Case, CaseFile, KeyFile
from casework.packet_format.packet import File, Files, Packet
from civi.blobs import read_blob
from civi.models import Study


def latest_cases(study: Study) -> QuerySet[Case]:
    """The latest revision of each case."""
    later = Case.objects.filter(study=study, code=OuterRef("code"), revision__gt=OuterRef("revision"))
    return study.cases.exclude(Exists(later))


def packet_of(case: Case, *, with_key: bool) -> Packet:
    """A file's content is loaded when it is asked for."""
    return Packet(
        code=case.code,
        revision=case.revision,
        kind=case.kind,
        title=case.title,
        function=case.function,
        family=case.family,
        tags=tuple(case.tags),
        assignment=case.assignment,
        details=case.details,
        schema=case.schema,
        files=_files(CaseFile.objects.filter(case=case).values_list("path", "blob", "blob__size")),
        private=_files(
            KeyFile.objects.filter(key=case.pk).values_list("path", "blob", "blob__size") if with_key else ()
        ),
    )


def _files(rows: Iterable[tuple[str, str, int]]) -> Files:
    return Files({path: File(sha256, size, partial(read_blob, sha256)) for path, sha256, size in rows})
