"""What to know before freezing a release, and when reading one."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import QuerySet

from civi.models import Study
from civi.text import counted
from validation.counts import CountTable
from validation.generation.funnel import MARKS, mark_counts, pages_without_questions, standing_counts
from validation.judging.assigning import sync_assignments
from validation.models import Question, Release
from validation.outcomes import STALE, releasable_questions
from validation.releases.rechecking import unreachable_pages


@dataclass(frozen=True)
class Caution:
    count: int
    text: str
    url: str = ""


def _caution(count: int, one: str, many: str, rest: str, url: str = "") -> Caution:
    return Caution(count, f"{counted(count, one, many)} {rest}", url)


def _listed(study: Study, **filters: object) -> str:
    return f"{study.url('generation:questions')}?{urlencode(filters)}"


def before_freezing(study: Study, table: CountTable) -> list[Caution]:
    standings = standing_counts(study.questions.all())
    sources, funnel = study.url("releases:sources"), study.url("generation:funnel")
    jobs = study.jobs.filter(kind__in=["generate", "recheck"]).under_way()
    awaiting, flagged = _listed(study, standing="awaiting"), _listed(study, standing="flagged")
    cautions = [
        _caution(standings["awaiting"], "question awaits", "questions await", "verdicts: left out.", awaiting),
        _caution(
            sync_assignments(study).set_aside,
            "of those is",
            "of those are",
            "in no queue yet, because a planted fault was judged instead.",
            study.url("judging:planted"),
        ),
        _caution(standings["flagged"], "question is", "questions are", "flagged: left out.", flagged),
        _caution(standings["stale"], "question is", "questions are", "stale: left out.", sources),
        _caution(
            pages_without_questions(study).count(), "selected page has", "selected pages have", "no questions.", funnel
        ),
        _caution(unreachable_pages(study).count(), "source", "sources", "could not be checked.", sources),
        _caution(jobs.count(), "job is", "jobs are", "still generating questions or checking sources."),
        _thin(table),
        *_marks(study, releasable_questions(study), standing="accepted"),
    ]
    return [caution for caution in cautions if caution.count]


def about_release(release: Release, table: CountTable) -> list[Caution]:
    study, questions = release.study, release.questions.all()
    stale = questions.filter(STALE, revised_by=None).count()
    cautions = [
        _thin(table),
        *_marks(study, questions, release=release.pk),
        _caution(stale, "question has", "questions have", "gone stale since.", study.url("releases:sources")),
    ]
    return [caution for caution in cautions if caution.count]


def _thin(table: CountTable) -> Caution:
    empty = sum(not item.count for item in table.thin)
    rest = f"thin, with fewer than {counted(table.thin_below, 'question')}" + (f" ({empty:,} empty)." if empty else ".")
    if any(not (row.total or row.unused) for row in table.rows):
        rest += " A lead can switch off unused levels, from the grid."
    return _caution(len(table.thin), "cell is", "cells are", rest)


def _marks(study: Study, questions: QuerySet[Question], **filters: object) -> list[Caution]:
    counts = mark_counts(questions)
    wording = {
        "unmatched": ("question has", "questions have", "a quote that is not on the page: kept and marked."),
        "unchecked": ("question has", "questions have", "no page text or no quote to check: kept."),
        "deselected": ("question comes", "questions come", "from a page that is no longer selected: kept."),
        "elsewhere": ("question was", "questions were", "validated elsewhere."),
        "own": ("question has", "questions have", "a verdict from someone who wrote or repaired it: kept and marked."),
    }
    return [_caution(counts[name], *wording[name], _listed(study, mark=name, **filters)) for name in MARKS]
