"""The instruction that ends a multiple-choice question, in each language that has a set wording.

All but the English are model-translated.
"""

import re

from civi.languages import primary_language

_WORDING = {
    "en": "Select all that apply",
    "fr": "Sélectionnez toutes les réponses qui s’appliquent",
    "de": "Wählen Sie alle zutreffenden Antworten aus",
    "es": "Seleccione todas las opciones que correspondan",
}
SELECT_ALL = re.compile("|".join(_WORDING.values()).replace("’", "['’]").replace(" ", r"\s+"), re.IGNORECASE)


def select_all_in(language: str) -> str:
    """The "Select all that apply" of a language, with its brackets, or "" for a language without a set wording."""
    wording = _WORDING.get(primary_language(language))
    return f"({wording})" if wording else ""
