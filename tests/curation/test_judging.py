import threading

import pytest
from django.db import connection

from civi.errors import Refused
from civi.members import add_member, set_roles
from civi.studies import change_study
from curation.candidates.opinions import Seen
from curation.candidates.pool import add_candidates
from curation.candidates.texts import pasted_text, store_copy
from curation.cells.bodies import record_body
from curation.cells.signing import assign, sign_off
from curation.forms import OpinionForm
from curation.stage import describe
from tests.curation.workbench import ALL_YES, decide, progress, prose, sign, toronto_cell
from tests.factories import client_for, make_page


@pytest.fixture
def page(study, cell):
    return make_page(study, status="candidate")


def status(page):
    page.refresh_from_db()
    return page.status


def test_selecting_needs_every_criterion_and_rejecting_a_reason(page, ana):
    with pytest.raises(Refused, match="Missing: Resident relevance"):
        decide(page, ana, criteria=ALL_YES | {"relevant": None})
    with pytest.raises(Refused, match="Say why"):
        decide(page, ana, "rejected", reason="")
    decide(page, ana, "rejected", reason="", criteria={"substantive": False})
    assert (status(page), page.opinions.get().grounds) == ("rejected", "Fails “Substantive content”")


def test_a_stale_decision_is_kept_as_an_opinion_and_can_then_be_insisted_on(study, page, ana, ben):
    client, url = client_for(ben), study.url("curation:page", page.pk)
    said = {"choice": "rejected", "note": "Out of date", "seen": client.get(url).context["seen"]}
    decide(page, ana, note="Has the fees")
    # A refusal in between must not pass for having been told.
    said["seen"] = client.post(url, said | {"note": ""}).context["seen"]
    response = client.post(url, said)
    assert "Ana changed the decision" in response.text and "Has the fees" in response.text
    assert status(page) == "selected"
    assert dict(page.opinions.values_list("curator__name", "choice")) == {"Ana": "selected", "Ben": "rejected"}
    client.post(url, said | {"seen": response.context["seen"]})
    assert (status(page), page.decided_by, page.opinions.count()) == ("rejected", ben, 2)
    disputed = client.get(study.url("curation:cell", page.cell_id), {"show": "disputed"})
    assert [row["page"] for row in disputed.context["rows"]] == [page]


def test_text_that_changed_under_the_curator_is_not_decided_on(page, ana):
    seen = Seen.now(page)
    store_copy(page=page, copy=pasted_text("The permit now costs $80."), by=None)
    assert "text changed" in decide(page, ana, seen=seen)
    assert (status(page), page.opinions.get().snapshot_id) == ("candidate", seen.snapshot_id)


@pytest.mark.django_db(transaction=True)
def test_of_two_curators_at_once_one_decides_and_both_are_heard(page, ana, ben):
    seen, together, told = Seen.now(page), threading.Barrier(2), {}

    def act(curator, choice):
        together.wait()
        told[choice] = decide(page, curator, choice, seen=seen)
        connection.close()

    threads = [threading.Thread(target=act, args=pair) for pair in ((ana, "selected"), (ben, "rejected"))]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert [choice for choice, why_not in told.items() if not why_not] == [status(page)]
    assert page.opinions.count() == 2


def test_the_same_post_twice_leaves_one_opinion_and_one_event(study, page, ana):
    later = make_page(study, status="candidate")
    said = ALL_YES | {"choice": "selected", "seen": OpinionForm.token(page)}
    for _ in range(2):
        response = client_for(ana).post(study.url("curation:page", page.pk), said)
        assert response.url == study.url("curation:page", later.pk)
    assert page.opinions.count() == study.events.filter(action__startswith="page.").count() == 1


def test_every_assigned_curator_signs_and_agreeing_reopens_nothing(cell, page, ana, ben, lead):
    assign(cell=cell, add=[ana, ben], by=lead)
    decide(page, ana)
    sign(cell, ana)
    assert not progress(cell).signed_off
    with pytest.raises(Refused, match="Only the curators assigned"):
        sign(cell, lead)
    decide(page, ben)
    sign(cell, ben)
    assert progress(cell).signed_off


def test_no_cell_waits_for_someone_who_left(cell, ana, ben, lead):
    assign(cell=cell, add=[ana, ben], by=lead)
    sign(cell, ana)
    set_roles(member=ben, roles=[], by=lead)
    assert progress(cell).signed_off


CHANGES = {
    "decision": lambda page, by: decide(page, by, "rejected"),
    "decision and back": lambda page, by: [decide(page, by, choice) for choice in ("rejected", "candidate")],
    "candidate": lambda page, by: add_candidates(cell=page.cell, addresses=["toronto.ca/new"], by=by),
    "imported page": lambda page, by: make_page(page.study, text=None),
    "snapshot": lambda page, by: store_copy(page=page, copy=pasted_text("It now costs $80."), by=by),
    "body": lambda page, by: record_body(cell=page.cell, name="Transit", state="ON", city="Toronto", by=by),
    "target": lambda page, by: change_study(study=page.study, pages_per_cell=5, by=by),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_later_change_reopens_the_cell(cell, page, ana, ben, change):
    sign(cell, ana)
    signed = progress(cell)
    assert signed.signed_off
    CHANGES[change](page, ben)
    assert progress(cell).reopened and not progress(cell).signed_off
    with pytest.raises(Refused, match="changed while you had it open"):
        sign_off(cell=cell, seen=signed.fingerprint, shortfall="Few pages", by=ben)


def test_work_elsewhere_or_the_same_text_again_reopens_nothing(study, cell, page, ana):
    sign(cell, ana)
    decide(make_page(study, division="07", status="candidate"), ana)
    toronto_cell(study, "10")
    store_copy(page=page, copy=pasted_text(page.snapshot.text), by=ana)
    assert progress(cell).signed_off


def test_missing_a_target_needs_a_reason_and_meeting_it_none(study, cell, page, ana, ben):
    change_study(study=study, pages_per_cell=1, pool_factor=2, by=None)
    decide(page, ana)
    with pytest.raises(Refused, match="the pool has 1 of 2"):
        sign(cell, ana, shortfall=" ")
    sign(cell, ana, shortfall="A small town")
    assert "A small town" in study.events.get(action="cell.signed").summary
    sign(cell, ben, shortfall="Most pages are PDFs")
    assert progress(cell).signers == [ben]
    make_page(study, status="rejected")
    sign(cell, ana, shortfall="")
    assert progress(cell).signed_off


def test_two_leads_assignments_add_up(study, cell, lead, ana, ben):
    for curator in (ana, ben):
        client_for(lead).post(study.url("curation:assignments"), {"before": "", "assigned": f"{cell.pk}-{curator.pk}"})
    assert progress(cell).assigned == [ana, ben]
    client_for(lead).post(study.url("curation:assignments"), {"before": f"{cell.pk}-{ana.pk}"})
    assert progress(cell).assigned == [ben]


def test_a_big_teams_assignments_are_saved_in_one_go(study, lead):
    team = [add_member(study=study, name=f"Curator {number}", roles=["curator"]) for number in range(30)]
    ticks = [f"{cell.pk}-{curator.pk}" for cell in study.cells.all() for curator in team]
    client_for(lead).post(study.url("curation:assignments"), {"assigned": ticks})
    assert study.cells.filter(curators__in=team).count() == 1080


def test_unassigned_curators_are_sent_to_different_cells_and_back_to_their_own(study, cell, ana, ben):
    def sent_to(curator):
        return describe(curator)[1][0].url

    assert sent_to(ana) != sent_to(ben)
    (page,) = add_candidates(cell=cell, addresses=["toronto.ca/fees"], by=ben).pages
    own = study.url("curation:page", page.pk)
    assert sent_to(ben) == own and sent_to(ana) not in (own, study.url("curation:cell", cell.pk))
    assign(cell=cell, add=[ana], by=None)
    assert sent_to(ana) == own


def test_the_home_leads_to_the_next_page_and_then_to_the_sign_off(study, cell, page, ana):
    change_study(study=study, pages_per_cell=1, by=None)
    assert describe(ana)[1][0].url == study.url("curation:page", page.pk)
    decide(page, ana)
    card, [action] = describe(ana)
    assert (card.figure, action.url) == ("1 of 36", study.url("curation:sign-off", cell.pk))


def test_screens_take_as_many_queries_for_many_pages_and_lists_load_no_text(
    study, cell, page, ana, django_assert_max_num_queries
):
    for number in range(20):
        decide(make_page(study, text="\n".join(prose(number, 2))), ana)
    client = client_for(ana)
    for route, args, most in (("grid", [], 9), ("cell", [cell.pk], 21), ("page", [page.pk], 22)):
        with django_assert_max_num_queries(most) as queries:
            response = client.get(study.url(f"curation:{route}", *args), {"show": "\0", "page": "x"})
        assert response.status_code == 200
        assert any('snapshot"."text"' in query["sql"] for query in queries) == (route == "page")
