"""The form that starts runs of cases."""

from dataclasses import asdict, fields
from typing import Any

from django import forms

from casework.models import Case, CaseRelease, CaseRun
from casework.running.planning import CONCURRENCY, Plan
from casework.running.settings import EFFORTS, MEMORY_LABELS, RunSettings
from civi.jobs.forms import ModelsForm


class PlanForm(ModelsForm):
    kind = forms.ChoiceField(label="Cases", required=False)
    memory = forms.ChoiceField(label="Evidence memory", choices=MEMORY_LABELS.items(), required=False)
    repeats = forms.IntegerField(label="Runs of each", min_value=1, initial=1)
    minutes = forms.FloatField(label="Minutes to work")
    reasoning_effort = forms.ChoiceField(choices=[(effort, effort.capitalize()) for effort in EFFORTS])
    max_steps = forms.IntegerField(label="Model calls per case")
    max_tokens = forms.IntegerField(label="Output tokens per call")
    grading_seconds = forms.FloatField(label="Seconds to grade")

    def __init__(self, data: Any, *, release: CaseRelease, like: CaseRun | None = None) -> None:
        """`like` fills it in as for that run, so that starting it goes on with the run."""
        chosen = {}
        if like:
            chosen = like.settings | {
                "models": like.model,
                "kind": like.kind,
                "memory": like.memory,
                "repeats": like.repeat,
            }
        initial = {
            name: f"{value:g}" if isinstance(value, float) else value
            for name, value in (asdict(RunSettings()) | chosen).items()
        }
        super().__init__(data, initial=initial | {"concurrency": CONCURRENCY})
        self.release = release
        self.fields["concurrency"].label = "Cases at once"
        self.kinds = present = set(release.cases.values_list("kind", flat=True).distinct())
        kinds = [choice for choice in Case.Kind.choices if choice[0] in present]
        self.fields["kind"].choices = [("", f"All {release.size:,}"), *kinds]  # type: ignore[attr-defined]
        if len(kinds) < 2:
            self.fields["kind"].widget = forms.HiddenInput()
        if Case.Kind.ANALYSIS not in present:
            self.fields["memory"].widget = forms.HiddenInput()

    def settings_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if field.name not in ("models", "max_cost", "concurrency")]

    def plan(self) -> Plan:
        """The plan that the form describes. Raises `Refused` for a setting that is out of range."""
        given = self.cleaned_data
        settings = RunSettings(**{field.name: given[field.name] for field in fields(RunSettings)})
        return Plan(
            self.release, self.model_names(), given["kind"], given["memory"] or "none", given["repeats"], settings
        )
