"""What an error from a chat provider means for a run: try again, skip the item, or stop and tell a person."""

import re
from typing import Any

from civi.clients.wire import as_amount, as_dict, as_text, quoted
from civi.errors import Cause, HaltingFault, ItemFault, ServiceFault, TransientFault

# One status covers faults of different reach, so the wording has to tell them apart.
_TOO_LONG = re.compile(r"context.(length|limit|size|window)|maximum context|(prompt|input) is too long", re.I)
_MODERATED = re.compile(
    r"moderation|flagged|content.(policy|filter)|refusal|(prohibited|inappropriate).content|content exists risk", re.I
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|free-models-per-day", re.I)
_BAD_KEY = re.compile(r"invalid.api.key|api key not valid", re.I)
_UNKNOWN_MODEL = re.compile(
    r"not a valid model|(invalid|unknown|no such).model|model.{0,120}(not.found|does not exist)", re.I
)
_UNSUPPORTED = re.compile(
    r"unsupported.(parameter|value)|(not|n't) support|enable-auto-tool-choice|--jinja|unrecognized request arg"
    r"|is deprecated|may only be set|invalid temperature",
    re.I,
)
_REPLY_LIMIT = re.compile(
    r"max_(completion_)?tokens\W.{0,40}(too large|greater than|>|exceed)"
    r"|\d in the (completion|output)|\d output tokens",
    re.I,
)
_CONTEXT_SIZE = re.compile(r"(?:context length is|max_model_len=(?:\w+=)?) ?(\d{1,9})", re.I)


class SettingRejected(HaltingFault):
    """The server does not take a parameter. `named` holds the words of its complaint, the likeliest name first."""

    def __init__(self, message: str, named: list[str]) -> None:
        super().__init__(message, cause=Cause.UNSUPPORTED_SETTING)
        self.named = named


def fault_for(
    error: Any,
    *,
    status: int,
    provider: str,
    model: str,
    key: str,
    key_setting: str,
    retry_after: float | None = None,
    max_tokens: int = 0,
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
    if metadata.get("limit_source") == "openrouter_in_flight_budget":
        message = f"The calls under way fill the budget that {provider} allows at once. More credit raises it.{said}"
        return TransientFault(message, retry_after=retry_after, throttled=True)
    if status == 402 or _NO_CREDIT.search(signs):
        return HaltingFault(
            f"The credit at {provider}, or the key’s limit, is spent. Add credit or raise the limit, then resume.{said}"
        )
    if status == 429:
        return TransientFault(f"{provider} is limiting requests.{said}", retry_after=retry_after, throttled=True)
    if status < 500 and _REPLY_LIMIT.search(signs):
        context = _CONTEXT_SIZE.search(signs)
        message = (
            f"The text and the room kept for the reply are too long for {model}. For a run, lower --max-tokens "
            f"(“Output tokens per call”). Or give the server a longer context, as with vLLM’s --max-model-len.{said}"
        )
        # A limit that is too high whatever the prompt would fail every item.
        if max_tokens >= int(context[1]) if context else not _TOO_LONG.search(signs):
            return HaltingFault(message, cause=Cause.UNSUPPORTED_SETTING)
        return ItemFault(message, cause=Cause.CONTEXT_OVERFLOW)
    if status == 413 or _TOO_LONG.search(signs):
        return ItemFault(
            f"The text is too long for {model}. Use a model with a longer context, or less text.{said}",
            cause=Cause.CONTEXT_OVERFLOW,
        )
    if status < 500 and (_MODERATED.search(signs) or "flagged_input" in metadata):
        return ItemFault(f"The content filter at {provider} blocked this request.{said}", cause=Cause.CONTENT_FILTER)
    if availability.get("retryable") is True:
        return TransientFault(f"{model} is unavailable at {provider} for now.{said}", retry_after=retry_after)
    gone = status in (404, 410) or availability.get("retryable") is False
    if gone or (status < 500 and _UNKNOWN_MODEL.search(signs)):
        return HaltingFault(
            f"{provider} cannot serve {model}. Check the model’s name, any pinned provider, the account’s privacy "
            f"settings, and that the base URL ends in /v1.{said}",
            cause=Cause.MODEL_UNAVAILABLE,
        )
    if status == 403 and "limit_source" in metadata:
        return HaltingFault(f"A spending limit at {provider} is reached. Raise it or wait, then resume.{said}")
    if status == 403:
        return HaltingFault(
            f"{provider} does not allow this key to use {model}. Check its permissions, guardrails and region.{said}",
            cause=Cause.MODEL_UNAVAILABLE,
        )
    if 300 <= status < 400 or status in (405, 407):
        return HaltingFault(f"{provider} answered HTTP {status}. Check its base URL and any proxy.{said}")
    if status in (400, 422) and _UNSUPPORTED.search(signs):
        return SettingRejected(
            f"{model} at {provider} does not take one of the settings sent, such as a temperature, tools or a schema. "
            f"Change that setting or choose another model.{said}",
            named=[as_text(fields.get("param")), *re.findall(r"\w+", words[:2000])],
        )
    if 400 <= status < 500 and status not in (408, 409, 425, 499):
        return ItemFault(f"{provider} rejected this request (HTTP {status}).{said}")
    code = "" if status == 200 else f" (HTTP {status})"
    return TransientFault(f"{provider} failed to answer{code}. Try again later.{said}", retry_after=retry_after)


def is_about_the_schema(fault: Exception) -> bool:
    """Whether a request that asked for structured output may work without it."""
    return bool(re.search(r"schema|response.format|structured.output|grammar", str(fault), re.I))
