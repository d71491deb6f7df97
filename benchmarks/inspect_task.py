"""The evaluation benchmark's job in Inspect AI. It runs under Inspect's own Python, with `inspect-ai` and `openai`."""

import os
import sys

import httpx
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import Tool, tool

client = httpx.AsyncClient(base_url=os.environ["EXA_BASE_URL"])


@tool
def search_web() -> Tool:
    async def execute(query: str) -> str:
        """Search the web.

        Args:
            query: What to search for.
        """
        found = (await client.post("/search", json={"query": query, "numResults": 5})).json()["results"]
        return "\n\n".join(f"{page['url']}\n{page['text']}" for page in found)

    return execute


questions, in_flight, log_dir = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
[log] = eval(
    Task(
        dataset=[Sample(input=f"What holds for parking permit {n}?", target="Answer: C, H") for n in range(questions)],
        solver=[use_tools(search_web()), generate()],
        scorer=includes(),
    ),
    model="openai-api/standin/vendor/model",
    model_base_url=os.environ["CIVI_LLM_BASE_URL"],
    model_args={"api_key": "stand-in"},
    max_connections=in_flight,
    max_samples=in_flight,
    log_dir=log_dir,
    log_realtime=False,
    display="none",
)
assert log.results and log.results.completed_samples == questions, log.error
assert log.results.scores[0].metrics["accuracy"].value == 1
