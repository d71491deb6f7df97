"""What this stage adds to the foundation."""

from civi import registry
from evaluation.watching.drops import alert_on_drops
from evaluation.watching.scheduling import alert_if_unfinished, mark_due, start_due_runs
from validation.releases import rechecking


def register() -> None:
    registry.sections.append(registry.Section(345, "Answers", "Schedule", "watching:schedule"))
    rechecking.on_due.append(mark_due)
    registry.on_tick.append(start_due_runs)
    registry.alert_checks += [alert_on_drops, alert_if_unfinished]
