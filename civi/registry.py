"""What each stage adds to the foundation, from its `AppConfig.ready()`, so that `civi` imports no stage."""

from collections.abc import Callable
from dataclasses import dataclass

from civi.models import Member, Role, Study


@dataclass(frozen=True)
class Section:
    """An entry in a study's navigation. It is shown to those whom its route lets in."""

    order: int
    group: str
    label: str
    route: str
    by_release: bool = False
    """Whether its pages show the release named in `?release=`. Links between such sections keep it."""
    benchmark: str = "questions"
    """It is shown only where `Study.uses` this."""


@dataclass(frozen=True)
class Card:
    """One stage of the pipeline on the study's home."""

    title: str
    figure: str
    detail: str
    route: str
    done: int = 0
    total: int = 0


@dataclass(frozen=True)
class NextAction:
    role: Role
    title: str
    detail: str
    label: str
    url: str
    can_wait: bool = False
    """A study may finish without it, so it never stands in front of work that is due."""


@dataclass(frozen=True)
class Stage:
    order: int
    describe: Callable[[Member], tuple[Card, list[NextAction]]]
    """Its card, and what is waiting there. The home keeps the actions whose role the member may take."""
    benchmark: str = "questions"
    """It is shown only where `Study.uses` this."""


sections: list[Section] = []
stages: list[Stage] = []
demo_parts: list[str] = []
"""Modules that add to the demo study, imported only when it is loaded. Each has two functions.

`create(study)` is called in the transaction that creates the study. `finish(study, run)` is called at every loading:
it passes its unfinished jobs to `run`, and yields a message for each thing that this machine cannot show.
"""
api_routers: list[str] = []
"""The dotted names of django-ninja routers, imported at the first request to the API."""
on_study_saved: list[Callable[[Study], None]] = []
"""Called in the transaction that creates a study or changes its grid. May refuse."""
on_roles_changed: list[Callable[[Member], None]] = []
"""Called in the transaction in which a member joins, leaves or changes roles."""
on_tick: list[Callable[[], None]] = []
"""Called about once a minute by every worker, for scheduled work."""
alert_checks: list[Callable[[Study], None]] = []
"""Each raises the alerts that are due in a study. They are called at every tick, so must be cheap when none is."""
