"""Fetching a study's pages from slow loopback sites, and the grid and a cell with 25,000 candidates."""

import os
import random
import resource
import subprocess
import time
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from statistics import median

from benchmarks import harness

# isort: split
from django.db import transaction
from django.db.models import OuterRef, Subquery

from civi.models import Member, Study
from civi.strata import Level
from curation.cells.signing import assign
from curation.extraction import NotContent, extract
from curation.geography import states_of
from curation.grid import cells_in_order
from curation.models import PAGE_CRITERIA, Cell, Institution, Opinion, Page, Snapshot
from curation.models.pages import address_key
from curation.places import PlaceNames, Places
from tests.curation.workbench import prose
from tests.factories import make_member, make_study
from tests.shared_data import DATA
from tests.standins.web import Reply, Site

PAGES, SITES, DELAY = 576, 12, 0.2
CANDIDATES = 25_000
REQUESTS = 30


def body_of(cell: Cell) -> Institution:
    names = PlaceNames(cell.country.name, Level(cell.level), states_of(cell.country.name)[0], "Springfield")
    return Places(cell.study).institution(names)


def readable_pages() -> list[bytes]:
    """Real government pages where they are beside the checkout, else the demo's, which are much smaller."""
    folder = DATA / "pages" if DATA.is_dir() else harness.ROOT / "evaluation/demo/content/pages"
    pages = []
    for path in sorted(folder.glob("*.html")):
        try:
            extract(path.read_bytes())
        except NotContent:
            continue
        pages.append(path.read_bytes())
    print(f"Serving {len(pages)} pages from {folder.name}/, {sum(map(len, pages)) // len(pages) // 1000} kB on average")
    return pages


def fetching() -> None:
    study, contents = make_study("Fetching"), cycle(readable_pages())
    cells = [(cell, body_of(cell)) for cell in cells_in_order(study)]
    with ExitStack() as stack:
        sites = [stack.enter_context(Site()) for _ in range(SITES)]
        for site in sites:
            site["/robots.txt"] = Reply("User-agent: *\nDisallow: /search", content_type="text/plain", delay=DELAY)
        for number in range(PAGES):
            # Site by site, as a source index lists them.
            site, (cell, body) = sites[number * SITES // PAGES], cells[number % len(cells)]
            site[f"/{number}"] = Reply(next(contents), delay=DELAY, content_type="text/html")
            url = site.url(f"/{number}")
            Page.objects.create(study=study, cell=cell, institution=body, url=url, key=address_key(url))
        started = time.perf_counter()
        command = [*harness.CIVI, "snapshot", "--study", study.name]
        subprocess.run(command, env=os.environ | {"CIVI_FETCH_ALLOW_HOSTS": Site.host}, check=True)
        seconds = time.perf_counter() - started
    assert not study.pages.filter(snapshot=None).exists()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    harness.show(f"Fetch and extract {PAGES} pages from {SITES} sites", seconds, "s", at_most=60)
    harness.show("  processor time", used.ru_utime + used.ru_stime, "s")
    harness.show("  most requests at once to one site", max(site.most_at_once for site in sites), "", at_most=2)


@transaction.atomic
def large_study() -> tuple[Study, Member]:
    """Every candidate has a snapshot and an opinion. The first cell holds a fifth of them."""
    study, chance = make_study("Large"), random.Random(0)
    curators = [make_member(study, "curator") for _ in range(3)]
    cells = [(cell, body_of(cell)) for cell in cells_in_order(study)]
    for cell, _ in cells:
        assign(cell=cell, add=curators, by=None)
    pages = []
    for number in range(CANDIDATES):
        cell, body = cells[number % len(cells) if number < CANDIDATES * 0.8 else 0]
        url = f"https://agency{number % 90}.example/services/{number}"
        status = "selected" if number < PAGES else chance.choice(["candidate", "rejected"])
        known = {"title": f"Service {number}", "status": status, "problem": "blocked" * (chance.random() < 0.03)}
        pages.append(Page(study=study, cell=cell, institution=body, url=url, key=address_key(url), **known))
    Page.objects.bulk_create(pages)
    text = "\n".join(prose(0, 70))
    snapshot = partial(Snapshot, version=1, method="fetch", words=len(text.split()), text=text)
    Snapshot.objects.bulk_create(snapshot(page=page, final_url=page.url) for page in pages)
    study.pages.update(snapshot=Subquery(Snapshot.objects.filter(page=OuterRef("pk")).values("pk")))
    opinion = partial(Opinion, **dict.fromkeys(PAGE_CRITERIA, True))
    Opinion.objects.bulk_create(
        opinion(page=page, curator=chance.choice(curators), choice=page.status) for page in pages
    )
    return study, curators[0]


def screens() -> None:
    study, curator = large_study()
    largest, usual = cells_in_order(study)[:2]
    paths = {
        "The grid": study.url("curation:grid"),
        f"A cell of {usual.pages.count():,}": study.url("curation:cell", usual.pk),
        f"A cell of {largest.pages.count():,}": study.url("curation:cell", largest.pk),
        "  its disputed pages": study.url("curation:cell", largest.pk) + "?show=disputed",
        "  its problems": study.url("curation:cell", largest.pk) + "?show=problems",
        "  a candidate beside its text": study.url("curation:page", largest.pages.latest("pk").pk),
    }
    session = harness.session_of(curator)
    with harness.serving() as server:
        connection = server.connect()
        for name, path in paths.items():
            taken = harness.milliseconds(partial(harness.get, connection, path, session), REQUESTS + 1)[1:]
            harness.show(f"{name} (median)", median(taken), "ms", at_most=100)
            harness.show(f"{name} (95th percentile)", harness.p95(taken), "ms", at_most=100)


if __name__ == "__main__":
    fetching()
    print(f"With {CANDIDATES:,} candidates:")
    screens()
