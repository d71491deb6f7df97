from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from civi.errors import Refused
from civi.members import add_member, set_roles
from civi.reviewing import Seats, fill_seats
from tests.factories import OPTIONS, QUOTE, client_for, make_member, make_page, make_question, make_verdict
from tests.validation.judging.steps import finish, judge, queue_of, url_of
from validation.judging.assigning import sync_assignments
from validation.judging.queue import progress_of
from validation.judging.verdicts import hand_in
from validation.models import Verdict
from validation.outcomes import accepted_questions
from validation.revising import repair, send_back
from validation.writing import Wording, write_question


@settings(derandomize=True, max_examples=40, deadline=None)
@given(sizes=st.lists(st.integers(1, 10), min_size=1, max_size=120), people=st.integers(2, 6))
def test_every_question_gets_two_people_evenly_and_pages_stay_whole(sizes, people):
    pages = [[Seats([]) for _ in range(size)] for size in sizes]
    fill_seats(pages, range(1, people + 1))
    for page in pages:
        assert len(set(page[0].holders)) == 2
        assert all(set(holders) == set(page[0].holders) for holders, _ in page)
    load = Counter(holder for page in pages for holders, _ in page for holder in holders)
    loads = [load[person] for person in range(1, people + 1)]
    assert max(loads) - min(loads) <= 2 * max(sizes)


def test_every_pair_of_validators_shares_some_pages():
    pages = [[Seats([]) for _ in range(7)] for _ in range(60)]
    fill_seats(pages, [1, 2, 3, 4])
    assert {tuple(sorted(page[0].holders)) for page in pages} == set(combinations([1, 2, 3, 4], 2))


def test_only_current_questions_that_need_verdicts_are_queued(study, ann, lead):
    page = make_page(study)
    wanted = make_question(page)
    make_question(page, dropped="quotes")
    make_question(page, validated_elsewhere=True)
    revised = send_back(question=make_question(page, validated_elsewhere=True), reason="", by=lead)
    assert queue_of(ann) == [wanted, revised]


def test_one_validator_can_start_and_the_second_gets_everything_on_joining(study, ann, lead, questions):
    finish(ann)
    assert sync_assignments(study).vacancies == 4
    assert "Invite a second validator" in client_for(lead).get(study.url("home")).text
    second = make_member(study, "validator")
    assert queue_of(second) == questions
    finish(second)
    assert accepted_questions(study).count() == 4
    assert "4 of 4" in client_for(lead).get(study.url("home")).text


def test_leads_and_members_without_an_account_get_no_questions(study, ann, lead, questions):
    absent = add_member(study=study, name="From a file", roles=["validator"])
    assert (queue_of(absent), queue_of(lead), queue_of(ann)) == ([], [], questions)


def test_a_third_validator_takes_a_third_but_no_page_that_is_begun_or_next(study, ann, bob):
    questions = [make_question(page) for page in [make_page(study) for _ in range(12)] for _ in range(2)]
    judge(ann, questions[0])
    judge(ann, questions[1])
    third = make_member(study, "validator")
    queues = [queue_of(validator) for validator in (ann, bob, third)]
    assert Counter(question for queue in queues for question in queue) == dict.fromkeys(questions, 2)
    assert [len(queue) for queue in queues] == [16, 16, 16]
    assert queues[0][:4] == questions[:4]
    for validator in (third, ann, bob):
        finish(validator)
    assert accepted_questions(study).count() == 24


def written_by(author, page):
    return write_question(page=page, wording=Wording("How much is it?", OPTIONS, "C", [QUOTE]), by=author)


def repaired_by(author, page):
    question = make_question(page, validated_elsewhere=True)
    return repair(question=question, wording=replace(Wording.of(question), answer="C"), by=author)


def repaired_and_sent_back(author, page):
    return send_back(question=repaired_by(author, page), reason="", by=None)


AUTHORSHIPS = pytest.mark.parametrize("made_by", [written_by, repaired_by, repaired_and_sent_back])


@AUTHORSHIPS
def test_an_author_gives_up_their_own_question_once_two_others_can_judge_it(study, ann, bob, questions, made_by):
    judge(ann, questions[0])
    own = made_by(ann, questions[0].page)
    assert own in queue_of(ann)
    third = make_member(study, "validator")
    assert [own in queue_of(validator) for validator in (ann, bob, third)] == [False, True, True]


@AUTHORSHIPS
def test_in_a_team_of_two_an_author_judges_and_that_is_shown(study, ann, bob, lead, made_by):
    page = make_page(study)
    own = made_by(ann, page)
    only_sent_back = send_back(question=make_question(page, validated_elsewhere=True), reason="", by=ann)
    told = [
        "You wrote or repaired" in client_for(validator).get(url_of(question)).text
        for validator, question in [(ann, own), (bob, own), (ann, only_sent_back)]
    ]
    assert told == [True, False, False]
    finish(ann)
    finish(bob)
    client = client_for(lead)
    assert accepted_questions(study).count() == 2
    assert "1 question has a verdict from someone who wrote" in client.get(study.url("releases:list")).text
    assert "Judged by its author" in client.get(study.url("generation:question", own.pk)).text


def test_a_replaced_validator_keeps_handed_in_work_and_the_rest_passes_on(study, ann, bob, lead, questions):
    finish(ann)
    later = [make_question(make_page(study, level="state")) for _ in range(2)]
    judge(ann, later[0], "source_attribution")
    finish(bob)
    client_for(lead).post(study.url("judging:replace", ann.pk))
    successor = make_member(study, "validator")
    assert queue_of(successor) == later
    finish(successor)
    assert [verdict.question for verdict in ann.verdicts.order_by("pk")] == questions
    assert accepted_questions(study).count() == 6


def test_a_validator_removed_by_mistake_finds_their_drafts_again(study, ann, bob, lead, questions):
    judge(ann, questions[0], "source_attribution", note="Mine")
    set_roles(member=ann, roles=[], by=lead)
    finish(bob)
    set_roles(member=ann, roles=["validator"], by=lead)
    assert queue_of(ann) == questions
    assert (ann.verdicts.get().note, progress_of(ann).judged) == ("Mine", 1)


def test_a_question_that_arrives_after_a_hand_in_reopens_only_itself(study, ann, bob, questions):
    finish(ann)
    finish(bob)
    late = make_question(questions[0].page)
    with pytest.raises(Refused, match="1 question in this cell awaits your verdict"):
        hand_in(validator=ann, cell=late.cell)
    with pytest.raises(Refused, match="can no longer change"):
        judge(ann, questions[0], "source_attribution")
    judge(ann, late)
    assert hand_in(validator=ann, cell=late.cell) == 1
    assert accepted_questions(study).count() == 4


def test_verdicts_given_elsewhere_take_their_seats(study, ann, bob, questions):
    assert queue_of(bob) == questions
    outsider = add_member(study=study, name="Outsider", roles=[])
    make_verdict(questions[0], outsider)
    make_verdict(questions[0], ann)
    assert queue_of(bob) == questions[1:]
    assert progress_of(ann)[:3] == (4, 1, 1)
    finish(bob)
    assert Verdict.objects.filter(question=questions[0]).count() == 2


def test_catching_up_with_nothing_new_writes_nothing(study, ann, questions, django_assert_max_num_queries):
    sync_assignments(study)
    with django_assert_max_num_queries(5) as queries:
        sync_assignments(study)
    assert all(query["sql"].startswith("SELECT") for query in queries)
