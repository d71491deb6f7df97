import re

import pytest

from civi.errors import Refused
from civi.models import AuditEvent
from evaluation.models import Answer, ReadingCheck
from evaluation.running.auditing import check_reading, draw_audit, queues_of
from tests import factories
from tests.browser import assert_accessible
from tests.evaluation.running.scenes import EXTRACTOR, RIGHT, WRONG
from tests.evaluation.running.steps import evaluate
from tests.standins.services import reply
from validation.releases.freezing import freeze_release

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def answers(release, llm):
    """In question order: three read alike, one on which the rules abstain, one read two ways, one more alike."""
    stems = [question.stem for question in release.questions.order_by("pk")]
    replies = [RIGHT, RIGHT, RIGHT, f"{MARKUP} Hmm, tricky.", WRONG, RIGHT]

    def respond(request):
        if request.body["model"] == EXTRACTOR:
            return reply("C, H")
        return reply(next(text for stem, text in zip(stems, replies, strict=True) if stem in request.prompt))

    llm.respond = respond
    return list(evaluate(release, extractor=EXTRACTOR)[1][0].answers.order_by("question"))


def test_disagreements_come_first_then_abstentions_and_the_sample_is_seeded(release, answers):
    audits = [draw_audit(release=release, size=size, seed=seed, by=None) for size, seed in [(4, 0), (4, 0), (100, 0)]]
    assert audits[0].doubtful == [answers[4].pk, answers[3].pk]
    assert audits[0].sample == audits[1].sample == audits[2].sample[:4] and len(audits[2].sample) == 6
    assert len({tuple(draw_audit(release=release, seed=seed, by=None).sample) for seed in range(5)}) > 1


def test_a_check_is_logged_once_and_can_be_changed(answers, researcher):
    answer = answers[0]
    for letters in ("HA", "AH", "CH"):
        check_reading(answer=answer, letters=letters, by=researcher)
    assert list(answer.checks.order_by("pk").values_list("machine_letters", "letters")) == [("CH", "AH"), ("CH", "CH")]
    logged = AuditEvent.objects.filter(action="reading.corrected", actor=researcher).order_by("pk")
    assert [event.summary.partition(" from ")[2] for event in logged] == ["C, H to A, H", "A, H to C, H"]
    answer.refresh_from_db()
    assert (answer.corrected_letters, answer.correct) == (None, True)
    with pytest.raises(Refused, match="own options"):
        check_reading(answer=answer, letters="Z", by=researcher)


def test_the_samples_share_counts_a_reply_only_in_its_turn(release, answers, researcher):
    audit = draw_audit(release=release, size=3, by=None)
    first, second, third = (Answer.objects.get(pk=pk) for pk in audit.sample)
    check_reading(answer=third, letters="B", by=researcher)
    assert queues_of(audit)["sample"].share_confirmed is None
    for answer in (first, second):
        check_reading(answer=answer, letters="CH", by=researcher)
    assert queues_of(audit)["sample"].share_confirmed == pytest.approx(2 / 3)


def test_the_page_is_the_same_whatever_the_gold_answer(study, llm, researcher):
    page = factories.make_page(study)
    for gold in ("A", "CH"):
        factories.make_question(page, stem="Which?", answer=gold, validated_elsewhere=True)
    _, (run,) = evaluate(freeze_release(study=study, name="v1", by=None))
    assert set(run.answers.values_list("correct", flat=True)) == {True, False}
    client = factories.client_for(researcher)
    pages = [client.get(study.url("running:audit-reply", answer.pk)).text for answer in run.answers.all()]
    assert len({re.sub(r'Reply \d+|value="\w{64}"', "", page) for page in pages}) == 1


def test_a_researcher_audits_by_keyboard(transactional_db, study, answers, researcher, open_page):
    page = open_page(researcher)
    page.goto(study.url("running:audit"))
    page.get_by_label("Replies in the sample").fill("6")
    page.get_by_role("button", name="Draw").click()
    page.get_by_role("link", name="Check the doubtful replies").click()
    page.wait_for_url("**list=doubtful")
    assert_accessible(page)

    def press(*keys):
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    press("c", "h", "a", "Enter")
    assert MARKUP in page.locator("#reply").inner_text()
    press("p")
    assert page.locator("input[name=letters]:checked").evaluate_all("boxes => boxes.map(box => box.value)") == ["A"]
    press("Enter")
    press("n", "Enter")
    for _ in range(4):
        assert "list=sample" in page.url
        press("Enter")
    assert page.locator(".figure").all_inner_texts() == ["0.0% confirmed", "66.7% confirmed"]
    assert_accessible(page)
    assert ReadingCheck.objects.count() == 6
    assert list(Answer.objects.order_by("question").values_list("letters", flat=True))[3:5] == ["", "A"]
