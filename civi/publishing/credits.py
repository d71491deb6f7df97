"""A study's authors, licence and citation."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.db import transaction
from django.utils.text import slugify

from civi.audit import record
from civi.errors import Refused
from civi.models import Credits, Member, Role, Study
from civi.permissions import require_role
from civi.publishing.markdown import code_block, plain
from civi.text import clean, normalise_space


class Licence(NamedTuple):
    name: str
    url: str = ""


OTHER = "other"
LICENCES = {
    "cc-by-4.0": Licence("CC BY 4.0", "https://creativecommons.org/licenses/by/4.0/"),
    "cc-by-sa-4.0": Licence("CC BY-SA 4.0", "https://creativecommons.org/licenses/by-sa/4.0/"),
    "cc-by-nc-4.0": Licence("CC BY-NC 4.0", "https://creativecommons.org/licenses/by-nc/4.0/"),
    "cc-by-nc-sa-4.0": Licence("CC BY-NC-SA 4.0", "https://creativecommons.org/licenses/by-nc-sa/4.0/"),
    "cc0-1.0": Licence("CC0 1.0", "https://creativecommons.org/publicdomain/zero/1.0/"),
    "odc-by": Licence("ODC-By 1.0", "https://opendatacommons.org/licenses/by/1-0/"),
    "odbl": Licence("ODbL 1.0", "https://opendatacommons.org/licenses/odbl/1-0/"),
    "mit": Licence("MIT", "https://opensource.org/license/mit"),
    "apache-2.0": Licence("Apache 2.0", "https://www.apache.org/licenses/LICENSE-2.0"),
}
"""By their ids on the Hugging Face Hub."""
_BIBTEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "{": "(", "}": ")"}


def _lines(rows: int) -> forms.Textarea:
    return forms.Textarea(attrs={"rows": rows})


class CreditsForm(forms.Form):
    authors = forms.CharField(
        required=False,
        max_length=10_000,
        widget=_lines(4),
        help_text="One a line, in order. These are the only people whom a publication names.",
    )
    licence = forms.ChoiceField(
        required=False,
        choices=[("", "None yet"), *((id, licence.name) for id, licence in LICENCES.items()), (OTHER, "Other")],
        help_text="For your own work. Quotes from pages and cities’ records stay under their publishers’ terms.",
        error_messages={"invalid_choice": f"Choose from {', '.join(LICENCES)} and {OTHER}."},
    )
    licence_terms = forms.CharField(
        label="Name or terms of another licence", required=False, max_length=2000, widget=_lines(2)
    )
    citation = forms.CharField(
        required=False,
        max_length=10_000,
        widget=_lines(6),
        help_text="BibTeX or plain text. Left empty, it is made from the authors, the study’s name and the release.",
    )
    homepage = forms.URLField(
        required=False, max_length=500, assume_scheme="https", help_text="Where the data set or its paper will be."
    )
    acknowledgements = forms.CharField(
        label="Credit for others’ data",
        required=False,
        max_length=10_000,
        widget=_lines(4),
        help_text="Who made the questions, cases or city records that you imported, and their terms. One a line.",
    )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        if values.get("licence") == OTHER and values.get("licence_terms") == "":
            self.add_error("licence_terms", "Name the other licence, or state its terms.")
        elif values.get("licence_terms") and values.get("licence", OTHER) != OTHER:
            self.add_error("licence_terms", "Empty this, or choose the licence “other”.")
        return {name: clean(text).replace("\r\n", "\n") for name, text in values.items()}


def stored_credits(study: Study) -> dict[str, str]:
    """The form's values."""
    stored = Credits.objects.filter(study=study).first() or Credits()
    return {name: getattr(stored, name) for name in CreditsForm.base_fields}


@transaction.atomic
def set_credits(*, study: Study, by: Member | None, **fields: str) -> None:
    """Fields that are not given stay as they are."""
    require_role(by, Role.LEAD, what="Changing the authors, licence and citation")
    Study.lock(study.pk)
    before = stored_credits(study)
    if not (form := CreditsForm(before | fields)).is_valid():
        raise Refused(" ".join(f"{form[name].label}: {errors[0]!s}" for name, errors in form.errors.items()))
    if changed := [name for name, value in form.cleaned_data.items() if value != before[name]]:
        Credits.objects.update_or_create(study=study, defaults=form.cleaned_data)
        record(study, by, "study.credited", f"Changed the {', '.join(changed).replace('_', ' ')}")


@dataclass(frozen=True)
class Attribution:
    """The credits as a publication states them."""

    authors: list[str]
    licence_id: str
    licence: str
    licence_url: str
    citation: str
    homepage: str
    acknowledgements: list[str]

    @property
    def is_given(self) -> bool:
        return any(vars(self).values())

    @property
    def gaps(self) -> list[str]:
        lacking = {"no authors": not self.authors, "no licence": not self.licence}
        return [what for what, lacks in lacking.items() if lacks]

    def card_sections(self, sources: list[str]) -> list[str]:
        """Markdown. `sources` are paragraphs of it that credit the data which CIVI knows the origin of."""
        licence = f"[{plain(self.licence)}]({self.licence_url})" if self.licence_url else plain(self.licence)
        credit = [*map(plain, self.acknowledgements), *sources]
        return [
            "## Authors and licence",
            f"Authors: {'; '.join(map(plain, self.authors))}" if self.authors else "No authors are named.",
            f"Licence of the authors’ own work: {licence}" if licence else "No licence is given.",
            f"Homepage: {plain(self.homepage)}" if self.homepage else "",
            *(["## Sources and credit", *credit] if credit else []),
            *(["## Citation", code_block(self.citation)] if self.citation else []),
        ]


def attribution_of(study: Study, release: Any = None) -> Attribution:
    """`release` is of either kind. Without one, a citation that is made names none, and has no year."""
    stored = stored_credits(study)
    authors, thanks = (
        list(filter(None, map(normalise_space, stored[name].splitlines()))) for name in ("authors", "acknowledgements")
    )
    licence = LICENCES.get(stored["licence"], Licence(stored["licence_terms"]))
    citation = stored["citation"] or (_bibtex(study, release, authors, stored["homepage"]) if authors else "")
    return Attribution(authors, stored["licence"], *licence, citation, stored["homepage"], thanks)


def _bibtex(study: Study, release: Any, authors: list[str], homepage: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[&%$#_\\~^{}]", lambda found: _BIBTEX.get(found[0], "\\" + found[0]), text)

    # BibTeX would split an institution's name at its "and".
    names = (f"{{{escaped(name)}}}" if re.search(r"\sand\s|,.*,", name) else escaped(name) for name in authors)
    fields = {
        "title": f"{{{escaped(study.name)}}}",
        "author": " and ".join(names),
        "year": release and release.frozen_at.year,
        "note": release and f"Release {escaped(release.name)}",
        "url": homepage.replace("{", "%7B").replace("}", "%7D"),
    }
    lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
    return ",\n".join([f"@misc{{{slugify(study.name) or 'study'}", *lines]) + "\n}"
