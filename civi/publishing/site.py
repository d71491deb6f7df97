"""A study's results as a static site, which needs no server and loads nothing from elsewhere."""

import html
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.db import transaction
from django.template.loader import render_to_string
from django.utils.text import slugify

from civi.audit import record
from civi.database import read_snapshot
from civi.errors import Refused
from civi.exhibits.charts.writing import as_file
from civi.exhibits.tables import as_csv
from civi.files.problems import listed
from civi.models import Member, Role, Study
from civi.permissions import require_role
from civi.publishing.credits import attribution_of
from civi.publishing.publishers import Publisher, Replay, Results
from civi.publishing.splits import Division, settle
from civi.tables.zips import Entry
from civi.text import counted, normalise_space

MOST_REPLAYS = 100
_SHORTEST_NAME = 3
_MARKUP = re.compile(r"<(style|script)>.*?</\1>|<[^>]*>", re.DOTALL)


class Site:
    """A study's results as a static web site.

    Its constructor writes every page in memory, and does all the refusing.

    `replays` are attempts' numbers, or cases' ids for all their attempts.
    """

    def __init__(
        self,
        study: Study,
        releases: Mapping[Publisher, Any],
        *,
        by: Member | None,
        replays: Collection[str] = (),
        allow_names: bool = False,
    ) -> None:
        require_role(by, Role.RESEARCHER, what="Publishing")
        self._study, self._by = study, by
        self.name = slugify(f"{study.slug} site", allow_unicode=True)
        with read_snapshot():
            self._divisions = [Division(publisher, release) for publisher, release in releases.items()]
            self._results = [
                (division, replace(results, exhibits=[exhibit.for_readers() for exhibit in results.exhibits]))
                for division in self._divisions
                for results in division.publisher.results(division.release, division.held_back)
            ]
            if not self._results:
                raise Refused("There are no results to publish yet. Run a model on a release first.")
            self._replays = self._chosen(replays)
            self._credits = attribution_of(study, self._results[0][0].release)
            self._files = dict(self._written())
        if not allow_names:
            self._check_names()
        self.size = f"{counted(len(self._results), 'leaderboard')} and {counted(len(self._replays), 'replay')}"
        self.warnings = [f"The study has {gap} yet." for gap in self._credits.gaps]

    @transaction.atomic
    def note_export(self) -> None:
        """Record the export. Call it before any file leaves."""
        for division in self._divisions:
            settle(division, with_items=False)
        replays = [replay.id for replay in self._replays]
        record(self._study, self._by, "study.published", f"Exported a site with {self.size}", replays=replays)

    def files(self) -> Iterator[Entry]:
        return ((path, [content]) for path, content in self._files.items())

    def _chosen(self, wanted: Collection[str]) -> list[Replay]:
        if not wanted:
            return []
        shown = {results.slug for _, results in self._results}
        offered = [
            replay
            for one in self._divisions
            for replay in one.publisher.replays(one.release, one.held_back, self._by)
            if replay.page in shown
        ]
        wanted = set(wanted)
        if unknown := sorted(wanted.difference(*((str(replay.id), replay.case) for replay in offered))):
            raise Refused(
                f"No replay of {listed(unknown)} can be published. It needs a finished attempt in a run that is not "
                "hidden or imported, at a case of this release that is marked as disclosed and is not held back."
            )
        chosen = [replay for replay in offered if {str(replay.id), replay.case} & wanted]
        if len(chosen) > MOST_REPLAYS:
            raise Refused(f"A site takes at most {MOST_REPLAYS} replays, and these are {len(chosen):,}.")
        return chosen

    def _written(self) -> Iterator[tuple[str, bytes]]:
        sheets = (Path(str(finders.find(f"css/{name}.css"))) for name in ("civi", "exhibits", "published"))
        shared = {
            "study": self._study,
            "credits": self._credits,
            "pages": [results for _, results in self._results],
            "styles": "".join(sheet.read_text(encoding="utf-8") for sheet in sheets),
        }
        yield "index.html", render_to_string("publishing/site/index.html", shared).encode()
        for division, results in self._results:
            replays = [replay for replay in self._replays if replay.page == results.slug]
            context = shared | {"page": results, "replays": replays, "division": division}
            yield f"{results.slug}.html", render_to_string("publishing/site/results.html", context).encode()
            yield from _downloads(results)
        for replay in self._replays:
            yield f"replays/{replay.id}.html", replay.html().encode()

    def _check_names(self) -> None:
        """No page draws on the members, but someone may have typed a name into a label, a title or a case."""
        credited = "\n".join([*self._credits.authors, *self._credits.acknowledgements, self._credits.citation])
        names = {normalise_space(name) for name in self._study.members.values_list("name", flat=True)}
        patterns = {name: re.compile(rf"(?<!\w){re.escape(name)}(?!\w)") for name in sorted(names)}
        sought = {
            name: one for name, one in patterns.items() if len(name) >= _SHORTEST_NAME and not one.search(credited)
        }
        for path, content in self._files.items():
            text = normalise_space(html.unescape(_MARKUP.sub(" ", content.decode()))) if path.endswith(".html") else ""
            for name, pattern in sought.items():
                if name in text and (found := pattern.search(text)):
                    around = text[max(found.start() - 40, 0) : found.end() + 40]
                    how = "tick “Allow members’ names”" if self._by else "give --allow-names"
                    raise Refused(
                        f"{path} would name the member {name}: “…{around}…”. Hide that run or leave that replay out. "
                        f"If it does not mean the person, or they agree, {how}."
                    )


def _downloads(results: Results) -> Iterator[tuple[str, bytes]]:
    for exhibit in results.exhibits:
        yield f"figures/{results.slug}/{exhibit.slug}.csv", as_csv(exhibit)
        if exhibit.chart:
            captioned = exhibit.chart.captioned(" ".join([*exhibit.warnings, exhibit.basis]))
            yield f"figures/{results.slug}/{exhibit.slug}.svg", as_file(captioned, exhibit.finding, "svg")
