"""Chat completions from OpenRouter or any OpenAI-compatible server. A call gives an answer or raises a fault."""

import json
import logging
import time
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from civi.clients import wire
from civi.clients.llm_faults import SettingRejected, fault_for
from civi.clients.wire import as_amount, as_dict, as_list, as_text
from civi.errors import Cause, HaltingFault, ItemFault, Refused, ServiceFault, TransientFault

_log = logging.getLogger(__name__)

DEADLINE = 300.0
_MAX_REPLY_BYTES = 8_000_000
# What stands in for a parameter that a server rejects, as reasoning models do the first two. None leaves it out.
_SUBSTITUTES = {"max_tokens": "max_completion_tokens", "temperature": None, "reasoning_effort": None}
_OUR_OWN = ("pin", "native_search")
_OPENROUTER_HEADERS = {"X-OpenRouter-Metadata": "enabled", "X-OpenRouter-Cache": "false", "X-Title": "CIVI"}


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    openrouter: bool = False
    key_setting: str = "CIVI_LLM_API_KEY"


@dataclass(frozen=True)
class Completion:
    """A model's reply to one call.

    `message` is the assistant's message whole, fit to send back. Tokens and cost are None where not reported.
    """

    message: dict[str, Any]
    text: str
    finish_reason: str = "stop"
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    served_by: str = ""
    seconds: float = 0.0
    cited: list[str] = field(default_factory=list)
    reported_model: str = ""
    """The model that the reply names, which may be a dated version or a fallback."""
    adapted: dict[str, str | None] = field(default_factory=dict)
    """Each parameter that the model does not take, with the name sent in its place, or None if it was left out."""
    prompt_truncated: bool = False
    """The server counted far fewer prompt tokens than were sent."""
    retrieved: list[str] | None = None
    """The pages that the provider's own search found, if it lists them."""

    def unfiltered(self) -> "Completion":
        """Itself, unless the provider's filter stopped it: that says nothing about the model, and is a fault."""
        if self.finish_reason != "content_filter":
            return self
        fault = ItemFault("The provider’s content filter stopped the reply.", cause=Cause.CONTENT_FILTER)
        fault.cost = self.cost
        raise fault


@dataclass(frozen=True)
class ModelInfo:
    """A model's entry in its provider's catalogue.

    Prices are dollars per single token. None means that the provider does not say.
    """

    id: str
    prompt_price: float | None
    completion_price: float | None
    supported_parameters: tuple[str, ...] | None


class Chat(Protocol):
    def complete(self, request: dict[str, Any]) -> Completion: ...


def check_model(model: str) -> None:
    if "online" in model.strip().lower().split(":")[1:]:
        raise Refused(
            f"{model} searches with the provider’s own engine, which CIVI can neither limit nor log. "
            "Use the model without “:online”, or the native condition."
        )


class ChatClient:
    """One for each provider, shared by all threads. A failed call is the job queue's to retry.

    Raises HaltingFault at once if the provider's address or key is malformed.
    """

    def __init__(self, provider: Provider, *, deadline: float = DEADLINE) -> None:
        import openai

        from civi.clients.transport import DeadlineClient

        self.provider = provider
        self._deadline = deadline
        self._adapted: dict[str, dict[str, str | None]] = {}
        self._warned: set[str] = set()
        self._key = provider.api_key.strip()
        base_url = provider.base_url.strip()
        wire.check_access(provider.name, base_url=base_url, key=self._key)
        self._base_url = base_url.rstrip("/")
        # The SDK would pass the environment's OpenAI account on to whichever provider this is.
        headers: dict[str, Any] = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._sdk = openai.OpenAI(
            base_url=base_url,
            api_key=self._key or "none",
            max_retries=0,
            timeout=deadline,
            default_headers=headers | (_OPENROUTER_HEADERS if provider.openrouter else {}),
            http_client=DeadlineClient(base_url, deadline=deadline, max_bytes=_MAX_REPLY_BYTES),
        )

    def complete(self, request: dict[str, Any]) -> Completion:
        """`request` holds `model`, `messages` and any other chat parameters; those set to None are left out.

        `pin` names the only OpenRouter provider that may serve the call. If the model rejects a parameter that has
        a substitute, the request is sent again with that, and so are later ones. `native_search` lets the provider
        search with its own engine.
        """
        model, native = request["model"], request.get("native_search")
        try:
            if not native:
                check_model(model)
        except Refused as refusal:
            raise HaltingFault(str(refusal)) from None
        body = {name: value for name, value in request.items() if value is not None and name not in _OUR_OWN}
        if self.provider.openrouter:
            body["plugins"] = [{"id": "web", "engine": "native"} if native else {"id": "web", "enabled": False}]
            if request.get("pin"):
                body["provider"] = {"order": [request["pin"]], "allow_fallbacks": False}
        started = time.monotonic()
        reply, adapted = self._send_adapted(body)
        try:
            completion = self._completion(reply, model, time.monotonic() - started)
        except ServiceFault as fault:
            fault.cost = _cost(reply)
            raise
        truncated = _is_truncated(body.get("messages", []), completion.prompt_tokens)
        if truncated and model not in self._warned:
            self._warned.add(model)
            _log.warning(
                "%s counted only %d tokens of a longer prompt, so %s may see truncated text. Raise the server’s "
                "context length (for Ollama, OLLAMA_CONTEXT_LENGTH).",
                *(self.provider.name, completion.prompt_tokens, model),
            )
        return replace(completion, adapted=adapted, prompt_truncated=truncated)

    def _send_adapted(self, body: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str | None]]:
        known = self._adapted.setdefault(body["model"], {})
        while True:
            adapted = {name: known[name] for name in _SUBSTITUTES if name in known and name in body}
            sent = {new: value for name, value in body.items() if (new := adapted.get(name, name))}
            try:
                content = json.dumps(sent).encode()
                return self._exchange("/chat/completions", content, body["model"], body.get("max_tokens", 0)), adapted
            except SettingRejected as fault:
                rejected = next((name for name in fault.named if name in _SUBSTITUTES and name in sent), None)
                if rejected is None:
                    raise
                known[rejected] = _SUBSTITUTES[rejected]

    def models(self) -> list[ModelInfo]:
        listed = self._exchange("/models", None, "its list of models").get("data")
        if not isinstance(listed, list):
            raise TransientFault(f"{self.provider.name} sent no list of models. Type the model’s name instead.")
        return [_model_info(entry) for entry in listed if as_text(as_dict(entry).get("id"))]

    def close(self) -> None:
        self._sdk.close()

    def _exchange(self, path: str, content: bytes | None, model: str, max_tokens: int = 0) -> dict[str, Any]:
        """The SDK's untyped calls: its typed ones cost more CPU, and do not check a reply anyway."""
        import httpx2
        import openai

        from civi.clients._connection import TooLarge

        name, url = self.provider.name, self._base_url + path
        try:
            if content is None:
                response = self._sdk.get(url, cast_to=httpx2.Response)
            else:
                response = self._sdk.post(url, cast_to=httpx2.Response, content=content)
        except openai.APIStatusError as error:
            response = error.response
        except openai.APITimeoutError:
            raise TransientFault(f"{name} did not answer in time (the limit is {self._deadline:g} seconds).") from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            if isinstance(reason := error.__cause__ or error, TooLarge):
                message = f"The reply from {name} is {reason}, and was cut off."
                raise ItemFault(message, cause=Cause.REPLY_TOO_LARGE) from None
            cause = wire.quoted(str(reason), key=self._key)
            raise TransientFault(
                f"The connection to {name} failed. Check its base URL and the network.{cause}"
            ) from None

        reply = wire.read_object(response.content, key=self._key)
        if not response.is_success or (reply and reply.get("error")):
            fault = fault_for(
                (reply.get("error") or reply.get("detail") or reply) if reply else response.text,
                status=200 if response.is_success else response.status_code,
                provider=name,
                model=model,
                key=self._key,
                key_setting=self.provider.key_setting,
                retry_after=wire.retry_after(response.headers),
                max_tokens=max_tokens,
            )
            fault.cost = _cost(reply or {})
            raise fault
        if reply is None:
            raise TransientFault(f"{name} sent a reply that is not JSON. If this goes on, check its base URL.")
        return reply

    def _completion(self, reply: dict[str, Any], model: str, seconds: float) -> Completion:
        choice = as_dict(next(iter(as_list(reply.get("choices"))), None))
        finish_reason = as_text(choice.get("finish_reason"))
        if choice.get("error") or finish_reason == "error":
            error = choice.get("error") or choice.get("native_finish_reason")
            name, key_setting = self.provider.name, self.provider.key_setting
            raise fault_for(error, status=200, provider=name, model=model, key=self._key, key_setting=key_setting)
        message = as_dict(choice.get("message")) | {"role": "assistant"}
        text = _text(message)
        # Gateways report a model's own refusal under the same word as their filters.
        if finish_reason == "content_filter" and (
            as_text(message.get("refusal")) or choice.get("native_finish_reason") == "refusal"
        ):
            finish_reason = "refusal"
        silent = not text.strip() and not as_list(message.get("tool_calls"))
        if silent and finish_reason not in ("length", "content_filter", "refusal"):
            raise TransientFault(
                f"{self.provider.name} sent an empty reply from {model}. Try again later.",
                cause=Cause.EMPTY_REPLY if choice else None,
            )
        usage = as_dict(reply.get("usage"))
        return Completion(
            message=message,
            text=text,
            finish_reason=finish_reason,
            prompt_tokens=_tokens(usage.get("prompt_tokens")),
            completion_tokens=_tokens(usage.get("completion_tokens")),
            cost=_cost(reply),
            served_by=_served_by(reply) or ("" if self.provider.openrouter else self.provider.name),
            seconds=seconds,
            cited=_urls([*as_list(message.get("annotations")), *as_list(reply.get("citations"))]),
            retrieved=_urls(reply["search_results"]) if isinstance(reply.get("search_results"), list) else None,
            reported_model=as_text(reply.get("model"))[:200],
        )


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        parts = [part for part in map(as_dict, content) if part.get("type") in ("text", "refusal")]
        content = "".join(as_text(part.get(part["type"])) for part in parts)
    return as_text(content) or as_text(message.get("refusal"))


def _tokens(value: Any) -> int | None:
    amount = as_amount(value)
    return None if amount is None else int(amount)


def _cost(reply: dict[str, Any]) -> float | None:
    """With the user's own provider key, `cost` is only OpenRouter's fee, and the provider bills the rest."""
    usage = as_dict(reply.get("usage"))
    cost = as_amount(as_dict(usage.get("cost")).get("total_cost", usage.get("cost")))  # Perplexity itemises it.
    if usage.get("is_byok") is not True:
        return cost
    upstream = as_amount(as_dict(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def _is_truncated(messages: list[dict[str, Any]], prompt_tokens: int | None) -> bool:
    """Tokenizers give about a token or more for each word, and for each six bytes of a script without spaces."""
    words = " ".join(map(_text, messages)).split()
    least = max(len(words), len("".join(words).encode(errors="replace")) / 6)
    return least > 500 and 0 < (prompt_tokens or 0) < 0.75 * least


def _served_by(reply: dict[str, Any]) -> str:
    endpoints = as_dict(as_dict(reply.get("openrouter_metadata")).get("endpoints"))
    for endpoint in map(as_dict, as_list(endpoints.get("available"))):
        if endpoint.get("selected") and as_text(endpoint.get("provider")):
            return endpoint["provider"]
    return as_text(reply.get("provider"))


def _urls(sources: list[Any]) -> list[str]:
    """Of a message's annotations, or of the citations and search results that Perplexity puts beside the choices."""
    urls = (as_text(one) or as_text(as_dict(as_dict(one).get("url_citation") or one).get("url")) for one in sources)
    return list(dict.fromkeys(filter(None, urls)))


def _model_info(entry: dict[str, Any]) -> ModelInfo:
    pricing, parameters = as_dict(entry.get("pricing")), entry.get("supported_parameters")
    return ModelInfo(
        id=entry["id"],
        prompt_price=as_amount(pricing.get("prompt")),
        completion_price=as_amount(pricing.get("completion")),
        supported_parameters=tuple(map(str, parameters)) if isinstance(parameters, list) else None,
    )
