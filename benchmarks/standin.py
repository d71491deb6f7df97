"""The loopback model, search engine and endpoint that benchmarks answer against. A model searches once."""

import multiprocessing
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from tests.standins.services import Exa, OpenRouter, Request, page, reply, results, searches
from tests.standins.systems import JsonApi

_WORDS = [
    "".join(random.Random(number).choices("etaoinshrdlucmfwyp", k=2 + number % 8)) for number in range(3000)
]  # fmt: skip


def prose(seed: int, words: int) -> str:
    """Made-up words in Zipf's proportions, so that it compresses about as English does."""
    return " ".join(random.Random(seed).choices(_WORDS, [1 / rank for rank in range(1, 3001)], k=words))


def _serve(pipe: Connection, latency: float) -> None:
    pages = [page(f"https://www.canada.ca/services/{number}", prose(number, 800)[:4000]) for number in range(200)]
    answer = f"{prose(0, 90)}\n\nSource: https://www.canada.ca/services/1\n\nAnswer: C, H"

    def model(request: Request) -> dict:
        time.sleep(latency)
        return searches("parking permit") if request.may_search and not request.tool_replies else reply(answer)

    def search(request: Request) -> dict:
        return results(*random.sample(pages, request.body["numResults"]))

    def endpoint(request: Request) -> dict:
        time.sleep(latency)
        return {"reply": answer, "retrieved": [one["url"] for one in random.sample(pages, 5)], "cost": 0.001}

    with (
        OpenRouter(model, record=False) as llm,
        Exa(search, record=False) as exa,
        JsonApi(endpoint, record=False) as bot,
    ):
        pipe.send((llm.url, exa.url, bot.url))
        pipe.recv()


@contextmanager
def services(latency: float) -> Iterator[dict[str, str]]:
    """Runs them in a process of their own, and gives the environment that points CIVI at them."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(theirs, latency), daemon=True)
    process.start()
    llm_url, exa_url, bot_url = ours.recv()
    try:
        yield {
            "CIVI_LLM_BASE_URL": llm_url,
            "CIVI_LLM_API_KEY": "stand-in",
            "EXA_BASE_URL": exa_url,
            "EXA_API_KEY": "stand-in",
            "CIVI_AGENT_STAND_IN": bot_url,
            "CIVI_SEARCH_RATE": "0",
        }
    finally:
        ours.send(None)
        process.join()
