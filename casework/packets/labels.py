"""Marking cases as disclosed or as validated elsewhere, and who may see their keys."""

from collections.abc import Collection

from django.db import transaction

from casework.models import Case, Disclosure
from casework.packets.blinding import blind_codes
from casework.packets.stored import latest_cases
from civi.audit import record
from civi.errors import Refused
from civi.files.problems import listed
from civi.models import Member, Role, Study
from civi.permissions import Forbidden, require_role


@transaction.atomic
def set_disclosed(*, study: Study, cases: Collection[Case], disclosed: bool, by: Member | None) -> int:
    """Applies to every revision of these cases. Returns how many cases it changed."""
    require_role(by, Role.RESEARCHER, what="Disclosing a case")
    Study.lock(study.pk)
    before = set(study.disclosures.values_list("code", flat=True))
    codes = sorted({case.code for case in cases if (case.code in before) != disclosed})
    if disclosed:
        Disclosure.objects.bulk_create(Disclosure(study=study, code=code) for code in codes)
    else:
        study.disclosures.filter(code__in=codes).delete()
    if codes:
        summary = f"Marked as {'disclosed' if disclosed else 'not disclosed'}: {listed(codes)}"
        record(study, by, "cases.disclosed", summary, codes=codes, disclosed=disclosed)
    return len(codes)


@transaction.atomic
def set_validated_elsewhere(*, study: Study, cases: Collection[Case], validated: bool, by: Member | None) -> int:
    """Applies to these revisions, which must be the latest. Returns how many it changed."""
    require_role(by, Role.LEAD, what="Labelling a case as not reviewed here")
    Study.lock(study.pk)
    labels = dict(latest_cases(study).values_list("pk", "validated_elsewhere"))
    if outdated := [case.code for case in cases if case.pk not in labels]:
        raise Refused(f"There is a later revision of {listed(outdated)}, so nothing was done. Look at that one first.")
    changed = [case for case in cases if labels[case.pk] != validated]
    study.cases.filter(pk__in=[case.pk for case in changed]).update(validated_elsewhere=validated)
    if codes := sorted(case.code for case in changed):
        summary = f"{'Labelled as' if validated else 'Removed the label'} “not reviewed here”: {listed(codes)}"
        record(study, by, "cases.labelled", summary, codes=codes, validated=validated)
    return len(codes)


def why_keys_are_hidden(member: Member | None, codes: Collection[str]) -> str:
    """Why the member may not see the keys of all these cases, in any revision, or "". None is the command line."""
    if member and not member.may_research:
        return "Keys are for the study’s researchers."
    if member and (blind := sorted(blind_codes(member).intersection(codes))):
        return f"As a validator you may have to solve {listed(blind, 3)} blind, so the key is hidden from you."
    return ""


def require_keys(member: Member | None, codes: Collection[str]) -> None:
    if reason := why_keys_are_hidden(member, codes):
        raise Forbidden(reason)
