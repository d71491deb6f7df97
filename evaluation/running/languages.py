"""What a question's language and country change in a run."""

from collections.abc import Iterator

from django.db.models import Count

from civi.errors import Refused
from civi.exhibits.phrases import listed
from civi.languages import language_name, primary_language
from civi.text import counted
from curation.geography import country_code
from evaluation.agent.prompts import PROMPT_LANGUAGES, Prompted
from evaluation.agent.settings import Settings
from evaluation.models import Subset
from validation.models import Release


def has_languages(release: Release) -> bool:
    """Whether its searches are localised unless a person says otherwise. No release of CIVI 0.1 has any."""
    return release.items.exclude(language="").exists()


def search_locale(question: Prompted, settings: Settings) -> dict[str, str]:
    """The `country` and `language` for its searches. The country is the release's, whatever is renamed later."""
    if not settings.localise_search:
        return {}
    return {"country": country_code(question.jurisdiction.rpartition(", ")[2]), "language": question.language}


def _languages(release: Release, subset: Subset | None, forms: list[str]) -> dict[str, int]:
    items = release.items.filter(question__form__in=forms)
    if subset and subset.pk:
        items = items.filter(question__in=subset.questions.all())
    return dict(items.values_list("language").annotate(Count("pk")).order_by("language"))


def check_translation(release: Release, subset: Subset | None, forms: list[str]) -> None:
    """Refuses to pay for a run that would only repeat the English one."""
    translated = [language for language in PROMPT_LANGUAGES if language != "en"]
    if set(map(primary_language, _languages(release, subset, forms))).isdisjoint(translated):
        raise Refused(
            f"The prompt is translated into {listed(map(language_name, translated))}, "
            f"and release {release.name} has none of these questions in one of them."
        )


def untranslated_warnings(release: Release, subset: Subset | None, forms: list[str]) -> Iterator[str]:
    for language, number in _languages(release, subset, forms).items():
        if primary_language(language) not in PROMPT_LANGUAGES:
            which = f"in {language_name(language)}, which it is not translated into" if language else "with no language"
            yield f"The prompt stays in English for {counted(number, 'question')} {which}."
