"""What data analysis adds to the results of cases."""

from functools import partial

from casework.analysis.results import exhibits, findings, gains
from casework.analysis.results.report import section
from casework.models import Case
from casework.results import attempts, report
from casework.results.catalogue import Topic, add_topics


def register() -> None:
    kind = Case.Kind.ANALYSIS.value
    topic = partial(Topic, kinds=(kind,))
    add_topics(
        topic("breakdowns", "Breakdowns", {f"by-{fact}": partial(exhibits.breakdown, fact) for fact in findings.FACTS}),
        topic("memory", "Memory", {"memory-gain": gains.memory_gain, "memory-cost": gains.memory_cost}),
        topic("refusals", "Refusals and framings", {"refusals": exhibits.refusals, "framings": exhibits.framings}),
        topic("failures", "Failures", {"failures": exhibits.failures, "figures": exhibits.traced_figures}),
    )
    attempts.FILTERS[kind] = findings.narrow
    report.SECTIONS[kind] = section
