"""What validators do, through the product's own actions and routes."""

from playwright.sync_api import expect

from validation.judging.assigning import sync_assignments
from validation.judging.queue import unjudged
from validation.judging.verdicts import give_verdict, hand_in
from validation.models import Assignment, Question

SCRIPT = {"Accept": "application/json"}


def queue_of(validator):
    sync_assignments(validator.study)
    return list(Question.objects.filter(assignments__share__validator=validator).order_by("page", "pk"))


def judge(validator, question, *flags, note="", seconds=0):
    sync_assignments(validator.study)
    version = Assignment.objects.get(question=question, share__validator=validator).version
    give_verdict(validator=validator, question_id=question.pk, version=version, flags=flags, note=note, seconds=seconds)


def finish(validator):
    """Accepts whatever is left, and hands everything in."""
    sync_assignments(validator.study)
    for share in validator.shares.all():
        for assignment in unjudged(validator.pk, share.pk):
            judge(validator, assignment.question)
        hand_in(validator=validator, cell=share.cell)


def url_of(question):
    return question.study.url("judging:question", question.pk)


def post(client, validator, question, action="save", version=0, showing="", **fields):
    data = {"action": action, "validator": validator.pk, "version": version} | fields
    return client.post(f"{url_of(question)}?showing={showing}", data, headers=SCRIPT)


def on(page, question):
    expect(page.locator("#stem")).to_have_text(question.stem, timeout=15_000)
    expect(page.locator("#stem")).to_be_focused(timeout=15_000)
    assert page.url.endswith(url_of(question))


def saved(validator):
    verdicts = validator.verdicts.order_by("question__page", "question")
    return [(verdict.question, verdict.flags, verdict.note) for verdict in verdicts]
