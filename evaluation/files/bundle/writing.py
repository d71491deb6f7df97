"""Writing a bundle."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F
from django.utils.crypto import salted_hmac

from civi import __version__
from civi.models import Study
from civi.packing import unpack
from civi.tables.json_rows import json_line
from civi.tables.zips import Entry, write_zip
from curation.domains.rulebook import study_rules
from curation.files.placing import PlaceColumns
from curation.models import Snapshot
from evaluation.baseline.results import counted_responses, reported_baseline
from evaluation.files.answer_exports import answer_rows, main_runs, run_columns, with_follow_ups
from evaluation.files.bundle import layout
from evaluation.files.bundle.card import data_card
from evaluation.files.bundle.traces import Json, without_page_text
from evaluation.models import Answer, Run
from evaluation.results.report import build_report
from validation.files import question_exports
from validation.files.finding import QuestionColumns
from validation.judging.agreement import by_name
from validation.judging.blinding import open_verdicts
from validation.models import CRITERIA, Release
from validation.outcomes import FIRST_PASS

_SETTINGS = ("name", "divisions", "countries", "pages_per_cell", "pool_factor", "min_questions", "max_questions")


def write_bundle(study: Study, release: Release, page_text: bool) -> Iterator[bytes]:
    return write_zip(_with_manifest(_Writer(study, release, page_text).files()), large=True)


def _with_manifest(files: Iterable[Entry]) -> Iterator[Entry]:
    """Each hash is of the very bytes that were sent, so the manifest comes last."""
    hashes: dict[str, str] = {}

    def hashed(name: str, pieces: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        hashes[name] = digest.hexdigest()

    for name, pieces in files:
        yield name, hashed(name, pieces)
    yield layout.MANIFEST, _json({"format": layout.FORMAT, "civi": __version__, "sha256": hashes})


def _json(value: Json) -> list[bytes]:
    return [json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n"]


class _Writer:
    def __init__(self, study: Study, release: Release, page_text: bool) -> None:
        self._study, self._release, self._page_text = study, release, page_text
        in_order = release.questions.order_by("pk").values_list("pk", flat=True)
        self._numbers = {pk: number for number, pk in enumerate(in_order, start=1)}
        self._runs = main_runs(release)
        self._columns = QuestionColumns(study)
        self._baseline = reported_baseline(release)

    def files(self) -> Iterator[Entry]:
        yield layout.PROTOCOL, _json(protocol := self._protocol())
        yield layout.QUESTIONS, map(json_line, questions := list(self._questions()))
        yield layout.REPORT, _json(report := build_report(self._study, self._release))
        yield layout.CARD, [data_card(protocol, report, questions).encode()]
        yield layout.VERDICTS, map(json_line, self._verdicts())
        yield layout.PEOPLE, map(json_line, self._human_answers())
        yield layout.RULES, map(json_line, self._rules())
        if self._page_text:
            yield layout.PAGES, map(json_line, self._pages())
        yield layout.ANSWERS, map(json_line, answer_rows(self._study, self._release))
        yield layout.TRACES, map(json_line, self._traces())

    def _numbered(self, question_ids: Iterable[int]) -> list[int]:
        return sorted(self._numbers[pk] for pk in question_ids)

    def _protocol(self) -> Json:
        release = self._release
        return {
            "study": {name: getattr(self._study, name) for name in _SETTINGS} | {"demo": self._study.is_demo},
            "release": {
                "name": release.name,
                "content_hash": release.content_hash,
                "frozen_at": release.frozen_at.isoformat(),
            },
            "page_text": self._page_text,
            "put_to_people": self._numbered(self._baseline.question_ids) if self._baseline else None,
            # In the report's order.
            "runs": [self._run(self._runs.index(run) + 1, run) for run in sorted(self._runs, key=lambda run: run.pk)],
        }

    def _run(self, number: int, run: Run) -> Json:
        asked = self._numbered(run.subset.questions.values_list("pk", flat=True)) if run.subset else None
        return {"run": number, **run_columns(run), "imported": run.imported, "subset_questions": asked}

    def _questions(self) -> Iterator[Json]:
        items = self._release.items.values(
            "question",
            jurisdiction=F("jurisdiction_name"),
            **{name: F(f"question__{name}") for name in ("revision", "origin", "validated_elsewhere", "quotes_found")},
            **{name: F(f"question__snapshot__{name}") for name in ("final_url", "sha256", "taken_at")},
        )
        more = {item["question"]: item for item in items}
        for row in question_exports.question_rows(self._study, self._release):
            item: Json = dict(more[row["pk"]])
            del item["question"]
            snapshot = {name: item.pop(name) for name in ("final_url", "sha256", "taken_at")}
            yield (
                {name: row[name] for name in question_exports.COLUMNS}
                | item
                | {"snapshot": snapshot if snapshot["sha256"] else None}
            )

    def _verdicts(self) -> Iterator[Json]:
        """κ needs the pairs in one order. Which way round is secret, or the alphabet would tell who is who."""
        ranks = {member.pk: rank for rank, member in enumerate(sorted(self._study.members.all(), key=by_name))}
        backwards = salted_hmac("bundle", str(self._study.pk)).digest()[0] % 2 == 1
        pairs: dict[tuple[int, str, int, int], dict[int, Json]] = {}
        fields = ("question", "question__code", "question__jurisdiction", "question__revision")
        for row in open_verdicts(self._study).order_by("question").values("validator", *fields, *CRITERIA):
            pair = pairs.setdefault(tuple(row[name] for name in fields), {})
            pair[ranks[row["validator"]]] = {criterion: row[criterion] for criterion in CRITERIA}
        first_pass = set(self._study.questions.filter(FIRST_PASS).values_list("pk", flat=True))
        for (pk, code, jurisdiction, revision), pair in pairs.items():
            yield {
                "about": self._columns(code, jurisdiction) | {"revision": revision},
                "number": self._numbers.get(pk),
                "first_pass": pk in first_pass,
                "verdicts": [pair[rank] for rank in sorted(pair, reverse=backwards)],
            }

    def _human_answers(self) -> Iterator[Json]:
        if not self._baseline:
            return
        people: dict[str, int] = {}
        responses = counted_responses().filter(participant__baseline=self._baseline.baseline)
        rows = responses.order_by("participant__code", "question").values_list(
            "participant__code", "question", "letters"
        )
        for code, question, letters in rows:
            person = people.setdefault(code, len(people) + 1)
            yield {"person": person, "number": self._numbers[question], "letters": list(letters)}

    def _rules(self) -> Iterator[Json]:
        for rule in sorted(set(study_rules(self._study)), key=repr):
            yield {"host": rule.host, "place": rule.place, "origin": rule.origin, "exact": rule.exact}

    def _pages(self) -> Iterator[Json]:
        place = PlaceColumns(self._study)
        snapshots = Snapshot.objects.filter(pk__in=self._release.questions.values("snapshot")).order_by("pk")
        fields = ("page__institution", "page__cell__division", "page__url", "page__title", "taken_at", "text")
        for institution, division, url, title, taken_at, text in snapshots.values_list(*fields).iterator(100):
            yield {"url": url, "title": title, **place(institution, division), "taken_at": taken_at, "text": text}

    def _traces(self) -> Iterator[Json]:
        for run in self._runs:
            for answer, follow_ups in with_follow_ups(run):
                traces = {name: self._trace(one) for name, one in {"trace": answer, **follow_ups}.items()}
                yield {"number": self._numbers[answer.question_id], **traces}

    def _trace(self, answer: Answer) -> dict[str, Any]:
        trace = unpack(answer.trace.packed)
        if "messages" not in trace:
            return (
                trace
                | {"reply": answer.trace.reply}
                | {n: getattr(answer, n) for n in ("searched", "cited", "cut_off")}
            )
        return trace if self._page_text else without_page_text(trace)
