"""The files of a bundle of cases. docs/case-results.md describes them."""

import re

KIND, FORMAT = "cases", 1
RULES = {"case figures": 1}
RELEASE, CASES, KEYS = "release.json", "cases.jsonl", "keys.jsonl"
RUNS, ATTEMPTS, REPORT, README = "runs.jsonl", "attempts.jsonl", "report.json", "README.md"
TOTALS = ("tool_calls", "prompt_tokens", "completion_tokens", "cost", "seconds")

_NUMBERED = re.compile(r"steps/\d+\.jsonl|blobs/[0-9a-f]{64}")


def steps_file(attempt_number: int) -> str:
    """Attempts are numbered by their lines in attempts.jsonl."""
    return f"steps/{attempt_number}.jsonl"


def may_hold(name: str) -> bool:
    return name in (RELEASE, CASES, KEYS, RUNS, ATTEMPTS, REPORT, README) or bool(_NUMBERED.fullmatch(name))
