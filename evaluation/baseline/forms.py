"""The researcher's forms, and a participant's answer."""

from datetime import UTC, datetime, timedelta
from typing import Any

from django import forms

from civi.baseline_forms import NameForm
from civi.languages import language_name, primary_language
from civi.models import Study
from civi.outbox import EntryForm
from civi.participants import MAX_LINKS_AT_ONCE
from civi.text import normalise_space
from evaluation.baseline import _attention
from evaluation.baseline.answering import Edit
from evaluation.baseline.models import MAX_PAGE_USED, AbstractResponse, Response
from validation.letters import LETTERS
from validation.models import ReleasedQuestion

PAPER_QUESTIONS, PAPER_PEOPLE = 150, 5
_LATEST_SECOND = 2**33


class PlanForm(NameForm):
    release: "forms.ModelChoiceField[Any]" = forms.ModelChoiceField(None, empty_label=None)
    language = forms.ChoiceField(
        label="Language of the questions", required=False, help_text="Questions are not translated for participants."
    )
    size = forms.IntegerField(label="Questions", min_value=1)
    people = forms.IntegerField(min_value=1, max_value=MAX_LINKS_AT_ONCE, help_text="You can add more later.")
    seed = forms.IntegerField(min_value=0, max_value=10**9, help_text="The same seed draws the same questions.")

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.fields["release"].queryset = study.releases.order_by("-pk")  # type: ignore[attr-defined]
        released = ReleasedQuestion.objects.filter(release__study=study).order_by()
        tags = {primary_language(tag) for tag in released.values_list("language", flat=True).distinct()}
        if len(tags) > 1:
            named = [(tag, language_name(tag)) for tag in sorted(filter(None, tags), key=language_name)]
            self.fields["language"].choices = [("", "All"), *named]  # type: ignore[attr-defined]
        else:
            del self.fields["language"]


class AttentionForm(forms.Form):
    attention_items = forms.IntegerField(
        label="Attention items for each person",
        min_value=0,
        max_value=len(_attention.ANSWERS),
        help_text=f"Up to {len(_attention.ANSWERS)}, for everyone who is admitted or invited from now on.",
    )


def form_state(response: AbstractResponse) -> str:
    """What a question's form showed, so that sending it back untouched can be told from an edit."""
    return f"{response.letters}|{response.marked}|{response.page_used}"


class AnswerForm(EntryForm):
    letters = forms.MultipleChoiceField(choices=[(letter, letter) for letter in LETTERS], required=False)
    marked = forms.BooleanField(required=False)
    page_used = forms.CharField(max_length=MAX_PAGE_USED, required=False)
    go = forms.IntegerField(min_value=1, required=False)
    was = forms.CharField(required=False)
    shown = forms.FloatField(min_value=1, max_value=_LATEST_SECOND, required=False)
    # In milliseconds. The outbox sends `late`, and only a 0.1 page sends `stamp`.
    stamp = forms.IntegerField(min_value=0, max_value=_LATEST_SECOND * 1000, required=False)
    late = forms.IntegerField(min_value=0, max_value=_LATEST_SECOND * 1000, required=False)

    def edit(self) -> Edit:
        data = self.cleaned_data
        state = {
            "letters": "".join(sorted(set(data["letters"]))),
            "marked": data["marked"],
            "page_used": normalise_space(data["page_used"]),
        }
        # Sent without the script and untouched, a page that was left open must not undo what was done elsewhere.
        is_idle = data["stamp"] is None and not data["next_version"] and data["was"] == form_state(Response(**state))
        shown = zip(state.items(), data["was"].split("|", 2), strict=False) if data["was"] else ()
        return Edit(
            **state,
            stamp=0 if is_idle else data["stamp"],
            version=data["version"],
            next_version=data["next_version"],
            untouched=frozenset(name for (name, value), was in shown if str(value) == was and data["version"] is None),
            shown_at=data["shown"] and datetime.fromtimestamp(data["shown"], UTC),
            late=timedelta(milliseconds=data["late"] or 0),
        )
