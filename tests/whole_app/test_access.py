"""Every route, as every kind of visitor. A new route fails here until it has a line in RULES."""

import pytest
from django.db import transaction
from django.test import Client

from tests import factories
from tests.whole_app.marked_up_study import routes
from validation.models import Verdict

LEAD = {"lead"}
CURATORS, RESEARCHERS, VALIDATORS = LEAD | {"curator"}, LEAD | {"researcher"}, {"validator"}
MEMBERS = CURATORS | RESEARCHERS | VALIDATORS
SIGNED_IN = MEMBERS | {"outsider"}
ANYONE = SIGNED_IN | {"participant", "case participant", "stranger"}

RULES = [
    (ANYONE, "", "health sign-in sign-out link"),
    (SIGNED_IN, "", "studies password tokens token-revoke"),
    (LEAD | {"outsider"}, "", "new-study load-demo"),
    (MEMBERS, "", "home"),
    (set(), "", "view-as"),  # Only in the demo.
    (LEAD, "", "settings audit members member member-reset invitation-revoke"),
    (CURATORS | RESEARCHERS, "", "jobs job job-bar"),
    (RESEARCHERS, "", "job-steer"),  # The job here is an evaluation.
    (CURATORS | RESEARCHERS, "files:", "home upload download"),
    (CURATORS, "curation:", "grid fetch-missing bookmarklet capture cell cell-fetch move bodies sign-off add search"),
    (CURATORS, "curation:", "page links text page-correct page-fetch page-remove"),
    (CURATORS | RESEARCHERS, "curation:", "domains domain-remove"),
    (LEAD, "curation:", "assignments places place"),
    (MEMBERS, "generation:", "funnel tells prompt pages replies questions question"),
    (RESEARCHERS, "generation:", "generate"),
    (RESEARCHERS | VALIDATORS, "generation:", "write repair"),
    (VALIDATORS, "judging:", "resume cell question calibrate"),
    (LEAD | VALIDATORS, "judging:", "queue"),
    (LEAD, "judging:", "replace originals calibration-add expected"),
    (RESEARCHERS | VALIDATORS, "judging:", "agreement agreement-file disagreements planted calibration"),
    (MEMBERS, "releases:", "list release counts sources"),
    (RESEARCHERS, "releases:", "recheck schedule"),
    (RESEARCHERS | VALIDATORS, "releases:", "confirm"),
    (RESEARCHERS, "running:", "runs run rescore remove leave-out new models estimate test-keys diagnose audit"),
    (RESEARCHERS, "running:", "audit-reply change-extractor change-judge"),
    (RESEARCHERS | VALIDATORS, "running:", "judge judge-sample"),
    (RESEARCHERS, "dashboards:", "leaderboard conditions places citations compare correlation cost stability arise"),
    (RESEARCHERS, "dashboards:", "breakdown checks suspects institutions download report add-rule explorer answer"),
    (RESEARCHERS, "dashboards:", "question send-back hide-run"),
    (RESEARCHERS, "dashboards:", "over-time pages-to-fix"),
    (LEAD, "watching:", "schedule"),
    (LEAD, "publishing:", "credits split"),
    (RESEARCHERS, "publishing:", "home hub site"),
    (RESEARCHERS, "", "alert-dismiss"),
    (RESEARCHERS, "baseline:", "list new participant participants progress subset briefing preview preview-step"),
    (RESEARCHERS, "baseline:", "close settings results questions send-back take-demo"),
    (MEMBERS, "cases:", "list case file public releases"),
    (RESEARCHERS, "case-results:", "leaderboard compare cases checks parts download report hide-run scopes"),
    (RESEARCHERS, "case-results:", "scope-remove attempts attempt save-replay breakdowns memory refusals failures"),
    (RESEARCHERS, "case-runs:", "list new models estimate remove leave-out"),
    (RESEARCHERS, "case-files:", "results bundle"),
    (RESEARCHERS, "cases:", "mark key-file packets"),
    (RESEARCHERS, "grading:", "home regrade history"),
    (CURATORS | RESEARCHERS, "cities:", "list draft discard bundle download"),
    (RESEARCHERS, "library:", "build"),
    (RESEARCHERS, "city-tasks:", "home records"),
    (RESEARCHERS | VALIDATORS, "authoring:", "drafts repair draft change checks try"),
    (RESEARCHERS | VALIDATORS, "case-review:", "queue agreement case checks"),
    (VALIDATORS, "case-review:", "start review desk next-check check"),
    (LEAD | VALIDATORS, "case-review:", "free free-check"),
    (RESEARCHERS, "case-review:", "dispute"),
    (RESEARCHERS, "case-baseline:", "list participants participant work results briefing preview preview-step"),
    (RESEARCHERS, "case-baseline:", "settings close take-demo"),
    (ANYONE, "api:", "openapi-json openapi-view"),
    (SIGNED_IN, "api:", "studies"),
    (MEMBERS, "api:", "study releases exports case_releases public_packets"),
    (CURATORS | RESEARCHERS, "api:", "jobs job export"),
    (RESEARCHERS, "api:", "runs report compare case_runs case_report case_compare case_results case_bundle packets"),
    (RESEARCHERS, "case-baseline:", "paid payments"),
    (RESEARCHERS, "baseline:", "paid payments"),
    (ANYONE, "case-session:", "enter join"),
    ({"case participant"}, "case-session:", "resume desk consent information personal-link pause withdraw"),
    (ANYONE, "baseline:", "enter join"),
    ({"participant"}, "baseline:", "resume session-question session-consent session-practice session-review"),
    ({"participant"}, "baseline:", "session-information session-personal-link session-pause session-withdraw"),
]
ALLOWED = {prefix + name: who for who, prefix, names in RULES for name in names.split()}
ONLY_IN_THE_DEMO = {"baseline:take-demo", "case-baseline:take-demo"}

ONLY_ONES_OWN = {f"authoring:{name}" for name in ("draft", "change", "checks", "try")}  # The draft here is the lead's.


def test_every_route_has_a_stated_rule():
    assert {name for name, _, _ in routes()} == set(ALLOWED)
    assert [name for name, _, view in routes() if not hasattr(view, "access") and not name.startswith("api:")] == []


def send(client, method, path):
    """Changes nothing, so that each request meets the same study."""
    cookies = client.cookies.copy()
    with transaction.atomic():
        response = client.generic(method, path)
        response.getvalue()  # A streamed download queries as it is read.
        transaction.set_rollback(True)
    client.cookies.clear()
    client.cookies.update(cookies)
    return response


def turned_away(response, visitor):
    to_sign_in = response.status_code == 302 and response.url.startswith("/sign-in/?next=")
    return to_sign_in or response.status_code in (401, 403) or (visitor == "outsider" and response.status_code == 404)


@pytest.mark.one_database
def test_every_route_lets_in_exactly_those_it_should(world):
    clients = {role: factories.client_with_token(member) for role, member in world.members.items()}
    clients["outsider"] = factories.client_with_token(factories.make_member(factories.make_study(), *MEMBERS))
    clients |= {visitor: Client() for visitor in ANYONE - SIGNED_IN}
    clients["participant"].post("/take-part/", {"link": world.participant_token})
    clients["case participant"].post("/take-part/cases/", {"link": world.values["case_participant_token"]})

    wrong = []
    for name, parameters, _ in routes():
        path = world.path(name, parameters) + "?a={0}&b={0}".format(world.values["run_id"]) * (name == "api:compare")
        for visitor, client in clients.items():
            if visitor in ALLOWED[name]:
                response = send(client, "GET", path)
                if response.status_code == 405 and name != "load-demo":
                    response = send(client, "POST", path)
                if name in ONLY_ONES_OWN and visitor != "lead":
                    wrong += [f"{visitor} gets into another's {name}"] * (response.status_code != 404)
                elif name.startswith("api:") and response.status_code != 200:
                    wrong.append(f"{visitor} gets {response.status_code} from {name}")
                # A path that leads nowhere would keep everyone else out for the wrong reason.
                elif turned_away(response, visitor) or (response.status_code == 404 and name not in ONLY_IN_THE_DEMO):
                    wrong.append(f"{visitor} is kept out of {name}")
            else:
                responses = [send(client, method, path) for method in ("GET", "POST")]
                answered = [response for response in responses if response.status_code != 405]
                if not answered or not all(turned_away(response, visitor) for response in answered):
                    wrong.append(f"{visitor} gets into {name}")
    assert wrong == []


def test_no_route_reaches_another_studys_objects_through_ones_own(world):
    own = factories.make_study()
    factories.make_release(own)  # Or a route might answer 404 for want of one.
    member = factories.make_member(own, *MEMBERS)
    client = factories.client_with_token(member)
    reached = [
        f"{method} {name}"
        for name, parameters, _ in routes()
        if "study" in parameters and any(parameter == "pk" or parameter.endswith("_id") for parameter in parameters)
        for method in ("GET", "POST")
        if send(client, method, world.path(name, parameters, study=own.slug)).status_code not in (404, 405)
    ]
    # Saving a verdict reads its form first. So it is tried with one that its own validator can save.
    assert set(reached) <= {"POST judging:question"}
    for validator, saved in [(member, 0), (world.members["validator"], 1)]:
        before, theirs = Verdict.objects.count(), factories.client_for(validator)
        path = world.path("judging:question", ["study", "question_id"], study=validator.study.slug)
        theirs.get(path)
        theirs.post(path, {"action": "save", "validator": validator.pk, "version": 0})
        assert Verdict.objects.count() - before == saved


@pytest.mark.integration
def test_no_route_fails_on_an_empty_study_an_empty_form_or_nonsense_parameters(world):
    empty = factories.make_study()
    lead = world.members["lead"]
    lead.is_validator = True
    lead.save()
    names = "page q cell release model run run_id a b level country mode status version exhibit format size seed next"
    for study, member in [(world.study, lead), (empty, factories.make_member(empty, *MEMBERS))]:
        client = factories.client_with_token(member)
        for name, parameters, _ in routes():
            if "study" in parameters:
                path = world.path(name, parameters, study=study.slug)
                queries = ["&".join(f"{key}={junk}" for key in names.split()) for junk in ("%00²", "9" * 30)]
                for method, address in [("GET", path), ("POST", path), *[("GET", f"{path}?{q}") for q in queries]]:
                    assert send(client, method, address).status_code < 500
