"""A request's parameters. One that makes no sense, or names nothing in the study, is ignored."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from civi.text import clean

M = TypeVar("M", bound=Model)
MAX_DIGITS = 18
MAX_WORDS_LENGTH = 2000


def ids_in(values: Iterable[str]) -> list[int]:
    return [int(value) for value in values if value.isdecimal() and len(value) <= MAX_DIGITS]


def chosen(request: HttpRequest, name: str, among: QuerySet[M]) -> M | None:
    return among.filter(pk__in=ids_in([request.GET.get(name, "")])).first()


def search_words(request: HttpRequest) -> str:
    return clean(request.GET.get("q", "")).strip()[:MAX_WORDS_LENGTH]


def page_of(request: HttpRequest, items: QuerySet[Any, Any] | Sequence[Any], size: int = 50) -> "Page[Any]":
    return Paginator(items, size).get_page(request.GET.get("page"))
