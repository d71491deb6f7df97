"""The benchmark of office cases in Inspect AI. It runs under Inspect's own Python, with `inspect-ai` and `openai`."""

import json
import os
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import bash

cases, at_once, log_dir, files = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], json.loads(sys.argv[4])
[log] = eval(
    Task(
        dataset=[Sample(input=f"Work case {number}.", target="1250", files=files) for number in range(cases)],
        solver=[use_tools(bash()), generate()],
        scorer=includes(),
        sandbox="local",
    ),
    model="openai-api/standin/vendor/model",
    model_base_url=os.environ["CIVI_LLM_BASE_URL"],
    model_args={"api_key": "stand-in"},
    max_connections=at_once,
    max_samples=at_once,
    max_subprocesses=at_once,
    log_dir=log_dir,
    log_realtime=False,
    display="none",
)
assert log.results and log.results.completed_samples == cases, log.error
assert log.results.scores[0].metrics["accuracy"].value == 1
