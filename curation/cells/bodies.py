"""The bodies that are responsible for a cell's function, and their domains."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction

from civi.addresses import host_of
from civi.audit import record
from civi.errors import Refused
from civi.models import Member
from civi.strata import Level
from curation.cells.signing import mark_changed
from curation.domains.matching import bare_host
from curation.domains.rulebook import enclosing_domains, page_host
from curation.domains.rules import checked_domain
from curation.jurisdictions import known_state
from curation.models import Cell, Institution, Page
from curation.places import PlaceNames, Places


@dataclass(frozen=True)
class Body:
    institution: Institution
    domains: list[str]
    """Those recorded for it, and the hosts of its selected pages beyond them."""
    recorded: bool


def bodies_of(cells: Sequence[Cell]) -> dict[int, list[Body]]:
    """The responsible bodies, by cell id.

    The body of a selected page is responsible though nobody recorded it, as after an import.
    """
    recorded = set(Cell.bodies.through.objects.filter(cell__in=cells).values_list("cell", "institution"))
    hosts: dict[tuple[int, int], set[str]] = {pair: set() for pair in recorded}
    selected = Page.objects.filter(cell__in=cells, status=Page.Status.SELECTED)
    for cell_id, institution_id, url in selected.values_list("cell", "institution", "url"):
        hosts.setdefault((cell_id, institution_id), set()).add(bare_host(page_host(url)))
    institutions = Institution.objects.select_related("jurisdiction__parent__parent").in_bulk({pk for _, pk in hosts})
    bodies = defaultdict(list)
    for cell_id, pk in sorted(hosts, key=lambda pair: institutions[pair[1]].key):
        domains = institutions[pk].domains
        further = sorted(host for host in hosts[cell_id, pk] if not is_within(host, domains))
        bodies[cell_id].append(Body(institutions[pk], domains + further, (cell_id, pk) in recorded))
    return bodies


def is_within(host: str, domains: Iterable[str]) -> bool:
    return not set(enclosing_domains(host)).isdisjoint(domains)


def owner_of(url: str, bodies: Sequence[Body]) -> Institution:
    """The cell's only body, or the one with the most specific domain for this address."""
    if len(bodies) == 1:
        return bodies[0].institution
    for domain in enclosing_domains(host_of(url)):
        owners = [body.institution for body in bodies if domain in body.domains]
        if len(owners) > 1:
            raise Refused(f"More than one body uses {domain}. Choose the body.")
        if owners:
            return owners[0]
    raise Refused(f"No body of this cell has the domain {bare_host(host_of(url))}. Choose the body.")


@transaction.atomic
def record_body(
    *, cell: Cell, name: str, state: str = "", city: str = "", domains: Iterable[str] = (), by: Member | None
) -> Institution:
    """A body that the study already has gains the domains."""
    if cell.level == Level.LOCAL and not city.strip():
        raise Refused("A local body needs its city.")
    state = known_state(cell.country, state) if state and cell.level != Level.FEDERAL else ""
    found = Places(cell.study).institution(PlaceNames(cell.country.name, Level(cell.level), state, city, name))
    institution = Institution.objects.select_for_update(no_key=True).get(pk=found.pk)
    set_domains(cell=cell, institution=institution, domains=[*institution.domains, *domains], by=by)
    return institution


@transaction.atomic
def set_domains(
    *, cell: Cell, institution: Institution, domains: Iterable[str], seen: list[str] | None = None, by: Member | None
) -> None:
    """`seen` are its domains as the curator saw them. They are the body's in every cell that it answers for."""
    wanted = list(dict.fromkeys(map(checked_domain, domains)))
    current = Institution.objects.select_for_update(no_key=True).get(pk=institution.pk).domains
    if seen is not None and current not in (seen, wanted):
        raise Refused(
            f"Someone has just set these domains to: {', '.join(current) or 'none'}. Save again to replace them."
        )
    is_new = not cell.bodies.filter(pk=institution.pk).exists()
    if not is_new and wanted == current:
        return
    institution.domains = wanted
    institution.save(update_fields=["domains"])
    cell.bodies.add(institution)
    mark_changed(*([cell.pk] if wanted == current else institution.cells.values_list("pk", flat=True)))
    summary = f"Recorded {institution} ({', '.join(wanted) or 'no domain'}) as responsible for {cell}"
    record(cell.study, by, "cell.body", summary, cell=cell.pk, institution=institution.pk, domains=wanted)


@transaction.atomic
def remove_body(*, cell: Cell, institution: Institution, by: Member | None) -> None:
    if cell.pages.filter(institution=institution).exclude(status=Page.Status.REJECTED).exists():
        raise Refused(f"{institution} has pages in this cell. Move or reject them first.")
    cell.bodies.remove(institution)
    mark_changed(cell.pk)
    record(cell.study, by, "cell.body", f"Removed {institution} from the bodies of {cell}", cell=cell.pk)
