"""A study of all three benchmarks, with a marker in everything that must not be published."""

from types import SimpleNamespace

from django.utils import timezone

from casework.analysis.tasks.making import make_tasks
from casework.grading.submitting import freeze_submission
from casework.models import Draft, Grade
from casework.packets.labels import set_disclosed
from civi.models import EntryLink
from civi.packing import pack
from civi.publishing.credits import set_credits
from civi.publishing.publishers import publisher_for
from civi.publishing.splits import hold_back
from tests import factories, made_up_answers
from tests.casework.analysis.drawn_bundles import drawn_bundle
from tests.casework.factories import CHECKS, FILES, REFERENCE, make_packet, release_cases
from validation.models import CRITERIA, CalibrationQuestion, PlantedFault
from validation.releases.freezing import freeze_release

AUTHOR, CREDIT = "Ada Exemplar", "Questions adapted from the Example Survey, CC BY 4.0"
NEVER = {
    "lead": "Zzlead",
    "validator": "Zzvalidator",
    "second validator": "Zzsecond",
    "participant": "zzparticipant",
    "baseline": "zzbaseline",
    "verdict's note": "zzverdictnote",
    "revision's note": "zzrevisionnote",
    "check's note": "zzchecknote",
    "own system's address": "zzsystem.example",
    "hidden run": "zzhidden",
    "planted fault": "zzplanted",
    "note on a copy": "zzcopynote",
    "calibration's note": "zzcalibrationnote",
    "platform's id": "zzplatformid",
    "exclusion's reason": "zzexclusion",
    "unreleased question": "zzunreleased",
}
"""What each marker is in. Those of items are made by `marker`."""


def marker(what, number):
    return f"zz{what}{number}z"


def build():
    study = factories.make_study("Civic <b>& 100%")
    lead = factories.make_member(study, "lead", name=NEVER["lead"])
    set_credits(study=study, by=lead, authors=f"{AUTHOR}\nOffice of A and B", licence="cc-by-4.0")
    set_credits(study=study, by=lead, acknowledgements=CREDIT, homepage="https://example.org/civic")
    questions, cases = _questions(study), _cases(study)
    divisions = [
        hold_back(publisher=publisher_for(kind), release=release, percent=34, by=lead)
        for kind, release in {"questions": questions, "cases": cases}.items()
    ]
    held_questions = questions.questions.filter(pk__in=divisions[0].held_back)
    held_pages = [n for n in range(6) if held_questions.filter(page__title=marker("title", n))]
    held_offices = [n for n in range(3) if marker("case", n) in divisions[1].held_back]
    shown, undisclosed = (n for n in range(3) if n not in held_offices)
    disclosed = cases.cases.filter(code__in=[marker("case", n) for n in (shown, *held_offices)])
    set_disclosed(study=study, cases=disclosed, disclosed=True, by=lead)
    held_tasks = cases.cases.filter(kind="analysis", code__in=divisions[1].held_back)
    held = [marker(what, n) for n in held_pages for what in ("page", "title", "id", "stem", "gold", "quote")]
    held += [marker(what, n) for n in held_offices for what in ("case", "family", "function", "record", "key", "check")]
    held += [text for task in held_tasks for text in (task.code, task.family)]
    assert held_pages and held_offices and held_tasks
    return SimpleNamespace(
        **{"study": study, "lead": lead, "questions": questions, "cases": cases, "divisions": divisions},
        **{"held": held, "shown": shown, "undisclosed": undisclosed, "held_office": held_offices[0]},
    )


def _questions(study):
    validators = [
        factories.make_member(study, "validator", name=NEVER[who]) for who in ("validator", "second validator")
    ]
    for n in range(6):
        url = f"https://www.toronto.ca/{marker('page', n)}"
        page = factories.make_page(study, url=url, title=marker("title", n))
        shared = {"quotes": [marker("quote", n)], "language": ("fr-CA", "de")[n % 2]}
        shared["revision_note"] = NEVER["revision's note"]
        open_one = {"form": "open", "options": [], "answer": "", "reference": marker("gold", n)}
        for letter, form in {"a": {}, "b": {}, "c": open_one}.items():
            wording = {"code": marker("id", n) + letter, "stem": f"{marker('stem', n)} {letter}?"}
            question = factories.make_question(page, author=validators[0], **wording, **shared, **form)
            for validator in validators:
                factories.make_verdict(question, validator, note=NEVER["verdict's note"])
    _check_validators(question, validators)
    release = freeze_release(study=study, name="v1", by=validators[0])
    factories.make_question(page, stem=NEVER["unreleased question"])
    address = "https://" + NEVER["own system's address"]
    system = {"agent": {"kind": "endpoint", "url": address}, "answers": {"cited": lambda _: [address]}}
    made_up_answers.make_run(release, "acme/large", "++++++++RCCB", created_by=validators[0])
    made_up_answers.make_run(release, "acme/large", "==n=n=n==nnn", condition="closed-book")
    made_up_answers.make_run(release, "Our chatbot", "CCRRCCRRCCRR", **system)
    made_up_answers.make_run(release, NEVER["hidden run"], "+" * 12, hidden=True)
    judged = {"form": "open", "judge": "other/judge", "answers": {"grade": "right"}}
    made_up_answers.make_run(release, "acme/large", "+" * 6, **judged)
    places = [at for at in range(18) if at % 3 != 2]
    people = made_up_answers.make_baseline(made_up_answers.make_subset(release, places), "+" * 11 + "-", "-" * 12)
    link = EntryLink.objects.create(places=1, completion_code="C1")
    paid = link.admissions.create(id_hash="h", platform_id=NEVER["platform's id"])
    people.participants.filter(pseudonym="P1").update(pseudonym=NEVER["participant"], admission=paid)
    people.participants.filter(pseudonym="P2").update(excluded_because=NEVER["exclusion's reason"])
    return release


def _check_validators(question, validators):
    """A judged copy and a finished calibration round, without which the methods would say nothing of either."""
    planted, passes = NEVER["planted fault"], dict.fromkeys(CRITERIA, True)
    PlantedFault.objects.create(
        question=question, kind="quote", changes={"quotes": [planted]}, description=planted, state="returned"
    )
    note = NEVER["calibration's note"]
    item = CalibrationQuestion.objects.create(question=question, explanation=note, judged_before=True, **passes)
    for validator in validators:
        item.verdicts.create(validator=validator, note=note, **passes)
        question.planted_verdicts.create(
            validator=validator, note=NEVER["note on a copy"], handed_in_at=timezone.now(), **passes
        )


def _cases(study):
    offices = [
        make_packet(
            marker("case", n),
            **{name: marker(name, n) for name in ("family", "function")},
            files=FILES | {"records/memo.txt": marker("record", n).encode()},
            checks=[*CHECKS, {"id": marker("check", n), "type": "equals", "field": "/decision", "expect": "pay"}],
            private={"explanation.md": marker("key", n).encode()},
        )
        for n in range(3)
    ]
    tasks = [task.packet for task in make_tasks([drawn_bundle(units=3, days=90)], count=6)]
    release = release_cases(study, offices + tasks)
    for model, kind in [("acme/large", "office"), ("acme/large", "analysis"), (NEVER["hidden run"], "office")]:
        run = release.runs.create(model=model, kind=kind, fingerprint=model + kind, hidden=model != "acme/large")
        for n, case in enumerate(run.cases().order_by("code")):
            attempt = run.attempts.create(case=case, finished_at=timezone.now())
            _graded(freeze_submission(case=case, attempt=attempt, answer=REFERENCE), n)
    baseline = release.baselines.create(name=NEVER["baseline"], kind="office", case_ids=[], cases_each=1)
    person = baseline.participants.create(pseudonym=NEVER["participant"], finished_at=timezone.now())
    case = release.cases.get(code=marker("case", 0))
    submission = _graded(freeze_submission(case=case, answer=REFERENCE), 0)
    person.work.create(position=0, draft=Draft.objects.create(case=case, submission=submission))
    return release


def _graded(submission, n):
    check = {"id": marker("check", n), "passed": False, "expected": marker("key", n), "note": NEVER["check's note"]}
    outcomes = [[check["id"], True, False]]
    Grade.objects.create(
        submission=submission,
        status="failed",
        score=0,
        outcomes=outcomes,
        packed_details=pack([check]),
        checks_hash="h",
    )
    return submission


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def leaks(files, markers):
    """The markers that are in any file's name or content."""
    everything = b"\n".join(path.encode() + content for path, content in files.items()).lower()
    return [one for one in markers if one.lower().encode() in everything]
