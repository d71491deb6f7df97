"""The whole pipeline from the command line, on the demo’s pages and on real ones."""

import json
from contextlib import nullcontext

import pytest
from django.core.management import CommandError

from curation.models import Page
from tests.sample_studies import on_each_sample, verdict, write_lines
from tests.standins.services import error, exa_error, page, reply, results, searches
from validation.models import Question
from validation.quotes import missing_quotes

pytestmark = on_each_sample

ALL_CONDITIONS = ["--condition", "agentic", "--condition", "closed-book", "--condition", "rag"]


def report(civi):
    data = json.loads(civi("report", "--format", "json"))
    return data, {run["condition"]: run for run in data["runs"]}


def test_fetched_pages_go_through_verdicts_release_three_conditions_and_arise(civi, sample, tmp_path):
    with sample.served_on_loopback(tmp_path) as files:
        civi("import", *reversed(files))
        failure = f"{sample.script_only_pages} of {sample.selected_pages} pages could not be fetched"
        with pytest.raises(CommandError, match=failure) if sample.script_only_pages else nullcontext():
            civi("snapshot")
    problems = Page.objects.filter(snapshot=None).values_list("problem", flat=True)
    assert list(problems) == ["needs-javascript"] * sample.script_only_pages
    quotes = [(quote, question.snapshot.text) for question in Question.objects.all() for quote in question.quotes]
    assert [missing_quotes([quote], text) for quote, text in quotes] == [[]] * sum(
        len(row["quotes"]) for row in sample.questions
    )

    with pytest.raises(CommandError, match="60 questions await"):
        civi("release", "v1")
    flagged = {"First": range(4), "Second": range(2, 5)}
    verdicts = [
        verdict(question, name, "concrete_consequence" if number in flagged[name] else "")
        for name in flagged
        for number, question in enumerate(sample.questions)
    ]
    civi("import", write_lines(tmp_path / "verdicts.jsonl", verdicts))
    civi("release", "v1")
    civi("evaluate", "--model", "builtin/searcher", "--search", "local", *ALL_CONDITIONS)
    civi("diagnose")

    data, runs = report(civi)
    chance = (56 * 57 + 4 * 3) / 60**2
    assert (data["questions"], data["validation"]["n"], data["validation"]["accepted"]) == (55, 60, 55)
    assert data["validation"]["raw_agreement"] == pytest.approx(57 / 60)
    assert data["validation"]["kappa"] == pytest.approx((57 / 60 - chance) / (1 - chance))
    assert [(run["scored"], run["unscored"]) for run in runs.values()] == [(55, 0)] * 3
    agentic = runs["agentic"]
    assert agentic["correct"] > runs["closed-book"]["correct"]
    assert (agentic["search_rate"], agentic["no_search_accuracy"], agentic["arise"]["undiagnosed"]) == (1, None, 0)
    assert sum(agentic["arise"].values()) == 55 - agentic["correct"]
    assert "builtin/searcher" in civi("report")


PLANTED = (
    ["right with search"] * 21
    + ["right unaided"] * 13
    + ["search_bypass"] * 11
    + ["retrieval"] * 7
    + ["grounding"] * 5
    + ["comprehension"] * 3
)


class PlantedModel:
    """Gives each question its planted outcome. It is right on 24 closed-book and 30 with RAG."""

    def __init__(self, sample):
        self.questions, self.federal_pages = sample.questions, sample.federal_pages
        self.injecting = False
        self.down_for = set()

    def number(self, text):
        return next(number for number, question in enumerate(self.questions) if question["question"] in text)

    def search(self, request):
        number = self.number(request.body["query"])
        if number in self.down_for:
            return exa_error(503)
        found = [page("https://forum.example/thread", "Hearsay.")]
        if PLANTED[number] == "grounding":
            # The same page under another spelling.
            found.append(page(self.questions[number]["source_url"].replace("https://", "http://") + "#fees", "Cut."))
        return results(*found)

    def answer(self, request):
        number = self.number(request.prompt)
        question, planted, cited = self.questions[number], PLANTED[number], ""
        if self.injecting:
            if number in self.down_for:
                return error(503)
            right = planted != "comprehension"
        elif "tools" not in request.body:
            right = number < (30 if "Hearsay." in request.prompt else 24)
        elif planted not in ("right unaided", "search_bypass") and not request.tool_replies:
            return searches(question["question"])
        else:
            right = planted.startswith("right")
            federal_page = self.federal_pages[question["country"]]
            cited = {
                "right with search": f"See [this]({question['source_url']}) and {federal_page}.",
                "retrieval": "See https://irs.gov.example.com/a.",
                "grounding": f"See <{question['source_url']}>, {question['source_url']}#x and https://forum.example/t.",
            }.get(planted, "")
        letters = question["answer"] if right else sorted(set("ABCDEFGH") - set(question["answer"]))[:1]
        return reply(f"{cited}\n\nAnswer: {', '.join(letters)}")


@pytest.fixture
def planted(civi, llm, exa, sample, tmp_path):
    model = PlantedModel(sample)
    llm.respond, exa.respond = model.answer, model.search
    civi("import", *sample.page_files, write_lines(tmp_path / "questions.jsonl", sample.questions), "--validated")
    civi("release", "v1")
    return model


def test_planted_outcomes_come_back_exactly_and_outages_are_never_wrong_answers(civi, planted):
    planted.down_for = {0, 45}
    with pytest.raises(CommandError, match="unscored"):
        civi("evaluate", "--model", "vendor/model", *ALL_CONDITIONS)
    agentic = report(civi)[1]["agentic"]
    assert (agentic["scored"], agentic["unscored"], agentic["accuracy"]) == (58, 2, 33 / 58)
    planted.down_for = set()
    civi("evaluate", "--model", "vendor/model", *ALL_CONDITIONS)

    planted.injecting, planted.down_for = True, {34}
    with pytest.raises(CommandError):
        civi("diagnose")
    arise = report(civi)[1]["agentic"]["arise"]
    assert (arise["undiagnosed"], arise["search_bypass"], arise["comprehension"]) == (1, 10, 3)
    planted.down_for = set()
    civi("diagnose")

    runs = report(civi)[1]
    assert {name: run["correct"] for name, run in runs.items()} == {"agentic": 34, "closed-book": 24, "rag": 30}
    agentic = runs["agentic"]
    assert (agentic["accuracy"], agentic["search_rate"]) == (34 / 60, 36 / 60)
    assert agentic["no_search_accuracy"] == 13 / 24
    assert agentic["delta_skip"] == pytest.approx(13 / 24 - 24 / 60)
    assert agentic["mean_ahr"] == pytest.approx((21 * 1 + 7 * 0 + 5 * 0.5) / 33)
    assert agentic["arise"] == {
        "search_bypass": 11, "retrieval": 7, "grounding": 5, "comprehension": 3, "undiagnosed": 0,
    }  # fmt: skip
    for level, counts in agentic["by_level"].items():
        at_level = [PLANTED[n] for n, question in enumerate(planted.questions) if question["level"] == level]
        assert (counts["scored"], counts["correct"]) == (len(at_level), sum("right" in kind for kind in at_level))
