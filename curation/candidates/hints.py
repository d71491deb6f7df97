"""Hints for a curator, each with its evidence. They never decide."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from civi.models import Study
from civi.text import counted
from curation.domains.matching import Rulebook, bare_host, place_of
from curation.domains.rulebook import page_host, rules_about
from curation.models import Page

SHORT_PAGE = 200

_STANDINGS = {
    "authoritative": "Official domain",
    "other-jurisdiction": "Another jurisdiction’s domain",
    "unclassified": "Unclassified domain",
    "not-government": "Not a known official domain",
}
_SOURCES = {"manual": "manual override", "curated": "curated", "imported": "imported list", "built-in": "built in"}


@dataclass(frozen=True)
class Hint:
    criterion: str
    tone: Literal["good", "warn", ""]
    label: str
    evidence: list[str]
    links: list[tuple[str, str]] = field(default_factory=list)


def hints_for(study: Study, pages: Sequence[Page]) -> dict[int, list[Hint]]:
    """The pages' hints, by page id."""
    hosts = {page.pk: page_host(page.snapshot.final_url if page.snapshot else page.url) for page in pages}
    # Selecting a page makes its host official, which is no evidence about that same page.
    owners = rules_about(study, set(hosts.values()), without_page=pages[0].pk if len(pages) == 1 else None)
    rulebook = Rulebook(owners)
    places = {body.pk: place_of(*body.jurisdiction.location) for body in {page.institution for page in pages}}
    hints = {}
    for page in pages:
        host, signals = hosts[page.pk], page.snapshot.signals if page.snapshot else {}
        standing = rulebook.standing(host, places[page.institution_id])
        evidence = [
            f"{bare_host(rule.host)}: {owners[rule] or 'not government'} ({_SOURCES[rule.origin]})"
            for rule in {rule.place: rule for rule in reversed(rulebook.match(host))}.values()
        ]
        tone: Literal["good", "warn"] = "good" if standing == "authoritative" else "warn"
        hints[page.pk] = [
            Hint("authoritative", tone, _STANDINGS[standing], evidence[:3] or [f"No domain rule covers {host}"]),
            *([_substance(page.snapshot.words, signals)] if page.snapshot else []),
            _ai_use(signals | page.restrictions),
        ]
    return hints


def _substance(words: int, signals: dict[str, Any]) -> Hint:
    length = counted(words, "word")
    if signals.get("probably_hub"):
        share, prose = signals["link_word_share"], signals["prose_words"]
        evidence = f"{length}: {share:.0%} in links, {prose:,} in sentences or tables"
        return Hint("substantive", "warn", "Probably a hub", [evidence])
    return Hint("substantive", "", length, ["Short: keep it only if it is dense with facts"] * (words < SHORT_PAGE))


def _ai_use(signals: dict[str, Any]) -> Hint:
    found = [line for name in ("ai_robots", "no_ai", "tdm_reservation", "site_tdm") for line in signals.get(name, [])]
    named = (("Site’s terms", signals.get("terms_url")), ("TDM policy", signals.get("tdm_policy")))
    links = [(label, url) for label, url in named if url]
    if found:
        return Hint("unrestricted", "warn", "AI use restricted", found[:6], links)
    checked = ["robots.txt", "headers", "TDM file"] * ("ai_robots" in signals)
    checked += ["meta tags"] * (signals.get("format") == "html")
    if not checked:
        return Hint("unrestricted", "", "Not checked", ["Only a fetch sees robots.txt and headers"], links)
    return Hint("unrestricted", "", "None found", [f"Checked: {', '.join(checked)}"], links)
