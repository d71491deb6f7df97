import json

import pytest
from django.core.management import CommandError

from civi.errors import Refused
from evaluation.baseline.arranging import create_baseline
from evaluation.judging.auditing import draw_judge_audit, grade_reply
from evaluation.models import Answer
from evaluation.results import catalogue
from evaluation.results.scope import Scope
from tests import made_up_files as made
from tests.evaluation.files.test_bundle import bundle_files, rehashed
from tests.evaluation.open_study import JUDGE, MODEL, REPLIES, graded, make_mixed_release, make_open_question, respond
from tests.factories import client_for, make_page
from tests.standins.services import error, script
from validation.releases.freezing import freeze_release

AGREES = f"Judged by {JUDGE}, which agrees with people on 75.0% of 4 audited replies"


@pytest.fixture
def mixed(study, lead, llm, civi):
    llm.respond = respond
    release = make_mixed_release(study)
    civi("evaluate", "--model", MODEL, "--search", "local", "--judge", JUDGE, "--retry-control")
    audit = draw_judge_audit(release=release, size=4, by=lead)
    for position, pk in enumerate(audit.sample, 1):
        grade = Answer.objects.get(pk=pk).grade.replace("declined", "wrong")
        grade_reply(audit=audit, position=position, grade=grade, by=lead)
    return release


def report(civi, *more):
    return json.loads(civi("report", "--format", "json", *more))


def test_reports_keep_the_forms_apart_and_give_the_judges_agreement(civi, mixed):
    found = report(civi)
    choice, opened = found["runs"]
    assert [(run["form"], run["scored"], run["unscored"], run["accuracy"]) for run in found["runs"]] == [
        ("choice", 2, 0, 1.0),
        ("open", 4, 0, 0.25),
    ]
    assert opened["grades"] == {"right": 1, "incomplete": 1, "wrong": 1, "declined": 1}
    assert (opened["judge_agreement"]["raw_agreement"], opened["judge_agreement"]["right_or_not"]) == (0.75, 1.0)
    assert (opened["unread"], opened["arise"]["search_bypass"], choice["judge"]) == (0, 3, None)
    assert (found["retrieval_bound"]["pooled"], found["by_form"]["open"]["retrieval_bound"]["pooled"]) == (None, 1.0)
    first, second = " ".join(civi("report").split()).split("# Open questions")
    assert ("100.0% of 2 questions" in first, "Judged by" in first) == (True, False)
    assert ("25.0% of 4 questions" in second, AGREES in second) == (True, True)


def test_the_finding_on_grades_is_of_the_latest_label(civi, llm, mixed):
    llm.respond = script(graded("wrong"))
    civi("evaluate", "--model", MODEL, "--search", "local", "--judge", JUDGE, "--form", "open", "--label", "new")
    assert "(new), 100.0% make a wrong claim" in catalogue.exhibit("grades", Scope(mixed, {"form": "open"})).finding


def test_every_exhibit_has_one_form_and_every_open_figure_the_agreement(mixed):
    for form in mixed.forms:
        scope = Scope(mixed, {"form": form})
        for shown in (catalogue.exhibit(slug, scope) for slug in catalogue.EXHIBITS):
            assert {run.run.form for run in shown.runs} <= {form}
            assert not shown.rows or (AGREES in shown.basis) == (form == "open"), shown.slug


def test_every_page_of_results_opens_for_open_questions(study, lead, mixed):
    client, wrong = client_for(lead), Answer.objects.get(grade="wrong", run__parent=None)
    for topic in catalogue.TOPICS:
        assert client.get(study.url(f"dashboards:{topic.name}") + "?form=open").status_code == 200
    for address in [
        study.url("dashboards:explorer") + f"?run={wrong.run_id}&outcome=wrong_claim&q=two+years",
        study.url("dashboards:answer", wrong.pk),
    ]:
        assert all(text in client.get(address).text for text in (AGREES, "It costs $80"))
    for address in [
        study.url("dashboards:question", wrong.question_id),
        study.url("dashboards:report") + "?form=open&gold=yes",
        study.url("running:runs"),
        study.url("running:run", wrong.run_id),
    ]:
        assert AGREES in client.get(address).text
    assert b"agrees with people" in client.get(study.url("dashboards:download") + "?form=open").getvalue()


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_graded_answers_survive_a_round_trip(civi, study, mixed, tmp_path, suffix):
    questions, answers = tmp_path / "q.jsonl", tmp_path / f"a.{suffix}"
    civi("export", "questions", "--all", "--output", questions)
    civi("export", "answers", "--output", answers)
    assert "added" not in civi("import", answers)
    civi("import", questions, answers, "--study", "Copy")
    figures = ("form", "accuracy", "grades", "judge", "arise")
    here, there = (
        [[run[name] for name in figures] for run in report(civi, "--study", name)["runs"]]
        for name in (study.name, "Copy")
    )
    assert here == there
    copy = Answer.objects.get(run__release__study__name="Copy", run__parent=None, grade="wrong")
    assert copy.judgement.wrong_claim == "It costs $80"


def test_replies_are_imported_without_grades_and_graded_later(civi, study, llm, tmp_path):
    codes = make_mixed_release(study).questions.filter(form="open").values_list("code", flat=True)
    rows = [{"id": code, "model": "bot", "reply": text} for code, text in zip(codes, REPLIES.values(), strict=True)]
    with pytest.raises(CommandError, match="needs its grade"):
        civi("import", made.table(tmp_path / "a.csv", rows[0] | {"grade": "correct"}))
    assert "rescore --model NAME --judge" in civi("import", made.table(tmp_path / "a.csv", *rows[:3]))
    assert [(run["scored"], run["accuracy"]) for run in report(civi)["runs"]] == [(0, None)]
    llm.respond = script(graded("right"), error(400))
    with pytest.raises(CommandError, match="ungraded"):
        civi("rescore", "--judge", "failing/judge", "--concurrency", 1)
    llm.respond = respond
    assert "3 unchanged, 1 added" in civi("import", made.table(tmp_path / "a.csv", *rows))
    civi("rescore", "--judge", JUDGE)
    [run] = report(civi)["runs"]
    assert (run["judge"], run["unscored"], run["grades"]) == (JUDGE, 0, dict.fromkeys(REPLIES, 1))
    assert "added" not in civi("import", tmp_path / "a.csv")
    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")


def test_whoever_graded_an_imported_run_is_not_taken_for_a_model(civi, study, llm, tmp_path):
    code = make_mixed_release(study).questions.filter(form="open").first().code
    row = {"id": code, "model": "vendor/model", "reply": REPLIES["wrong"], "grade": "wrong", "judge": "our staff"}
    civi("import", made.table(tmp_path / "a.csv", row))
    with pytest.raises(CommandError, match="grades are by our staff"):
        civi("diagnose")
    llm.respond = respond
    civi("rescore", "--judge", JUDGE)
    assert "1 of 1 failure diagnosed" in civi("diagnose")
    assert {request.body.get("model") for request in llm.requests} == {None, "vendor/model", JUDGE}
    assert "added" not in civi("import", tmp_path / "a.csv")


def test_a_bundle_verifies_and_an_altered_grade_is_found(civi, mixed, tmp_path):
    civi("rescore", "--judge", "second/judge")
    files = bundle_files(civi, bundle := tmp_path / "b.zip")
    assert "6 answers" in civi("verify", bundle)
    assert "second/judge, agrees with people on 75.0% of 4" in files["README.md"]
    for name, old, new, finding in [
        ("answers.jsonl", '"grade": "declined"', '"grade": "incomplete"', "“grade” is"),
        ("answers.jsonl", '"audit_grade": "incomplete"', '"audit_grade": "right"', "judge_agreement"),
        ("questions.jsonl", "$50, for two years", "$80, for two years", "content hash"),
    ]:
        with pytest.raises(CommandError, match=finding):
            civi(
                "verify", made.zipped(tmp_path / "altered.zip", rehashed(files | {name: files[name].replace(old, new)}))
            )


def test_a_subset_gives_each_form_its_share_and_people_get_only_multiple_choice(civi, study, lead, llm):
    llm.respond = respond
    release = make_mixed_release(study)
    civi("evaluate", "--model", MODEL, "--condition", "closed-book", "--judge", JUDGE, "--subset", "3")
    assert [(run["scored"], run["unscored"]) for run in report(civi)["runs"]] == [(1, 0), (2, 0)]
    baseline = create_baseline(release=release, name="People", size=2, by=lead)
    assert baseline.subset.forms == ["choice"]
    with pytest.raises(Refused, match="from 1 to 2"):
        create_baseline(release=release, name="More", size=3, by=lead)


def test_a_baseline_on_a_release_of_open_questions_says_why_not(study, lead):
    make_open_question(make_page(study), "What does it cost?")
    freeze_release(study=study, name="v1", by=None)
    assert "no multiple choice questions" in client_for(lead).get(study.url("baseline:new")).text


def test_a_judge_that_people_often_differ_from_is_a_warning(mixed):
    warnings = catalogue.exhibit("leaderboard", Scope(mixed, {"form": "open"})).warnings
    assert f"The judge {JUDGE} agrees with people on only 75.0% of the audited replies." in warnings
