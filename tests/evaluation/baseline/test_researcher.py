"""Setting a baseline up, and reading its results."""

import re
import statistics

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from civi.participants import add_participants
from civi.statistics.proportions import wilson
from curation.places import PlaceNames
from evaluation.baseline import analysis, arranging
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.baseline.results import answers_to, reported_baseline, summarise
from evaluation.baseline.stage import describe
from evaluation.demo import baseline as demo
from evaluation.models import Answer, Run
from evaluation.results.methods import methods
from evaluation.results.scope import Scope
from tests import factories
from tests.markup import on_one_line
from validation.outcomes import accepted_questions
from validation.releases.freezing import freeze_release

RIGHT = "CH"


def make_run(release, model, correct, **fields):
    run = Run.objects.create(release=release, model=model, fingerprint=model, **{"condition": "agentic"} | fields)
    for question, right in zip(release.questions.order_by("pk"), correct, strict=False):
        Answer.objects.create(run=run, question=question, searched=True, correct=right)
    return run


@pytest.fixture
def three(sit):
    """They get 6, 4 and 2 right. Two of them answer the last question with B."""
    return [
        sit("P1", [RIGHT] * 6, seconds=60),
        sit("P2", [RIGHT] * 4 + ["C", "B"], seconds=30),
        sit("P3", [RIGHT] * 2 + ["A", "ACH", "H", "B"], seconds=4),
    ]


def test_planning_shows_the_draw_and_saves_nothing_until_it_is_opened(study, release, desk):
    url = study.url("baseline:new")
    plan = {"name": "Main", "release": release.pk, "size": 3, "people": 2, "seed": 7}
    assert "3 questions in 3 of the release’s 3 cells" in on_one_line(desk.post(url, plan))
    assert "an accuracy of 90%, an SD of 3 points between people, and a correlation of 0.25" in on_one_line(
        desk.get(url)
    )
    assert "from 1 to 6 questions" in desk.post(url, plan | {"size": 7, "open": ""}).text
    assert desk.get(url, {"size": "x", "release": "9" * 30}).status_code == 200
    assert not release.subsets.exists()
    assert ">\nP1\nP2</textarea>" in desk.post(url, plan | {"open": ""}, follow=True).text
    assert "already has a baseline named" in desk.post(url, plan | {"open": ""}).text
    baseline = Baseline.objects.get()
    briefing = baseline.briefings.get()
    assert (baseline.subset.size, baseline.subset.seed, briefing.search_allowed, briefing.ai_allowed) == (3, 7, 1, 0)


def test_a_baseline_can_keep_to_one_language(study, desk, sit):
    page = factories.make_page(study, place=PlaceNames("France", "federal"))
    for language in ("fr", "fr-CA", "de", "frr"):
        factories.make_question(page, language=language, validated_elsewhere=True)
    release, url = freeze_release(study=study, name="v2", by=None), study.url("baseline:new")
    plan = {"name": "French", "release": release.pk, "language": "fr", "size": 2, "people": 2, "seed": 0, "open": ""}
    assert "has 2 questions in French to draw" in desk.post(url, plan | {"size": 3}).text
    desk.post(url, plan)
    baseline = release.baselines.get()
    assert sorted(baseline.subset.questions.values_list("language", flat=True)) == ["fr", "fr-CA"]
    sit("P1", [RIGHT] * 2, to=baseline)
    assert "2 questions (language: French)" in dict(methods(study, Scope(release, {})))["Human baseline"]
    assert "Federal" not in desk.get(baseline.url("questions")).text


def test_links_are_shown_once_and_sending_the_form_twice_adds_nobody(baseline, desk, device):
    url = baseline.url("participants")
    tokens = set(re.findall(r"/take-part/#([\w-]+)", desk.post(url, {"pseudonyms": "Ash\r\n\r\n Birch "}).text))
    assert len({device(token).base for token in tokens}) == 2
    assert "is in use" in desk.post(url, {"pseudonyms": "Cedar\nASH"}).text
    assert "/take-part/#" not in desk.get(url, {"people": "²"}).text
    assert [person.pseudonym for person in baseline.participants.order_by("pk")] == ["Ash", "Birch"]


def test_only_a_real_change_makes_a_new_version(baseline, desk):
    first = baseline.briefings.get()
    same = {"information": first.information.replace("\n", "\r\n"), "consent": first.consent, "search_allowed": "on"}
    desk.post(baseline.url("briefing"), same)
    assert baseline.briefings.count() == 1
    desk.post(baseline.url("briefing"), same | {"ai_allowed": "on"})
    assert (baseline.briefings.latest().version, baseline.briefings.latest().ai_allowed) == (2, True)


def test_the_preview_goes_from_consent_to_thanks_and_leaves_no_data(study, baseline, desk):
    base, events = baseline.url("preview"), study.events.count()
    assert "Nothing that you do here is saved" in desk.get(base).text
    for step, fields, heading in [
        ("consent", {}, "Practice question"),
        ("practice", {}, "Question 1 of 6"),
        ("1", {"letters": "C", "go": 2}, "Question 2 of 6"),
        ("2", {"page": "withdraw"}, "Withdraw from the study?"),
        ("6", {"go": 7}, "Review your answers"),
        ("review", {}, "Thank you"),
    ]:
        assert f"<h1>{heading}</h1>" in desk.post(f"{base}{step}/", fields, follow=True).text
    assert [desk.get(f"{base}{step}/").status_code for step in ("0", "7", "other")] == [404] * 3
    assert (Participant.objects.count(), Response.objects.count(), study.events.count()) == (0, 0, events)


def test_only_finished_people_count_and_nothing_else_is_wrong(baseline, release, sit, invite, three):
    sit("Stopped", ["A", RIGHT])
    invite("Never came")
    summary = reported_baseline(release)
    assert (summary.participants, summary.questions) == (3, 6)
    assert (summary.mean, summary.sd) == pytest.approx((4 / 6, statistics.stdev([1, 4 / 6, 2 / 6])))
    assert summary.interval.low < wilson(12, 18).low and summary.interval.high > wilson(12, 18).high
    last = release.questions.latest("pk")
    assert [answer[1:] for answer in answers_to(last)] == [("P1", "CH", True), ("P2", "B", False), ("P3", "B", False)]


def test_one_person_has_no_spread_and_nobody_has_no_result(baseline, release, sit, desk):
    assert reported_baseline(release) is None and "No results yet" in desk.get(baseline.url("results")).text
    sit("P1", [RIGHT] * 6)
    summary = reported_baseline(release)
    assert (summary.mean, summary.sd, summary.interval) == (1, None, None)
    assert "It needs two people" in desk.get(baseline.url("results")).text


def test_the_latest_baseline_with_results_is_reported(baseline, release, sit, three, desk):
    later = arranging.create_baseline(release=release, name="Main", size=3, by=None)
    assert reported_baseline(release).baseline == baseline
    sit("P1", [RIGHT] * 3, to=later)
    assert reported_baseline(release).baseline == later
    assert "report another baseline" in desk.get(baseline.url("results")).text


def test_breakdowns_times_and_agreement(baseline, three):
    tallies = analysis.tally_questions(baseline)
    groups = analysis.breakdowns(summarise(baseline), [tally.question for tally in tallies])
    means = {axis: {group.value: estimate.value for group, estimate in rows} for axis, rows in groups.items()}
    assert means["level"] == pytest.approx({"federal": 1, "state": 4 / 6, "local": 2 / 6})
    assert (means["country"], means["function"]) == (pytest.approx({"Canada": 4 / 6}), pytest.approx({"04": 4 / 6}))
    assert "language" not in means
    asked = [tally.question for tally in tallies]
    for question in asked:
        question.language = {"federal": "fr-CA", "state": "fr", "local": ""}[question.cell.level]
    by_language = analysis.breakdowns(summarise(baseline), asked)["language"]
    assert {group.label: one.value for group, one in by_language} == pytest.approx(
        {"French": 5 / 6, "Not stated": 2 / 6}
    )
    assert analysis.median_seconds(tallies) == 30
    assert [tally.is_very_fast for tally in analysis.tally_people(baseline)] == [False, False, True]
    agreement = analysis.agreement_between(tallies)
    assert agreement.pairs_alike == pytest.approx((3 + 3 + 1 + 1 + 0 + 1) / 18)
    # Of 18 answers, 12 are CH, 2 are B and 4 are unique; half of the pairs within a question differ.
    assert agreement.alpha.value == pytest.approx(1 - 0.5 / (1 - (12 * 11 + 2) / (18 * 17)))


def test_excluding_needs_a_reason_which_is_recorded(study, release, three, desk):
    url = three[2].get_absolute_url()
    assert "There is a problem" in desk.post(url, {"action": "exclude", "reason": " "}).text
    assert reported_baseline(release).participants == 3
    desk.post(url, {"action": "exclude", "reason": "Four seconds a question {0}"})
    assert reported_baseline(release).mean == pytest.approx(5 / 6)
    assert study.events.latest("pk").summary.endswith("Four seconds a question {0}")
    assert "Four seconds a question" in desk.get(three[2].baseline.url("results")).text
    desk.post(url, {"action": "include"})
    assert reported_baseline(release).participants == 3
    desk.post(url, {"action": "withdraw"})
    assert not three[2].responses.exists()


def test_models_are_compared_on_the_questions_that_both_answered(baseline, release, three, desk):
    whole = make_run(release, "whole", [True, True, True, False, False, False])
    make_run(release, "partial", [True, False])
    make_run(release, "empty", [])
    make_run(release, "injected", [True] * 6, condition="injection", parent=whole)
    rows = {row.run.model: row for row in analysis.compare_models(summarise(baseline))}
    assert set(rows) == {"whole", "partial"}
    assert (rows["whole"].matched.value, rows["whole"].gap.value) == pytest.approx((0.5, 4 / 6 - 0.5))
    assert rows["whole"].gap.interval.low < 0 < rows["whole"].gap.interval.high
    assert (rows["partial"].matched.n, rows["partial"].unscored, rows["partial"].gap.value) == (2, 4, 0.5)
    assert "Only 2 of the 6" in desk.get(baseline.url("results")).text


def test_a_disputed_question_goes_back_to_validation_once(study, baseline, release, three, desk):
    *_, split, disputed = release.questions.order_by("pk")
    page = desk.get(baseline.url("questions"), {"disputed": 1})
    assert [tally.question for tally in page.context["page"]] == [disputed]
    for question in (split, disputed, disputed):
        desk.post(study.url("baseline:send-back", baseline.pk, question.pk))
    assert study.questions.count() == 7 and accepted_questions(study).count() == 5
    assert "2 of 3 participants answered B" in study.questions.get(revises=disputed).revision_note
    assert reported_baseline(release).questions == 6
    assert len(desk.get(baseline.url("questions"), {"level": "state", "page": "x"}).context["page"]) == 2


def test_closing_stops_new_links_but_not_the_way_to_withdraw(baseline, three, desk):
    desk.post(baseline.url("close"))
    assert "is closed" in desk.post(baseline.url("participants"), {"pseudonyms": "Late"}).text
    assert "/take-part/#" in desk.post(three[0].get_absolute_url(), {"action": "reissue"}).text


def test_screens_cost_the_same_queries_however_many_people(baseline, sit, three, desk):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for route in ("participants", "progress", "results", "questions", "subset", "briefing"):
                assert desk.get(baseline.url(route)).status_code == 200
        return len(captured)

    queries()  # The release is read once, and then remembered.
    before = queries()
    sit("P4", [RIGHT] * 6)
    sit("P5", [RIGHT] * 2)
    assert queries() == before


def test_other_roles_and_other_studies_are_kept_out(study, baseline, three):
    assert (
        factories.client_for(factories.make_member(study, "validator")).get(baseline.url("results")).status_code == 403
    )
    other = factories.make_study()
    stranger = factories.client_for(factories.make_member(other, "lead"))
    assert stranger.get(other.url("baseline:results", baseline.pk)).status_code == 404
    assert stranger.get(other.url("baseline:participant", three[0].pk)).status_code == 404
    assert "Freeze one first" in stranger.get(other.url("baseline:list")).text


def test_the_home_card_follows_the_work(release, researcher):
    assert [action.label for action in describe(researcher)[1]] == ["Set it up"]
    baseline = arranging.create_baseline(release=release, name="Main", size=3, by=None)
    assert [action.label for action in describe(researcher)[1]] == ["Make links"]
    add_participants(baseline=baseline, pseudonyms=["A", "B"], by=None)
    card, actions = describe(researcher)
    assert (card.figure, actions) == ("0 of 2", [])


def test_only_the_demo_can_be_taken_in_one_click(baseline, desk):
    assert desk.post(baseline.url("take-demo")).status_code == 404
    study = factories.make_study(is_demo=True)
    factories.make_release(study, per_level=4)
    demo.prepare(study)
    ours = Baseline.objects.get(release__study=study)
    assert (ours.subset.size, ours.is_open, ours.participants.count()) == (10, True, 0)
    page = factories.client_for(factories.make_member(study, "lead")).post(ours.url("take-demo"), follow=True).text
    assert "Before you start" in page and "Demo study." in page
