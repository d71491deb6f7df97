"""Paid participants: the entry link, admission by a platform's id, and the payment list.

An id is no secret, since the platform and other researchers know it. It admits a person once and opens nothing.
"""

import hmac
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext

from civi.audit import record
from civi.errors import Refused
from civi.models import Admission, EntryLink, Member, Study
from civi.models.participants import AbstractBaseline
from civi.participants import create_participant, give_consent, lock_open, record_about, unused_pseudonyms
from civi.text import counted

PAYMENT_COLUMNS = (
    "platform_id",
    "status",
    "started_at",
    "finished_at",
    "attention_items_answered",
    "attention_items_failed",
)


class NotAdmitted(Refused):
    """The baseline is closed or full, or the id has been used."""


def _id_hash(link: EntryLink, platform_id: str) -> str:
    return hmac.new(link.hash_key.encode(), platform_id.strip().casefold().encode(), "sha256").hexdigest()


@transaction.atomic
def set_entry_link(
    *, baseline: AbstractBaseline, places: int, completion_code: str = "", completion_url: str = "", by: Member | None
) -> EntryLink:
    """Make it, or change its settings. Its address stays the same."""
    if not (completion_code or completion_url):
        raise Refused("Give a completion code or a completion address, so that people can show that they finished.")
    lock_open(baseline)
    baseline.refresh_from_db(fields=["entry_link"])
    link = baseline.entry_link or EntryLink()
    link.places, link.completion_code, link.completion_url = places, completion_code, completion_url
    link.save()
    baseline.entry_link = link
    baseline.save(update_fields=["entry_link"])
    summary = f"Saved the entry link of “{baseline.name}”, with {counted(places, 'place')}"
    record(baseline.study, by, "baseline.recruiting", summary)
    return link


def _paid(baseline: AbstractBaseline) -> QuerySet[Any]:
    return baseline.participants.exclude(admission=None)


def places_taken(baseline: AbstractBaseline) -> int:
    """A place is free again once its holder withdraws, is excluded, or has their link revoked before finishing."""
    return _paid(baseline).filter(excluded_because="").exclude(token_hash="", finished_at=None).count()


def check_admissible(baseline: AbstractBaseline, platform_id: str) -> EntryLink:
    """Raise `NotAdmitted`, or give the entry link. The reason does not tell whether someone has withdrawn."""
    link = baseline.entry_link
    if link and link.admissions.filter(id_hash=_id_hash(link, platform_id)).exists():
        raise NotAdmitted(
            gettext(
                "This ID has already been used here, and each person can take part only once. To carry on, open the "
                "personal link that you were shown. If you have lost it, message the researchers on the platform."
            )
        )
    if not link or not baseline.is_open:
        raise NotAdmitted(gettext("This study has closed. Please return it on the platform that sent you."))
    if places_taken(baseline) >= link.places:
        raise NotAdmitted(
            gettext("All places in this study are taken. Please return it on the platform that sent you.")
        )
    return link


@transaction.atomic
def admit(*, baseline: AbstractBaseline, platform_id: str, version: int, language: str = "") -> tuple[Any, str]:
    """Give a place to someone who consents to `version`. Returns them with the secret of their link."""
    Study.lock(baseline.study.pk)
    baseline = type(baseline)._default_manager.select_for_update(no_key=True).get(pk=baseline.pk)
    link = check_admissible(baseline, platform_id)
    admission = Admission.objects.create(
        entry_link=link, id_hash=_id_hash(link, platform_id), platform_id=platform_id.strip()
    )
    participant, token = create_participant(baseline, pseudonym=unused_pseudonyms(baseline, 1)[0], admission=admission)
    give_consent(participant=participant, version=version, language=language)
    record_about(participant, None, "admitted", "Admitted {} by the entry link")
    return participant, token


def find_participant(baseline: AbstractBaseline, platform_id: str) -> Any:
    """The participant with this platform id, for a researcher who has had a message from them on the platform."""
    link = baseline.entry_link
    if found := link and _paid(baseline).filter(admission__id_hash=_id_hash(link, platform_id)).first():
        return found
    raise Refused("Nobody here has this id. Whoever has withdrawn can no longer be found.")


def payment_rows(baseline: AbstractBaseline) -> list[dict[str, Any]]:
    """The rows of the payments file, in the order of the ids, and with no pseudonym or code, so that it cannot be
    joined to an export of answers.
    """
    attention = baseline.attention()
    rows = [
        (
            person.admission.platform_id,
            person.status,
            *(at and at.isoformat(timespec="seconds") for at in (person.consented_at, person.finished_at)),
            *attention.get(person.pk, (0, 0)),
        )
        for person in _paid(baseline).select_related("admission")
    ]
    return [dict(zip(PAYMENT_COLUMNS, row, strict=True)) for row in sorted(rows)]
