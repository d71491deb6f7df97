"""Estimating and starting generation, its prompt, and what the model sent back."""

from dataclasses import replace

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.clients.catalogue import catalogue_of, model_info
from civi.clients.configured import split_model
from civi.forms import CapForm, refusals
from civi.models import Member, Role
from civi.packing import unpack
from civi.parameters import chosen
from civi.permissions import require_role
from civi.stale import PageState, Summary
from curation.grid import cells_in_order
from validation.generation import prompt
from validation.generation.drafts import read_drafts
from validation.generation.planning import Plan, start_generating
from validation.models import Form, Generation


class PlanForm(forms.Form):
    model = forms.CharField(
        max_length=200,
        help_text="As its provider names it. The paper used anthropic/claude-opus-4.6.",
        widget=forms.TextInput(attrs={"list": "models", "autocomplete": "off", "spellcheck": "false"}),
    )
    form = forms.ChoiceField(
        label="Form of question",
        required=False,
        choices=Form.choices,
        help_text="An open question has a reference answer in place of options, and a judge model grades its replies.",
    )
    cell = forms.ChoiceField(
        label="Pages", required=False, help_text="Those that are selected and have no questions of that form."
    )
    retry = forms.BooleanField(label="Include pages that gave nothing with this model and prompt", required=False)


@study_view(Role.RESEARCHER)
def generate(request: HttpRequest, member: Member) -> HttpResponse:
    """The plan is in the URL, so that what is started is what was estimated."""
    study = member.study
    source = chosen(request, "source", study.pages.all())
    cells = {str(cell.pk): cell for cell in cells_in_order(study)}
    used = Generation.objects.filter(snapshot__page__study=study).values_list("model", flat=True)
    initial = {"model": used.order_by("pk").last(), "cell": request.GET.get("cell")}
    form = PlanForm(request.GET if "model" in request.GET else None, initial=initial)
    form.fields["cell"].choices = [("", "The whole study"), *cells.items()]  # type: ignore[attr-defined]
    if source:
        del form.fields["cell"], form.fields["retry"]
    start = CapForm(request.POST if request.method == "POST" else None)
    context: dict[str, object] = {"form": form, "start": start, "source": source, "catalogue": catalogue_of("default")}
    if form.is_valid():
        asked = form.cleaned_data
        cell, retry = cells.get(asked.get("cell", "")), asked.get("retry", False)
        plan = Plan(study, asked["model"], cell, source, retry, asked["form"] or Form.CHOICE)
        state = context["state"] = PageState(request, lambda: _estimated(replace(plan)))
        if start.is_valid():
            with refusals(start), state.unchanged():
                return redirect(start_generating(plan=plan, by=member, cap_from_now=True, **start.cleaned_data))
        with refusals(form):
            plan.check_model()
            listed = catalogue_of(split_model(plan.model)[0]).models
            context |= {"plan": plan, "estimate": plan.estimate(), "unlisted": listed and not model_info(plan.model)}
    return render(request, "generation/generate.html", context)


def _estimated(plan: Plan) -> dict[str, object]:
    ids = sorted(plan.pages().values_list("pk", flat=True))
    return {
        "The pages to generate for": Summary(f"a different set of {len(ids):,}", ids),
        "The prompt": plan.instructions.version,
    }


class PromptForm(forms.Form):
    text = forms.CharField(
        label="Instructions",
        help_text="{min_questions} and {max_questions} come from the study’s settings. The output format is added.",
        widget=forms.Textarea(attrs={"rows": 24}),
    )


@study_view()
def edit_prompt(request: HttpRequest, member: Member) -> HttpResponse:
    study = member.study
    asked = Form.OPEN if request.GET.get("form") == Form.OPEN else Form.CHOICE
    versions = prompt.all_instructions(study, asked)
    shown = next((other for other in versions if other.version == request.GET.get("version")), versions[0])
    form = PromptForm(request.POST if request.method == "POST" else None, initial={"text": shown.text})
    if form.is_bound:
        require_role(member, Role.LEAD, what="Editing the prompt")
    state = PageState(request, lambda: {"The prompt in use": prompt.all_instructions(study, asked)[0].version})
    if form.is_valid():
        with refusals(form), state.unchanged(form):
            saved = prompt.edit_instructions(study=study, text=form.cleaned_data["text"], form=asked, by=member)
            messages.success(request, f"New jobs will use {saved.version}. Jobs already started keep their prompt.")
            return redirect(study.url("generation:prompt") + ("?form=open" if asked == Form.OPEN else ""))
    edits = [*study.prompts.filter(form=asked).select_related("author").defer("text").order_by("-version"), None]
    context = {"form": form, "shown": shown, "current": versions[0], "versions": zip(versions, edits, strict=False)}
    return render(request, "generation/prompt.html", context | {"state": state, "asked": asked})


@study_view()
def replies(request: HttpRequest, member: Member, generation_id: int) -> HttpResponse:
    generation = get_object_or_404(Generation, snapshot__page__study=member.study, pk=generation_id)
    page, text = generation.snapshot.page, generation.snapshot.text
    asked = generation.questions.values_list("form", flat=True).first() or Form.CHOICE
    attempts = [(reply, read_drafts(reply["text"], text, asked)) for reply in unpack(generation.replies)]
    context = {"generation": generation, "source": page, "attempts": attempts, "has_questions": page.questions.exists()}
    return render(request, "generation/replies.html", context)
