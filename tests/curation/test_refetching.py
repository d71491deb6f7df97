"""What a later fetch may and may not do to a page and its questions."""

import pytest

from civi.jobs.drain import Drain
from curation.extraction import Extracted
from curation.fetching import start_fetching
from curation.snapshots import store_snapshot
from tests.curation.workbench import fetched, html
from tests.factories import client_for, make_page, make_question
from tests.standins.web import Reply
from validation.outcomes import standing_of

FEE = "A permit costs $50"


def fetch_again(page):
    job = start_fetching(study=page.study, page_ids=[page.pk], by=None)
    Drain().run()
    page.refresh_from_db()
    return job


def stub(target):
    return f"<meta http-equiv=Refresh content=\"0; URL='{target}'\"><p>Taking you there.</p>"


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Reply(redirect="/"), "redirected"),
        (Reply(redirect="/en/home.html"), "redirected"),
        (Reply(redirect="/error.aspx"), "redirected"),
        (stub("/"), "redirected"),
        (stub("/loop"), "redirect-loop"),
        (html("City", ["Our website is down for maintenance."]), "maintenance"),
        (stub("/moved"), ""),
        (Reply(redirect="/moved"), ""),
    ],
)
def test_what_is_sent_in_place_of_a_page_is_not_stored_and_makes_nothing_stale(cell, web, reply, problem):
    web.pages |= dict.fromkeys(["/", "/en/home.html", "/error.aspx"], html("Welcome")) | {"/loop": stub("/fees")}
    web["/fees"] = web["/moved"] = html("Fees", [FEE + "."])
    [page] = fetched(cell, web.url("/fees"))
    question = make_question(page, quotes=[FEE])
    web["/fees"] = reply
    fetch_again(page)
    assert (page.problem, page.snapshot.text, standing_of(question)) == (problem, f"Fees\n{FEE}.", "awaiting")


def test_hash_routes_are_pages_of_their_own_that_only_a_browser_can_read(cell, web):
    web["/app"] = html("Services", head="<script src=app.js></script>")
    pages = fetched(cell, web.url("/app#/dog-licence"), web.url("/app#/parking"))
    assert [page.problem for page in pages] == ["needs-javascript"] * 2


def test_changed_text_is_reported_until_a_fetch_finds_none(study, cell, ana, web):
    web["/fees"] = html("Fees", [FEE + "."])
    [page] = fetched(cell, web.url("/fees"))
    question = make_question(page, quotes=[FEE])
    web["/fees"] = html("Fees", [FEE + "0."])
    job, client = fetch_again(page), client_for(ana)

    def reported():
        pool = client.get(study.url("curation:cell", cell.pk) + "?show=changed").context["rows"]
        on_page = "The last fetch found changed text" in client.get(study.url("curation:page", page.pk)).text
        return bool(pool), on_page, "The text of 1 page has changed" in client.get(study.url("releases:sources")).text

    assert standing_of(question) == "stale"
    assert "The text of 1 page has changed" in client.get(job.get_absolute_url()).text
    assert reported() == (True, True, True)
    fetch_again(page)
    assert reported() == (False, False, False)


OLD = ["Pickup costs <del>$30</del> <ins>$45</ins> a load.", "Updated in May."]


@pytest.mark.parametrize(
    ("now", "standing"),
    [
        (OLD, "awaiting"),
        ([*OLD, "<!-- token -->"], "awaiting"),
        ([OLD[0], "Updated in June."], "awaiting"),
        ([OLD[0].replace("45", "46"), OLD[1]], "stale"),
    ],
)
def test_only_a_change_of_the_page_makes_a_question_on_an_earlier_extractors_text_stale(study, web, now, standing):
    page = make_page(study, url=web.url("/waste"), text=None)
    as_read_then = Extracted("Waste", "Waste\nPickup costs $30 $45 a load.\nUpdated in May.", ["p"] * 3)
    store_snapshot(page=page, extracted=as_read_then, method="fetch", content=html("Waste", OLD).encode())
    question = make_question(page, quotes=["costs $30 $45 a load", "Pickup cos"], quotes_found=True)
    web["/waste"] = html("Waste", now)
    fetch_again(page)
    assert ("$30" in page.snapshot.text, standing_of(question)) == (False, standing)
