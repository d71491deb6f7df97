import re
import sys

import pytest
from django.core.management import CommandError

from civi.jobs.drain import Drain
from evaluation.judging.agreement import judge_note
from evaluation.judging.auditing import draw_judge_audit
from evaluation.models import Answer, AuditGrade, Judgement, Run
from evaluation.running.estimate import LOW, estimate
from evaluation.running.planning import Plan
from tests.evaluation.open_study import JUDGE, MODEL, graded, is_judging, make_mixed_release, respond
from tests.factories import client_for, make_member, make_page, make_question
from tests.standins.services import error, reply
from validation.releases.freezing import freeze_release

GRADES = ["right", "incomplete", "wrong", "declined"]


@pytest.fixture
def mixed(study, llm):
    llm.respond = respond
    return make_mixed_release(study)


@pytest.fixture
def evaluate(civi, mixed):
    return lambda *more, judge=JUDGE: civi("evaluate", "--model", MODEL, "--search", "local", "--judge", judge, *more)


def asked(llm):
    return sum(request.method == "POST" and not is_judging(request) for request in llm.requests)


def grades():
    answers = Answer.objects.filter(run__form="open", run__parent=None)
    return list(answers.order_by("question").values_list("grade", flat=True))


def judged_by(llm, judge, response):
    llm.respond = lambda request: response if (request.body or {}).get("model") == judge else respond(request)


def test_each_form_has_its_own_run_and_the_judge_is_not_told_who_replied(evaluate, llm):
    printed = evaluate("--diagnose", "--extractor", "rules")
    assert "agentic: 2 of 2 right (100.0%), 0 unscored\n" in printed
    assert "open questions: 1 of 4 right (25.0%), 1 incomplete, 1 wrong, 1 declined, 0 unscored. Judged by" in printed
    assert "open questions: 3 of 3 failures diagnosed" in printed
    assert grades() == GRADES
    assert list(Judgement.objects.exclude(wrong_claim="").values_list("grade", "wrong_claim")) == [
        ("wrong", "It costs $80")
    ]
    assert Answer.objects.get(grade="wrong").cost == pytest.approx(0.011)
    for request in (request for request in llm.requests if request.method == "POST"):
        sent = str(request.body["messages"]).lower()
        if is_judging(request):
            assert "acme" not in sent
            assert "helper" not in sent
        else:
            assert "$50, for two years" not in sent


@pytest.mark.parametrize("condition", ["closed-book", "rag", "native"])
def test_open_questions_run_in_every_condition(evaluate, condition):
    evaluate("--condition", condition, "--form", "open")
    assert (Run.objects.get().condition, len(grades())) == (condition, 4)


def test_a_built_in_agent_answers_from_what_it_finds(civi, mixed, llm):
    judged_by(llm, JUDGE, graded("incomplete"))
    civi("evaluate", "--model", "builtin/searcher", "--search", "local", "--judge", JUDGE, "--form", "open")
    assert all("permit costs $50" in answer.trace.reply for answer in Answer.objects.all())


def test_open_questions_need_a_judge(civi, mixed):
    with pytest.raises(CommandError, match=r"--judge MODEL.*--form choice"):
        civi("evaluate", "--model", MODEL, "--search", "local")
    assert "2 of 2 right" in civi("evaluate", "--model", MODEL, "--search", "local", "--form", "choice")


@pytest.mark.parametrize("outage", [error(503), reply("I liked it."), reply("", finish_reason="content_filter")])
def test_an_outage_of_the_judge_is_unscored_and_only_the_judge_is_asked_again(evaluate, llm, outage):
    judged_by(llm, JUDGE, outage)
    with pytest.raises(CommandError, match="unscored"):
        evaluate("--form", "open")
    assert (grades(), asked(llm)) == ([], 4)
    llm.respond = respond
    assert re.search(r"4 stored answers from \S+ reused. Nothing is asked again.", evaluate("--form", "open"))
    assert (grades(), asked(llm)) == (GRADES, 4)


def test_the_cap_counts_the_judge(evaluate, llm):
    with pytest.raises(CommandError, match="cap"):
        evaluate("--form", "open", "--concurrency", "1", "--max-cost", "0.015")
    assert len(grades()) == 2
    assert "2 answers to get in 1 run; 2 stored" in evaluate("--form", "open", "--estimate")


def test_the_estimate_prices_the_judge(evaluate, llm):
    llm.models = [{"id": JUDGE, "pricing": {"prompt": "0", "completion": "0.01"}}]
    # Four replies, and a judge that writes from 100 to 750 tokens about each.
    assert "Cost: $4.00 to $30.00" in evaluate("--form", "open", "--estimate")


def test_the_estimate_measures_what_a_judge_is_sent(study, llm, civi):
    llm.respond = respond
    llm.models = [{"id": JUDGE, "pricing": {"prompt": "0.01", "completion": "0"}}]
    fields = {"form": "open", "options": [], "answer": "", "reference": "It costs $50. " * 300}
    make_question(make_page(study), stem="What is permit 0?", validated_elsewhere=True, **fields)
    plan = Plan(freeze_release(study=study, name="v1", by=None), [MODEL], ["closed-book"], judge=JUDGE)
    low, _ = estimate(plan, concurrency=1).cost
    command = "evaluate", "--model", MODEL, "--condition", "closed-book", "--judge"
    civi(*command, JUDGE)
    [judging] = filter(is_judging, llm.requests)
    sent = sum(len(message["content"]) for message in judging.body["messages"]) / 4
    assert low == pytest.approx((sent + LOW.reply_tokens) * 0.01, rel=0.05)
    assert "1 stored reply to read or grade again" in civi(*command, "kind/judge", "--estimate")


def test_a_judge_without_structured_output_is_asked_without_the_schema(evaluate, llm):
    refusal = error(400, "response_format is not supported")
    llm.respond = lambda request: refusal if "response_format" in (request.body or {}) else respond(request)
    evaluate()
    assert grades() == GRADES


def test_another_judge_takes_over_only_once_it_has_graded_every_stored_reply(evaluate, civi, llm):
    with pytest.raises(CommandError, match="cap"):
        evaluate("--form", "open", "--concurrency", "1", "--max-cost", "0.015")
    before = grades()
    judged_by(llm, "kind/judge", error(503))
    with pytest.raises(CommandError):
        evaluate("--form", "open", judge="kind/judge")
    assert (grades(), Run.objects.get().judge) == (before, JUDGE)
    judged_by(llm, "kind/judge", graded("right"))
    assert "4 of 4 right" in evaluate("--form", "open", judge="kind/judge")
    assert "1 of 4 right" in civi("rescore", "--judge", JUDGE)
    assert (grades(), asked(llm)) == (GRADES, 4)


def test_a_mistyped_judge_is_replaced_from_the_jobs_page(study, lead, mixed, llm):
    judged_by(llm, "typo", error(404, "No endpoints found for typo"))
    client = client_for(lead)
    form = client.get(study.url("running:new")).context["form"]
    typed = {field.name: field.value() for field in form if field.value() not in (None, False)}
    client.post(study.url("running:new"), typed | {"models": MODEL, "judge": "typo"})
    Drain().run()
    job = study.jobs.get(kind="answer")
    assert "Another judge" in client.get(job.get_absolute_url()).text
    client.post(study.url("running:change-judge", job.pk), {"judge": JUDGE})
    Drain().run()
    assert (grades(), asked(llm), study.jobs.under_way().count()) == (GRADES, 6, 0)


def test_people_grade_blind_and_the_first_persons_grade_counts(evaluate, study, lead, mixed):
    evaluate()
    run, audit = Run.objects.get(form="open"), draw_judge_audit(release=mixed, size=10, by=lead)
    assert judge_note(run).endswith("people have not audited yet")
    first, second = (client_for(make_member(study, "validator")) for _ in range(2))
    assert "Grade 4 replies" in first.get(study.get_absolute_url()).text
    for position, pk in enumerate(audit.sample, 1):
        address, due = study.url("running:judge-sample", audit.pk, position), Answer.objects.get(pk=pk).grade
        page = first.get(address).text
        assert not any(told in page.lower() for told in ("acme", "helper", " checked", "compared with"))
        assert "Choose one of the four" in first.post(address, {}).text
        first.post(address, {"grade": "wrong" if due == "declined" else due})
        assert "graded that reply first" in second.post(address, {"grade": "right"}, follow=True).text
    assert "agrees with people on 75.0% of 4 audited replies" in judge_note(run)
    assert "κ 0.67" in judge_note(run)
    assert "can no longer change" in first.post(address, {"grade": "declined"}).text
    assert (AuditGrade.objects.count(), grades()) == (8, GRADES)
    assert "Where the judge and a person differ" in client_for(lead).get(study.url("running:judge")).text
    assert JUDGE not in first.get(study.url("running:judge")).text
    assert first.post(study.url("running:judge"), {"size": 5, "seed": 1}).status_code == 403


BOT = """
ASKED = []
def answer(request):
    ASKED.append(request)
    return {"reply": "This is Pip, your virtual assistant. It costs $80 and lasts two years."}
"""


def test_a_teams_own_system_is_asked_once_whatever_befalls_the_judge(civi, mixed, llm, monkeypatch, tmp_path):
    (tmp_path / "judged_bot.py").write_text(BOT)
    monkeypatch.syspath_prepend(tmp_path)
    command = ("evaluate", "--model", "bot", "--agent", "judged_bot:answer", "--judge", JUDGE, "--form", "open")
    judged_by(llm, JUDGE, error(503))
    with pytest.raises(CommandError, match="unscored"):
        civi(*command)
    llm.respond = respond
    assert "4 wrong" in civi(*command)
    received = sys.modules["judged_bot"].ASKED
    assert [request["options"] for request in received] == [None] * 4
    assert "two years." not in str(received)
    assert not any("Pip" in request.prompt for request in llm.requests if is_judging(request))


def test_the_trial_finds_a_judge_that_passes_a_wrong_reply(evaluate, llm):
    judged_by(llm, JUDGE, graded("wrong"))
    assert f"{JUDGE} (judge): works" in evaluate("--form", "open", "--test-keys")
    judged_by(llm, JUDGE, graded("right"))
    with pytest.raises(CommandError, match="failed for other/judge"):
        evaluate("--test-keys")
