"""Made-up releases and runs of any size, written straight into the database."""

import functools
import itertools
import json
from dataclasses import asdict

from django.db import connection
from django.utils import timezone

from civi.packing import pack
from civi.strata import PAPER_DIVISIONS, Level
from curation.places import PlaceNames
from evaluation.agent.settings import Settings
from evaluation.arise import page_digests
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.models import Answer, Diagnosis, Run, Subset, Trace
from tests.factories import make_page, unsaved_question
from validation.models import Question
from validation.releases.freezing import freeze_release

PLACES = {
    "www.canada.ca": PlaceNames("Canada", Level.FEDERAL),
    "www.ontario.ca": PlaceNames("Canada", Level.STATE, state="Ontario"),
    "www.toronto.ca": PlaceNames("Canada", Level.LOCAL, state="Ontario", city="Toronto"),
    "www.servicesaustralia.gov.au": PlaceNames("Australia", Level.FEDERAL),
    "www.qld.gov.au": PlaceNames("Australia", Level.STATE, state="Queensland"),
    "www.brisbane.qld.gov.au": PlaceNames("Australia", Level.LOCAL, state="Queensland", city="Brisbane"),
    "www.irs.gov": PlaceNames("United States", Level.FEDERAL),
    "www.texas.gov": PlaceNames("United States", Level.STATE, state="Texas"),
    "www.austintexas.gov": PlaceNames("United States", Level.LOCAL, state="Texas", city="Austin"),
}
LEGEND = """One character for each question:
    +  right, with a search      =  right, without one     .  unscored
    B  search bypass             R  retrieval              G  grounding      C  comprehension
    w  wrong, with a search      n  wrong, without one     0  no selection   ?  unread
A search finds the question's page in +, G and C, and misses it in R and w.
"""
_LETTERS = {"+": "CH", "=": "CH", "0": "", "?": None}
_fingerprints = itertools.count()


def make_questions(study, size, *, per_page=7, name="v1", languages=("",)):
    """A release whose pages go round the nine places and then the four functions. Every gold answer is C and H."""
    cells, questions = itertools.cycle(itertools.product(PAPER_DIVISIONS, PLACES)), []
    for number in range(size):
        if number % per_page == 0:
            division, host = next(cells)
            page = make_page(study, place=PLACES[host], division=division, url=f"https://{host}/{name}/{number}")
        stem = f"What holds for parking permit number {number}? (Select all that apply)"
        fields = {"code": f"{name}-{number:05}", "stem": stem, "language": languages[number % len(languages)]}
        questions.append(unsaved_question(page, validated_elsewhere=True, **fields))
    Question.objects.bulk_create(questions)
    return freeze_release(study=study, name=name, by=None)


def ids_in(questions):
    return list(questions.order_by("pk").values_list("pk", flat=True))


def make_subset(release, places, name="some"):
    ids = ids_in(release.questions)
    subset = Subset.objects.create(release=release, name=name, size=len(places), seed=0)
    subset.questions.set([ids[place] for place in places])
    return subset


def make_run(release, model, outcomes, *, condition="agentic", answers=None, **fields):
    """`outcomes` follows LEGEND, and `answers` goes to `add_answers`."""
    defaults = {
        "settings": {} if fields.get("imported") else asdict(Settings()),
        "search": "exa" if condition in ("agentic", "rag") and not fields.get("imported") else "",
        "prompt_version": "1",
        "fingerprint": next(_fingerprints),
    }
    run = Run.objects.create(release=release, model=model, condition=condition, **defaults | fields)
    add_answers(run, outcomes, **answers or {})
    return run


def add_answers(run, outcomes, *, cited=lambda place: [], reply="Answer: C, H", **columns):
    """`reply` is a text, or a function from a question's place to one. With none, the answers get no traces."""
    questions = ids_in(run.questions())
    given = {pk: (at, mark) for at, (pk, mark) in enumerate(zip(questions, outcomes, strict=False)) if mark != "."}
    pages = dict(run.questions().values_list("pk", "page__url"))
    _insert(
        Answer,
        {"run": run.pk, **columns},
        ["question", "searched", "letters", "correct", "cited", "retrieved_pages"],
        [
            (
                *(pk, mark in "+RGCw", _LETTERS.get(mark, "A"), mark in "+=", json.dumps(cited(place))),
                _retrieved(pages[pk] if mark in "+GC" else "https://elsewhere.example/") if mark in "+RGCw" else b"",
            )
            for pk, (place, mark) in given.items()
        ],
    )
    answers = {question: pk for question, pk in run.answers.values_list("question", "pk") if question in given}
    replies = [(pk, reply(given[question][0]) if callable(reply) else reply) for question, pk in answers.items()]
    _insert(Trace, {"packed": pack({"retrieved": []})}, ["answer", "reply"], replies if reply else [])
    diagnose(run, "".join(mark if mark in "BRGC" else "." for mark in outcomes), reply=reply)


@functools.cache
def _retrieved(url):
    return page_digests([*(f"https://other.example/{number}" for number in range(7)), url])


def diagnose(run, modes, reply="Answer: C, H"):
    marks = {pk: mark for pk, mark in zip(ids_in(run.questions()), modes, strict=False) if mark != "."}
    if not marks:
        return
    injection = run.children.filter(condition="injection").first() or make_run(
        run.release, run.model, "", condition="injection", parent=run, subset=run.subset
    )
    add_answers(injection, [{".": ".", "C": "n"}.get(mark, "=") for mark in modes], reply=reply)
    failed, injected = (dict(own.answers.values_list("question", "pk")) for own in (run, injection))
    rows = [(failed[pk], injected[pk], mark in "GC", mark == "G") for pk, mark in marks.items()]
    _insert(Diagnosis, {"gold_cited": False}, ["answer", "injected", "gold_retrieved", "evidence_shown"], rows)


def make_baseline(subset, *people):
    """Each person is a string with + for a right answer and any other character for a wrong one."""
    baseline = Baseline.objects.create(release=subset.release, subset=subset, name="People", imported=True)
    for number, outcomes in enumerate(people, 1):
        person = Participant.objects.create(baseline=baseline, pseudonym=f"P{number}", finished_at=timezone.now())
        Response.objects.bulk_create(
            Response(participant=person, question_id=pk, letters=_LETTERS.get(mark, "A"), handed_in=True)
            for pk, mark in zip(ids_in(subset.questions), outcomes, strict=True)
        )
    return baseline


def _insert(model, shared, names, rows):
    """Ten times as quick as `bulk_create`, which matters for a million answers."""
    others = [field for field in model._meta.fields if field.name not in (*names, "id")]
    same = [field.get_db_prep_save(shared.get(field.name, field.get_default()), connection) for field in others]
    columns = [field.column for field in (*map(model._meta.get_field, names), *others)]
    statement = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) VALUES ({', '.join(['%s'] * len(columns))})"
    with connection.cursor() as cursor:
        cursor.executemany(statement, [(*row, *same) for row in rows])
