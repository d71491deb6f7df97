"""The judging workbench, through `civi serve` and a real browser, at the paper's size and at ten times that."""

from benchmarks import harness  # isort: skip

import random
from functools import partial
from statistics import median

from django.db import transaction
from django.utils import timezone

from benchmarks.workbench import judge
from civi.models import Member
from civi.strata import PAPER_COUNTRIES, PAPER_DIVISIONS, Level
from curation.extraction import from_text
from curation.models import Page, Snapshot
from curation.places import PlaceNames, Places
from tests.factories import make_member, make_study
from validation.judging.assigning import sync_assignments
from validation.judging.queue import shares_of
from validation.models import CRITERIA, Question, Verdict

QUESTIONS, PAGES = 4_354, 576
PRESSES = 55
WORDS = ["permit", "fee", "resident", "apply", "office", "days", "notice", "the", "renew", "eligible", "of", "proof"]


@transaction.atomic
def build(scale: int) -> list[Member]:
    """A study with the paper's grid and pages of 1,000 words. Returns its two validators."""
    study, chance = make_study(), random.Random(0)
    places = Places(study)
    homes = [
        (places.cell(names, division), places.institution(names))
        for country in PAPER_COUNTRIES
        for level in Level
        for names in [PlaceNames(country, level, state="North", city="Port")]
        for division in PAPER_DIVISIONS
    ]
    texts = [
        from_text(
            "\n".join(" ".join(chance.choices(WORDS, k=20)).capitalize() + "." for _ in range(50)), title="Permits"
        )
        for _ in range(20)
    ]
    pages = Page.objects.bulk_create(
        Page(study=study, cell=cell, institution=body, url=f"https://example.org/{n}", key=str(n), title=f"Permit {n}")
        for n in range(PAGES * scale)
        for cell, body in [homes[n % len(homes)]]
    )
    snapshots = Snapshot.objects.bulk_create(
        Snapshot(page=page, version=1, method="text", words=1_000, text=text.text, structure=text.structure)
        for page in pages
        for text in [chance.choice(texts)]
    )
    Question.objects.bulk_create(
        Question(
            study=study,
            cell=snapshot.page.cell,
            jurisdiction=snapshot.page.institution.jurisdiction,
            institution=snapshot.page.institution,
            page=snapshot.page,
            snapshot=snapshot,
            code=f"q{n}",
            origin=Question.Origin.IMPORTED,
            stem=" ".join(chance.choices(WORDS, k=22)) + "?",
            options=[" ".join(chance.choices(WORDS, k=9)) for _ in range(8)],
            answer="CH",
            quotes=chance.sample(snapshot.text.split("\n"), 2),
        )
        for n in range(QUESTIONS * scale)
        for snapshot in [snapshots[n % len(snapshots)]]
    )
    return [make_member(study, "validator") for _ in range(2)]


@transaction.atomic
def skip_ahead(validators: list[Member], number: int) -> None:
    """Both validators have handed in whole cells, until they are past `number` questions."""
    study, now, cells = validators[0].study, timezone.now(), []
    for share in shares_of(validators[0]):
        if number > 0:
            cells.append(share.cell_id)
            number -= share.assigned
    Verdict.objects.filter(validator__in=validators).delete()
    Verdict.objects.bulk_create(
        Verdict(
            question_id=question,
            validator_id=validator.pk,
            seat=seat,
            seconds=20,
            handed_in_at=now,
            **dict.fromkeys(CRITERIA, question % (20 * seat) != 0),
        )
        for question in study.questions.filter(cell__in=cells).order_by("cell", "page").values_list("pk", flat=True)
        for seat, validator in enumerate(validators, 1)
    )
    sync_assignments(study, regardless=True)


def measure(where: str, validator: Member, server: harness.Server) -> None:
    print(f"\n{where}, from question {validator.verdicts.count() + 1:,}")
    judge(validator, server, lambda timed: timed < PRESSES)


def main() -> None:
    with harness.serving() as server:
        for scale in (1, 10):
            validators, where = build(scale), f"{QUESTIONS * scale:,} questions"
            study = validators[0].study
            dealing = harness.milliseconds(partial(sync_assignments, study, regardless=True))
            measure(where, validators[0], server)
            skip_ahead(validators, 4_000 * scale)
            measure(where, validators[0], server)
            harness.show("Assigning all questions, once", dealing[0], "ms")
            session = harness.session_of(validators[0])
            for route in ("judging:queue", "judging:agreement", "judging:disagreements"):
                load = partial(harness.get, server.connect(), study.url(route), session)
                harness.show(f"Page {route}, median", median(harness.milliseconds(load, 3)), "ms")


if __name__ == "__main__":
    main()
