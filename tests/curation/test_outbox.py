"""No opinion is lost or overwritten between the keypress and the server."""

import pytest
from playwright.sync_api import expect

from tests.browser import until_sent
from tests.curation.workbench import decide
from tests.factories import make_page

expect.set_options(timeout=15_000)


@pytest.fixture
def candidate(site, study, cell):
    return make_page(study, status="candidate")


@pytest.fixture
def page(open_page, study, ana, candidate):
    page = open_page(ana)
    page.goto(study.url("curation:page", candidate.pk))
    return page


def test_opinions_that_are_not_sent_outlast_the_page_and_hold_up_the_sign_off(page, study, cell, candidate):
    page.route("**/pages/*/", lambda route: route.abort() if route.request.post_data else route.continue_())
    # The first lacks its criteria, and would be refused.
    page.keyboard.type("sas5x")
    expect(page.locator("[data-unsent]")).to_have_text("3 unsent")
    page.goto(study.url("curation:sign-off", cell.pk))
    page.get_by_label("Why does the cell miss").fill("Few pages")
    page.get_by_role("button", name="Sign off this cell").click()
    expect(page.locator("#outbox li")).to_have_count(3)
    assert not cell.sign_offs.exists()
    with page.expect_navigation():
        page.unroute_all()
    until_sent(page)
    expect(page.locator("#outbox")).to_be_hidden()
    candidate.refresh_from_db()
    assert (candidate.status, candidate.opinions.get().reason) == ("rejected", "weaker")


def test_typing_again_while_the_next_page_loads_keeps_the_curator_on_this_one(page, study, candidate):
    following, held = study.url("curation:page", make_page(study, status="candidate").pk), []
    page.route(f"**{following}", lambda route: held.append(route), times=1)
    with page.expect_request(f"**{following}"):
        page.keyboard.type("as")
    page.keyboard.type("nOne ")
    with page.expect_request_finished():
        held[0].continue_()
    page.keyboard.type("more thought")
    expect(page.get_by_label("Note")).to_have_value("One more thought")
    page.get_by_role("button", name="Select").click()
    page.wait_for_url(f"**{following}")
    assert candidate.opinions.get().note == "One more thought"


def test_a_late_opinion_does_not_overwrite_the_curators_own_newer_one(page, ana, candidate):
    page.keyboard.type("anHas the fees")
    page.reload()
    page.context.set_offline(True)
    page.keyboard.type("s")
    decide(candidate, ana, "rejected")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_contain_text("that one stands")
    expect(page.get_by_label("Note")).to_have_value("Has the fees")
    assert candidate.opinions.get().choice == "rejected"
    with page.expect_navigation():
        page.keyboard.type("s")
    assert candidate.opinions.values_list("choice", "note").get() == ("selected", "Has the fees")
