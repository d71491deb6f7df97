"""The foundation's forms, and how any form shows a refusal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy

from civi.accounts import normal_username
from civi.errors import Refused
from civi.models import Role
from civi.models.studies import Benchmark
from civi.strata import DIVISIONS, PAPER_COUNTRIES, PAPER_DIVISIONS

MAX_COUNTRIES = 200

country_checks: list[Callable[[list[str]], list[str]]] = []
"""Each is given the countries typed into a study's form, and returns the made-up ones."""

ROLE_CHOICES = [
    (Role.LEAD, "Lead: runs the study, and may do everything but give verdicts"),
    (Role.CURATOR, "Curator: finds and selects official pages"),
    (Role.VALIDATOR, "Validator: judges questions, blind to the other validator"),
    (Role.RESEARCHER, "Researcher: runs models and the human baseline, and reads results"),
]


@contextmanager
def refusals(form: forms.BaseForm) -> Iterator[None]:
    """Show a refusal in the form's error summary, so that the person keeps what they typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(None, str(refusal))


def confirm_made_up(form: forms.BaseForm, names: list[str]) -> None:
    """Ask the person to confirm that these places are made up.

    Call it while cleaning. If there are such names, the form comes back with a question, until that is answered.
    """
    if names:
        quoted = ", ".join(f"“{name}”" for name in names)
        form.fields["made_up"] = forms.BooleanField(label=f"Use {quoted} as written", required=False)
        if not form["made_up"].data:
            form.add_error("made_up", "No such place is known. Correct the spelling, or tick the box if it is made up.")


class CapForm(forms.Form):
    max_cost = forms.FloatField(label="Spending cap in dollars", min_value=0, required=False)


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {"invalid_login": "The username or the password is wrong."}

    def clean_username(self) -> str:
        return normal_username(self.cleaned_data["username"])


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="New password",
        strip=False,
        max_length=500,
        validators=[validate_password],
        help_text="At least 10 characters.",
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )


class AccountForm(PasswordForm):
    name = forms.CharField(label="Your name", max_length=120, help_text="Shown to your team beside your work.")
    username = forms.CharField(max_length=80, widget=forms.TextInput(attrs={"autocomplete": "username"}))
    field_order = ["name", "username", "password"]


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(choices=ROLE_CHOICES, widget=forms.CheckboxSelectMultiple, required=False)


class InvitationForm(RolesForm):
    note = forms.CharField(label="Who is it for?", max_length=120, required=False, help_text="A reminder for you.")
    field_order = ["note", "roles"]


class StudyForm(forms.Form):
    name = forms.CharField(max_length=120)
    benchmarks = forms.MultipleChoiceField(
        choices=Benchmark.choices,
        initial=[Benchmark.QUESTIONS.value],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="The study shows only these. Turning one off hides its pages and deletes nothing.",
    )
    divisions = forms.MultipleChoiceField(
        label="Functions of government",
        choices=[(code, f"{code} {name}") for code, name in DIVISIONS.items()],
        initial=PAPER_DIVISIONS,
        widget=forms.CheckboxSelectMultiple(attrs={"class": "two-columns"}),
        help_text="COFOG divisions. Each is studied in every country, at each of its levels.",
    )
    countries = forms.CharField(
        initial="\n".join(PAPER_COUNTRIES),
        widget=forms.Textarea(attrs={"rows": 4}),
        help_text="By name or code, one a line or with commas between. Set their levels from the grid.",
    )
    pages_per_cell = forms.IntegerField(min_value=1, max_value=10_000, initial=16)
    pool_factor = forms.IntegerField(label="Candidates per selected page", min_value=1, max_value=100, initial=4)
    min_questions = forms.IntegerField(label="Fewest questions per page", min_value=1, max_value=50, initial=3)
    max_questions = forms.IntegerField(label="Most questions per page", min_value=1, max_value=50, initial=10)

    def clean(self) -> dict[str, Any]:
        """A script may leave the benchmarks out. Without questions, their fields are hidden and not used."""
        chosen = self.cleaned_data.get("benchmarks", [])
        if not chosen and "benchmarks_shown" not in self.data:
            self.cleaned_data.pop("benchmarks", None)
        elif Benchmark.QUESTIONS not in chosen:
            if not chosen:
                self.add_error("benchmarks", "Choose at least one.")
            for name in self.fields.keys() - {"name", "benchmarks"}:
                self.errors.pop(name, None)
                self.cleaned_data.pop(name, None)
        held = self.initial.get("countries", "").splitlines()
        new = [line for line in self.cleaned_data.get("countries", []) if line not in held]
        confirm_made_up(self, [name for check in country_checks for name in check(new)])
        return self.cleaned_data

    def clean_countries(self) -> list[str]:
        names = [line.strip() for line in self.cleaned_data["countries"].splitlines() if line.strip()]
        if len(names) > MAX_COUNTRIES or any(len(name) > 120 for line in names for name in line.split(",")):
            raise forms.ValidationError(f"Give at most {MAX_COUNTRIES} countries, of at most 120 characters each.")
        return names

    def clean_max_questions(self) -> int:
        if self.cleaned_data["max_questions"] < self.cleaned_data.get("min_questions", 1):
            raise forms.ValidationError("This cannot be below the fewest questions per page.")
        return self.cleaned_data["max_questions"]


class ConsentForm(forms.Form):
    agreed = forms.BooleanField(
        label=gettext_lazy("Consent"),
        error_messages={"required": gettext_lazy("Tick the box if you agree to take part.")},
    )
    version = forms.IntegerField()
