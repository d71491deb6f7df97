import json
from collections import Counter

import pytest
from django.db import IntegrityError, transaction
from django.test import Client

from casework.baseline.arranging import create_case_baseline, remove_case_baseline
from casework.baseline.assigning import draft_of, finish_if_done
from casework.desk import drafts
from casework.grading.erasing import erase_submission
from casework.grading.submitting import freeze_submission
from casework.grading.tasks import grade_now
from casework.models import Case, CaseBaseline, Draft, Grade, Submission
from civi.errors import Refused
from civi.jobs.drain import Drain
from civi.models import Blob, Task
from civi.participants import close_baseline, exclude_participant, withdraw
from tests import factories
from tests.casework.desk.office import open_baseline
from tests.casework.factories import REFERENCE, make_packet, release_cases
from tests.forms import forms_in

WRONG = REFERENCE | {"amount": 1}


@pytest.fixture
def study(db):
    return factories.make_study(benchmarks=["cases"])


def packets(families, each=1):
    return [make_packet(f"{family}{n}", family=family) for family in families for n in range(each)]


def work(person, answers, seconds=600, grade=True):
    """Hands in an answer for each code. None gives up."""
    for position, pk in enumerate(person.order, 1):
        if (code := Case.objects.get(pk=pk).code) in answers:
            draft = draft_of(person, position)
            Draft.objects.filter(pk=draft.pk).update(seconds=seconds)
            if answers[code]:
                drafts.save_answer(draft=draft, answer=answers[code])
                drafts.add_file(draft=draft, name="notes.txt", content=f"By {person}".encode())
            submission = (drafts.hand_in if answers[code] else drafts.give_up)(draft=draft, grade=not grade)
            finish_if_done(person)
            if grade:
                grade_now(submission)


def run_model(release, answers):
    run = release.runs.create(model="vendor/m", kind="office", imported=True, fingerprint="m")
    for code, answer in answers.items():
        attempt = run.attempts.create(case=release.cases.get(code=code), seconds=30)
        grade_now(freeze_submission(case=attempt.case, attempt=attempt, answer=answer))


def test_the_draw_is_seeded_and_spread_over_families_and_people(study):
    baseline, tokens = open_baseline(study, packets("abcd", 3), people=4, size=8, cases_each=4, seed=5)
    family = dict(Case.objects.values_list("pk", "family"))
    assert Counter(map(family.get, baseline.case_ids)) == dict.fromkeys("abcd", 2)
    assert Counter(pk for person in tokens for pk in person.order) == dict.fromkeys(baseline.case_ids, 2)
    assert all(sorted(map(family.get, person.order)) == list("abcd") for person in tokens)
    again, other = (
        create_case_baseline(release=baseline.release, name=str(seed), size=8, seed=seed, by=None) for seed in (5, 6)
    )
    assert again.case_ids == baseline.case_ids != other.case_ids


def test_a_researcher_opens_invites_closes_and_removes(study):
    release_cases(study, [*packets("ab"), make_packet("keyless", checks=None)])
    client = factories.client_for(factories.make_member(study, "researcher"))

    def send(page, button, **typed):
        return next(form for form in forms_in(page) if form.button == button).send(**typed)

    listing = client.get(study.url("case-baseline:list"))
    assert "has 2 office cases that can be graded" in send(listing, "Open the baseline", size=3).text
    invited = send(send(listing, "Open the baseline"), "Make links")
    assert invited.text.count("/take-part/cases/#") == 4
    assert "Nobody has finished" in send(invited, "Close the baseline").text
    send(client.get(CaseBaseline.objects.get().url("settings")), "Remove the baseline", sure="on")
    assert not CaseBaseline.objects.exists()


@pytest.mark.parametrize("graded", [True, False])
def test_withdrawal_deletes_all_of_one_persons_work_and_no_one_elses(study, graded):
    baseline, (leaver, stayer) = open_baseline(study, packets("ab"), people=2)
    work(stayer, {"a0": REFERENCE})
    kept = [model.objects.count() for model in (Draft, Submission, Grade, Blob, Task)]
    work(leaver, {"a0": REFERENCE}, grade=graded)
    for position in (1, 2):
        if not (draft := draft_of(leaver, position)).submission:
            drafts.add_file(draft=draft, name="unfinished.txt", content=b"Not handed in")
    withdraw(participant=leaver)
    Drain().run()
    assert [model.objects.count() for model in (Draft, Submission, Grade, Blob, Task)] == kept
    with pytest.raises(Refused, match="deleted"):
        drafts.save_fields(draft=draft, fields={"/amount": '"1"'})
    close_baseline(baseline=baseline, by=None)
    remove_case_baseline(baseline=baseline, by=None)
    assert not Submission.objects.exists()


def test_a_models_submission_cannot_be_erased(study):
    run_model(release_cases(study, packets("a")), {"a0": REFERENCE})
    with pytest.raises(IntegrityError, match="casework_submission is frozen"), transaction.atomic():
        erase_submission(submission=Submission.objects.get())


def test_a_participant_learns_only_their_total_and_only_after_closing(study):
    baseline, tokens = open_baseline(study, packets("ab"))
    (person, token), client = tokens.popitem(), Client()
    base = client.post("/take-part/cases/", {"link": token}).url
    work(person, {"a0": WRONG, "b0": WRONG})
    for path in ("", "1/", "2/", "information/"):
        assert not [word for word in ("1250", "ailed", "assed", "comes off") if word in client.get(base + path).text]
    close_baseline(baseline=baseline, by=None)
    assert "<strong>0 of 2</strong>" in client.get(base).text
    assert client.get(f"{base}1/").url == base


def test_people_have_results_before_any_model_has_run(study, civi):
    _, (person,) = open_baseline(study, packets("a"))
    work(person, {"a0": REFERENCE})
    client = factories.client_for(factories.make_member(study, "researcher"))
    for name in ("compare", "cases", "checks", "parts", "attempts", "report"):
        assert client.get(study.url(f"case-results:{name}")).status_code == 200
    for text in (client.get(study.url("case-results:leaderboard")).text, " ".join(civi("cases", "report").split())):
        assert "1 person in “People” passed 100.0% on 1 case" in text


def test_people_are_matched_to_a_model_on_the_same_cases(study, civi):
    baseline, (first, second, excluded, unfinished) = open_baseline(study, packets("abcd"), people=4, size=3)
    x, y, z = Case.objects.filter(pk__in=baseline.case_ids).values_list("code", flat=True)
    undrawn = Case.objects.exclude(pk__in=baseline.case_ids).get().code
    work(first, {x: REFERENCE, y: REFERENCE, z: None}, seconds=600)
    work(second, {x: REFERENCE, y: WRONG, z: WRONG}, seconds=1200)
    work(excluded, dict.fromkeys([x, y, z], REFERENCE))
    exclude_participant(participant=excluded, reason="Had seen them", by=None)
    work(unfinished, {z: REFERENCE})
    run_model(baseline.release, {x: WRONG, y: REFERENCE, undrawn: REFERENCE})

    (people,) = json.loads(civi("cases", "report", "--format", "json"))["people"]
    counts = [people[name] for name in ("participants", "unfinished", "passed", "failed", "incomplete", "cases")]
    assert (counts, people["pass_rate"], people["seconds"]) == ([2, 1, 3, 2, 1, 3], 0.5, 900)
    (model,) = people["models"]
    assert (model["cases"], model["pass_rate"], model["seconds"]) == (2, 0.5, 30)
    assert (model["people"]["pass_rate"], model["difference"]) == (0.75, 0.25)
    client = factories.client_for(factories.make_member(study, "researcher"))
    pages = [client.get(url).text for url in (study.url("case-results:leaderboard"), baseline.url("results"))]
    for text in (*pages, " ".join(civi("cases", "report").split())):
        assert "2 people in “People” passed 50.0% on 3 cases, in 15 min" in text
