"""The role check, for views, an API and commands alike."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from civi.errors import Refused
from civi.models import Member, Person, Role
from civi.models.studies import HAS_A_ROLE


class Forbidden(PermissionDenied, Refused):
    """A refusal for want of a role: status 403 over HTTP, and a plain message in a terminal."""


def memberships_of(person: Person) -> QuerySet[Member]:
    """The person's places in the studies that they may open. Look a study up through these."""
    return person.memberships.filter(HAS_A_ROLE).select_related("study")


def require_role(member: Member | None, *roles: Role, what: str = "This") -> None:
    """Raise `Forbidden` unless the member may act in one of `roles`. None is the command line, which may do all."""
    if member and not member.may(*roles):
        raise Forbidden(f"{what} is for the study’s {' and '.join(f'{role}s' for role in roles)}.")
