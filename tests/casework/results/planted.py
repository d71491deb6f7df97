"""Runs with planted outcomes, and one that is really worked."""

from django.utils import timezone

from casework.grading.submitting import freeze_submission
from casework.models import Grade
from tests.casework.factories import FILES, REFERENCE, make_packet, release_cases
from tests.casework.running.scripted import bash, calls, finalize, in_turn
from tests.standins.services import reply

GRADES = {
    "P": ("passed", 1.0, True, True),
    "F": ("failed", 0.5, True, False),
    "I": ("incomplete", 0.0, False, False),
    "A": ("awaiting_review", None, True, None),
    "U": ("unscored", None, None, None),
}
THOUGHTS = ["a private thought", "some prose", "a tagged thought", "an extra argument"]


def release_of(study, families):
    """A case for each letter, which is its family. Those of family a are public, and have the function Pay."""
    packets = [
        make_packet(
            f"case-{at:02}", family=family, function="Pay" * (family == "a"), tags=("public",) * (family == "a")
        )
        for at, family in enumerate(families)
    ]
    return release_cases(study, packets)


def plant(release, model, statuses, **fields):
    """A letter of GRADES for each case in order, or "-" for one that is not attempted."""
    run = release.runs.create(model=model, kind="office", fingerprint=str(release.runs.count()), **fields)
    for case, letter in zip(release.cases.order_by("code"), statuses, strict=True):
        if letter != "-":
            status, score, decision, amount = GRADES[letter]
            attempt = run.attempts.create(case=case, finished_at=timezone.now(), cost=0.5, seconds=30, tool_calls=4)
            submission = freeze_submission(case=case, attempt=attempt, answer=REFERENCE)
            outcomes = [["decision", True, decision], ["amount", True, amount]]
            Grade.objects.create(submission=submission, status=status, score=score, outcomes=outcomes, checks_hash="h")
    return run


def work(civi, study, llm, packets=None):
    """vendor/model reads all but the credit, writes and edits a memo, and so hands in the wrong amount."""
    release = release_cases(study, packets or [make_packet(files=FILES, title="Pay invoice 17")])
    reading = calls("read", path="assignment.eml", thoughts=THOUGHTS[3])
    reading["choices"][0]["message"] |= {"reasoning": f"{THOUGHTS[0]} \ud800", "content": THOUGHTS[1]}
    llm.respond = in_turn(
        reading,
        bash(f"ls records/credit.txt; cd records; cat invoice.csv # <think>{THOUGHTS[2]}</think>"),
        calls("write", path="outbox/memo.txt", content="Invoice 17\nDraft <b>\n"),
        calls("edit", path="outbox/memo.txt", oldText="Draft", newText="Final"),
        finalize(decision="pay", amount=1500),
        reply("Done."),
    )
    civi("cases", "run", "--model", "vendor/model")
    return release
