import pytest
from django.test import Client

from civi.participants import add_participants, give_consent
from evaluation.baseline import answering
from evaluation.baseline.arranging import create_baseline
from tests import factories


@pytest.fixture
def release(study):
    """Six questions, two at each level, whose answer is C and H."""
    return factories.make_release(study)


@pytest.fixture
def baseline(release):
    return create_baseline(release=release, name="Pilot", size=6, by=None)


@pytest.fixture
def desk(researcher):
    return factories.client_for(researcher)


@pytest.fixture
def invite(baseline):
    """Returns the participant and their secret."""
    return lambda name="P1", to=None: add_participants(baseline=to or baseline, pseudonyms=[name], by=None).popitem()


@pytest.fixture
def sit(invite):
    """Somebody consents and gives these answers, in the order of the questions' ids. Six answers finish."""

    def take(name, answers, *, seconds=None, to=None):
        person, person.token = invite(name, to)
        give_consent(participant=person, version=person.baseline.briefings.latest().version)
        answering.move_to(person, 1)
        for question, letters in zip(sorted(person.order), answers, strict=False):
            position = person.order.index(question) + 1
            answering.save_response(participant=person, position=position, edit=answering.Edit(letters))
        person.responses.update(seconds=seconds)
        if len(answers) == len(person.order):
            answering.finish(participant=person)
        return person

    return take


@pytest.fixture
def device():
    """A browser without scripts that has opened the link with this secret."""

    def open_link(token, client=None):
        client = client or Client()
        client.base = client.post("/take-part/", {"link": f"http://testserver/take-part/#{token}"}).url
        return client

    return open_link
