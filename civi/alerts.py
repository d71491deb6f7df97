"""Raising alerts, and posting them to the webhook. Raising one only writes a row, so no work waits for a webhook."""

import html
import logging
import re
from contextlib import closing
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from civi import registry
from civi.audit import record
from civi.clients._json_service import JsonService
from civi.errors import ServiceFault
from civi.models import Alert, Member, Study

log = logging.getLogger(__name__)

_DEADLINE = 5.0
_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(minutes=1), timedelta(hours=2)
_RETRIED_FOR = timedelta(days=7)


def raise_alert(*, study: Study, event: str, subject: int, title: str, summary: str, path: str, **data: Any) -> None:
    """Store an alert. Nothing happens if this event has been raised about this subject before."""
    fields = {"title": title, "summary": summary, "path": path, "data": data}
    Alert.objects.get_or_create(study=study, event=event, subject=subject, defaults=fields)


@transaction.atomic
def dismiss(*, alert: Alert, by: Member | None) -> None:
    if Alert.objects.filter(pk=alert.pk, dismissed=False).update(dismissed=True):
        record(alert.study, by, "alert.dismissed", f"Dismissed the alert “{alert.title}”")


def check_alerts(study: Study | None = None) -> None:
    """Raise and send what is due: in every study for a worker, and in its own for a command that has done work."""
    studies = Study.objects.filter(is_demo=False)
    for one in studies.filter(pk=study.pk) if study else studies:
        for check in registry.alert_checks:
            try:
                check(one)
            except Exception:
                log.exception("Checking %s for alerts failed, and will be tried again", one.name)
    if settings.WEBHOOK_URL:
        _send_due()


def _send_due() -> None:
    """It stops at the first failure, so a webhook that hangs costs one deadline however many alerts wait."""
    now = timezone.now()
    due = Alert.objects.filter(sent_at=None, send_at__lte=now, created_at__gt=now - _RETRIED_FOR)
    for alert in due.select_related("study").order_by("attempts", "pk")[:20]:
        row, backoff = Alert.objects.filter(pk=alert.pk), _FIRST_BACKOFF * 2 ** min(alert.attempts, 10)
        # Of several workers, only the one whose update finds the old count sends it.
        retry_at = timezone.now() + min(backoff, _LONGEST_BACKOFF)
        if not row.filter(attempts=alert.attempts).update(attempts=alert.attempts + 1, send_at=retry_at):
            continue
        if error := _post(alert):
            row.update(error=error)
            log.warning("An alert was not delivered, and will be sent again. %s", error)
            return
        row.update(sent_at=timezone.now(), error="")


def _post(alert: Alert) -> str:
    """Returns why it failed, or "". A webhook's path is often its secret, and is kept out of that."""
    url, link = settings.WEBHOOK_URL, settings.PUBLIC_URL and settings.PUBLIC_URL + alert.path
    body = {
        "id": str(alert.delivery_id),
        "event": alert.event,
        "study": alert.study.name,
        "at": alert.created_at.isoformat(timespec="seconds"),
        "title": alert.title,
        "summary": alert.summary,
        "url": link or None,
        "data": alert.data,
        # Chat services show this field, and would read <…> in it as a mention or a link.
        "text": html.escape(f"{alert.study.name}: {alert.title}. {alert.summary} {link}".strip(), quote=False),
    }
    secrets = [part for part in re.split(r"[?#]", re.sub(r"^\w+://[^/?]*", "", url)) if len(part) > 1]
    try:
        with closing(JsonService("the webhook", url, secrets=secrets, deadline=_DEADLINE)) as service:
            reply = service.send("POST", url, headers={"Idempotency-Key": body["id"]}, body=body)
    except ServiceFault as fault:
        return str(fault)[:1].upper() + str(fault)[1:]
    return "" if 200 <= reply.status < 300 else f"The webhook answered HTTP {reply.status}.{reply.said}"
