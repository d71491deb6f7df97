"""The forms that start runs, diagnoses and audits."""

from dataclasses import asdict, fields
from typing import Any

from django import forms

from civi.clients.configured import search_is_set_up
from civi.jobs.forms import JobForm, ModelsForm
from evaluation.agent.settings import MAX_TEMPERATURE, NUMBERS, PAPER, Settings
from evaluation.models import Run
from evaluation.paper import PAPER_EXTRACTOR, PAPER_MODELS
from evaluation.running.auditing import PAPER_SAMPLE
from evaluation.running.identity import MAX_LABEL
from evaluation.running.languages import has_languages
from evaluation.running.planning import CONDITIONS, MAX_NAME, MAX_RUNS, RULES, Plan
from evaluation.subsets import planned_subset
from validation.models import Form, Release

DRAW = "draw"
PAPER_CHOICES = asdict(PAPER) | {
    "models": "\n".join(PAPER_MODELS),
    "conditions": CONDITIONS,
    "search": Run.Search.EXA,
    "extractor": PAPER_EXTRACTOR,
}


def _retry_control() -> forms.BooleanField:
    return forms.BooleanField(
        label="Add the retry control",
        help_text="Asks each failure again unchanged. Those that turn right are noise, not cured by the source.",
        required=False,
    )


def _judge(help_text: str) -> forms.CharField:
    return forms.CharField(label="Judge model", help_text=help_text, max_length=MAX_NAME, required=False)


class PlanForm(ModelsForm):
    conditions = forms.MultipleChoiceField(
        choices=[
            (Run.Condition.AGENTIC, "Agentic search: the model may search"),
            (Run.Condition.CLOSED_BOOK, "Closed book: no search"),
            (Run.Condition.RAG, "RAG: one search is made for it"),
            (Run.Condition.NATIVE, "Provider’s search: its own engine, as Perplexity has"),
        ],
        initial=[Run.Condition.AGENTIC],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one condition."},
    )
    search = forms.ChoiceField(
        choices=[(Run.Search.EXA, "Exa: the live web"), (Run.Search.LOCAL, "Local: this study’s pages, no key")],
        widget=forms.RadioSelect,
    )
    label = forms.CharField(
        help_text="A date or a version. With a new label, every question is asked afresh.",
        max_length=MAX_LABEL,
        required=False,
    )
    fetch = forms.BooleanField(label="Let the model fetch pages as well as search", required=False)
    prompt = forms.CharField(
        label="System prompt",
        help_text="Sent before each question, as it is.",
        widget=forms.Textarea(attrs={"rows": 3}),
        required=False,
    )
    subset = forms.ChoiceField(label="Questions", required=False)
    subset_size = forms.IntegerField(label="Size of the subset", min_value=1, required=False)
    repeats = forms.IntegerField(label="Runs of each", min_value=1, max_value=MAX_RUNS, initial=1)
    extractor = forms.CharField(
        label="Extractor model",
        help_text="Reads the letters from each reply. Without one, rules read them for free.",
        max_length=MAX_NAME,
        required=False,
    )
    judge = _judge("Grades each reply to an open question against its reference answer. It is not told who replied.")
    form = forms.ChoiceField(
        label="Form",
        required=False,
        choices=[("", "Both, in separate runs"), *((v, f"{n} only") for v, n in Form.choices)],
    )
    diagnose = forms.BooleanField(label="Diagnose the failures with ARISE", required=False)
    retry_control = _retry_control()
    temperature = forms.FloatField(min_value=0, max_value=MAX_TEMPERATURE, required=False)
    ask_answer_line = forms.BooleanField(label="Ask for a last line “Answer: …”", required=False)
    ask_sources = forms.BooleanField(label="Ask for sources, which nudges a model to search", required=False)
    translate_prompt = forms.BooleanField(label="Word the prompt in each question’s language", required=False)
    localise_search = forms.BooleanField(
        label="Tell the search engine each question’s country and language", required=False
    )
    pin = forms.CharField(
        label="Pin a provider",
        help_text="The only OpenRouter provider that may serve these runs, such as anthropic.",
        max_length=MAX_NAME,
        required=False,
    )

    def __init__(self, data: Any, *, release: Release, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=asdict(Settings(localise_search=has_languages(release))) | initial)
        self.release = release
        self.subsets = {str(subset.pk): subset for subset in release.subsets.order_by("pk")}
        for name, limit in NUMBERS.items():
            self.fields[name] = forms.IntegerField(label=limit.label, min_value=limit.least, max_value=limit.most)
        self.fields["search"].choices += [  # type: ignore[attr-defined]
            (engine, f"{engine.label}: the live web")
            for engine in (Run.Search.SEARXNG, Run.Search.BRAVE, Run.Search.TAVILY)
            if search_is_set_up(engine)
        ]
        self.fields["subset"].choices = [  # type: ignore[attr-defined]
            ("", f"All {release.size:,}"),
            *[(pk, subset.name) for pk, subset in self.subsets.items()],
            (DRAW, "Draw a new subset"),
        ]

    def numbers(self) -> list[forms.BoundField]:
        return [self[name] for name in [*NUMBERS, "temperature"]]

    def protocol_is_open(self) -> bool:
        has_errors = self.is_bound and any(field.name in self.errors for field in fields(Settings))
        return has_errors or bool(self["prompt"].value() or self["fetch"].value() or self["translate_prompt"].value())

    def clean_prompt(self) -> str:
        """The prompt with the line ends of a prompt file, so that the same words are the same run."""
        return self.cleaned_data["prompt"].replace("\r\n", "\n")

    def clean_subset_size(self) -> int | None:
        size = self.cleaned_data["subset_size"]
        if self.cleaned_data.get("subset") == DRAW and not 1 <= (size or 0) <= self.release.size:
            raise forms.ValidationError(f"Give a number of questions from 1 to {self.release.size:,}.")
        return size

    def plan(self) -> Plan:
        given = self.cleaned_data
        drawn = given["subset"] == DRAW
        subset = planned_subset(self.release, given["subset_size"]) if drawn else self.subsets.get(given["subset"])
        return Plan(
            release=self.release,
            models=self.model_names(),
            subset=subset,
            judge=given["judge"],
            form=given["form"],
            settings=Settings(**{field.name: given[field.name] for field in fields(Settings)}),
            **{
                name: given[name]
                for name in ("conditions", "search", "repeats", "extractor", "diagnose", "retry_control", "label")
            },
        )


def choices_of(run: Run) -> dict[str, Any]:
    """The form as it was filled in for this run, so that starting it goes on with the run."""
    chosen = {"models": run.model, "conditions": [run.condition], "subset": run.subset_id, "repeats": run.repeat}
    chosen |= {"label": run.label, "form": run.form, "judge": run.next_judge or run.judge}
    chosen |= {"localise_search": run.settings.get("localise_search", False)}
    return run.settings | chosen | {"extractor": run.wanted_extractor} | ({"search": run.search} if run.search else {})


class DiagnosisForm(JobForm):
    runs = forms.TypedMultipleChoiceField(coerce=int, error_messages={"required": "Choose at least one run."})
    retry_control = _retry_control()

    def __init__(self, data: Any, *, runs: list[Run]) -> None:
        super().__init__(data)
        self.fields["runs"].choices = [(run.pk, run.title_with_engine) for run in runs]  # type: ignore[attr-defined]


class ReaderForm(JobForm):
    extractor = forms.CharField(
        label="Extractor model",
        help_text="It reads the stored replies; no question is asked again. Leave it empty for the rules.",
        max_length=MAX_NAME,
        required=False,
    )

    def clean_extractor(self) -> str:
        return self.cleaned_data["extractor"] or RULES


class JudgeForm(JobForm):
    judge = _judge("It grades the stored replies; no question is asked again.")


class AuditForm(forms.Form):
    size = forms.IntegerField(label="Replies in the sample", min_value=1, max_value=10_000, initial=PAPER_SAMPLE)
    seed = forms.IntegerField(min_value=0, max_value=10**9, initial=0)
