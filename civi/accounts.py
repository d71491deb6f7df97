"""Accounts, API tokens, and the one-time links that stand in for e-mail: set-up, invitation and password reset."""

import hashlib
import secrets
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from civi.audit import record
from civi.errors import Refused
from civi.members import add_member
from civi.models import ApiToken, Link, Member, Person, Role, Study
from civi.permissions import memberships_of
from civi.text import clean, normalise_space

LIFETIMES = {
    Link.Purpose.SETUP: timedelta(days=7),
    Link.Purpose.INVITATION: timedelta(days=7),
    Link.Purpose.RESET: timedelta(days=1),
}


def normal_username(text: str) -> str:
    return Person.normalize_username(text).strip().lower()


def attempted_username(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """The name that failed sign-ins are counted against."""
    return normal_username((credentials or request.POST).get("username") or "").replace("\x00", "")


def hash_token(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def absolute_url(path: str, request: HttpRequest | None = None) -> str:
    if request is not None and not settings.PUBLIC_URL:
        return request.build_absolute_uri(path)
    return f"{settings.PUBLIC_URL or 'http://127.0.0.1:8000'}{path}"


def open_links() -> QuerySet[Link]:
    return Link.objects.filter(used_at=None, expires_at__gt=timezone.now())


def _issue(purpose: Link.Purpose, **fields: Any) -> str:
    token = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIMES[purpose]
    Link.objects.create(purpose=purpose, token_hash=hash_token(token), expires_at=expires_at, **fields)
    return reverse("link", args=[token])


def _use(link: Link) -> None:
    if not open_links().filter(pk=link.pk).update(used_at=timezone.now()):
        raise Refused("This link has been used or has expired. Ask for a new one.")


@transaction.atomic
def setup_link() -> str | None:
    """The path that creates the first lead, while there is none. It replaces any earlier one."""
    if Person.objects.filter(is_owner=True).exists():
        return None
    Link.objects.filter(purpose=Link.Purpose.SETUP).delete()
    return _issue(Link.Purpose.SETUP)


@transaction.atomic
def invite(*, by: Member, roles: Collection[str], note: str = "") -> str:
    if not roles:
        raise Refused("Choose at least one role.")
    record(by.study, by, "member.invited", f"Invited {note or 'someone'} as {', '.join(roles)}")
    return _issue(Link.Purpose.INVITATION, study=by.study, roles=list(roles), note=note, created_by=by)


@transaction.atomic
def revoke_invitation(*, link: Link, by: Member) -> None:
    _use(link)
    record(by.study, by, "member.uninvited", f"Revoked the invitation for {link.note or 'someone'}")


def may_reset(by: Member, person: Person) -> bool:
    """Whether a lead may make this person's reset link. It must open no study that its maker does not lead."""
    if by.person is None or not by.is_lead or person.is_owner:
        return False
    led = by.person.memberships.filter(is_lead=True).values("study")
    return by.person.is_owner or not memberships_of(person).exclude(study__in=led).exists()


@transaction.atomic
def reset_link(*, person: Person, by: Member | None) -> str:
    if by and not may_reset(by, person):
        raise Refused(
            f"{person.name}’s account reaches beyond the studies that you lead. "
            f"Whoever runs the server can make the link with `civi reset-link {person.username}`."
        )
    summary = f"Made a password-reset link for {person.name}"
    _record_in_their_studies(person, by.person if by else None, "member.reset", summary)
    _end_reset_links(person)
    return _issue(Link.Purpose.RESET, person=person, created_by=by)


def _record_in_their_studies(person: Person, by: Person | None, action: str, summary: str) -> None:
    """Also where they have no role now, since the account may be given one again."""
    for member in person.memberships.select_related("study"):
        actor = by.memberships.filter(study=member.study).first() if by else None
        record(member.study, actor, action, f"{summary} (by {by.name})" if by and not actor else summary)


def _end_reset_links(person: Person) -> None:
    open_links().filter(purpose=Link.Purpose.RESET, person=person).update(used_at=timezone.now())


@transaction.atomic
def set_password(*, person: Person, password: str, by_link: bool = False) -> None:
    """Change a password. Any reset link that is still open ends with the old one."""
    person.set_password(password)
    person.save(update_fields=["password"])
    _end_reset_links(person)
    summary = "Reset their password with a link" if by_link else "Changed their password"
    _record_in_their_studies(person, person, "member.password", summary)


def create_person(*, username: str, name: str, password: str, is_owner: bool = False) -> Person:
    person = Person(username=normal_username(username), name=name, is_owner=is_owner)
    person.set_password(password)
    try:
        with transaction.atomic():
            person.save()
    except IntegrityError:
        raise Refused(f"The username “{person.username}” is taken.") from None
    return person


@transaction.atomic
def register(*, link: Link, username: str, name: str, password: str) -> Person:
    """Make an account from a set-up link or an invitation."""
    is_owner = link.purpose == Link.Purpose.SETUP
    person = create_person(username=username, name=name, password=password, is_owner=is_owner)
    if is_owner:
        _use(link)
        for study in Study.objects.all():
            add_member(study=study, person=person, roles=[Role.LEAD])
    else:
        accept_invitation(link=link, person=person)
    return person


@transaction.atomic
def accept_invitation(*, link: Link, person: Person) -> None:
    assert link.study is not None
    _use(link)
    if link.created_by and not link.created_by.is_lead:
        raise Refused("Whoever made this invitation no longer leads the study. Ask for a new one.")
    if _would_undo_a_removal(link, person):
        raise Refused("This invitation was made before a lead took your role away. Ask for a new one.")
    member = add_member(study=link.study, person=person, roles=link.roles)
    record(link.study, member, "member.joined", f"Joined as {', '.join(link.roles)}", note=link.note)


def _would_undo_a_removal(link: Link, person: Person) -> bool:
    member = person.memberships.filter(study=link.study).first()
    if member is None:
        return False
    made_at = link.expires_at - LIFETIMES[Link.Purpose.INVITATION]
    changes = member.study.events.filter(action="member.roles", data__member=member.pk, at__gte=made_at)
    regained = set(link.roles) - set(member.roles)
    return any(regained & set(event.data.get("lost", ()) if event.data["roles"] else Role) for event in changes)


@transaction.atomic
def reset_password(*, link: Link, password: str) -> Person:
    assert link.person is not None
    _use(link)
    if link.created_by and not may_reset(link.created_by, link.person):
        raise Refused("Whoever made this link may no longer reset this password. Ask for a new one.")
    set_password(person=link.person, password=password, by_link=True)
    for token in link.person.api_tokens.all():  # Whoever had the account before may have made them.
        revoke_token(token=token)
    lift_lockout(username=link.person.username)
    return link.person


@transaction.atomic
def create_token(*, person: Person, name: str) -> str:
    """Returns the API token, which cannot be read again."""
    if not (name := normalise_space(clean(name))):
        raise Refused("The token needs a name.")
    if not memberships_of(person).exists():
        raise Refused("You are in no study, so a token could read nothing.")
    token = f"civi-{secrets.token_hex(32)}"
    person.api_tokens.create(name=name, token_hash=hash_token(token))
    _record_in_their_studies(person, person, "member.token", "Made an API token")
    return token


@transaction.atomic
def revoke_token(*, token: ApiToken) -> None:
    if ApiToken.objects.filter(pk=token.pk).delete()[0]:
        _record_in_their_studies(token.person, token.person, "member.token_revoked", "Revoked an API token")


def person_with_token(token: str) -> Person | None:
    """The person whose API token this is, unless they have been removed from all their studies."""
    person = Person.objects.filter(api_tokens__token_hash=hash_token(token)).first()
    return person if person and memberships_of(person).exists() else None
