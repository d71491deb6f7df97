"""Every route of a study, as a validator who holds every other role too."""

import io
import re
import zipfile

import pytest
from django.db import transaction
from django.urls import reverse

from casework.review.cases import hand_in_review, start_review
from casework.review.referrals import raise_dispute, referrals_open_to
from civi.api import URLCONF
from tests.casework.factories import CHECKS, REFERENCE, add_case, make_packet, release_cases
from tests.casework.review.experts import MODEL, judge, review, solve, submit, validators
from tests.factories import client_for, client_with_token, make_member
from tests.whole_app.marked_up_study import routes

pytestmark = pytest.mark.one_database
ANSWER = REFERENCE | {"amount": 987654}
KEY, NOTE = ("987654", "987,654", "HOW-IT-IS-SOLVED"), "WHAT-THE-OTHER-THINKS"
CHANGING = re.compile(r'(value|datetime|hx-headers)=("[^"]*"|\'[^\']*\')|(\d+|a)\sseconds?\sago|now|\d\d:[\d:]+')


def secret_packet():
    checks = [CHECKS[0], CHECKS[1] | {"expect": ANSWER["amount"]}]
    return make_packet(checks=checks, reference=ANSWER, private={"explanation.md": b"HOW-IT-IS-SOLVED"})


def everything_shown(member, **values):
    """The text of every route that these parameters fill, by route. Zips are unpacked."""
    client, shown = client_with_token(member), {}
    for name, parameters, _ in routes():
        if "study" in parameters and values.keys() >= set(parameters) - {"study"}:
            with transaction.atomic():
                path = reverse(name, URLCONF, [values.get(one, member.study.slug) for one in parameters])
                content = client.get(path).getvalue()
                transaction.set_rollback(True)
            if content.startswith(b"PK"):
                archive = zipfile.ZipFile(io.BytesIO(content))
                content = b"".join(map(archive.read, archive.namelist()))
            shown[name] = content.decode(errors="replace")
    return shown


def showing(shown, *secrets):
    return {name for name, text in shown.items() if any(secret in text for secret in secrets)}


def test_no_route_shows_the_key_before_solving_nor_the_other_verdict_before_handing_in(study):
    other, blind = make_member(study, "validator"), make_member(study, "validator", "lead")
    case = release_cases(study, [secret_packet()]).cases.get()
    submission = submit(study, ANSWER)
    theirs = review(case, other, "solvable", answer=ANSWER, note=NOTE)
    values = {
        "case_id": case.pk,
        "key_file_id": case.key.files.get(path="checks.json").pk,
        "submission_id": submission.pk,
        "attempt_id": submission.attempt_id,
        "case_attempt_id": submission.attempt_id,
        "case_run_id": submission.attempt.run_id,
    }
    assert not showing(everything_shown(blind, **values, review_id=theirs.pk), *KEY, NOTE, "Flagged it")
    values["review_id"] = start_review(case=case, by=blind).pk
    assert not showing(everything_shown(blind, **values), *KEY, NOTE, "Flagged it")
    assert client_for(blind).post(study.url("authoring:repair", case.pk)).status_code == 403

    mine = solve(case, blind)
    shown = everything_shown(blind, **values)
    assert showing(shown, *KEY) >= {"case-review:review", "cases:key-file", "cases:packets", "grading:history"}
    assert showing(shown, *KEY) >= {"api:packets", "api:case_bundle"}
    assert not showing(shown, NOTE, "Flagged it")
    hand_in_review(review=mine, flags=[], by=blind)
    assert NOTE in client_for(blind).get(study.url("case-review:case", case.pk)).text


@pytest.mark.parametrize("labelled", [False, True])
def test_every_page_reads_the_same_whatever_a_lone_review_says(study, labelled):
    other, blind = make_member(study, "validator"), make_member(study, "validator", "lead")
    case, seen = add_case(study, validated=labelled), []
    pages = "home audit cases:list cases:releases case-review:queue case-review:agreement"
    paths = [*map(study.url, pages.split()), study.url("cases:case", case.pk), study.url("case-review:case", case.pk)]
    for flags in [(), ("solvable",)]:
        with transaction.atomic():
            review(case, other, *flags)
            texts = [client_for(blind).get(path).text for path in paths]
            seen.append([line for text in texts for line in CHANGING.sub("", text).splitlines()])
            transaction.set_rollback(True)
    assert seen[0] == seen[1]


def test_the_reviews_of_an_earlier_revision_are_hidden_from_one_who_may_solve_the_repair(study):
    case, (one, other) = add_case(study, secret_packet(), validated=False), validators(study)
    fresh = make_member(study, "validator", "researcher")
    review(case, one, "solvable", note=NOTE)
    review(case, other)
    assert showing(everything_shown(fresh, case_id=case.pk), NOTE) == {"case-review:case"}
    add_case(study, validated=False, title="Repaired")
    assert not showing(everything_shown(fresh, case_id=case.pk), NOTE, *KEY)


def test_a_check_is_withheld_from_one_who_may_have_to_solve_its_case(study, lead):
    one, _ = validators(study)
    submission = submit(study)
    raise_dispute(submission=submission, check_id="amount", reason="Too lax", by=lead)
    assert len(referrals_open_to(one)) == 2
    start_review(case=submission.case, by=one)
    assert referrals_open_to(one) == []
    solve(submission.case, one)
    assert len(referrals_open_to(one)) == 2


def test_a_reviewer_of_a_check_sees_the_work_but_neither_the_model_nor_the_other_verdict(study):
    one, other = validators(study)
    submit(study)
    theirs = judge(one, False, NOTE)
    client = client_for(other)
    assert client.get(study.url("case-review:check", theirs.pk)).status_code == 404
    page = client.post(study.url("case-review:next-check"), follow=True)
    assert "Kindly find our payment" in page.text and "It is polite." in page.text
    shown = everything_shown(other, check_review_id=page.resolver_match.kwargs["check_review_id"])
    assert not showing(shown, MODEL, NOTE, ": fails")
