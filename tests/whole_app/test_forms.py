"""Every form that posts. A new one fails here until it has a key and its template has a line in FORMS."""

import re
from collections import Counter

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests import factories
from tests.forms import forms_in
from tests.programs import ROOT
from tests.whole_app.marked_up_study import routes

CHECKED = "It carries what the page showed, which is compared with what is there."
REFUSED = "It names its object, and the action refuses or does nothing once that has changed."
ADDS = "It adds something, or starts work on what is then left to do, and replaces nothing."
STATES = "It shows no stored value: the person states the whole outcome."

# Why each form does no harm when its page is out of date. A template is named once for each form in it.
FORMS = {
    CHECKED: """
        casework/cities/files casework/cities/columns casework/cities/families casework/city_tasks/home
        participants/briefing participants/participant*3 participants/consent casework/baseline/settings*2
        baseline/session/question baseline/settings*3 baseline/paid participants/_paid curation/place
        civi/job civi/member civi/settings curation/_city_state curation/assignments curation/bodies curation/page
        curation/sign_off files/upload generation/generate generation/prompt generation/question judging/workbench
        releases/list releases/sources running/audit_reply running/run curation/correct casework/packets/releases
        casework/authoring/editor running/_judge watching/schedule
        publishing/credits publishing/_release
        judging/planted judging/calibration_expected
    """,
    REFUSED: """
        judging/calibration_question
        casework/cities/_head civi/_alerts civi/tokens
        baseline/questions baseline/session/review civi/link civi/members civi/password curation/capture curation/cell
        curation/domains curation/move curation/page dashboards/question exhibits/_entry generation/edit judging/_team
        judging/cell running/_job*2 running/run casework/packets/case casework/packets/list
        casework/results/scopes casework/running/_table components/leave_model_out
        casework/authoring/editor casework/review/_free casework/review/_start casework/review/_verdict
        casework/review/dispute casework/review/review judge_audit/sample curation/place*2
    """,
    ADDS: """
        judging/planted
        casework/cities/list civi/tokens casework/city_tasks/home
        casework/results/scopes casework/grading/home*2 casework/running/new
        judge_audit/home casework/library/build casework/authoring/drafts casework/review/case casework/review/checks
        participants/_invite casework/baseline/list casework/baseline/participants
        baseline/_try baseline/new civi/members civi/new_study civi/studies*2 curation/_search
        curation/add curation/bodies curation/capture curation/grid curation/places*3 curation/snapshots*3
        curation/suggestions files/home releases/sources running/audit running/diagnose running/new running/run
    """,
    STATES: """
        judging/calibration
        base*2 participants/_paid participants/enter participants/pause participants/withdraw baseline/session/practice
        casework/baseline/tabs
        baseline/tabs civi/already_sent civi/expired civi/member civi/sign_in curation/domains
        dashboards/_hide_run
    """,
}


def test_every_form_has_a_key_and_a_stated_defence_against_a_stale_page():
    stated, found = Counter(), Counter()
    for name, times in re.findall(r"([\w/]+)\*?(\d*)", " ".join(FORMS.values())):
        stated[name] += int(times or 1)
    for path in (ROOT / "templates").rglob("*.html"):
        name = path.relative_to(ROOT / "templates").with_suffix("").as_posix()
        for form in re.findall(r"<form\b.*?</form>", path.read_text(), re.DOTALL):
            # The outage page sends the fields of another form again, with that form's key.
            if re.search(r"method=.?post", form, re.IGNORECASE) and name != "503":
                assert "{% csrf_token" in form, name
                found[name] += 1
    assert dict(found) == dict(stated)


TYPED = {"roles": "curator", "reason": "Rushed", "addresses": "https://city.example/new", "text": "New", "sure": "on"}


@pytest.mark.one_database
def test_no_form_does_anything_when_it_is_sent_a_second_time(world):
    lead = world.members["lead"]
    lead.is_validator = True
    lead.save()
    client, acted = factories.client_for(lead), set()
    client.cookies.update(Client().post("/take-part/", {"link": world.participant_token}).cookies)
    forms = {}
    for name, parameters, _ in routes():
        page = client.get(world.path(name, parameters))
        if page.status_code == 200 and page.get("Content-Type").startswith("text/html") and not page.streaming:
            forms |= {(form.action, form.button): form for form in forms_in(page)}

    def writes(form):
        typed = {name: value for name, value in TYPED.items() if form.data.get(name, [""]) == [""]}
        with CaptureQueriesContext(connection) as queries:
            reply = form.send(follow=False, **typed)
        assert reply.status_code < 500
        written = [query["sql"] for query in queries if re.match("INSERT|UPDATE|DELETE", query["sql"])]
        kept = not any(sql.startswith('DELETE FROM "civi_sentform" WHERE "civi_sentform"."digest"') for sql in written)
        return (reply.status_code, reply.get("Location")), kept, [sql for sql in written if "civi_sentform" not in sql]

    for (action, button), form in forms.items():
        if action == "/demo/":
            continue  # It takes seconds.
        cookies = client.cookies.copy()
        with transaction.atomic():
            (first, kept, written), (second, _, again) = writes(form), writes(form)
            assert second == first, button
            assert not (kept and again), button
            acted |= {button} if kept and written else set()
            transaction.set_rollback(True)
        client.cookies.clear()
        client.cookies.update(cookies)
    assert acted >= {"Reissue", "Make a reset link", "Make links", "Make an invitation link", "Close the baseline"}
