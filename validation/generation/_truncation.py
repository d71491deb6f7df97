"""The warning for pages whose prompts a server silently shortened."""

from django.db.models import Exists, OuterRef

from civi.models import Study
from civi.text import counted
from validation.models import Generation


def truncation_warning(study: Study) -> str:
    """A warning of pages that the model may have cut short.

    Only a page's latest generation counts, so generating again clears it.
    """
    later = Generation.objects.filter(snapshot__page=OuterRef("snapshot__page"), pk__gt=OuterRef("pk"))
    truncated = Generation.objects.filter(~Exists(later), snapshot__page__study=study, prompt_truncated=True)
    if not (count := truncated.count()):
        return ""
    return (
        f"For {counted(count, 'page')}, the server counted far fewer prompt tokens than were sent, so the model may "
        "have seen only part of the text or the instructions. Raise the server’s context length (for Ollama, "
        "OLLAMA_CONTEXT_LENGTH), then generate again."
    )
