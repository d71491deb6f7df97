"""What an app's router needs: the member who asks, paging, and lookups by name."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Query, Schema
from ninja.errors import HttpError

from civi.accounts import absolute_url
from civi.errors import Refused
from civi.models import Member, Role
from civi.permissions import memberships_of, require_role

_Item = TypeVar("_Item")

PAGE_SIZE = 50
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]
PageSize = Annotated[int, Query(ge=1, le=200)]
ReleaseName = Annotated[str, Query(description="A release’s name. The default is the latest.")]
ReleaseFilter = Annotated[str, Query(description="A release’s name. The default is every release.")]


class Page(Schema, Generic[_Item]):
    count: int
    next: str | None
    items: list[_Item]


def member_of(request: HttpRequest, study: str, *roles: Role) -> Member:
    """The token's person in the study with this slug, who must have one of `roles` if any are named."""
    member = memberships_of(vars(request)["auth"]).filter(study__slug=study).first()
    if member is None:
        raise HttpError(404, f"You are in no study whose slug is “{study}”.")
    require_role(member, *roles or Role)
    return member


def paged(
    request: HttpRequest, rows: QuerySet[Any], page: int, size: int, describe: Callable[[list[Any]], Iterable[Any]]
) -> dict[str, Any]:
    """A `Page`, oldest first, so that rows added meanwhile shift none. `describe` gets all of its rows at once."""
    count, query = rows.count(), request.GET.copy()
    query["page"] = str(page + 1)
    following = absolute_url(request.get_full_path().partition("?")[0], request) + f"?{query.urlencode()}"
    items = list(describe(list(rows.order_by("pk")[(page - 1) * size : page * size])))
    return {"count": count, "next": following if page * size < count else None, "items": items}


@contextmanager
def or_not_found() -> Iterator[None]:
    """Around a lookup by name, whose refusal then has status 404."""
    try:
        yield
    except Refused as refusal:
        raise HttpError(404, str(refusal)) from None


def fields_of(source: object, *names: str) -> dict[str, Any]:
    """These attributes, with None for empty text, as reports and exports have it."""
    return {name: None if (value := getattr(source, name)) == "" else value for name in names}
