"""Judging and a participant's visit in Firefox."""

import pytest
from marionette_driver.keys import Keys

from civi.participants import add_participants
from evaluation.baseline.arranging import create_baseline
from evaluation.baseline.models import Response
from tests.factories import PASSWORD, make_member, make_page, make_question, make_release
from tests.integration.firefox import FIREFOX, SCRIPT_ERRORS, start_firefox
from tests.programs import wait_until
from tests.validation.judging.steps import queue_of, saved, url_of

pytestmark = [pytest.mark.integration, pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed")]

FETCH_AHEAD = """const [done] = arguments;
import("/static/js/judging-queue.js").then((queue) => Promise.all(queue.items.map(queue.load))).then(() => done())"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with start_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture
def firefox(site, running):
    """An error in one of the site's scripts fails the test."""
    yield running
    running.driver.navigate("about:blank")
    running.set_offline(False)
    assert running.in_browser(SCRIPT_ERRORS) == []


def test_verdicts_given_offline_outlast_a_reload_and_are_handed_in(site, firefox, study):
    ann, source = make_member(study, "validator", name="Ann"), make_page(study)
    for _ in range(4):
        make_question(source)
    questions = queue_of(ann)

    def on(question):
        firefox.shows("#stem", question.stem)
        firefox.holds("document.activeElement.id === 'stem'")

    firefox.driver.navigate(site + url_of(questions[0]))
    firefox.find("[name=username]").send_keys(ann.person.username)
    firefox.find("[name=password]").send_keys(PASSWORD + Keys.ENTER)
    on(questions[0])
    firefox.driver.execute_async_script(FETCH_AHEAD, sandbox=None)

    firefox.set_offline(True)
    firefox.type("a")
    on(questions[1])
    firefox.shows("[data-unsent]", "1 unsent")
    assert saved(ann) == []
    firefox.set_offline(False)
    wait_until(lambda: saved(ann), 20)

    firefox.set_offline(True)
    firefox.type(f"1nIt’s on another page / see 2{Keys.ENTER}")
    on(questions[2])
    firefox.shows("#outbox", "It’s on another page / see 2")
    firefox.type("2")
    address = firefox.driver.get_url()
    firefox.driver.navigate("about:blank")
    firefox.set_offline(False)
    assert len(saved(ann)) == 1
    firefox.driver.navigate(address)
    on(questions[2])
    wait_until(lambda: len(saved(ann)) == 2, 20)

    # Firefox restores a form's state on a reload, which must agree with the draft.
    firefox.driver.refresh()
    on(questions[2])
    firefox.type(Keys.ENTER)
    on(questions[3])
    firefox.type("a")
    firefox.shows("main", "Every question is judged")
    firefox.type("f")
    firefox.shows("main", "You handed in 4 verdicts")
    assert [verdict[1:] for verdict in saved(ann)] == [
        ([], ""),
        (["source_derivability"], "It’s on another page / see 2"),
        (["concrete_consequence"], ""),
        ([], ""),
    ]
    assert not ann.verdicts.filter(handed_in_at=None).exists()


def test_a_participant_goes_from_the_link_to_withdrawal(site, firefox, study):
    baseline = create_baseline(release=make_release(study), name="Pilot", size=3, by=None)
    person, token = add_participants(baseline=baseline, pseudonyms=["P1"], by=None).popitem()

    def ticked():
        return [box.get_attribute("value") for box in firefox.driver.find_elements("css selector", ":checked")]

    firefox.driver.navigate(f"{site}/take-part/#{token}")
    firefox.shows("h1", "Before you start")
    assert token not in firefox.driver.get_url()
    firefox.click("I have read the information")
    firefox.click("Agree and continue")
    firefox.shows("h1", "Practice question")
    firefox.type("acfk")
    firefox.shows("#feedback", "Right")
    firefox.click("Start the questions")

    firefox.shows("h1", "Question 1 of 3")
    firefox.click("$50")
    firefox.click("It lasts two years")
    firefox.driver.refresh()
    firefox.shows("h1", "Question 1 of 3")
    assert ticked() == ["C", "H"]
    firefox.click("Next")
    firefox.shows("h1", "Question 2 of 3")
    firefox.set_offline(True)
    firefox.type("bn")
    firefox.holds("Object.keys(localStorage).some((key) => key.includes(' entry '))")
    assert not person.responses.filter(letters="B").exists()
    firefox.set_offline(False)
    wait_until(person.responses.filter(letters="B").exists, 20)
    if "Question 2" in firefox.find("h1").text:
        firefox.type("n")
    firefox.shows("h1", "Question 3 of 3")
    firefox.driver.go_back()
    firefox.shows("h1", "Question 2 of 3")
    assert ticked() == ["B"]
    firefox.type("an")
    firefox.shows("h1", "Question 3 of 3")
    firefox.type("dn")
    firefox.shows("h1", "Review your answers")
    firefox.click("Finish")
    firefox.shows("h1", "Thank you")
    person.refresh_from_db()
    answers = [person.responses.get(question=question) for question in person.order]
    assert [(answer.letters, answer.handed_in) for answer in answers] == [("CH", True), ("AB", True), ("D", True)]

    firefox.click("Withdraw")
    firefox.shows("h1", "Withdraw")
    firefox.click("Withdraw and delete")
    firefox.shows("h1", "withdrawn")
    assert not Response.objects.exists()
