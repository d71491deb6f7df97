"""What an app supplies so that its releases can be published. It appends a `Publisher` to `PUBLISHERS`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import QuerySet

from civi.errors import Refused
from civi.exhibits.exhibit import Exhibit
from civi.models import Member, Study
from civi.tables.zips import Entry


class Group(NamedTuple):
    """Items that give each other away, and so are held back together. Keys and ids are the same in every release."""

    key: str
    items: list[str]
    stratum: str = ""
    is_disclosed: bool = False
    """It is never drawn."""


class Column(NamedTuple):
    name: str
    meaning: str
    is_list: bool = False
    """A column holds a text, or a list of them."""


class Table(NamedTuple):
    """A configuration of a data set. Only its `columns` are taken from its rows."""

    name: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Dataset:
    summary: str
    """Plain text. The other prose is paragraphs of Markdown."""
    tables: list[Table]
    contents: list[str]
    answers: list[str]
    """Which answers or keys it holds."""
    sources: list[str]
    files: Iterable[Entry] = ()
    languages: Sequence[str] = ()
    imported: bool = False
    """Whether it may hold other people's work, which only the authors can credit."""


class Replay(NamedTuple):
    id: int
    case: str
    title: str
    run: str
    outcome: str
    page: str
    """The slug of the results that list it."""
    html: Callable[[], str]


@dataclass(frozen=True)
class Results:
    """One benchmark's page of a site. Its first exhibit is its leaderboard."""

    slug: str
    title: str
    summary: str
    exhibits: list[Exhibit]
    methods: list[tuple[str, str]]


class Publisher(ABC):
    """A release has a `study`, a `name`, a `size`, a `content_hash` and a `frozen_at`."""

    kind: str
    """In commands and URLs, and as `Study.uses` takes it."""
    item: str
    group: tuple[str, str]
    """What one `Group` is called, and several."""
    answers_help: str
    split_caution = ""
    """Why held-back items may be no secret."""

    @abstractmethod
    def releases(self, study: Study) -> QuerySet[Any]: ...

    @abstractmethod
    def find(self, study: Study, name: str | None) -> Any:
        """The release with this name, or without one the latest."""

    @abstractmethod
    def groups(self, release: Any) -> list[Group]: ...

    @abstractmethod
    def dataset(self, release: Any, items: Collection[str], *, answers: str, by: Member | None) -> Dataset:
        """The data set of these items alone.

        `answers` is "none", "public" for those that may be published, or "all".
        """

    @abstractmethod
    def results(self, release: Any, held_back: Collection[str]) -> list[Results]:
        """Figures are of the whole release, and none may name an item or give an answer away."""

    def replays(self, release: Any, held_back: Collection[str], by: Member | None) -> list[Replay]:
        """Those that may be published."""
        return []


PUBLISHERS: list[Publisher] = []


def publisher_for(kind: str) -> Publisher:
    by_kind = {publisher.kind: publisher for publisher in PUBLISHERS}
    if kind not in by_kind:
        raise Refused(f"There are no releases of “{kind}”. Choose from: {', '.join(by_kind)}.")
    return by_kind[kind]
