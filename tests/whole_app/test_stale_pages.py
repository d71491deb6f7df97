"""A form from a page that is out of date does nothing, says what changed, and keeps the typing."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from civi.members import set_roles
from civi.participants import add_participants, exclude_participant, reissue_link, revise_briefing
from civi.studies import change_study
from curation.domains.rules import set_rule
from curation.jurisdictions import set_state
from evaluation.baseline.arranging import create_baseline
from evaluation.models import Answer
from evaluation.running.auditing import check_reading
from evaluation.running.planning import start_reading
from tests import factories
from tests.forms import form_with, forms_in
from validation.generation.prompt import current_instructions, edit_instructions
from validation.releases.freezing import freeze_release
from validation.releases.rechecking import set_schedule
from validation.revising import send_back

CHANGED = "This changed while you had the page open"


@pytest.fixture
def opened(lead):
    client = factories.client_for(lead)
    return lambda path, button: form_with(client.get(path), button)


@pytest.fixture
def baseline(study):
    return create_baseline(release=factories.make_release(study, per_level=1), name="Pilot", size=3, by=None)


def test_settings_keep_both_leads_changes(study, opened):
    form = opened(study.url("settings"), "Save settings")
    change_study(study=study, by=None, pages_per_cell=20, pool_factor=2, divisions=["04", "07"], min_questions=4)
    invalid = form.send(name="Mine", pool_factor=3, min_questions=4, max_questions="many")
    refused = form_with(invalid, "Save settings").send(max_questions=10)
    assert "Pages per cell: now “20”" in refused.text and "now “2”. What you entered is kept" in refused.text
    assert "Fewest questions per page: now" not in refused.text
    study.refresh_from_db()
    assert study.name != "Mine"
    assert "Settings saved" in form_with(refused, "Save settings").send().text
    study.refresh_from_db()
    assert (study.name, study.pages_per_cell, study.pool_factor, study.divisions) == ("Mine", 20, 3, ["04", "07"])


@pytest.mark.parametrize("state", [[], "", "[1]", "7", '{"name": [], "other": 1}'])
def test_a_missing_or_garbled_state_breaks_nothing(study, opened, state):
    form = opened(study.url("settings"), "Save settings")
    assert form.send(page_state=state, pages_per_cell=5).status_code == 200


def test_a_stale_roles_form_does_not_bring_a_removed_member_back(study, lead, opened):
    curator = factories.make_member(study, "curator")
    form = opened(study.url("member", curator.pk), "Save roles")
    set_roles(member=curator, roles=[], by=lead)
    form_with(form.send(), "Save roles").send()
    curator.refresh_from_db()
    assert curator.roles == []


@pytest.mark.parametrize("added", [0, 1])
def test_a_release_holds_the_questions_that_were_shown(study, lead, opened, added):
    page = factories.make_page(study)
    questions = [factories.make_question(page, validated_elsewhere=True) for _ in range(3)]
    form = opened(study.url("releases:list"), "Freeze 3")
    send_back(question=questions[0], reason="Doubtful", by=lead)
    for _ in range(added):
        factories.make_question(page, validated_elsewhere=True)
    refused = form.send(name="v1")
    assert f"a different set of {2 + added}" in refused.text and not study.releases.exists()
    form_with(refused, f"Freeze {2 + added}").send()
    assert study.releases.get(name="v1").size == 2 + added


def test_generation_starts_only_for_the_pages_that_were_estimated(study, opened, llm):
    factories.make_page(study)
    form = opened(study.url("generation:generate") + "?model=vendor/writer", "Start generating")
    factories.make_page(study)
    refused = form.send(max_cost=3)
    assert "a different set of 2" in refused.text and not study.jobs.exists()
    form_with(refused, "Start generating").send()
    assert (study.jobs.get().max_cost, study.jobs.get().tasks.count()) == (3, 2)


def test_the_prompt_and_the_schedule(study, lead, opened):
    prompt = opened(study.url("generation:prompt"), "Save as")
    schedule = opened(study.url("releases:sources"), "Save")
    edit_instructions(study=study, text="Theirs", by=lead)
    set_schedule(study=study, every_days=7, by=lead)
    assert "now Every week" in schedule.send(every_days=1).text
    refused = prompt.send(text="Mine")
    assert CHANGED in refused.text and current_instructions(study).text == "Theirs"
    form_with(refused, "Save as").send()
    assert current_instructions(study).text == "Mine"


def test_the_briefing_keeps_another_researchers_rule(baseline, opened):
    form = opened(baseline.url("briefing"), "Save")
    first = baseline.briefings.get()
    revise_briefing(baseline=baseline, by=None, information=first.information, consent="Yes", search_allowed=False)
    form_with(form.send(information="Mine"), "Save").send()
    latest = baseline.briefings.latest()
    assert (latest.version, latest.information, latest.consent, latest.search_allowed) == (3, "Mine", "Yes", False)


def test_a_link_or_a_reason_that_somebody_just_gave_is_not_replaced_unseen(baseline, opened):
    [person] = add_participants(baseline=baseline, pseudonyms=["P1"], by=None)
    reissue, exclude = (opened(person.get_absolute_url(), button) for button in ("Reissue", "Exclude"))
    reissue_link(participant=person, by=None)
    exclude_participant(participant=person, reason="Theirs", by=None)
    assert "Their link: now a new one" in reissue.send().text
    refused = exclude.send(reason="Mine")
    assert baseline.participants.filter(token_hash=person.token_hash, excluded_because="Theirs").exists()
    form_with(refused, "Replace the reason").send()
    assert baseline.participants.get().excluded_because == "Mine"


def test_resuming_does_not_put_back_a_cap_that_somebody_lowered(study, opened):
    job = study.jobs.create(
        kind="generate", label="Generate", options={"page": None, "cell": None}, state="paused", max_cost=50
    )
    job.tasks.create(kind=job.kind, item=1)
    form = opened(job.get_absolute_url(), "Resume")
    study.jobs.update(max_cost=5)
    assert "The spending cap: now $5" in form.client.post(form.action, form.data, follow=True).text
    assert study.jobs.get().max_cost == 5


def test_a_citys_state(study, opened):
    city = factories.make_page(study).institution.jurisdiction
    form = opened(study.url("curation:places"), "Save the state of Toronto")
    set_state(city=city, state="Quebec", by=None)
    assert "The state of Toronto: now Quebec" in form.send().text


def test_an_import_that_would_differ_from_its_preview_is_previewed_again(study, baseline, opened):
    table = f"participant,id,answer\nAnn,{baseline.release.questions.first().code},A"
    preview = opened(study.url("files:home"), "Preview").send(uploads=SimpleUploadedFile("a.csv", table.encode()))
    later = freeze_release(study=study, name="v2", by=None)
    again = form_with(preview, "Import").send()
    assert "changed after your preview" in again.text and not later.baselines.exists()
    form_with(again, "Import").send()
    assert later.baselines.get().participants.count() == 1


def test_a_reading_a_reader_and_a_rule_that_another_researcher_gave(world):
    study, other, client = world.study, world.members["researcher"], factories.client_for(world.members["lead"])
    answer = Answer.objects.get(pk=world.values["answer_id"])
    reading = form_with(client.get(study.url("running:audit-reply", answer.pk)), "Save")
    reader = form_with(client.get(study.url("running:run", answer.run_id)), "Read the replies")
    rule = next(form for form in forms_in(client.get(study.url("dashboards:citations"))) if "host" in form.data)

    check_reading(answer=answer, letters="BD", by=other)
    refused = reading.send(letters="E")
    assert "The reading: now B, D, as checked by" in refused.text
    assert form_with(refused, "Save").data["letters"] == ["E"]
    form_with(refused, "Save").send()
    assert Answer.objects.get(pk=answer.pk).letters == "E"

    start_reading(runs=[answer.run], extractor="vendor/reader", by=other)
    assert "now “vendor/reader”" in reader.send().text

    theirs = set_rule(study=study, host=rule.data["host"][0], jurisdiction=None, by=other)
    assert "Somebody added a rule" in rule.send().text
    assert study.domain_rules.get(origin="manual") == theirs
