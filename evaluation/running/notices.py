"""What a person must be told about a run's answers: that they are old, or that its searches were not what they seem."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from django.db.models import Count, Max, Min
from django.utils import timezone

from civi.models import Study, Task
from civi.packing import unpack
from civi.text import counted
from evaluation.models import Answer, Run


def reuse_notices(runs: Iterable[Run]) -> list[str]:
    """Notices of the answers that will be reused.

    Call it before any question is put: whatever these runs hold by then is reused.
    """
    by_id = {run.pk: run for run in runs}
    stored = Answer.objects.filter(run__in=by_id).values_list("run").order_by("run")
    summed = stored.annotate(Count("pk"), Min("created_at"), Max("created_at"))
    counts, moments = Counter[int](), defaultdict[int, list[datetime]](list)
    for pk, count, *span in [*summed, *_replies_awaiting_a_reader(by_id)]:
        counts[pk] += count
        moments[pk] += span
    notices = []
    for pk, count in counts.items():
        days = " to ".join(dict.fromkeys(f"{moment:%Y-%m-%d}" for moment in (min(moments[pk]), max(moments[pk]))))
        left = by_id[pk].size - count
        rest = f"Only the other {left:,} are asked." if left else "Nothing is asked again."
        notices.append(f"{by_id[pk].title}: {counted(count, 'stored answer')} from {days} reused. {rest}")
    return notices


def _replies_awaiting_a_reader(runs: Mapping[int, Run]) -> Iterator[tuple[int, int, datetime]]:
    """A reply whose judge or extractor failed is kept in its task. It is no older than its run."""
    tasks = Task.objects.filter(kind="answer", part__in=runs, progress__isnull=False).exclude(state=Task.State.DONE)
    for pk, progress in tasks.values_list("part", "progress").iterator():
        if progress and unpack(progress).keys() & {"judgements", "extractions"}:
            yield pk, 1, runs[pk].created_at


def unused_label(study: Study) -> str:
    """One to suggest for fresh answers."""
    now = timezone.now()
    taken = set(Run.objects.filter(release__study=study).values_list("label", flat=True))
    labels = (f"{now:%Y-%m-%d}" + (f"-{number}" if number > 1 else "") for number in range(1, len(taken) + 2))
    return next(label for label in labels if label not in taken)


def search_warnings(run: Run) -> list[str]:
    counts = dict(run.answers.exclude(search_warning="").values_list("search_warning").annotate(Count("pk")))
    warnings = []
    if count := counts.get(Answer.SearchWarning.NO_TEXT):
        warnings.append(
            f"For {counted(count, 'answer')}, {run.get_search_display()} gave results without text, so {run.model} "
            "saw only their addresses and titles. Check the search engine’s set-up, or add the fetch tool."
        )
    if count := counts.get(Answer.SearchWarning.OWN_SEARCH):
        warnings.append(
            f"For {counted(count, 'answer')}, the provider attached sources though CIVI made no search, so {run.model} "
            "seems to search by itself. Its search rate and diagnosis will mislead: use the native condition."
        )
    if count := run.answers.filter(searched=None).count():
        warnings.append(
            f"For {counted(count, 'answer')}, {run.model} did not report whether it searched. Its search rate is "
            "unknown, and ARISE can say only whether such a failure turns right with the source."
        )
    return warnings
