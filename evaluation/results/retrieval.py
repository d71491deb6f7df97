"""Whether a run's searches brought up each question's own page, in right answers as well as wrong ones."""

from typing import NamedTuple

from django.db.models import Sum

from civi.caching import cached
from evaluation.arise import DIGEST_BYTES, page_digests
from evaluation.measures.facts import Array, RunFacts
from validation.models import Release


class GoldPages(NamedTuple):
    version: tuple[object, ...]
    digests: Array
    """For each question: of its page's address, and of where that led."""


def _numbers(digests: bytes) -> Array:
    import numpy as np

    return np.frombuffer(digests, dtype=f"u{DIGEST_BYTES}")


def gold_pages(release: Release, form: str = "") -> GoldPages:
    """A question that came without its page may be given a snapshot, or a later one, and with it a redirect.

    They are in the order of `questions_of(release, form)`.
    """
    form = form or release.forms[0]
    version = release.frozen_at, release.questions.aggregate(ids=Sum("snapshot"))["ids"]

    def read() -> GoldPages:
        rows = list(release.questions.filter(form=form).order_by("pk").values_list("page__url", "snapshot__final_url"))
        digests = {(url, final_url): page_digests([url, final_url or url]) for url, final_url in set(rows)}
        return GoldPages(version, _numbers(b"".join(digests[row] for row in rows)).reshape(-1, 2))

    return cached(("gold pages", release.pk, form), version, read, lambda gold: gold.digests.nbytes)


def retrieval_marks(run: RunFacts, gold: GoldPages) -> dict[str, Array]:
    """An answer without any result on record has neither mark: a file may have left its results out."""

    def judge() -> dict[str, Array]:
        listed = run.run.answers.filter(searched=True).values_list("question", "retrieved_pages")
        rows = [(question, pages) for question, pages in listed if pages]
        places = run.questions.ids.searchsorted([question for question, _ in rows])
        places = places.repeat([len(pages) // DIGEST_BYTES for _, pages in rows])
        is_gold = (gold.digests[places] == _numbers(b"".join(pages for _, pages in rows))[:, None]).any(axis=1)
        found, shown = (run.questions.among(run.questions.ids[at]) for at in (places[is_gold], places))
        return {"gold_found": found, "gold_missed": shown & ~found}

    version = run.run.created_at, run.scored, gold.version
    return cached(("retrieval", run.run.pk), version, judge, lambda _: 2 * len(run.questions.ids))
