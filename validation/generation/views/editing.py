"""Writing a question by hand, and repairing one."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.forms import BoundField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.errors import Refused
from civi.forms import refusals
from civi.languages import direction
from civi.models import Member
from civi.parameters import chosen
from civi.text import clean, normalise_space
from validation import revising
from validation.checks import MAX_REFERENCE
from validation.drift import latest_drift
from validation.generation.views.questions import (
    EDITORS,
    find_question,
    obstacle_to_own_repair,
    source_context,
    verdicts_on,
)
from validation.letters import LETTERS
from validation.models import Form
from validation.select_all import select_all_in
from validation.writing import Wording, write_question

BLANK = Wording("", [], "", [])


def _text_field(label: str, *, rows: int, max_length: int, help_text: str = "") -> forms.CharField:
    """Not required, because the automatic checks say what is missing in their own words."""
    widget = forms.Textarea(attrs={"rows": rows})
    return forms.CharField(label=label, required=False, max_length=max_length, help_text=help_text, widget=widget)


class QuestionForm(forms.Form):
    stem = _text_field("Question", rows=2, max_length=5000)
    answer = forms.MultipleChoiceField(choices=[(letter, letter) for letter in LETTERS], required=False)
    reference = _text_field(
        "Reference answer",
        rows=3,
        max_length=MAX_REFERENCE,
        help_text="Only the facts that a reply must give. One that lacks any of them is graded as incomplete.",
    )
    quotes = _text_field("Supporting quotes", rows=4, max_length=50_000, help_text="One a line, word for word.")
    note = _text_field("What did you change? (optional)", rows=1, max_length=revising.MAX_NOTE)

    def __init__(self, request: HttpRequest, start: Wording, language: str = "") -> None:
        initial: dict[str, Any] = {
            f"option_{letter}": text for letter, text in zip(LETTERS, start.options, strict=False)
        }
        self._verbatim = {normalise_space(quote): quote for quote in start.quotes}
        initial |= {"stem": start.stem, "answer": list(start.answer), "quotes": "\n\n".join(self._verbatim)}
        initial["reference"] = start.reference
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        self.is_open = start.form == Form.OPEN
        ending = select_all_in(language) or select_all_in("en")
        self.fields["stem"].help_text = "As a resident would ask it." if self.is_open else f"End it with “{ending}”."
        for letter in LETTERS:
            self.fields[f"option_{letter}"] = _text_field(f"Option {letter}", rows=1, max_length=5000)
        for name in self.fields.keys() - {"answer", "note"} if language else ():
            self.fields[name].widget.attrs |= {"lang": language, "dir": direction(language)}

    def options(self) -> list[tuple[str, BoundField, bool]]:
        return [(letter, self[f"option_{letter}"], letter in self["answer"].value()) for letter in LETTERS]

    def wording(self) -> Wording:
        def typed(name: str) -> str:
            return clean(self.cleaned_data[name]).replace("\r\n", "\n")

        lines = dict.fromkeys(filter(None, map(normalise_space, typed("quotes").split("\n"))))
        quotes = [self._verbatim.get(line, line) for line in lines]
        if self.is_open:
            return Wording(typed("stem"), [], "", quotes, Form.OPEN, typed("reference"))
        return Wording(
            stem=typed("stem"),
            options=[typed(f"option_{letter}") for letter in LETTERS],
            answer="".join(sorted(set(self.cleaned_data["answer"]))),
            quotes=quotes,
        )


@study_view(*EDITORS)
def write(request: HttpRequest, member: Member, page_id: int) -> HttpResponse:
    page = get_object_or_404(member.study.pages.select_related("snapshot"), pk=page_id)
    dropped = chosen(request, "from", page.questions.exclude(dropped=""))
    blank = replace(BLANK, form=Form.OPEN) if request.GET.get("form") == Form.OPEN else BLANK
    start = Wording.of(dropped) if dropped else blank
    form = QuestionForm(request, start, page.language)
    if form.is_valid():
        with refusals(form):
            question = write_question(page=page, wording=form.wording(), by=member)
            messages.success(request, "Question saved. It now needs two verdicts.")
            return redirect(member.study.url("generation:question", question.pk))
    context = source_context(page.snapshot, start.quotes) | {"form": form, "source": page, "dropped": dropped}
    return render(request, "generation/edit.html", context)


@study_view(*EDITORS)
def repair(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    question = find_question(member, question_id)
    if obstacle := obstacle_to_own_repair(question, member):
        raise Refused(obstacle)
    # A refusal of a POST comes from the action, inside the form, so that the typing is kept.
    if request.method != "POST" and (obstacle := revising.obstacle_to_repair(question)):
        raise Refused(obstacle)
    form = QuestionForm(request, Wording.of(question), question.language)
    if form.is_valid():
        with refusals(form):
            revision = revising.repair(
                question=question, wording=form.wording(), note=form.cleaned_data["note"], by=member
            )
            messages.success(request, f"Saved as revision {revision.revision}. It now needs two fresh verdicts.")
            return redirect(member.study.url("generation:question", revision.pk))
    context = source_context(question.page.snapshot, question.quotes) | {
        "form": form,
        "source": question.page,
        "question": question,
        "verdicts": [verdict for verdict in verdicts_on(question, member) if verdict.flags],
        "drift": latest_drift(question),
    }
    return render(request, "generation/edit.html", context)
