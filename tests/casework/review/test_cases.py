import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from casework.packets.releases import freeze_case_release, select_for_release
from casework.packets.standing import standing_of
from casework.packets.storing import add_packets
from casework.review.agreement import case_agreement, expert_results
from casework.review.cases import cases_open_to, free_seat, hand_in_review, start_review
from civi.errors import Refused
from tests.casework.factories import CHECKS, REFERENCE, add_case, make_packet
from tests.casework.review.experts import review, solve, validators
from tests.factories import client_for, make_member

WRONG = REFERENCE | {"amount": 1500}


def test_a_release_takes_accepted_and_labelled_cases_and_says_which_are_which(study):
    one, other = validators(study)
    accepted, flagged, half = (add_case(study, code=code, validated=False) for code in ("good", "bad", "half"))
    add_case(study, code="labelled")
    for case, flags in [(accepted, ()), (flagged, ["solvable"])]:
        review(case, one)
        review(case, other, *flags)
    review(half, one)
    release = freeze_case_release(study=study, name="v1", by=None)
    assert dict(release.items.values_list("case__code", "reviewed_here")) == {"good": True, "labelled": False}
    assert "Left out 1 case that a reviewer flagged: bad." in select_for_release(study).explanations()


def test_a_flag_excludes_a_labelled_case(study):
    case, (one, other) = add_case(study), validators(study)
    assert cases_open_to(one) == ([], [case])
    review(case, one, "realistic")
    assert (select_for_release(study).taken, cases_open_to(other)) == ([], ([case], []))
    review(case, other)
    assert (standing_of(case), select_for_release(study).taken) == ("flagged", [])


def test_a_repair_needs_two_fresh_reviews_and_leaves_agreement_alone(study):
    case, (one, other) = add_case(study, validated=False), validators(study)
    review(case, one, "fair_checks", answer=WRONG)
    review(case, other)
    repaired = add_case(study, validated=False, title="Repaired")
    assert standing_of(repaired) == "waiting"
    with pytest.raises(Refused, match="not open to you"):
        start_review(case=case, by=make_member(study, "validator"))
    assert [review(repaired, by).solution.knowledge for by in (one, other)] == ["seen", "seen"]
    assert standing_of(repaired) == "accepted"
    whole, solvable, _, fair, _ = case_agreement(study, "office")
    assert (whole.table, fair.table, solvable.table) == ([[0, 0], [1, 0]], [[0, 0], [1, 0]], [[1, 0], [0, 0]])
    [results] = expert_results(study)
    assert (results.case, results.solutions, results.clean, results.failed) == (case, 2, 1, {"amount": 1})


def test_a_case_that_fails_the_checks_on_its_checks_cannot_be_reviewed_or_released(study, lead):
    case, (one, other) = add_case(study, checks=CHECKS[:1], validated=False), validators(study)
    with pytest.raises(Refused, match="fails the checks on its checks"):
        start_review(case=case, by=one)
    assert (standing_of(case), cases_open_to(other), select_for_release(study).taken) == ("unsound", ([], []), [])
    assert "No check fails when /amount" in client_for(lead).get(study.url("case-review:case", case.pk)).text


def test_an_author_reviews_their_own_case_only_if_nobody_else_can(study):
    author, other, third = validators(study, 3)
    case = add_packets(study=study, packets=[make_packet()], by=author)[0].case
    with pytest.raises(Refused, match="not open to you"):
        start_review(case=case, by=author)
    third.is_validator = False
    third.save()
    assert [review(case, by).solution.knowledge for by in (author, other)] == ["author", ""]
    assert (standing_of(case), case_agreement(study, "office")[0].agreed.n) == ("accepted", 0)
    assert "Not blind. Wrote, added or" in client_for(other).get(study.url("case-review:case", case.pk)).text


def test_a_review_needs_a_solution_a_note_for_a_flag_and_is_handed_in_once(study):
    case, (one, _) = add_case(study, validated=False), validators(study)
    with pytest.raises(Refused, match="Solve the case"):
        hand_in_review(review=start_review(case=case, by=one), flags=[], by=one)
    made = solve(case, one)
    with pytest.raises(Refused, match="Say in the note"):
        hand_in_review(review=made, flags=["solvable"], note=" ", by=one)
    hand_in_review(review=made, flags=[], by=one)
    with pytest.raises(Refused, match="handed in already"):
        hand_in_review(review=made, flags=["solvable"], note="No", by=one)


def test_a_seat_passes_on_when_it_is_freed_or_its_holder_leaves_and_the_solution_stays(study, lead):
    case, (one, other, third) = add_case(study, validated=False), validators(study, 3)
    first, second = solve(case, one, WRONG), start_review(case=case, by=other)
    assert cases_open_to(third) == ([], [])
    with pytest.raises(Refused, match="leads"):
        free_seat(review=first, by=third)
    free_seat(review=first, by=lead)
    assert start_review(case=case, by=one).solution.draft.submission.answer == WRONG
    other.is_validator = False
    other.save()
    assert start_review(case=case, by=third).seat == second.seat


def test_the_home_and_the_queue_take_no_query_for_each_case(study):
    one, other = validators(study)
    client, counts = client_for(one), []
    for codes in ("a", "bcd"):
        for code in codes:
            review(add_case(study, code=code, validated=False), other)
        client.get(study.url("home"))  # Fills the caches of other stages.
        with CaptureQueriesContext(connection) as queries:
            home = client.get(study.url("home")).text
            client.get(study.url("case-review:queue"))
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert "Review 4 cases" in home


def test_an_expert_who_gives_up_may_flag_the_case_and_fails_no_check(study):
    case, (one, other) = add_case(study, validated=False), validators(study)
    begun, client = start_review(case=case, by=one), client_for(one)
    desk = f"{study.url('case-review:desk', begun.pk)}?draft={begun.solution.draft_id}"
    judging = client.post(desk, {"action": "give-up"}).json()["url"]
    assert "The credit comes off the invoice." in client.get(judging).text
    hand_in_review(review=begun, flags=["solvable"], note="The invoice is missing.", by=one)
    review(case, other)
    [results] = expert_results(study)
    assert (standing_of(case), results.clean, results.gave_up, results.failed) == ("flagged", 1, 1, {})


@pytest.mark.parametrize(("labelled", "standing"), [(False, "unsound"), (True, "labelled")])
def test_a_cases_page_shows_the_checks_on_its_checks(study, lead, labelled, standing):
    case = add_case(study, checks=CHECKS[:1], validated=labelled)
    assert "No check fails when /amount" in client_for(lead).get(study.url("case-review:case", case.pk)).text
    assert standing_of(case) == standing


def test_an_explanation_shows_its_tables_and_keeps_all_else_as_text(study):
    text = b"# Sum\n\n| Item | Cost |\n|---|--:|\n| <b id=x> | 2*3*4 |\n\n![a](https://x.example/a.png)"
    case, (one, _) = add_case(study, validated=False, private={"explanation.md": text}), validators(study)
    page = client_for(one).get(study.url("case-review:review", solve(case, one).pk)).text
    for shown in ("<h3>Sum</h3>", "<td>&lt;b id=x&gt;</td>", "<td>2*3*4</td>", "<p>![a](https://x.example/a.png)</p>"):
        assert shown in page
