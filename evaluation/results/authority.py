"""Which sites a run's answers cite, and whether they are authoritative under today's domain rules."""

import json
from functools import cached_property, lru_cache
from typing import NamedTuple, get_args

from django.db.models import TextField
from django.db.models.functions import Cast

from civi.addresses import host_of
from civi.caching import cached
from civi.models import Study
from civi.statistics.proportions import Interval, bootstrap_mean
from curation.domains.builtin import builtin_rules
from curation.domains.matching import Rulebook, Standing, bare_host
from curation.domains.rulebook import curated_hosts, locations_of, places_of, study_rules
from evaluation.measures.facts import Array, RunFacts

STANDINGS: tuple[Standing, ...] = get_args(Standing)
RESAMPLES = 1000


class Citations(NamedTuple):
    """One place for each cited URL."""

    question: Array
    host: Array
    hosts: list[str]
    """What the numbers in `host` stand for."""

    def by_host(self, chosen: Array) -> dict[str, int]:
        import numpy as np

        numbers, counts = np.unique(self.host[chosen], return_counts=True)
        return {self.hosts[number]: total for number, total in zip(numbers.tolist(), counts.tolist(), strict=True)}


class HitRate(NamedTuple):
    value: float | None
    interval: Interval | None
    n: int


@lru_cache(maxsize=50_000)
def _site(start_of_url: str) -> str:
    return bare_host(host_of(start_of_url))


def site_of(url: str) -> str:
    """The bare host. Parsing whole addresses would be most of a page's time, and their starts repeat."""
    end = url.find("/", len("https://"))
    return _site(url[:end] if end > 0 else url)


def citations_of(run: RunFacts) -> Citations:
    def read() -> Citations:
        import numpy as np

        rows = list(run.run.answers.values_list("question", Cast("cited", TextField())))
        cited = json.loads(f"[{','.join(urls for _, urls in rows)}]")
        numbers: dict[str, int] = {}
        hosts = [numbers.setdefault(site_of(url), len(numbers)) for urls in cited for url in urls]
        places = run.questions.ids.searchsorted([question for question, _ in rows])
        questions = places.repeat([len(urls) for urls in cited])
        return Citations(questions.astype(np.int32), np.array(hosts, dtype=np.int32), list(numbers))

    version = run.run.created_at, run.scored
    return cached(("citations", run.run.pk), version, read, lambda read: 8 * len(read.host) + 80 * len(read.hosts))


def citing(run: RunFacts, host: str | None = None) -> Array:
    """The questions whose answer cites that host, or else anything."""
    cited = citations_of(run)
    places = cited.question
    if host is not None:
        places = places[cited.host == (cited.hosts.index(host) if host in cited.hosts else -1)]
    return run.questions.among(run.questions.ids[places])


class Authority:
    """A study's rules as they stand when this is made."""

    def __init__(self, study: Study) -> None:
        # All that `study_rules` is made from. Reading it is quick, but making ten thousand places from it is not.
        locations = locations_of(study.jurisdictions.all())
        sources = locations.items(), study.domain_rules.values_list(), curated_hosts(study)
        self._version = hash(tuple(map(frozenset, sources)))
        self._rules, self.places = cached(
            ("rules", study.pk),
            self._version,
            lambda: (study_rules(study), places_of(study)),
            lambda both: 400 * sum(map(len, both)),
        )

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook([*builtin_rules(), *self._rules])

    def standing(self, url: str, jurisdiction_id: int) -> Standing:
        return self.rulebook.standing(site_of(url), self.places[jurisdiction_id])

    def cited_as(self, run: RunFacts, standing: Standing) -> tuple[Citations, Array]:
        """The run's citations, and which of them have this standing for their question."""

        def judge() -> tuple[Citations, Array]:
            import numpy as np

            cited = citations_of(run)
            hosts = max(len(cited.hosts), 1)
            pairs, pair = np.unique(
                run.questions.jurisdiction[cited.question] * hosts + cited.host, return_inverse=True
            )
            judged = [
                STANDINGS.index(self.rulebook.standing(cited.hosts[both % hosts], self.places[both // hosts]))
                for both in pairs.tolist()
            ]
            return cited, np.array(judged, dtype=np.int8)[pair]

        # The citations are kept with their standings: while a run goes on, reading them again may find more.
        version = run.run.created_at, run.scored, self._version
        cited, standings = cached(("standings", run.run.pk), version, judge, lambda judged: 9 * len(judged[1]))
        return cited, standings == STANDINGS.index(standing)

    def mean_ahr(self, run: RunFacts, within: Array) -> HitRate:
        import numpy as np

        cited, authoritative = self.cited_as(run, "authoritative")
        urls = np.bincount(cited.question, minlength=len(within))
        hits = np.bincount(cited.question[authoritative], minlength=len(within))
        citing = within & (urls > 0)
        rates = hits[citing] / urls[citing]
        if not len(rates):
            return HitRate(None, None, 0)
        return HitRate(float(rates.mean()), bootstrap_mean(rates.tolist(), resamples=RESAMPLES), len(rates))
