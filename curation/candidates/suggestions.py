"""Pages that might join a cell: from Exa, or from the links of a page in the pool."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from civi.addresses import checked_url, host_of
from civi.clients.configured import exa_search
from civi.clients.search import ExaSearch
from civi.errors import Refused, ServiceFault
from civi.models import Study
from civi.text import clean, normalise_space
from curation.candidates.pool import known_pages
from curation.cells.bodies import is_within
from curation.models import Page, SnapshotBody
from curation.models.pages import address_key

SEARCH_RESULTS = 25
EXCERPT = 240
MAX_LINKS = 500


@dataclass(frozen=True)
class Suggestion:
    url: str
    title: str
    excerpt: str
    on_domain: bool
    known: Page | None


@contextmanager
def asking_exa() -> Iterator[ExaSearch]:
    """An Exa client for a person who is waiting: a fault is theirs to read, and to retry."""
    try:
        with closing(exa_search()) as exa:
            yield exa
    except ServiceFault as fault:
        raise Refused(clean(str(fault))) from fault


def from_search(study: Study, query: str, domains: list[str]) -> list[Suggestion]:
    if not domains:
        raise Refused("Record a domain for a responsible body first: the search keeps to those domains.")
    with asking_exa() as exa:
        hits = exa.search(query, count=SEARCH_RESULTS, characters=EXCERPT, include_domains=domains).hits
    found = _suggestions(study, [(hit.url, hit.title, hit.text) for hit in hits], domains)
    return [suggestion for suggestion in found if suggestion.on_domain]


def from_links(page: Page, domains: list[str]) -> list[Suggestion]:
    """Those on the bodies' domains come first."""
    links = SnapshotBody.objects.filter(snapshot=page.snapshot_id).values_list("links", flat=True).first() or []
    links.sort(key=lambda link: not is_within(host_of(link[0]), domains))
    return _suggestions(page.study, [(url, label, "") for url, label in links[:MAX_LINKS]], domains)


def _suggestions(study: Study, found: Iterable[tuple[str, str, str]], domains: list[str]) -> list[Suggestion]:
    distinct: dict[str, tuple[str, str, str]] = {}
    for address, title, text in found:
        with suppress(Refused):
            url = checked_url(address)
            distinct.setdefault(address_key(url), (url, clean(title), normalise_space(clean(text))))
    known = known_pages(study, distinct)
    return [
        Suggestion(url, title, excerpt, is_within(host_of(url), domains), known.get(key))
        for key, (url, title, excerpt) in distinct.items()
    ]
