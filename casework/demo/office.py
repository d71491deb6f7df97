"""The demo's office cases, with work open at each step."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from casework.baseline.arranging import create_case_baseline
from casework.demo._draft import begin_draft
from casework.desk.drafts import hand_in, save_answer
from casework.grading.importing import import_submissions
from casework.models import Case, CaseRelease
from casework.office.library.building import Variant
from casework.packet_format.packet import Packet
from casework.packets.stored import packet_of
from casework.packets.storing import add_packets
from casework.review.cases import first_grade, hand_in_review, start_review
from civi.models import Job, Member, Study
from civi.reviewing import active_validators

AGENTS = ("builtin/interest-examiner", "builtin/first-values", "builtin/nothing")
_SEED = "demo"
_MADE_UP = "builtin/made-up-submissions"
"""As a built-in it has no rank, and is in no finding."""
_TWIN, _CLAIM = (Variant("late-payment", _SEED, number) for number in (0, 1))
_MOVE, _ACCEPTED, _IN_REVIEW = (Variant(family, _SEED, 0) for family in ("relocation-travel", "snap", "foia-fees"))


def _packet(variant: Variant) -> Packet:
    packet = variant.packet()
    return replace(packet, tags=(*packet.tags, "demo"))


def add_cases(study: Study) -> None:
    add_packets(study=study, packets=map(_packet, [_CLAIM, _TWIN, _MOVE]), by=None, validated=True)
    accepted, in_review = add_packets(study=study, packets=map(_packet, [_ACCEPTED, _IN_REVIEW]), by=None)
    first, second = active_validators(study).order_by("pk")
    for added, validator in ((accepted, first), (accepted, second), (in_review, second)):
        _accept(added.case, validator)


def _accept(case: Case, validator: Member) -> None:
    review = start_review(case=case, by=validator)
    reference = json.loads(packet_of(case, with_key=True).private["reference.json"])
    save_answer(draft=review.solution.draft, answer=reference)
    hand_in(draft=review.solution.draft, grade=False)
    first_grade(review.solution)
    hand_in_review(review=review, flags=(), note="Made up for the demo: no expert has solved this case.", by=validator)


def open_work(release: CaseRelease) -> None:
    begin_draft(release.study.members.get(name="Demo researcher"))
    size = release.cases.filter(kind="office").count()
    create_case_baseline(release=release, name="Demo baseline on cases", size=size, cases_each=1, by=None)


def import_made_up_work(release: CaseRelease) -> Job | None:
    """Copies of two references, which need no sandbox. One has a planted mistake, and the letter awaits review."""
    mistakes = {_CLAIM: {"decision": "pay_in_full"}, _MOVE: {}}
    with tempfile.TemporaryDirectory() as scratch:
        lines = []
        for variant, mistake in mistakes.items():
            key = packet_of(release.cases.get(code=variant.code), with_key=True).private
            (folder := Path(scratch, variant.code)).mkdir()
            for path in key:
                if path.startswith("reference/"):
                    (folder / path.removeprefix("reference/")).write_bytes(key[path])
            answer = json.loads(key["reference.json"]) | mistake
            lines.append({"id": variant.code, "submission": answer, "files": folder.name})
        (file := Path(scratch, "made-up-submissions.jsonl")).write_text("\n".join(map(json.dumps, lines)))
        return import_submissions(
            release=release, path=file, model=_MADE_UP, kind="office", by=None, foreground=True
        ).job
