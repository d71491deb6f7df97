"""Choosing the key that grades a case's submissions, and loading stored files as they are needed."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

from django.db.models import QuerySet

from casework.checks import LARGEST_FILE, Unreadable, checks_hash
from casework.kinds import KINDS
from casework.models import Case, Grade, Key, KeyFile, SubmissionFile
from civi.blobs import read_blob
from civi.grouping import grouped
from civi.jobs.attempt import on_database_thread


def keys_for(cases: Collection[Case], *, newest: bool) -> dict[int, Key]:
    """The keys to grade with. By case: the newest key of any revision for the same office, or else the key in force.

    That is the one to which its submissions were last regraded, or its own. So all of them are graded alike.
    """
    candidates = Key.objects.filter(
        case__study__in={case.study_id for case in cases}, case__code__in={case.code for case in cases}
    )
    by_office = grouped(candidates.select_related("case").order_by("case__revision"), lambda key: _office(key.case))
    used = set() if newest else _keys_used(cases)
    chosen = {}
    for case in cases:
        if keys := by_office.get(_office(case)):
            in_force = [key for key in keys if not newest and (key.pk == case.pk or (case.pk, key.pk) in used)]
            chosen[case.pk] = (in_force or keys)[-1]
    return chosen


def _office(case: Case) -> tuple[object, ...]:
    return case.study_id, case.code, case.kind, case.fingerprint


def _keys_used(cases: Collection[Case]) -> set[tuple[int, int]]:
    return set(Grade.objects.filter(submission__case__in=cases).values_list("submission__case", "key").distinct())


def hash_of(key: Key) -> str:
    return checks_hash(key.digest, KINDS[key.case.kind].checker_class)


class StoredFiles(Mapping[str, bytes]):
    """Files that are read only when asked for, from any thread."""

    def __init__(self, blobs: dict[str, tuple[str, int]], largest: float) -> None:
        self._blobs, self._largest = blobs, largest

    def __getitem__(self, path: str) -> bytes:
        sha256, size = self._blobs[path]
        if size > self._largest:
            raise Unreadable(f"is larger than {LARGEST_FILE // 1024**2} MB")
        return on_database_thread(partial(read_blob, sha256))

    def __contains__(self, path: object) -> bool:
        return path in self._blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self._blobs)

    def __len__(self) -> int:
        return len(self._blobs)


def key_files(keys: Collection[int]) -> dict[int, StoredFiles]:
    return _files(KeyFile.objects.all(), "key", keys, float("inf"))


def submission_files(submissions: Collection[int]) -> dict[int, StoredFiles]:
    return _files(SubmissionFile.objects.all(), "submission", submissions, LARGEST_FILE)


def _files(
    rows: QuerySet[KeyFile] | QuerySet[SubmissionFile], field: str, owners: Collection[int], largest: float
) -> dict[int, StoredFiles]:
    blobs: dict[int, dict[str, tuple[str, int]]] = {owner: {} for owner in owners}
    for owner, path, sha256, size in rows.filter(**{f"{field}__in": owners}).values_list(
        field, "path", "blob", "blob__size"
    ):
        blobs[owner][path] = sha256, size
    return {owner: StoredFiles(found, largest) for owner, found in blobs.items()}
