"""Generation's and releases' screens, freezing and the search for near-duplicates, at one and three times the paper."""

from benchmarks import harness  # isort: skip

import random
import statistics
from functools import partial

from django.utils import timezone

from benchmarks.studies import add_questions
from civi.models import Study
from tests import factories
from validation.duplicates import DuplicateIndex, Gist
from validation.models import CRITERIA, Verdict
from validation.releases.freezing import freeze_release

PAPER = 4354
TABS = ["funnel", "questions", "pages", "tells"]


def judge(study: Study) -> None:
    questions, now = list(study.questions.values_list("pk", flat=True)), timezone.now()
    for seat in (1, 2):
        validator = factories.make_member(study, "validator")
        Verdict.objects.bulk_create(
            Verdict(
                question_id=pk, validator=validator, seat=seat, handed_in_at=now, **dict.fromkeys(CRITERIA, pk % 17 > 0)
            )
            for pk in questions
        )


def find_duplicates(count: int) -> None:
    """All in one jurisdiction, with a few words far commoner than the rest."""
    rng, index = random.Random(0), DuplicateIndex()
    words = ["".join(rng.choices("bcdfghklmnpeou", k=6)) for _ in range(3000)]
    for number in range(count):
        stem, answer = (" ".join(words[int(3000 ** rng.random()) - 1] for _ in range(size)) for size in (12, 8))
        gist = Gist.of(1, number // 7, stem, [answer], "A")
        if not index.duplicate_of(gist):
            index.add(str(number), gist)


def main() -> None:
    for size in (PAPER, PAPER * 3):
        study = factories.make_study()
        add_questions(study, size, validated=False)
        judge(study)
        [taken] = harness.milliseconds(partial(freeze_release, study=study, name="v1", by=None))
        harness.show(f"{size:,} questions: freezing", taken, "ms")
        [taken] = harness.milliseconds(partial(find_duplicates, size))
        harness.show(f"{size:,} questions: near-duplicates, per question", taken / size, "ms")
        paths = {tab: study.url(f"generation:{tab}") for tab in TABS} | {
            "one question": study.url("generation:question", study.questions.latest("pk").pk),
            "releases": study.url("releases:list"),
            "one release": study.url("releases:release", study.releases.get().pk),
            "source checks": study.url("releases:sources"),
        }
        session = harness.session_of(factories.make_member(study, "lead"))
        with harness.serving() as server:
            for name, path in paths.items():
                times = harness.milliseconds(partial(harness.get, server.connect(), path, session), 5)
                harness.show(f"{size:,} questions: {name}, median", statistics.median(times), "ms")


if __name__ == "__main__":
    main()
