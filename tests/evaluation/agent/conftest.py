from contextlib import closing

import pytest

from civi.clients.llm import ChatClient, Provider
from civi.clients.search import ExaSearch
from tests.standins.services import Exa, OpenRouter


@pytest.fixture
def llm():
    with OpenRouter() as server:
        yield server


@pytest.fixture
def exa():
    with Exa() as server:
        yield server


@pytest.fixture
def chat(llm):
    with closing(ChatClient(Provider("OpenRouter", llm.url, "key", openrouter=True))) as client:
        yield client


@pytest.fixture
def search(exa):
    with closing(ExaSearch("key", exa.url)) as client:
        yield client
