"""Clients for the services that the environment names. Keys live in the environment and nowhere else."""

from functools import partial

from django.conf import settings

from civi.addresses import host_of
from civi.clients.engines import BraveSearch, SearxngSearch, TavilySearch
from civi.clients.llm import DEADLINE, ChatClient, Provider
from civi.clients.private_networks import looks_public
from civi.clients.search import ExaSearch
from civi.clients.web import Fetcher
from civi.errors import Refused
from civi.jobs.pace import wait_turn

OPENROUTER_HOST = "openrouter.ai"
_SEARCH_NEEDS = {"exa": "EXA_API_KEY", "searxng": "SEARXNG_URL", "brave": "BRAVE_API_KEY", "tavily": "TAVILY_API_KEY"}


def split_model(model: str) -> tuple[str, str]:
    """`llama3@local` is the model `llama3` at the provider `local`. Other names belong to the default provider."""
    name, _, provider = model.rpartition("@")
    return (provider.lower(), name) if name and provider.lower() in settings.LLM_PROVIDERS else ("default", model)


def at_openrouter(model: str) -> bool:
    return _host_for(model) == OPENROUTER_HOST


def on_own_network(model: str) -> bool:
    return not looks_public(_host_for(model))


def _host_for(model: str) -> str:
    return host_of(settings.LLM_PROVIDERS[split_model(model)[0]]["base_url"]) or ""


def provider_named(name: str) -> Provider:
    base_url, api_key = settings.LLM_PROVIDERS[name]["base_url"], settings.LLM_PROVIDERS[name]["api_key"]
    prefix, host = "CIVI_LLM" if name == "default" else f"CIVI_LLM_{name.upper()}", host_of(base_url)
    openrouter = host == OPENROUTER_HOST
    key_setting = "OPENROUTER_API_KEY" if openrouter and name == "default" else f"{prefix}_API_KEY"
    if openrouter and not api_key:
        raise Refused(
            f"No key is set for OpenRouter. Set {key_setting}, or point {prefix}_BASE_URL at another "
            "OpenAI-compatible server."
        )
    called = "OpenRouter" if openrouter else host or f"{prefix}_BASE_URL"
    return Provider(called if name == "default" else f"{name} ({called})", base_url, api_key, openrouter, key_setting)


def chat_for(model: str, *, deadline: float = DEADLINE) -> tuple[ChatClient, str]:
    """A client for the model's provider, and the name that the provider knows it by."""
    provider, name = split_model(model)
    return ChatClient(provider_named(provider), deadline=deadline), name


def exa_search() -> ExaSearch:
    if not settings.EXA_API_KEY:
        raise Refused("No key is set for Exa. Set EXA_API_KEY, or use the local search, which needs none.")
    pace = partial(wait_turn, "exa", settings.SEARCH_RATE)
    return ExaSearch(settings.EXA_API_KEY, settings.EXA_BASE_URL or None, wait_turn=pace)


def web_search(engine: str) -> ExaSearch | SearxngSearch | BraveSearch | TavilySearch:
    """`engine` is exa, searxng, brave or tavily."""
    if engine == "exa":
        return exa_search()
    if not search_is_set_up(engine):
        raise Refused(f"Set {_SEARCH_NEEDS[engine]} to search with {engine}, or use the local search.")
    pace = partial(wait_turn, engine, settings.SEARCH_RATE)
    if engine == "searxng":
        return SearxngSearch(url=settings.SEARXNG_URL, wait_turn=pace)
    if engine == "brave":
        return BraveSearch(key=settings.BRAVE_API_KEY, url=settings.BRAVE_BASE_URL, wait_turn=pace)
    return TavilySearch(key=settings.TAVILY_API_KEY, url=settings.TAVILY_BASE_URL, wait_turn=pace)


def search_is_set_up(engine: str) -> bool:
    return bool(getattr(settings, _SEARCH_NEEDS[engine]))


def page_fetcher() -> Fetcher:
    return Fetcher(allow_hosts=settings.FETCH_ALLOW_HOSTS)
