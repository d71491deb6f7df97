"""Casework's part of the study that tests/whole_app opens every screen on."""

from django.utils import timezone

from casework.baseline.arranging import create_case_baseline
from casework.baseline.assigning import draft_of, finish_if_done
from casework.desk import drafts
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from casework.running.planning import Plan
from civi.participants import add_participants, give_consent
from civi.recruitment import set_entry_link
from tests.casework.analysis.cities.marked_up import add_cities
from tests.casework.factories import FILES, SCHEMA, add_case, make_packet, release_cases
from tests.casework.review.marked_up import add_reviews


def add_cases(study, marked):
    """Returns the values of the routes' parameters."""
    name = "'\"><b id=x>{{7}}"  # The markup, without what no file's name may hold.
    brief = f"From: {marked('Lead')}\nSubject: {marked('Invoice')}\n\n{marked('What do we pay?')}\n".encode()
    packet = make_packet(
        f"case {name}",
        files=FILES | {"assignment.eml": brief, f"records/{name}.html": marked("Record").encode()},
        private={f"reference/{name}.txt": b"Letter"},
        schema=SCHEMA | {"description": marked("Schema")},
        tags=(marked("Tag"),),
        details={marked("Note"): marked("Detail")},
        **{label: marked(label) for label in ("title", "function", "family")},
    )
    release = release_cases(study, [packet], name=marked("v1"))
    case = release.cases.get()
    add_case(study, code=f"ready {name}", checks=None, function="Pay")
    add_case(study, code=f"waiting {name}", validated=False)
    run = release.runs.create(model=marked("Their system"), kind="office", imported=True, fingerprint="imported")
    attempt = run.attempts.create(case=case, finished_at=timezone.now())
    submission = freeze_submission(case=case, attempt=attempt, answer={"decision": marked("Pay"), "amount": 1})
    grade_now(submission)
    plan = Plan(release, [marked("Model"), "builtin/nothing"])
    begun = [release.runs.create(**fields) for fields in plan.run_fields()]
    options = {"runs": [one.pk for one in begun]}
    job = study.jobs.create(kind="case-office", label=marked("Cases"), options=options, state="paused")
    scope = study.case_scopes.create(name=marked("Scope"), tags=[marked("Tag")])
    study.disclosures.create(code=case.code)
    return {
        "attempt_id": attempt.pk,
        "scope_id": scope.pk,
        "case_run_id": begun[0].pk,
        "case_job_id": job.pk,
        "case_id": case.pk,
        **_add_people(release, marked),
        "file_id": case.files.last().pk,
        "key_file_id": case.key.files.first().pk,
        "submission_id": submission.pk,
        **add_reviews(study, marked),
        **add_cities(study, marked),
    }


def _add_people(release, marked):
    """One participant has finished, and the one whose link is returned is under way."""
    baseline = create_case_baseline(release=release, name=marked("People"), size=1, by=None)
    tokens = add_participants(baseline=baseline, pseudonyms=[marked("One"), marked("Two")], by=None)
    for person in tokens:
        give_consent(participant=person, version=1)
        drafts.save_answer(draft=draft_of(person, 1), answer={"decision": "pay", "amount": 1})
        drafts.add_file(draft=draft_of(person, 1), name="'\"><b id=x>.txt", content=b"Letter")
    finished, under_way = tokens
    grade_now(drafts.hand_in(draft=draft_of(finished, 1), grade=False))
    finish_if_done(finished)
    drafts.save_answer(draft=draft_of(under_way, 1), answer={"decision": "pay", "amount": marked("Much")})
    sessions = ["resume", "desk", "consent", "information", "personal-link", "pause", "withdraw"]
    return {
        "case_baseline_id": baseline.pk,
        ("case-session:join", "entry_slug"): set_entry_link(
            baseline=baseline, places=3, completion_code="C", by=None
        ).slug,
        "case_participant_id": finished.pk,
        "participant_draft_id": finished.work.get().pk,
        "case_participant_token": tokens[under_way],
        **{(f"case-session:{name}", "participant_id"): under_way.pk for name in sessions},
    }
