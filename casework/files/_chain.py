"""Checking one attempt's steps, from its office's fingerprint to its frozen submission."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from casework.files._layout import TOTALS
from casework.packet_format.packet import OUTBOX
from casework.receipts import step_digest
from casework.running.steps import totals_of

_Json = dict[str, Any]


def chain_faults(links: list[_Json], attempt: _Json, case: _Json, run: _Json) -> list[str]:
    """Each is a clause. What the steps say is compared with the attempt only once they are known to be whole."""
    if faults := list(_broken_links(links, attempt, case["fingerprint"])):
        return faults
    return list(_disagreements([link["step"] for link in links], attempt, case, run))


def _broken_links(links: list[_Json], attempt: _Json, fingerprint: str) -> Iterator[str]:
    numbers = [link["number"] for link in links]
    digests = {-1: fingerprint} | {link["number"]: link["digest"] for link in links}
    last, expected = max(digests), attempt["steps"] - 1
    for before, after in pairwise(sorted(digests)):
        if after > before + 1:
            yield f"{_steps(before + 1, after - 1)} missing"
    yield from (f"step {number} is there {times} times" for number, times in Counter(numbers).items() if times > 1)
    yield from (f"step {a} is out of order: it stands before step {b}" for a, b in pairwise(numbers) if a > b)
    for link in links:
        number = link["number"]
        if number - 1 in digests and step_digest(digests[number - 1], number, link["step"]) != link["digest"]:
            before = f"step {number - 1}" if number else "the office’s fingerprint"
            yield f"step {number} was changed, or no longer follows {before}"
    if last < expected:
        yield f"its end is cut off: {_steps(last + 1, expected)} missing"
    elif last > expected:
        yield f"{_steps(expected + 1, last)} added after its end"
    elif links and digests[last] != attempt["last_digest"]:
        yield f"step {last} was changed, or one before it: its hash is not the one that the attempt names"


def _steps(first: int, last: int) -> str:
    return f"step {first} is" if first == last else f"steps {first} to {last} are"


def _disagreements(steps: list[_Json], attempt: _Json, case: _Json, run: _Json) -> Iterator[str]:
    submission, ends = attempt["submission"], [step for step in steps if step["type"] == "end"]
    if steps and (steps[0]["type"] != "start" or steps[0]["setup"]["model"] != run["model"]):
        yield "step 0 is not the start of this run’s model"
    elif steps and steps[0]["setup"]["settings"] | run["settings"] != steps[0]["setup"]["settings"]:
        yield "step 0 has other settings than this run"
    if any(("memory" in one.get("notes", ())) == (run["memory"] == "none") for one in steps if one["type"] == "tool"):
        yield "its steps were not made with this run’s memory"
    if not submission:
        yield from ["its steps end in a submission, which the attempt lacks"] if ends else []
        return
    if not ends or ends[0] is not steps[-1]:
        yield f"its end is cut off: step {len(steps)} is missing, which would lead to the submission"
        return
    end = steps[-1]
    handed_in = next((step["answer"] for step in steps if step["type"] == "tool" and "answer" in step), "")
    if (end["ending"], end["answer"], end["handed_in"]) != tuple(map(submission.get, ("ending", "answer", "files"))):
        yield f"the submission is not the one that step {len(steps) - 1} froze"
    elif end["answer"] != handed_in or (handed_in and not _was_called_with(steps, json.loads(handed_in))):
        yield "no step hands in the submission’s answer"
    files = case["files"] | dict(version for step in steps for version in file_versions(step))
    yield from (
        f"no step leaves the handed-in file {path} as it is"
        for path, sha256 in end["handed_in"].items()
        if files.get(OUTBOX + path) != sha256
    )
    totals = totals_of(steps)
    yield from (f"its {name} is not the total of its steps" for name in TOTALS if not same(totals[name], attempt[name]))


def _was_called_with(steps: list[_Json], answer: Any) -> bool:
    return any(step["call"]["arguments"] == answer for step in steps if step["type"] == "tool")


def file_versions(step: _Json) -> list[tuple[str, str]]:
    """Each change's path and hash. The hash is empty for whatever is no longer a file."""
    return [(path, entry["sha256"] if entry else "") for path, entry in step.get("files", {}).items()]


def same(ours: Any, theirs: Any) -> bool:
    """Whether two JSON values are equal, but for rounding."""
    if isinstance(ours, float) and isinstance(theirs, int | float):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(same(value, theirs[name]) for name, value in ours.items())
    return bool(ours == theirs)
