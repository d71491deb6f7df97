"""Whether a host is authoritative for a question's jurisdiction."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from civi.addresses import normalise_host
from curation.geography import STATES, areas_above, canonical_country, canonical_state, name_key, parents_in

# Name keys from the country down. A city whose state is unknown has "" in the middle.
Place = tuple[str, ...]
Standing = Literal["authoritative", "other-jurisdiction", "unclassified", "not-government"]

MANUAL, CURATED, IMPORTED, BUILT_IN = "manual", "curated", "imported", "built-in"

# Anyone can rent a name under these, so a rule for one host there says nothing about any other.
VENDOR_DOMAINS = frozenset({
    "amazonaws.com", "arcgis.com", "azurewebsites.net", "blogspot.com", "civicplus.com", "civicweb.net",
    "cloudfront.net", "custhelp.com", "escribemeetings.com", "force.com", "github.io", "google.com", "govdelivery.com",
    "granicus.com", "legistar.com", "municode.com", "powerappsportals.com", "salesforce-sites.com", "salesforce.com",
    "service-now.com", "sharepoint.com", "site.com", "squarespace.com", "t1cloud.com", "windows.net", "wixsite.com",
    "wordpress.com", "zendesk.com",
})  # fmt: skip

_GOVERNMENT_SUFFIX = r"(?:gov|mil|(?:gov|govt|gouv|gob|go|gv|mil)\.[a-z]{2})"
_BARE_GOVERNMENT_SUFFIX = re.compile(_GOVERNMENT_SUFFIX)
_LOOKS_LIKE_GOVERNMENT = re.compile(
    rf"""(?:^|\.)(?:
        {_GOVERNMENT_SUFFIX}
      | gc\.ca | (?:gov|gouv)\.[a-z]{{2}}\.ca | fed\.us | state\.[a-z]{{2}}\.us
      | (?:ci|co|city|town|twp|ville)\.[a-z-]{{1,63}}\.[a-z]{{2}}\.(?:us|ca)
      | (?:city|town|county|village|region|shire)of[a-z-]{{1,63}}\.(?:[a-z]{{2,3}}\.)?[a-z]{{2,3}}
    )$""",
    re.VERBOSE,
)
_CITY_TITLE = re.compile(
    r"^(?:the )?(?:city and county|city|town|village|shire|municipality|ville) (?:of|de) "
    r"|(?: city| shire| regional)? council$| regional municipality$| city$"
)
_COUNCIL_TITLE = re.compile(
    r"^(?:(?:london|royal) borough of|stadt|landeshauptstadt|gemeinde|commune de|mairie de|ayuntamiento de) "
    r"|(?: county| borough| district| metropolitan borough)(?: council)?$"
)


class Rule(NamedTuple):
    """A domain rule.

    `host`, and unless `exact` every host beneath it, belongs to `place`. No place means "not government".
    """

    host: str
    place: Place | None
    origin: str
    exact: bool = False
    # No other government has a site beneath this host: true of canada.ca, but not of nsw.gov.au.
    sole_owner: bool = False


def place_of(country: str, state: str = "", city: str = "", parent: str = "") -> Place:
    """The place for names in any spelling. `parent` is as in `Location`.

    Subdivisions that ISO 3166-2 puts above it are filled in: Kent is in England, and the city of Sevilla in Sevilla.
    """
    country, parents = canonical_country(country), parents_in(parent)
    states = [canonical_state(country, name) for name in ([state] if city else [*parents, state])]
    states = [*areas_above(country, states[0]), *states]
    if not name_key(city):
        return tuple(filter(None, map(name_key, (country, *states))))
    cities = [name_key(name) for name in (*parents, city)]
    if country not in STATES:
        cities = [_COUNCIL_TITLE.sub("", key) for key in cities]
    # Britain's subdivisions are its councils. Elsewhere a city is not the province that shares its name.
    if not parents and country != "United Kingdom" and areas_above(country, city) == states:
        states.append(canonical_state(country, city))
    return (name_key(country), *map(name_key, states), *cities)


def bare_host(host: str) -> str:
    """A host as rules compare it: lower case ASCII, without `www.`, a port or a final dot."""
    return normalise_host(re.sub(r"^([^:]*):\d*$", r"\1", host.strip())).removeprefix("www.")


def looks_like_government(host: str) -> bool:
    """Judged by how the host ends, so `irs.gov.example.com` does not."""
    return _LOOKS_LIKE_GOVERNMENT.search(bare_host(host)) is not None


class Rulebook:
    """A fixed set of rules. Build another when they change."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        self._cities: set[Place] = set()
        for rule in dict.fromkeys(rules):
            self._rules[bare_host(rule.host)].append(rule)
            if rule.place and len(rule.place) >= 3 and rule.place[1]:
                self._cities.add(rule.place)
        self._most_labels = max((host.count(".") + 1 for host in self._rules), default=0)
        self._states_with_city: dict[tuple[str, str], set[str]] = defaultdict(set)
        for country, state, *_, city in self._cities:
            self._states_with_city[country, _city_name(city)].add(state)
        self._matches: dict[str, list[Rule]] = {}
        self._standings: dict[tuple[str, Place], Standing] = {}

    def match(self, host: str) -> list[Rule]:
        """The rules that decide whose host this is: those of the most specific host that has any.

        There, manual rules replace the rest, and the rest add up. A study's use of a host never takes it from a
        domain's sole owner: `publications.saskatchewan.ca` stays the province's when a city's page is on it.
        """
        if host not in self._matches:
            self._matches[host] = self._deciding_rules(bare_host(host))
        return list(self._matches[host])

    def standing(self, host: str, question_place: Place) -> Standing:
        """Authoritative means the question's own government, or one above it."""
        if (host, question_place) not in self._standings:
            self._standings[host, question_place] = self._standing(host, question_place)
        return self._standings[host, question_place]

    def _standing(self, host: str, question_place: Place) -> Standing:
        rules = self.match(host)
        if not rules:
            return "unclassified" if looks_like_government(host) else "not-government"
        places = [rule.place for rule in rules if rule.place]
        if not places:
            return "not-government"
        governs = any(self._governs(place, question_place) for place in places)
        return "authoritative" if governs else "other-jurisdiction"

    def _deciding_rules(self, host: str) -> list[Rule]:
        levels = self._rules_from_most_specific(host)
        deciding = next(levels, [])
        if all(rule.origin in (CURATED, IMPORTED) for rule in deciding):
            for enclosing in levels:
                if owners := [rule for rule in enclosing if _owns_all_beneath(rule)]:
                    return deciding + owners
                if any(rule.origin in (MANUAL, BUILT_IN) for rule in enclosing):
                    break
        return deciding

    def _rules_from_most_specific(self, host: str) -> Iterator[list[Rule]]:
        labels = host.split(".")
        on_vendor = ".".join(labels[-2:]) in VENDOR_DOMAINS
        for length in range(min(len(labels), self._most_labels), 0, -1):
            domain = ".".join(labels[-length:])
            rules = self._rules.get(domain, [])
            if domain != host:
                rules = [] if on_vendor else [rule for rule in rules if _reaches_beneath(rule, domain)]
            if rules:
                yield [rule for rule in rules if rule.origin == MANUAL] or rules

    def _governs(self, place: Place, question_place: Place) -> bool:
        if place == question_place[: len(place)]:
            return True
        if len(place) < 3 or len(question_place) < 3 or question_place == place[: len(question_place)]:
            return False
        (country, state, *cities), (asked_country, asked_state, *asked_cities) = place, question_place
        # Either may name a county that the other leaves out.
        asked, city = map(_city_name, asked_cities), cities[-1]
        wanted = map(_city_name, cities if len(asked_cities) > 1 else [city])
        if country != asked_country or not all(name in asked for name in wanted):
            return False
        if state and not asked_state:
            # Which Portland is meant cannot be told once rules know of two.
            return len(self._states_with_city[country, _city_name(city)]) == 1
        return state in ("", asked_state)


def _reaches_beneath(rule: Rule, domain: str) -> bool:
    # A page on www.gov.uk must not hand every council under gov.uk to the national government.
    return not rule.exact and not (rule.origin == CURATED and _BARE_GOVERNMENT_SUFFIX.fullmatch(domain))


def _owns_all_beneath(rule: Rule) -> bool:
    is_listed_federal = rule.origin == IMPORTED and len(rule.place or ()) == 1
    return rule.sole_owner or (is_listed_federal and not _BARE_GOVERNMENT_SUFFIX.fullmatch(rule.host))


@lru_cache(maxsize=16384)
def _city_name(key: str) -> str:
    """ "city of sydney" and "sydney city council" are both Sydney."""
    return _CITY_TITLE.sub("", key)
