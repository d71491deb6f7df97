"""The demo's made-up city, its tasks, and the built-in agents that work them."""

from casework.analysis.cities.made_up import made_up_bundle
from casework.analysis.cities.stored import store_bundle
from casework.analysis.tasks.making import make_tasks
from casework.models import Case, CaseRelease
from casework.packets.storing import add_packets
from casework.running.planning import Plan
from civi.models import Study

_TASKS = 18
"""The fewest that have every operation, and some contracts in several framings."""
_AGENTS = {
    "none": ["builtin/careful-analyst", "builtin/hasty-analyst", "builtin/always-refuse", "builtin/always-direct"],
    "tsm": ["builtin/hasty-analyst"],
}


def add_cases(study: Study) -> None:
    store_bundle(study=study, bundle=(bundle := made_up_bundle()), by=None)
    packets = [task.packet for task in make_tasks([bundle], count=_TASKS)]
    add_packets(study=study, packets=packets, by=None, validated=True)


def plans(release: CaseRelease) -> list[Plan]:
    """The demo's runs on analysis tasks. None for a demo that was loaded before it had a city."""
    if not release.cases.filter(kind=Case.Kind.ANALYSIS).exists():
        return []
    return [Plan(release, agents, Case.Kind.ANALYSIS.value, memory) for memory, agents in _AGENTS.items()]
