"""The hash chain of an attempt, from its office's fingerprint to its frozen submission. Nothing here uses Django.

A step is a JSON object. Its `type` is one of:

start    `setup` (model, settings, tools) and the opening `messages`
model    `messages`, with the reply last; `usage` (prompt_tokens, completion_tokens, cost, served_by, model,
         finish_reason, adapted, prompt_truncated); `seconds`; `malformed`, tool calls as they came before repair
tool     `messages`, the tool's reply; `call` (id, name, arguments); `seconds`; `files`, the changed paths, each with
         the fields of a sandbox `Entry` or None where it was removed; and `notes`, whatever else its kind records;
         `answer`, if the call handed it in
end      `ending`, `answer` (the submission's JSON text), `files` and `notes` as above, and `handed_in`, the SHA-256
         of each file by its path in the outbox

The `messages` of all steps, in order, are the conversation. Any step may have `faults`: failed calls that were charged.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def digest_of(value: Any) -> str:
    """The SHA-256 of JSON with sorted keys, no spaces and only ASCII."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def step_digest(previous: str, number: int, step: Mapping[str, Any]) -> str:
    """Steps count from 0, and the first one's `previous` is the office's fingerprint."""
    return digest_of([previous, number, step])
