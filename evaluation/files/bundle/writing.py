"""Writing a bundle."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import Exists, F, OuterRef
from django.utils.crypto import salted_hmac

from civi.bundles.writing import json_file, write_archive
from civi.grouping import grouped
from civi.models import Study
from civi.models.participants import COUNTED
from civi.packing import unpack
from civi.publishing.credits import attribution_of
from civi.tables.json_rows import json_line
from civi.tables.zips import Entry
from curation.domains.rulebook import locations_of
from curation.files.domain_rules import rule_rows
from curation.files.page_exports import rows_with_text
from curation.files.placing import PLACE_FIELDS
from curation.models import Snapshot
from evaluation.baseline import files as human_answers
from evaluation.baseline.results import baseline_to_report
from evaluation.files.answer_exports import answer_rows, main_runs, run_columns, with_follow_ups
from evaluation.files.bundle import layout
from evaluation.files.bundle.card import data_card
from evaluation.files.bundle.corrections import RULE_VERSIONS
from evaluation.files.bundle.traces import Json, without_page_text
from evaluation.measures.staleness import stale_count
from evaluation.models import Answer, Run
from evaluation.results.report import build_report
from validation.files import question_exports
from validation.files.finding import QuestionColumns, first_written
from validation.former_places import former_places
from validation.judging.agreement import by_name
from validation.judging.blinding import open_verdicts
from validation.models import CRITERIA, Release
from validation.outcomes import FIRST_PASS, JUDGED

_SETTINGS = ("name", "divisions", "countries", "pages_per_cell", "pool_factor", "min_questions", "max_questions")
_OF_A_SNAPSHOT = ("final_url", "sha256", "taken_at")
_OF_A_HUMAN_ANSWER = [name for name in human_answers.COLUMNS if name != "seconds"]
_OF_A_JUDGEMENT = ("model", "prompt_version", "grade", "wrong_claim", "reason", "output", "reported_model", "cost")
_SIDES = ("One of the two validators", "The other validator")


def write_bundle(study: Study, release: Release, page_text: bool) -> Iterator[bytes]:
    files = _Writer(study, release, page_text).files()
    return write_archive(files, kind=layout.KIND, format=layout.FORMAT, rules=RULE_VERSIONS)


def _only(row: Mapping[str, Any], names: Iterable[str]) -> Json:
    return {name: row[name] for name in names}


def _published(question: Json) -> Json:
    """Without the notes on its revisions, which may name a validator."""
    earlier = [revision | {"revision_note": None} for revision in question["earlier_revisions"] or []]
    return _only(question, question_exports.COLUMNS) | {"revision_note": None, "earlier_revisions": earlier or None}


class _Writer:
    def __init__(self, study: Study, release: Release, page_text: bool) -> None:
        self._study, self._release, self._page_text = study, release, page_text
        in_order = release.questions.order_by(first_written()).values_list("pk", flat=True)
        self._numbers = {pk: number for number, pk in enumerate(in_order, start=1)}
        self._runs = main_runs(release)
        self._former = former_places(release)

    def files(self) -> Iterator[Entry]:
        yield layout.PROTOCOL, json_file(protocol := self._protocol())
        yield layout.QUESTIONS, map(json_line, questions := list(self._questions()))
        yield layout.REPORT, json_file(report := build_report(self._study, self._release))
        yield layout.CARD, [data_card(protocol, report, questions).encode()]
        yield layout.OTHER_QUESTIONS, map(json_line, self._other_questions())
        yield layout.VERDICTS, map(json_line, self._verdicts())
        yield layout.PEOPLE, map(json_line, self._human_answers())
        yield layout.RULES, map(json_line, rule_rows(self._study))
        if self._page_text:
            yield layout.PAGES, map(json_line, self._pages())
        yield layout.ANSWERS, map(json_line, answer_rows(self._study, self._release, detailed=False))
        yield layout.TRACES, map(json_line, self._traces())

    def _numbered(self, question_ids: Iterable[int]) -> list[int]:
        return sorted(self._numbers[pk] for pk in question_ids)

    def _protocol(self) -> Json:
        release, credits = self._release, attribution_of(self._study, self._release)
        return {
            "study": {name: getattr(self._study, name) for name in _SETTINGS} | {"demo": self._study.is_demo},
            "release": {
                "name": release.name,
                "content_hash": release.content_hash,
                "frozen_at": release.frozen_at.isoformat(),
                "stale_questions": stale_count(release),
            },
            "page_text": self._page_text,
            **({"credits": asdict(credits)} if credits.is_given else {}),
            **({"places_now": moved} if (moved := self._places_now()) else {}),
            # In the report's order.
            "runs": [self._run(self._runs.index(run) + 1, run) for run in sorted(self._runs, key=lambda run: run.pk)],
        }

    def _places_now(self) -> list[Json]:
        """Where the questions are whose places have changed since the release. Domain rules name today's places."""
        if not self._former:
            return []
        locations = locations_of(self._study.jurisdictions.all())
        now = {pk: locations[place] for pk, place in self._release.questions.values_list("pk", "jurisdiction")}
        moved = [pk for pk, at in now.items() if at != tuple(self._former[pk][name] or "" for name in at._fields)]
        by_place = sorted(grouped(moved, now.__getitem__).items())
        return [location._asdict() | {"questions": self._numbered(ids)} for location, ids in by_place]

    def _run(self, number: int, run: Run) -> Json:
        asked = self._numbered(run.subset.questions.values_list("pk", flat=True)) if run.subset else None
        return {
            "run": number,
            **run_columns(run),
            "imported": run.imported,
            "hidden": run.hidden,
            "subset_questions": asked,
        }

    def _questions(self) -> Iterator[Json]:
        items = self._release.items.values(
            "question",
            jurisdiction=F("jurisdiction_name"),
            **{name: F(f"question__{name}") for name in ("origin", "quotes_found")},
            **{name: F(f"question__snapshot__{name}") for name in _OF_A_SNAPSHOT},
        )
        by_id = {item["question"]: item for item in items}
        for row in question_exports.rows_of(
            self._study, self._release.questions.all(), naming=[self._release], as_in=self._release
        ):
            item: Json = dict(by_id[row["pk"]])
            snapshot = _only(item, _OF_A_SNAPSHOT) if item["sha256"] else None
            more = _only(item, ("jurisdiction", "origin", "quotes_found"))
            yield _published(row) | more | {"snapshot": snapshot}

    def _other_questions(self) -> Iterator[Json]:
        """Each one's last judged revision. Without them, a study made from the bundle would agree on everything."""
        judged = self._study.questions.filter(JUDGED)
        same = {"jurisdiction": OuterRef("jurisdiction"), "code": OuterRef("code")}
        others = judged.exclude(Exists(judged.filter(**same, revision__gt=OuterRef("revision")))).exclude(
            Exists(self._release.questions.filter(**same, revision__gte=OuterRef("revision")))
        )
        for row in question_exports.rows_of(self._study, others, naming=[]):
            yield _published(row)

    def _verdicts(self) -> Iterator[Json]:
        """κ needs the pairs in one order. Which way round is secret, or the alphabet would tell who is who."""
        ranks = {member.pk: rank for rank, member in enumerate(sorted(self._study.members.all(), key=by_name))}
        backwards = salted_hmac("bundle", str(self._study.pk)).digest()[0] % 2 == 1
        first_pass = set(self._study.questions.filter(FIRST_PASS).values_list("pk", flat=True))
        columns = QuestionColumns(self._study, self._release)
        fields = ("question", "question__code", "question__jurisdiction", "question__revision")
        verdicts = open_verdicts(self._study).order_by("question").values("validator", *fields, *CRITERIA)
        for (pk, code, jurisdiction, revision), pair in groupby(verdicts, itemgetter(*fields)):
            in_order = sorted(pair, key=lambda verdict: ranks[verdict["validator"]], reverse=backwards)
            for side, verdict in zip(_SIDES, in_order, strict=True):
                yield {
                    **columns(code, jurisdiction),
                    **{"revision": revision, "validator": side, "anonymous": True},
                    **_only(verdict, CRITERIA),
                    **{"number": self._numbers.get(pk), "first_pass": pk in first_pass},
                }

    def _human_answers(self) -> Iterator[Json]:
        if baseline := baseline_to_report(self._release):
            for row in human_answers.rows_of(self._study, baseline, baseline.participants.filter(COUNTED)):
                yield _only(row, _OF_A_HUMAN_ANSWER) | {"number": self._numbers[row["pk"]]}

    def _pages(self) -> Iterator[Json]:
        questions = self._release.questions
        pages = self._study.pages.filter(pk__in=questions.values("page"))
        rows = rows_with_text(self._study, pages, Snapshot.objects.filter(pk__in=questions.values("snapshot")))
        former = {url: self._former.get(pk) for pk, url in questions.values_list("pk", "page__url")}
        return (row | (_only(then, PLACE_FIELDS) if (then := former[row["url"]]) else {}) for row in rows)

    def _traces(self) -> Iterator[Json]:
        for run in self._runs:
            for answer, follow_ups in with_follow_ups(run):
                traces = {name: self._trace(one) for name, one in {"trace": answer, **follow_ups}.items()}
                yield {"number": self._numbers[answer.question_id], **traces}

    def _trace(self, answer: Answer) -> dict[str, Any]:
        trace = unpack(answer.trace.packed)
        if answer.grade:
            # Every judge's, since each one's agreement with people counts all the replies that it graded.
            trace.pop("judgement", None)
            judgements = sorted(answer.judgements.all(), key=lambda judgement: judgement.pk)
            trace["judgements"] = [{name: getattr(one, name) for name in _OF_A_JUDGEMENT} for one in judgements]
        if "messages" not in trace:
            return (
                trace
                | {"reply": answer.trace.reply}
                | {n: getattr(answer, n) for n in ("searched", "cited", "cut_off")}
            )
        return trace if self._page_text else without_page_text(trace)
