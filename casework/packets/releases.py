"""Freezing and finding releases of cases."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db import transaction

from casework.models import Case, CaseRelease, Key, ReleasedCase
from casework.packets.standing import Standing, latest_with_standing, standing_of
from casework.receipts import digest_of
from civi.audit import record
from civi.errors import Refused
from civi.files.problems import listed
from civi.models import Member, Study
from civi.text import clean, counted, normalise_space

_MOST_NAME = 120
_UNDECIDED = "whose latest revision is neither accepted nor labelled as not reviewed here"
_UNDER_REVIEW = "whose review here has begun and awaits a second reviewer"
_EXCLUDED = {
    Standing.FLAGGED: "that a reviewer flagged",
    Standing.UNSOUND: "whose checks are unsound",
    Standing.OUTDATED: "whose city’s bundle has since been rebuilt",
}


@dataclass
class Selection:
    """The latest revision of every case, by whether a release would take it."""

    taken: list[Case] = field(default_factory=list)
    reviewed_here: set[int] = field(default_factory=set)
    """The ids of those taken that two validators of this study accepted."""
    left_out: dict[str, list[Case]] = field(default_factory=dict)
    """By the reason, which follows "Left out 3 cases" in a sentence."""

    def explanations(self) -> list[str]:
        return [
            f"Left out {counted(len(cases), 'case')} {reason}: {listed([case.code for case in cases])}."
            for reason, cases in self.left_out.items()
        ]


def select_for_release(study: Study) -> Selection:
    """The one place that decides which cases a release takes."""
    selection = Selection()
    for case in latest_with_standing(study):
        standing = standing_of(case)
        if standing in (Standing.ACCEPTED, Standing.LABELLED):
            selection.taken.append(case)
            selection.reviewed_here |= {case.pk} if standing == Standing.ACCEPTED else set()
        else:
            default = _UNDER_REVIEW if case.validated_elsewhere else _UNDECIDED
            selection.left_out.setdefault(_EXCLUDED.get(standing, default), []).append(case)
    return selection


@transaction.atomic
def freeze_case_release(*, study: Study, name: str, by: Member | None) -> CaseRelease:
    name = normalise_space(clean(name))
    if not name or len(name) > _MOST_NAME:
        raise Refused(f"A release needs a name of at most {_MOST_NAME} characters.")
    Study.lock(study.pk)
    if study.case_releases.filter(name=name).exists():
        raise Refused(f"There is already a release named “{name}”, and releases never change. Choose another name.")
    selection = select_for_release(study)
    if not selection.taken and not selection.left_out:
        raise Refused("The study has no case yet. Add some first, in the browser or with `civi cases add PATH`.")
    if not selection.taken:
        advice = "If they were validated elsewhere, add them again with --validated, or label them in the browser."
        raise Refused(" ".join(["No case can be released yet.", *selection.explanations(), advice]))
    release = study.case_releases.create(
        name=name, content_hash=content_hash(study, selection.taken), size=len(selection.taken), frozen_by=by
    )
    ReleasedCase.objects.bulk_create(
        ReleasedCase(release=release, case=case, reviewed_here=case.pk in selection.reviewed_here)
        for case in selection.taken
    )
    record(study, by, "cases.released", f"Froze release {name} with {counted(release.size, 'case')}")
    return release


def content_hash(study: Study, cases: Iterable[Case]) -> str:
    """The same offices, keys and clusters give the same hash in any database and in any order."""
    keys = dict(Key.objects.filter(case__study=study).values_list("case", "digest"))
    return digest_of(sorted([case.code, case.family, case.fingerprint, keys.get(case.pk, "")] for case in cases))


def latest_case_release(study: Study) -> CaseRelease | None:
    return study.case_releases.order_by("pk").last()


def find_case_release(study: Study, name: str | None) -> CaseRelease:
    """The release with this name, or without a name the latest."""
    named = study.case_releases.filter(name=normalise_space(clean(name or "")))
    if release := named.first() if name else latest_case_release(study):
        return release
    if known := ", ".join(f"“{release.name}”" for release in study.case_releases.order_by("pk")):
        raise Refused(f"There is no release of cases named “{name}”. The releases are {known}.")
    raise Refused("The study has no release of cases yet. Freeze one in the browser or with `civi cases release NAME`.")
