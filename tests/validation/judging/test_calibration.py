import json

import pytest
from playwright.sync_api import expect

from civi.errors import Refused
from tests.browser import assert_accessible, until_sent
from tests.factories import client_for, make_member
from tests.forms import form_with
from tests.validation.judging.steps import finish, judge, on, url_of
from validation.judging.agreement import agreement_table
from validation.judging.calibration import (
    give_calibration_verdict,
    remove_from_round,
    set_expected_verdict,
    set_round_open,
)
from validation.judging.planting import plant_faults
from validation.models import Assignment, PlantedFault, PlantedVerdict, Verdict
from validation.outcomes import accepted_questions
from validation.revising import send_back

WHY = "The fee is common knowledge."


def add(question, *flags):
    return set_expected_verdict(question=question, flags=flags, explanation=WHY, by=None)


@pytest.fixture
def item(study, questions):
    added = add(questions[0], "concrete_consequence")
    set_round_open(study=study, is_open=True, by=None)
    return added


def test_the_round_comes_before_the_workbench_and_its_feedback_after_the_verdict(study, ann, bob, questions, item):
    give_calibration_verdict(validator=bob, item=item, note="Bob’s thought")
    client = client_for(ann)
    asked = client.get(url_of(questions[1]), follow=True)
    for text in (asked.text, client.get(study.url("judging:calibration")).text):
        assert not any(secret in text for secret in (WHY, "Fails concrete", "Bob’s thought", "0 of 1"))
    form = form_with(asked, "Save and see")
    second_tab = form_with(client.get(form.action), "Save and see")
    assert all(shown in form.send().text for shown in (WHY, "Your verdict differs"))
    assert "your first verdict stands" in second_tab.send(flags="concrete_consequence").text
    assert "Bob’s thought" in client.get(study.url("judging:calibration")).text
    assert client.get(study.url("judging:resume")).url == url_of(questions[0])
    assert not Verdict.objects.exists()


@pytest.mark.parametrize("revised", [False, True])
def test_a_taught_question_can_be_released_but_is_outside_agreement(study, ann, bob, questions, item, civi, revised):
    give_calibration_verdict(validator=ann, item=item, flags=["source_attribution"])
    give_calibration_verdict(validator=bob, item=item)
    if revised:
        send_back(question=questions[0], reason="Again", by=None)
    finish(ann)
    finish(bob)
    assert (accepted_questions(study).count(), agreement_table(study)) == (4, [[3, 0], [0, 0]])
    reported = json.loads(civi("report", "--format", "json"))["calibration"]
    assert reported == {"questions": 1, "outside_agreement": 1, "as_expected": [1, 0]}
    assert "A calibration round has 1 question" in " ".join(civi("report").split())


def test_the_round_cannot_take_a_question_out_of_the_agreement_figures(study, ann, bob, questions):
    judge(ann, questions[0], "source_attribution")
    with pytest.raises(Refused, match="while it is being judged"):
        add(questions[0])
    finish(ann)
    finish(bob)
    add(questions[0])
    assert agreement_table(study) == [[3, 0], [1, 0]]


def test_what_is_expected_is_fixed_once_someone_has_had_the_feedback(study, ann, questions, item):
    assert add(questions[0]).flags == []
    remove_from_round(item=add(questions[1]), by=None)
    give_calibration_verdict(validator=ann, item=item)
    for change in (lambda: add(questions[0]), lambda: remove_from_round(item=item, by=None)):
        with pytest.raises(Refused, match="can no longer be changed"):
            change()
    set_round_open(study=study, is_open=False, by=None)
    with pytest.raises(Refused, match="closed"):
        give_calibration_verdict(validator=make_member(study, "validator"), item=item)


def test_no_question_of_the_round_has_a_copy(study, ann, bob, questions):
    plant_faults(study=study, percent=50, by=None)
    for question in questions:
        add(question)
    plant_faults(study=study, percent=49, by=None)
    assert (PlantedFault.objects.count(), Assignment.objects.filter(planted=True).count()) == (0, 0)


def test_from_setting_both_checks_up_to_the_catch_rates(open_page, study, ann, bob, questions):
    lead = open_page(make_member(study, "lead"))
    lead.goto(study.url("judging:calibration"))
    lead.get_by_label("Question’s id").fill(questions[0].code)
    lead.get_by_role("button", name="Add a question").click()
    lead.get_by_label("Why").fill(WHY)
    lead.get_by_role("button", name="Add to the round").click()
    lead.get_by_role("button", name="Open the round").click()
    lead.get_by_role("link", name="Planted faults").click()
    lead.get_by_label("Share of each queue").fill("50")
    lead.get_by_role("button", name="Save").click()
    expect(lead.get_by_text("Faults are planted in 50%")).to_be_visible()

    page = open_page(ann)
    page.goto(study.url("judging:resume"))
    page.get_by_role("button", name="Save and see the feedback").click()
    expect(page.locator("#feedback")).to_contain_text(WHY)
    assert_accessible(page)
    page.keyboard.press("j")
    for question in questions:
        on(page, question)
        expect(page.locator(".source mark")).to_have_count(1)
        page.keyboard.press("4")
        page.keyboard.press("Enter")
    until_sent(page)
    page.get_by_role("button", name="Hand in as final").click()
    expect(page.get_by_text("You handed in 4 verdicts")).to_be_visible()
    finish(bob)

    copies = PlantedVerdict.objects.filter(validator=ann).count()
    lead.reload()
    expect(lead.get_by_role("row", name="Ann").first).to_contain_text("100.0%")
    assert (copies in (1, 2), ann.verdicts.count()) == (True, 4 - copies)
    assert_accessible(lead)
