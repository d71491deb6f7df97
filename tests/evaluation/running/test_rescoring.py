import pytest

from civi.jobs.drain import Drain
from civi.models import AuditEvent, Job, Task
from evaluation.models import Answer, Run
from evaluation.running import rescoring
from evaluation.running.auditing import check_reading, draw_audit
from evaluation.running.planning import Plan, start_evaluation
from tests.evaluation.running.scenes import EXTRACTOR, MODEL, RIGHT, WRONG, calls, model
from tests.evaluation.running.steps import AGENTIC, CLOSED_BOOK, evaluate, failure, scores
from tests.standins.services import error, reply, script

VAGUE = "Probably the third and the last."


def test_the_extractor_decides_and_both_readings_are_kept(release, llm):
    llm.respond = model(WRONG, extractor="C, H")
    _, (run,) = evaluate(release, extractor=EXTRACTOR)
    readings = run.answers.values_list("rule_letters", "extractor_letters", "letters", "correct")
    assert set(readings) == {("A", "CH", "CH", True)}


@pytest.mark.parametrize("fault", [error(503), error(404), reply("I think it is unclear", cost=0.0001)])
def test_an_extractors_failure_leaves_the_answer_unscored_and_the_reply_paid_for_once(civi, release, llm, fault):
    llm.respond = model(VAGUE, extractor=fault)
    assert "6 of 6 answers are unscored" in failure(civi, *CLOSED_BOOK, "--extractor", EXTRACTOR)
    llm.respond = model(VAGUE)
    assert "6 of 6 right" in civi(*CLOSED_BOOK, "--extractor", "vendor/other-extractor")
    assert len(calls(llm)) == 6


def test_an_empty_reply_is_not_sent_to_the_extractor(release, llm):
    llm.respond = model("", finish_reason="length")
    _, (run,) = evaluate(release, extractor=EXTRACTOR)
    assert scores(run) == [False] * 6 and not calls(llm, EXTRACTOR)


def test_an_extractor_asked_for_later_reads_the_stored_replies_and_their_injections(civi, release, llm, exa):
    llm.respond = model(WRONG, with_source=WRONG)
    civi(*AGENTIC, "--diagnose")
    assert "6 of 6 right" in civi(*AGENTIC, "--extractor", EXTRACTOR)
    assert (len(calls(llm)), len(calls(llm, EXTRACTOR))) == (12, 12)
    assert set(Run.objects.values_list("extractor", "next_extractor")) == {(EXTRACTOR, "")}
    assert list(Answer.objects.values_list("letters", "cost").distinct()) == [("CH", pytest.approx(0.0011))]
    assert Run.objects.get(parent=None).scores_version > 0


def test_the_rules_decide_until_the_extractor_has_read_every_reply(civi, release, llm, capsys):
    llm.respond = model(WRONG)
    failure(civi, *CLOSED_BOOK, "--max-cost", 0.0025, "--concurrency", 1)
    failure(civi, *CLOSED_BOOK, "--extractor", EXTRACTOR, "--max-cost", 0.0045, "--concurrency", 1)
    run = Run.objects.get()
    assert 0 < run.answers.filter(extractions__model=EXTRACTOR).count() < 6
    assert not any(scores(run)) and run.reader == f"the rules until {EXTRACTOR} has read them all"
    assert f"6 of 6 right (100.0%), 0 unscored, read by {EXTRACTOR}" in civi(*CLOSED_BOOK)
    assert len(calls(llm)) == len(calls(llm, EXTRACTOR)) == 6


def test_going_back_to_the_rules_or_to_an_earlier_extractor_calls_nothing(civi, release, llm):
    llm.respond = model(WRONG)
    civi(*CLOSED_BOOK, "--extractor", EXTRACTOR)
    llm.respond = model(extractor="B")
    assert "0 of 6 right" in civi("rescore", "--extractor", "vendor/other-extractor")
    llm.requests.clear()
    assert "6 of 6 right" in civi("rescore", "--extractor", EXTRACTOR)
    assert "0 of 6 right" in civi("rescore", "--extractor", "rules")
    assert set(Answer.objects.values_list("extractor_letters", "letters")) == {(None, "A")} and not llm.requests


def test_a_reply_that_the_extractor_cannot_read_is_audited_and_a_check_settles_it(civi, release, llm, researcher):
    llm.respond = script(reply(f"Odd.\n{WRONG}"), reply(WRONG))
    civi(*CLOSED_BOOK)
    llm.respond = lambda request: reply("Hard to say" if "Odd." in request.prompt else "C, H")
    assert "1 of 6 replies are unread, so the rules still decide" in failure(civi, "rescore", "--extractor", EXTRACTOR)
    (doubtful,) = draw_audit(release=release, by=None).doubtful
    check_reading(answer=Answer.objects.get(pk=doubtful), letters="A", by=researcher)
    assert sorted(scores(Run.objects.get(extractor=EXTRACTOR))) == [False] + [True] * 5


def test_an_answer_in_flight_when_the_extractor_changes_is_read_by_the_new_one(release, llm):
    llm.respond = model(WRONG)
    job, (run,) = start_evaluation(plan=Plan(release, [MODEL], ["closed-book"]), by=None, foreground=True)

    def change_once_claimed():
        if Task.objects.exclude(lease="").exists():
            rescoring.choose_reader(run, EXTRACTOR, None)

    Drain(job=job).run(change_once_claimed)
    assert scores(run) == [True] * 6 and len(calls(llm)) == 6
    assert Job.objects.get().state == Job.State.FINISHED


def test_an_answer_scored_by_a_former_reader_is_put_right_when_a_job_ends(release, llm):
    llm.respond = model(WRONG)
    _, (run,) = evaluate(release, extractor=EXTRACTOR)
    assert run.scores_version == 0
    Answer.objects.filter(pk=run.answers.first().pk).update(extractor_letters=None, letters="A", correct=False)
    assert scores(evaluate(release)[1][0]) == [True] * 6


def test_rescoring_applies_new_rules_keeps_checks_and_calls_no_model(civi, release, llm, researcher, monkeypatch):
    llm.respond = model(RIGHT)
    _, (run,) = evaluate(release)
    confirmed, corrected = run.answers.order_by("question")[:2]
    check_reading(answer=confirmed, letters="CH", by=researcher)
    check_reading(answer=corrected, letters="B", by=researcher)
    version, llm.requests = Run.objects.get().scores_version, []
    monkeypatch.setattr(rescoring, "read_selection", lambda *read: "C")
    civi("rescore")
    assert list(run.answers.order_by("question").values_list("letters", flat=True)) == ["CH", "B", *"CCCC"]
    assert Run.objects.get().scores_version > version and not llm.requests
    assert "0 answers turned right and 4 turned wrong" in AuditEvent.objects.get(action="run.rescored").summary
