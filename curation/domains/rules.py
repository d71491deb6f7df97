"""Manual overrides: a person's word on whose domain a host is."""

from django.db import transaction

from civi.addresses import checked_url, host_of
from civi.audit import record
from civi.errors import Refused
from civi.models import Member, Study
from curation.domains.matching import bare_host
from curation.models import DomainRule, Jurisdiction


def checked_domain(text: str) -> str:
    """The domain in `toronto.ca`, `*.toronto.ca` or `https://www.toronto.ca/fees`."""
    try:
        return bare_host(host_of(checked_url(text.strip().lstrip("*."))))
    except Refused:
        raise Refused(f"“{text[:80]}” is not a domain. Give one such as toronto.ca.") from None


@transaction.atomic
def set_rule(
    *,
    study: Study,
    host: str,
    jurisdiction: Jurisdiction | None,
    exact: bool = False,
    shared: bool = False,
    by: Member | None,
) -> DomainRule:
    """Store a domain rule.

    No jurisdiction means "not government". It replaces the host's other overrides, unless the host is `shared`.
    """
    host = checked_domain(host)
    if jurisdiction and jurisdiction.study_id != study.pk:
        raise Refused(f"{jurisdiction} is not a jurisdiction of this study.")
    Study.lock(study.pk)
    overrides = study.domain_rules.filter(host=host, origin=DomainRule.Origin.MANUAL)
    replaced = overrides.filter(jurisdiction=None) if shared and jurisdiction else overrides
    replaced.delete()
    rule, _ = study.domain_rules.update_or_create(
        host=host, origin=DomainRule.Origin.MANUAL, jurisdiction=jurisdiction, defaults={"exact": exact}
    )
    owner = f"belongs to {jurisdiction.full_name}" if jurisdiction else "is not government"
    summary = f"Ruled that {host}{' (this host only)' if exact else ''} {owner}"
    record(study, by, "domain.set", summary, host=host, jurisdiction=rule.jurisdiction_id, exact=exact)
    return rule


@transaction.atomic
def remove_rule(*, rule: DomainRule, by: Member | None) -> None:
    rule.delete()
    record(rule.study, by, "domain.removed", f"Removed the {rule.origin} rule for {rule.host}", host=rule.host)
