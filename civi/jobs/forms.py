"""The fields that every form for a paid job has."""

import re

from django import forms

from civi.formatting import money
from civi.forms import CapForm
from civi.jobs.control import MAX_CONCURRENCY, Limits
from civi.models import Job


class JobForm(CapForm):
    concurrency = forms.IntegerField(label="Calls at once", min_value=1, max_value=MAX_CONCURRENCY, initial=16)

    def limits(self) -> Limits:
        given = self.cleaned_data
        return Limits(concurrency=given["concurrency"], max_cost=given["max_cost"], cap_from_now=True)

    def keep_limits(self, job: Job, *, unfinished: bool) -> None:
        """Offer an earlier job's limits. A form's cap counts from now, so unfinished work gets what is left of it."""
        self.initial |= {"concurrency": job.concurrency, "max_cost": job.max_cost}  # type: ignore[operator]
        if unfinished and job.budget is not None:
            self.initial["max_cost"] = left = round(max(job.budget - job.spent, 0), 4)
            what = "What is left" if left else "Raise it to go on: nothing is left"
            self.fields["max_cost"].help_text = f"{what} of the run’s cap of {money(job.max_cost)}."


class ModelsForm(JobForm):
    models = forms.CharField(
        label="Chosen models",
        help_text="Tick them, or type one a line.",
        widget=forms.Textarea(attrs={"rows": 4, "spellcheck": "false"}),
        error_messages={"required": "Choose at least one model."},
    )

    def model_names(self) -> list[str]:
        return re.split(r"[\s,;]+", self.cleaned_data["models"])
