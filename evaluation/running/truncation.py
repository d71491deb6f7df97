"""The warning for a run whose server silently shortened its prompts."""

from civi.text import counted
from evaluation.models import Answer, Run


def truncation_warning(run: Run) -> str:
    """Source injections count too: they have the longest prompts."""
    if not (count := Answer.objects.filter(run__in=run.family(), prompt_truncated=True).count()):
        return ""
    return (
        f"For {counted(count, 'answer')}, the server counted far fewer prompt tokens than were sent, so {run.model} "
        "may have seen truncated text. Raise the server’s context length (for Ollama, OLLAMA_CONTEXT_LENGTH), "
        "then ask again in another run, such as a second repeat."
    )
