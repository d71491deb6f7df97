import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests import factories
from tests.evaluation import open_study
from tests.made_up_answers import make_questions, make_run, make_subset
from validation.releases.freezing import freeze_release


@pytest.fixture
def compare(civi):
    """Gives the status, the output and the message."""

    def run(*arguments):
        output = io.StringIO()
        try:
            call_command("compare", *map(str, arguments), stdout=output)
        except CommandError as error:
            return error.returncode, output.getvalue(), str(error)
        return 0, output.getvalue(), ""

    return run


@pytest.fixture
def release(study):
    return make_questions(study, 10, per_page=1)


def revise(question, **changes):
    same = {name: getattr(question, name) for name in ("code", "stem", "options", "answer")}
    factories.make_question(question.page, revision=2, revises=question, validated_elsewhere=True, **same | changes)


def test_the_gate_fails_only_past_its_limit_and_lists_what_flipped(compare, release):
    a = make_run(release, "bot", "++++++++ww", label="nov")
    b = make_run(release, "bot", "wwww+++++w", label="dec")
    status, text, _ = compare("nov", "dec")
    assert status == 0 and "from 80.0% to 50.0% on 10 common questions: −30.0 points" in text
    assert compare("nov", "dec", "--fail-on-drop", "30")[0] == 0
    assert compare("dec", "nov", "--fail-on-drop", "0")[0] == 0
    status, text, message = compare(a.pk, b.pk, "--fail-on-drop", "29.9", "--format", "json")
    (pair,) = json.loads(text)["comparisons"]
    assert (status, json.loads(text)["status"]) == (1, 1) and "30.0 points behind" in message
    assert [(flip["id"][-1], flip["b_correct"]) for flip in pair["flipped"]] == [
        *[(number, False) for number in "0123"],
        ("8", True),
    ]
    # Ten pages with one question each: the paired t interval of four −1s, a +1 and five 0s.
    assert pair["difference_ci"] == pytest.approx([-0.3 - 0.4828, -0.3 + 0.4828], abs=1e-3)


def test_an_incomplete_run_or_a_mistake_is_never_a_pass_nor_a_drop(compare, release):
    make_run(release, "bot", "+" * 10, label="a")
    make_run(release, "bot", "wwwwwwwww.", label="unscored")
    make_run(release, "bot", "+" * 8, label="eight", subset=make_subset(release, range(8), "eight"))
    make_run(release, "bot", "+" * 7, label="seven", subset=make_subset(release, range(7), "seven"))
    make_run(release, "bot", "", label="empty")
    statuses = {b: compare("a", b, "--fail-on-drop", 5)[0] for b in ("unscored", "eight", "seven", "typo", "9" * 30)}
    assert statuses == {"unscored": 2, "eight": 0, "seven": 2, "typo": 2, "9" * 30: 2}
    assert compare("a", "unscored")[0] == compare("empty", "a")[0] == compare("a", "a", "--fail-on-drop", "nan")[0] == 2
    assert compare("unscored", "a")[0] == 0


def test_across_releases_only_unchanged_questions_count_in_the_command_and_on_the_screen(compare, release, lead):
    a = make_run(release, "bot", "++++++++ww", label="nov")
    first, second, *_ = release.questions.order_by("pk")
    revise(first, answer="A")
    revise(second)
    # The two revisions come last in the new release.
    b = make_run(freeze_release(study=lead.study, name="v2", by=None), "bot", "+++++++www", label="dec")
    (pair,) = json.loads(compare("nov", "dec", "--format", "json")[1])["comparisons"]
    assert (pair["common"], pair["shared"], pair["difference"]) == (9, 0.9, 0)
    assert [(flip["id"], flip["b_correct"]) for flip in pair["flipped"]] == [("v1-00001", False), ("v1-00008", True)]
    for query in {"first": a.pk, "second": b.pk}, {"first": b.pk, "second": a.pk}, {}:
        page = factories.client_for(lead).get(lead.study.url("dashboards:compare"), query)
        overall, flips = page.context["exhibits"]
        assert "On 9 common questions" in overall.finding and "Left out: 1 of the 10" in " ".join(overall.warnings)
        assert {row[0].text for row in flips.rows} == {"v1-00001", "v1-00008"}


def test_a_label_with_several_systems_pairs_each_with_itself(compare, release):
    for label, outcomes in ("1", ["+" * 10, "w" * 10]), ("2", ["w" * 10, "+" * 10]):
        for model, own in zip(["one", "two"], outcomes, strict=True):
            make_run(release, model, own, label=label)
    status, text, _ = compare("1", "2", "--fail-on-drop", 5, "--format", "json")
    assert (status, [pair["difference"] for pair in json.loads(text)["comparisons"]]) == (1, [-1, 1])
    assert compare("1", "2", "--fail-on-drop", 5, "--model", "two")[0] == 0


def test_each_form_is_gated_by_itself(civi, compare, study, llm):
    open_study.make_mixed_release(study)
    llm.respond = open_study.respond
    evaluate = ["evaluate", "--model", open_study.MODEL, "--condition", "closed-book", "--judge", open_study.JUDGE]
    civi(*evaluate, "--label", "a")
    civi(*evaluate, "--label", "choice", "--form", "choice")
    llm.respond = lambda request: (
        open_study.graded("wrong") if open_study.is_judging(request) else open_study.respond(request)
    )
    civi(*evaluate, "--label", "b")
    status, text, _ = compare("a", "b", "--fail-on-drop", 20, "--format", "json")
    assert {pair["form"]: pair["difference"] for pair in json.loads(text)["comparisons"]} == {
        "choice": 0,
        "open": -0.25,
    }
    assert status == 1 and f"Judged by {open_study.JUDGE}" in compare("a", "b")[1]
    assert (compare("a", "choice")[0], compare("a", "choice", "--form", "choice")[0]) == (2, 0)
