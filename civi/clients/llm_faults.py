"""What an error from a chat provider means for a run: try again, skip the item, or stop and tell a person."""

import re
from typing import Any

from civi.clients.wire import as_amount, as_dict, as_text, quoted
from civi.errors import Cause, HaltingFault, ItemFault, ServiceFault, TransientFault

# One status covers faults of different reach, so the wording has to tell them apart.
_TOO_LONG = re.compile(r"context.(length|size|window)|maximum context|(prompt|input) is too long", re.I)
_MODERATED = re.compile(r"moderation|flagged|content.(policy|filter)|refusal", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|free-models-per-day", re.I)
_BAD_KEY = re.compile(r"invalid.api.key|api key not valid", re.I)
_UNKNOWN_MODEL = re.compile(
    r"not a valid model|(invalid|unknown|no such).model|model.{0,120}(not.found|does not exist)", re.I
)
_UNSUPPORTED = re.compile(
    r"unsupported.(parameter|value)|(not|n't) support|enable-auto-tool-choice|--jinja|unrecognized request arg", re.I
)


def fault_for(
    error: Any, *, status: int, provider: str, model: str, key: str, key_setting: str, retry_after: float | None = None
) -> ServiceFault:
    """`error` is the reply's error object or its text. Inside an HTTP 200, the error's own code is the status."""
    fields = as_dict(error)
    metadata, availability = as_dict(fields.get("metadata")), as_dict(fields.get("availability"))
    if status == 200:
        status = int(as_amount(fields.get("code")) or 200)
    words = f"{as_text(error) or as_text(fields.get('message'))} {as_text(metadata.get('raw'))}"
    signs = f"{metadata.get('error_type')} {fields.get('code')} {fields.get('type')} {words[:2000]}"
    said = quoted(words, key=key)
    if retry_after is None:
        retry_after = as_amount(availability.get("retry_after"))

    if status == 401 or _BAD_KEY.search(signs):
        return HaltingFault(
            f"{provider} did not accept the key. Set a valid key in {key_setting}, restart CIVI and resume.{said}"
        )
    if status == 402 or _NO_CREDIT.search(signs):
        return HaltingFault(
            f"The credit at {provider}, or the key’s limit, is spent. Add credit or raise the limit, then resume.{said}"
        )
    if status == 429:
        return TransientFault(f"{provider} is limiting requests.{said}", retry_after=retry_after, throttled=True)
    if status == 413 or _TOO_LONG.search(signs):
        return ItemFault(
            f"The text is too long for {model}. Use a model with a longer context, or less text.{said}",
            cause=Cause.CONTEXT_OVERFLOW,
        )
    if status < 500 and (_MODERATED.search(signs) or "flagged_input" in metadata):
        return ItemFault(f"The content filter at {provider} blocked this request.{said}", cause=Cause.CONTENT_FILTER)
    if availability.get("retryable") is True:
        return TransientFault(f"{model} is unavailable at {provider} for now.{said}", retry_after=retry_after)
    if status == 404 or availability.get("retryable") is False or (status < 500 and _UNKNOWN_MODEL.search(signs)):
        return HaltingFault(
            f"{provider} cannot serve {model}. Check the model’s name, any pinned provider, the account’s privacy "
            f"settings, and that the base URL ends in /v1.{said}",
            cause=Cause.MODEL_UNAVAILABLE,
        )
    if status == 403:
        return HaltingFault(
            f"{provider} does not allow this key to use {model}. Check its permissions, guardrails and region.{said}",
            cause=Cause.MODEL_UNAVAILABLE,
        )
    if 300 <= status < 400 or status in (405, 407, 410):
        return HaltingFault(f"{provider} answered HTTP {status}. Check its base URL and any proxy.{said}")
    if status in (400, 422) and _UNSUPPORTED.search(signs):
        return HaltingFault(
            f"{model} at {provider} does not take one of the settings sent, such as a temperature, tools or a schema. "
            f"Change that setting or choose another model.{said}",
            cause=Cause.UNSUPPORTED_SETTING,
        )
    if 400 <= status < 500 and status not in (408, 409, 425, 499):
        return ItemFault(f"{provider} rejected this request (HTTP {status}).{said}")
    code = "" if status == 200 else f" (HTTP {status})"
    return TransientFault(f"{provider} failed to answer{code}. Try again later.{said}", retry_after=retry_after)
