"""A cache of a queryset's SQL. CIVI itself uses the plain ORM."""

from collections.abc import Callable
from functools import cached_property
from inspect import signature
from typing import Any

from django.db import connection
from django.db.models import QuerySet

_STAND_IN = 2_000_000_000


class Prepared:
    """Decorates a function from ids to a queryset. It is called once, with stand-ins, and its SQL is kept."""

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self._build = build

    @cached_property
    def _statement(self) -> tuple[Any, str, tuple[Any, ...]]:
        queryset = self._build(*(_STAND_IN + index for index in range(len(signature(self._build).parameters))))
        return queryset.model, *queryset.query.sql_with_params()

    def _bound(self, ids: tuple[int, ...]) -> tuple[str, list[Any]]:
        _, sql, params = self._statement
        real = dict(enumerate(ids, _STAND_IN))
        return sql, [real.get(param, param) for param in params]

    def objects(self, *ids: int) -> list[Any]:
        """With their annotations, but without `select_related`."""
        return list(self._statement[0].objects.raw(*self._bound(ids)))

    def first(self, *ids: int) -> Any:
        return next(iter(self.objects(*ids)), None)

    def rows(self, *ids: int) -> list[tuple[Any, ...]]:
        """As the database gives them: SQLite's booleans are 0 and 1."""
        with connection.cursor() as cursor:
            cursor.execute(*self._bound(ids))
            return cursor.fetchall()
