"""Opening, renaming and removing a baseline, and choosing the one that a release reports."""

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.languages import language_name
from civi.models import Member, Study
from civi.models.participants import COUNTED
from civi.participants import delete_baseline, lock_open, write_first_briefing
from civi.text import counted
from evaluation.baseline import _attention
from evaluation.baseline._copies import remember_withdrawals
from evaluation.baseline.models import Baseline, Response
from evaluation.subsets import draw_subset, sample_questions, subset_of
from validation.models import Form, Release


@transaction.atomic
def create_baseline(
    *,
    release: Release,
    name: str,
    size: int,
    seed: int = 0,
    language: str = "",
    information: str = "",
    by: Member | None,
) -> Baseline:
    """People are put multiple-choice questions only."""
    if language:
        Study.lock(release.study_id)
        drawn = sample_questions(release, size, seed, Form.CHOICE, language=language)
        # It stores no seed, from which an import would draw it again over all languages.
        subset = subset_of(
            release, drawn, name=f"{counted(size, 'question')} in {language_name(language)}, seed {seed}"
        )
    else:
        subset = draw_subset(release=release, size=size, seed=seed, form=Form.CHOICE, by=by)
    if release.baselines.filter(name=name).exists():
        raise Refused(f"Release {release.name} already has a baseline named “{name}”.")
    baseline = Baseline.objects.create(release=release, subset=subset, name=name, created_by=by)
    write_first_briefing(baseline=baseline, information=information, by=by)
    record(release.study, by, "baseline.created", f"Opened the baseline “{name}” on the subset “{subset.name}”")
    return baseline


@transaction.atomic
def set_attention_items(*, baseline: Baseline, number: int, by: Member | None) -> None:
    """Set the number of attention items for those who are added or admitted from now on."""
    if not 0 <= number <= len(_attention.ANSWERS):
        raise Refused(f"A person can be given from 0 to {len(_attention.ANSWERS)} attention items.")
    lock_open(baseline)
    baseline.attention_items = number
    baseline.save(update_fields=["attention_items"])
    summary = f"Gave each new participant of “{baseline.name}” {counted(number, 'attention item')}"
    record(baseline.study, by, "baseline.attention", summary)


@transaction.atomic
def report_baseline(*, baseline: Baseline, by: Member | None) -> None:
    """Choose it as the one that its release's results give."""
    Study.lock(baseline.study.pk)
    if not baseline.participants.filter(COUNTED).exists():
        raise Refused(f"Nobody counts in “{baseline.name}” yet, so it has no results to report.")
    baseline.release.baselines.update(chosen=False)
    baseline.chosen = True
    baseline.save(update_fields=["chosen"])
    summary = f"Chose “{baseline.name}” as the baseline that release {baseline.release.name} reports"
    record(baseline.study, by, "baseline.chosen", summary)


@transaction.atomic
def rename_baseline(*, baseline: Baseline, name: str, by: Member | None) -> None:
    Study.lock(baseline.study.pk)
    baseline.refresh_from_db(fields=["name", "first_name"])
    if name == baseline.name:
        return
    if baseline.release.baselines.filter(name=name).exists():
        raise Refused(f"Release {baseline.release.name} already has a baseline named “{name}”.")
    record(baseline.study, by, "baseline.renamed", f"Renamed the baseline “{baseline.name}” to “{name}”")
    baseline.name, baseline.first_name = name, baseline.first_name or baseline.name
    baseline.save(update_fields=["name", "first_name"])


@transaction.atomic
def remove_baseline(*, baseline: Baseline, by: Member | None) -> None:
    """Delete it with its participants and answers. Its subset stays, since runs may use it."""
    Study.lock(baseline.study.pk)
    if baseline.is_open and baseline.participants.filter(consented_at__isnull=False, withdrawn_at=None).exists():
        raise Refused("People are taking this baseline. Close it first.")
    remember_withdrawals(baseline)
    answers, _ = Response.objects.filter(participant__baseline=baseline).delete()
    delete_baseline(baseline)
    summary = f"Removed the baseline “{baseline.name}” of release {baseline.release.name}"
    record(baseline.study, by, "baseline.removed", f"{summary}, with {counted(answers, 'answer')}")
