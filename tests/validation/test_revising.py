from dataclasses import replace

import pytest

from civi.errors import Refused
from tests.factories import OPTIONS, QUOTE, make_member, make_page, make_question, make_release, make_verdict
from validation.judging.agreement import agreement_table
from validation.models import Question
from validation.outcomes import standing_of
from validation.releases.freezing import content_hash, freeze_release
from validation.revising import repair, send_back
from validation.writing import Wording, write_question

WORDING = Wording("What does a parking permit cost?", OPTIONS, "C", [QUOTE])


@pytest.fixture
def validators(study):
    return [make_member(study, "validator") for _ in range(2)]


@pytest.fixture
def flagged(study, validators):
    question = make_question(make_page(study))
    make_verdict(question, validators[0])
    make_verdict(question, validators[1], flags=["source_derivability"])
    return question


def test_a_question_sent_back_leaves_the_next_release_until_two_accept_it(study, lead, validators):
    first = make_release(study)
    question = first.questions.first()
    revision = send_back(question=question, reason="Everyone chose B.", by=lead)
    assert (revision.revision, revision.revision_note, revision.author) == (2, "Everyone chose B.", lead)
    assert Wording.of(revision) == Wording.of(question)
    assert freeze_release(study=study, name="v2", by=lead).size == 5
    assert question in first.questions.all()
    assert content_hash(first.questions.all()) == first.content_hash

    make_verdict(revision, validators[0])
    assert standing_of(revision) == "awaiting"
    make_verdict(revision, validators[1])
    assert freeze_release(study=study, name="v3", by=lead).content_hash == first.content_hash


def test_sending_back_again_is_harmless(study, lead):
    question = make_release(study).questions.first()
    revision = send_back(question=question, reason="Once", by=lead)
    assert send_back(question=question, reason="Twice", by=lead) == revision
    assert send_back(question=revision, reason="Thrice", by=lead) == revision
    assert study.events.filter(action="question.sent_back").count() == 1


def test_sending_back_cannot_outvote_a_flag(flagged, lead):
    assert send_back(question=flagged, reason="Have another look", by=lead) == flagged
    assert standing_of(flagged) == "flagged"


def test_a_repair_needs_two_fresh_verdicts_and_leaves_first_pass_agreement_alone(study, flagged, validators, lead):
    revision = repair(question=flagged, wording=WORDING, note="Only the fee", by=lead)
    assert (revision.code, revision.revision, standing_of(revision)) == (flagged.code, 2, "awaiting")
    for validator in validators:
        make_verdict(revision, validator)
    assert standing_of(revision) == "accepted"
    assert agreement_table(study) == [[0, 1], [0, 0]]
    with pytest.raises(Refused, match="newer revision"):
        repair(question=flagged, wording=replace(WORDING, answer="H"), by=lead)


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"options": ["$10"] * 8}, "A and B are the same"),
        ({"answer": ""}, "No option is marked"),
        ({"quotes": ["The permit costs 50%"]}, "not on the page"),
        ({"quotes": []}, "no supporting quote"),
        ({"stem": "What does the parking permit cost? (Select all that apply)"}, "near-duplicate"),
    ],
)
def test_people_meet_the_same_checks_as_a_model(flagged, lead, change, refusal):
    write_question(page=flagged.page, wording=WORDING, by=lead)
    with pytest.raises(Refused, match=refusal):
        repair(question=flagged, wording=replace(WORDING, **change), by=lead)
    with pytest.raises(Refused, match=refusal):
        write_question(page=flagged.page, wording=replace(WORDING, **change), by=lead)
    assert Question.objects.count() == 2


def test_a_repair_must_change_more_than_white_space(flagged, lead):
    with pytest.raises(Refused, match="Nothing has changed"):
        repair(question=flagged, wording=replace(Wording.of(flagged), stem=flagged.stem.replace(" ", "  ")), by=lead)


def test_a_question_cannot_be_repaired_out_of_its_first_pass(study, validators, lead):
    question = make_question(make_page(study))
    make_verdict(question, validators[0], handed_in=False)
    with pytest.raises(Refused, match="once both have handed it in"):
        repair(question=question, wording=WORDING, by=lead)


def test_a_written_question_takes_a_free_id(study, lead):
    page = make_page(study)
    make_question(page, code=f"p{page.pk}_q01")
    question = write_question(page=page, wording=WORDING, by=lead)
    assert (question.code, question.origin, standing_of(question)) == (f"p{page.pk}_q02", "written", "awaiting")


def test_quotes_cannot_be_checked_without_the_page(study, lead):
    question = make_question(make_page(study, text=None), validated_elsewhere=True)
    with pytest.raises(Refused, match="no text yet"):
        repair(question=question, wording=WORDING, by=lead)
    assert send_back(question=question, reason="", by=lead).revision == 2
