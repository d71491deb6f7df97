"""The record of who decided what. Call `record` inside the transaction that makes the change."""

from typing import Any

from django.db.models import Q, QuerySet

from civi.models import AuditEvent, Member, Study


def record(study: Study, by: Member | None, action: str, summary: str, *, private: bool = False, **data: Any) -> None:
    AuditEvent.objects.create(study=study, actor=by, action=action, summary=summary, private=private, data=data)


def events_visible_to(member: Member) -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(Q(private=False) | Q(actor=member), study=member.study)
