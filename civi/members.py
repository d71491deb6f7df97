"""Who is in a study, and in which roles."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from civi import registry
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Person, Role, Study


@transaction.atomic
def add_member(*, study: Study, roles: Collection[str], person: Person | None = None, name: str = "") -> Member:
    """Add someone to a study, or add these roles to those that they have."""
    if person:
        member, _ = Member.objects.get_or_create(study=study, person=person, defaults={"name": person.name})
    else:
        member = Member.objects.create(study=study, name=name)
    _store_roles(member, {*member.roles, *roles})
    return member


@transaction.atomic
def set_roles(*, member: Member, roles: Collection[str], by: Member | None) -> None:
    """Replace a member's roles. With none they lose access, and their work stays."""
    leads = Member.objects.select_for_update().filter(study=member.study, is_lead=True, person__isnull=False)
    if Role.LEAD not in roles and list(leads.order_by("pk")) == [member]:
        raise Refused(f"{member.name} is the only lead. Make someone else a lead first.")
    if set(roles) == set(member.roles):
        return
    lost = [role for role in member.roles if role not in roles]
    _store_roles(member, roles)
    summary = f"Made {member.name} {', '.join(member.roles)}" if roles else f"Removed {member.name} from the study"
    record(member.study, by, "member.roles", summary, member=member.pk, roles=sorted(roles), lost=lost)
    if not roles:
        _revoke_spare_invitations(member, by)


def _revoke_spare_invitations(member: Member, by: Member | None) -> None:
    """Revoke the open invitations that were meant for them, which would let them in under a new account."""
    joined = member.study.events.filter(action="member.joined", actor=member)
    names = {name.casefold() for name in [member.name, *(event.data.get("note") for event in joined)] if name}
    for link in member.study.invitations.filter(used_at=None, expires_at__gt=timezone.now()):
        if link.note.casefold() in names:
            link.used_at = timezone.now()
            link.save(update_fields=["used_at"])
            record(member.study, by, "member.uninvited", f"Revoked the invitation for {link.note}")


def _store_roles(member: Member, roles: Collection[str]) -> None:
    for role in Role:
        setattr(member, f"is_{role}", role in roles)
    member.save()
    for hook in registry.on_roles_changed:
        hook(member)
