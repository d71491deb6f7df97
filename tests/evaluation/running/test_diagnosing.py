import json

from civi.packing import pack
from curation.extraction import from_text
from curation.models import Snapshot
from curation.snapshots import store_snapshot
from evaluation.models import Answer, Diagnosis, Run, Trace
from evaluation.running.auditing import check_reading
from tests import factories
from tests.evaluation.running.scenes import MODEL, RIGHT, WRONG, calls, has_source, model
from tests.evaluation.running.steps import AGENTIC, CLOSED_BOOK, failure, scores
from tests.standins import services as fake
from tests.standins.services import error, reply, searches
from validation.releases.freezing import freeze_release


def split(civi):
    (run,) = json.loads(civi("report", "--format", "json"))["runs"]
    modes = ("search_bypass", "retrieval", "grounding", "comprehension", "undiagnosed")
    return {mode: run["arise"][mode] for mode in modes if run["arise"][mode]}


def test_each_failure_gets_its_mode_and_the_evidence_for_the_checks(civi, release, llm, exa):
    roles = ["right", "bypass", "retrieval", "grounding", "truncated", "comprehension"]
    questions = dict(zip(roles, release.questions.select_related("page").order_by("pk"), strict=True))

    def respond(request):
        role = next(role for role, question in questions.items() if question.stem in request.prompt)
        if has_source(request):
            return reply(WRONG if role == "comprehension" else RIGHT)
        if role != "bypass" and not request.tool_replies:
            return searches(role)
        cited = questions[role].page.url if role == "retrieval" else ""
        return reply(RIGHT if role == "right" else f"{cited}\n{WRONG}")

    def find(request):
        role = request.body["query"]
        url = questions[role].page.url.replace("https://www.", "http://") + "/?utm_source=exa"
        text = factories.TEXT if role == "grounding" else "Parking permits"
        return fake.results(fake.page("https://elsewhere.example/" if role == "retrieval" else url, text))

    llm.respond, exa.respond = respond, find
    assert "5 of 5 failures diagnosed" in civi(*AGENTIC, "--diagnose")
    assert split(civi) == {"search_bypass": 1, "retrieval": 1, "grounding": 2, "comprehension": 1}
    evidence = Diagnosis.objects.values_list("gold_retrieved", "gold_cited", "evidence_shown")
    assert [evidence.get(answer__question=questions[role]) for role in ("retrieval", "grounding", "truncated")] == [
        (False, True, False),
        (True, False, True),
        (True, False, False),
    ]
    assert not [request for request in calls(llm) if has_source(request) and "tools" in request.body]


def test_an_outage_during_injection_is_not_comprehension(civi, release, llm, exa):
    llm.respond = lambda request: error(502) if has_source(request) else reply(WRONG)
    civi(*AGENTIC)
    assert "6 of 6 failures are undiagnosed" in failure(civi, "diagnose")
    assert "undiagnosed" in failure(civi, *AGENTIC, "--diagnose")
    assert split(civi) == {"undiagnosed": 6}
    llm.respond, llm.requests = model(WRONG), []
    civi(*AGENTIC, "--diagnose")
    civi("diagnose")
    assert split(civi) == {"search_bypass": 6} and len(calls(llm)) == 6


def test_the_injected_page_is_the_questions_own_snapshot_and_never_a_missing_or_stale_one(civi, study, llm, exa):
    page = factories.make_page(study)
    factories.make_question(page, validated_elsewhere=True)
    factories.make_question(factories.make_page(study, text=None), validated_elsewhere=True)
    factories.make_question(factories.make_page(study, text="Moved."), validated_elsewhere=True, quotes_found=False)
    freeze_release(study=study, name="v1", by=None)
    store_snapshot(page=page, extracted=from_text("Permits are now free.", title=""), method=Snapshot.Method.TEXT)
    assert "1 of 3 failures diagnosed; 2 cannot be" in civi(*AGENTIC, "--diagnose")
    (injected,) = filter(has_source, calls(llm))
    assert factories.QUOTE in injected.prompt and "now free" not in injected.prompt
    assert split(civi) == {"comprehension": 1, "undiagnosed": 2}


def test_the_retry_control_asks_failures_again_unchanged_and_moves_no_label(civi, release, llm, exa):
    llm.respond = fake.script(reply(RIGHT), reply(WRONG))
    civi(*AGENTIC)
    first, llm.requests = [request.body for request in calls(llm)], []
    llm.respond = model(RIGHT)
    for _ in range(2):
        civi("diagnose", "--retry-control")
    retries = [request.body for request in calls(llm) if not has_source(request)]
    assert len(retries) == 5 and all(body in first for body in retries)
    assert scores(Run.objects.get(condition="agentic", parent__isnull=False)) == [True] * 5
    assert split(civi) == {"search_bypass": 5}


def test_a_correction_moves_an_answer_into_or_out_of_the_split(civi, release, llm, exa, researcher):
    llm.respond = fake.script(reply(RIGHT), reply(WRONG))
    civi(*AGENTIC)
    llm.respond = model()
    civi("diagnose")
    run = Run.objects.get(parent=None)
    right, wrong = run.answers.get(correct=True), run.answers.filter(correct=False).first()
    check_reading(answer=wrong, letters="CH", by=researcher)
    assert split(civi) == {"search_bypass": 4}
    check_reading(answer=right, letters="C", by=researcher)
    assert split(civi) == {"search_bypass": 4, "undiagnosed": 1}
    civi("diagnose")
    assert split(civi) == {"search_bypass": 5}
    check_reading(answer=Diagnosis.objects.get(answer=right).injected, letters="", by=researcher)
    assert split(civi) == {"search_bypass": 4, "comprehension": 1}
    assert Run.objects.get(parent=None).scores_version == run.scores_version + 3


def test_an_imported_run_is_diagnosed_but_gets_no_retry_control(civi, release, llm, researcher):
    run = Run.objects.create(release=release, model=MODEL, condition="agentic", imported=True, fingerprint="imported")
    for question in release.questions.all():
        answer = Answer.objects.create(
            run=run, question=question, searched=True, extractor_letters="A", letters="A", correct=False
        )
        Trace.objects.create(answer=answer, reply=RIGHT, packed=pack({"retrieved": [question.page.url]}))
    Run.objects.create(release=release, parent=run, condition="injection", imported=True, extractor="theirs")
    llm.respond = model()
    civi("diagnose", "--retry-control")
    assert split(civi) == {"grounding": 6} and len(calls(llm)) == 6
    assert set(Diagnosis.objects.values_list("evidence_shown", flat=True)) == {None}
    check_reading(answer=answer, letters="CH", by=researcher)
    assert split(civi) == {"grounding": 5}
    assert "keep their own letters" in failure(civi, "rescore")


def test_diagnosing_needs_an_agentic_run_of_the_model(civi, release, llm, exa):
    civi(*CLOSED_BOOK)
    assert "no agentic run" in failure(civi, "diagnose")
    civi(*AGENTIC)
    assert f"It has agentic runs of {MODEL}" in failure(civi, "diagnose", "--model", "other")
