"""Small made-up studies, built with the product's own actions wherever there is one."""

import itertools
from contextlib import nullcontext
from unittest.mock import patch

from django.test import Client
from django.utils import timezone

from civi.accounts import create_person, create_token
from civi.members import add_member
from civi.strata import PAPER_COUNTRIES, PAPER_DIVISIONS, Level
from civi.studies import create_study
from curation.extraction import from_text
from curation.models import Page, Snapshot
from curation.models.pages import address_key
from curation.places import PlaceNames, Places
from curation.snapshots import store_snapshot
from validation.models import CRITERIA, Question, Verdict
from validation.releases.freezing import freeze_release

PASSWORD = "correct horse battery"
QUOTE = "The permit costs $50 and lasts two years."
TEXT = f"Parking permits\nResidents may apply online or by post.\n{QUOTE}\nVisitors need a day pass."
OPTIONS = ["$10", "$20", "$50", "$75", "$90", "$120", "$150", "It lasts two years"]
PLACES = {
    "federal": PlaceNames("Canada", Level.FEDERAL),
    "state": PlaceNames("Canada", Level.STATE, state="Ontario"),
    "local": PlaceNames("Canada", Level.LOCAL, state="Ontario", city="Toronto", institution="City of Toronto"),
}
HOSTS = {"federal": "www.canada.ca", "state": "www.ontario.ca", "local": "www.toronto.ca"}

_numbers = itertools.count(1)


def make_study(name=None, **fields):
    defaults = {"divisions": PAPER_DIVISIONS, "countries": PAPER_COUNTRIES}
    return create_study(name=name or f"Study {next(_numbers)}", **defaults | fields)


def make_member(study, *roles, name=None):
    username = f"{roles[0]}{next(_numbers)}"
    person = create_person(username=username, name=name or username.capitalize(), password=PASSWORD)
    return add_member(study=study, person=person, roles=roles)


def client_for(member):
    client = Client()
    client.force_login(member.person, "django.contrib.auth.backends.ModelBackend")
    return client


def client_with_token(member):
    """Signed in for pages, and with a token for the API."""
    client = client_for(member)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(person=member.person, name='Tests')}"
    return client


def make_page(study, *, level="local", place=None, division="04", url=None, text=TEXT, **fields):
    """`text=None` leaves it without a snapshot."""
    places, names = Places(study), place or PLACES[level]
    url = url or f"https://{HOSTS[names.level]}/services/{next(_numbers)}"
    page = Page.objects.create(
        study=study,
        cell=places.cell(names, division),
        institution=places.institution(names),
        url=url,
        key=address_key(url),
        **{"title": "Parking permits", "status": Page.Status.SELECTED} | fields,
    )
    if text is not None:
        # Pages with the usual text would all be duplicates, and finding that out is slow.
        with patch("curation.snapshots.find_duplicates") if text is TEXT else nullcontext():
            store_snapshot(page=page, extracted=from_text(text, title=page.title), method=Snapshot.Method.TEXT)
    return page


def make_question(page, **fields):
    question = unsaved_question(page, **fields)
    question.save()
    return question


def unsaved_question(page, **fields):
    number = next(_numbers)
    defaults = {
        "code": f"q{number:05}",
        "origin": Question.Origin.IMPORTED,
        "stem": f"What holds for parking permit number {number}? (Select all that apply)",
        "options": OPTIONS,
        "answer": "CH",
        "quotes": [QUOTE],
        "snapshot": page.snapshot,
        "quotes_found": True if page.snapshot else None,
    }
    return Question(
        study=page.study,
        cell=page.cell,
        jurisdiction=page.institution.jurisdiction,
        institution=page.institution,
        page=page,
        **defaults | fields,
    )


def make_verdict(question, validator, *, flags=(), handed_in=True, **fields):
    return Verdict.objects.create(
        question=question,
        validator=validator,
        handed_in_at=timezone.now() if handed_in else None,
        **{"seat": question.verdicts.count() + 1} | {name: name not in flags for name in CRITERIA} | fields,
    )


def make_release(study, *, per_level=2, name="v1"):
    """One page at each level, with `per_level` questions whose answer is C and H."""
    for level in PLACES:
        page = make_page(study, level=level)
        for _ in range(per_level):
            make_question(page, validated_elsewhere=True)
    return freeze_release(study=study, name=name, by=None)
