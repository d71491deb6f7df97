import hashlib
from importlib import import_module
from types import SimpleNamespace

from django.apps import apps
from django.db import connection

from civi.frozen import drop_triggers
from civi.packing import pack
from curation.candidates.pool import add_candidates
from curation.models import Duplicate, Page
from curation.models.pages import address_key
from evaluation.arise import page_digests
from evaluation.models import Trace
from tests.factories import make_page, make_question, make_release


def test_pages_get_todays_keys_and_those_that_become_one_all_stay(study):
    old_keys = {"/fees;jsessionid=1": None, "/fees": None, "/app;jsessionid=2": None, "/app#/dogs": "/app"}
    pages = []
    for number, (path, old) in enumerate(old_keys.items()):
        pages.append(make_page(study, url=f"https://city.example/{number}", text=None))
        key = hashlib.sha256(f"city.example{old or path}".encode()).hexdigest()
        Page.objects.filter(pk=pages[-1].pk).update(url=f"https://city.example{path}", key=key)
    question = make_question(pages[1])
    migration = import_module("curation.migrations.0004_page_keys")
    migration.make_keys_again(apps, SimpleNamespace(connection=connection))
    first, second, app, dogs = study.pages.order_by("pk")
    assert all(page.key == address_key(page.url) and not page.final_key for page in (first, app, dogs))
    assert (second.final_key, second.questions.get()) == (first.key, question)
    assert set(Duplicate.objects.values_list("page", "other")) == {(first.pk, second.pk), (second.pk, first.pk)}
    assert not add_candidates(cell=first.cell, addresses=[second.url], fetch=False, by=None).pages


def test_answers_get_the_digests_of_todays_keys(study):
    release = make_release(study, per_level=1)
    run = release.runs.create(model="m", condition="agentic", fingerprint="m")
    answer = run.answers.create(
        question=release.questions.first(), searched=True, correct=False, retrieved_pages=b"old"
    )
    Trace.objects.create(answer=answer, reply="A", packed=pack({"retrieved": ["https://city.example/a;jsessionid=1"]}))
    connection.check_constraints()
    drop_triggers()
    migration = import_module("evaluation.migrations.0005_page_digests")
    migration.make_digests_again(apps, SimpleNamespace(connection=connection))
    assert bytes(run.answers.get().retrieved_pages) == page_digests(["https://city.example/a"])
