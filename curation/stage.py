"""What this stage adds to the foundation."""

from itertools import groupby

from civi import registry
from civi.forms import country_checks
from civi.jobs import handlers
from civi.models import Job, Member, Role, Study
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from curation.candidates.listing import awaiting
from curation.cells.progress import Progress, progress_of
from curation.cells.signing import release_cells
from curation.fetching import FetchPages
from curation.geography import canonical_country
from curation.grid import cells_in_order, lay_out_grid, made_up_countries
from curation.jurisdictions import cities_without_state
from curation.models import Opinion, Page

# A cell's undecided pages may all be ones that this curator has left so. Only the first few cells are looked into.
_CELLS_SEARCHED = 3


def register() -> None:
    registry.on_study_saved.append(lay_out_grid)
    country_checks.append(made_up_countries)
    registry.on_roles_changed.append(release_cells)
    registry.sections.append(Section(100, "Pages", "Curation", "curation:grid"))
    registry.sections.append(Section(110, "Pages", "Domain rules", "curation:domains"))
    registry.stages.append(Stage(10, describe))
    handlers.register(FetchPages)


def describe(member: Member) -> tuple[Card, list[NextAction]]:
    study = member.study
    cells = progress_of(study, cells_in_order(study))
    selected, target = sum(cell.selected for cell in cells), len(cells) * study.pages_per_cell
    signed = sum(cell.signed_off for cell in cells)
    # A surplus in one cell does not fill another, and a cell signed off short is finished.
    done = sum(study.pages_per_cell if cell.signed_off else min(cell.selected, study.pages_per_cell) for cell in cells)
    detail = f"pages selected; {signed:,} of {counted(len(cells), 'cell')} signed off"
    card = Card("Curate", f"{selected:,} of {target:,}", detail, "curation:grid", done, target)

    mine = [cell for cell in cells if cell.awaits(member) and not cell.signed_off]
    if not member.is_curator and study.questions.exists():
        # A lead whose study has moved on, or came in with its questions, is not asked to fill every short cell.
        mine = [cell for cell in mine if cell.assigned or cell.undecided]
    actions = [_next_step(member, _in_order_for(member, mine))] if mine and member.may_curate else []
    if member.may_curate and any(cell.unfetched for cell in cells) and (untried := _never_fetched(study)):
        title, why = f"Fetch {counted(untried, 'page')}", "Generation, judging and diagnosis all read a page’s text."
        actions.insert(0, NextAction(Role.CURATOR, title, why, "Go to curation", study.url("curation:grid")))
    if member.is_lead and (stateless := cities_without_state(study).count()):
        title = f"Fill in the state of {counted(stateless, 'city', 'cities')}"
        why = "Until then, their state’s domains do not count as official for them."
        actions.append(NextAction(Role.LEAD, title, why, "Fill in", study.url("curation:places")))
    usual = [canonical_country(name) for name in study.countries] if member.is_lead else []
    pairs = zip(study.countries, usual, strict=False)
    if spelt := [name for name, full in pairs if name != full and (name.isupper() or usual.count(full) > 1)]:
        title, why = f"Rename or merge {', '.join(spelt)}", "Models are told a country’s name as the study holds it."
        actions.append(NextAction(Role.LEAD, title, why, "Open", study.url("curation:places"), can_wait=True))
    return card, actions


def _never_fetched(study: Study) -> int:
    """Selected pages, as an import leaves them. One whose fetch failed needs a curator, not another fetch."""
    if study.jobs.filter(kind=FetchPages.kind, state=Job.State.RUNNING).exists():
        return 0
    return study.pages.filter(status=Page.Status.SELECTED, snapshot=None, problem="").count()


def _in_order_for(member: Member, cells: list[Progress]) -> list[Progress]:
    """Their own cells, then those that nobody has begun. Among equals, each curator starts at another place."""
    study = member.study
    worked = set(study.pages.exclude(added_by=None).values_list("cell", "added_by").distinct())
    worked |= set(Opinion.objects.filter(page__study=study).values_list("page__cell", "curator").distinct())
    team = list(study.members.filter(is_curator=True).order_by("pk").values_list("pk", flat=True))
    taken = {cell for cell, worker in worked if worker in team}
    place = team.index(member.pk) if member.pk in team else len(team)

    def claim(progress: Progress) -> tuple[bool, ...]:
        own = (progress.cell.pk, member.pk) in worked
        others = progress.cell.pk in taken and not own and not progress.assigned
        return not progress.assigned, others, not progress.undecided, not own, not progress.pages

    ordered = []
    for _, equals in groupby(sorted(cells, key=claim), claim):
        tier = list(equals)
        ordered += tier[place % len(tier) :] + tier[: place % len(tier)]
    return ordered


def _next_step(member: Member, cells: list[Progress]) -> NextAction:
    study = member.study
    for progress in cells[:_CELLS_SEARCHED]:
        if progress.undecided and (page_id := awaiting(progress.cell, member).values_list("pk", flat=True).first()):
            detail = f"{progress.cell} has {progress.undecided:,} undecided."
            return NextAction(
                Role.CURATOR, "Judge candidate pages", detail, "Judge", study.url("curation:page", page_id)
            )
    progress = cells[0]
    if progress.selected == study.pages_per_cell or progress.reopened or progress.signers:
        title, route, label = "Sign off a cell", "curation:sign-off", "Review"
    else:
        title, route, label = "Fill a cell with official pages", "curation:cell", "Open the cell"
    detail = f"{progress.cell} has {progress.selected:,} of {study.pages_per_cell:,} pages selected."
    return NextAction(Role.CURATOR, title, detail, label, study.url(route, progress.cell.pk))
