"""Query parameters. One that names nothing in the study is ignored."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from civi.text import clean

M = TypeVar("M", bound=Model)

MAX_DIGITS = 18


def chosen(request: HttpRequest, name: str, among: QuerySet[M]) -> M | None:
    key = request.GET.get(name, "")
    return among.filter(pk=int(key)).first() if key.isdecimal() and len(key) <= MAX_DIGITS else None


def search_words(request: HttpRequest) -> str:
    return clean(request.GET.get("q", "")).strip()[:200]
