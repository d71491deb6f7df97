"""Writing a bundle."""

import hashlib
import json
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import F
from django.utils.crypto import salted_hmac

from civi import __version__
from civi.models import Member, Study
from civi.packing import unpack
from civi.tables.json_rows import json_line
from curation.domains.rulebook import study_rules
from curation.files.placing import PlaceColumns
from curation.models import Snapshot
from evaluation.baseline.results import counted_responses, reported_baseline
from evaluation.files.answer_exports import answer_row, run_columns, with_follow_ups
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
_CHUNK_BYTES = 65_536


def write_bundle(study: Study, release: Release, member: Member | None, page_text: bool) -> Iterator[bytes]:
    """It goes through files on disk, so that memory stays small and a slow download keeps no transaction open."""
    with tempfile.TemporaryDirectory(prefix="civi-bundle-") as scratch:
        folder = Path(scratch)
        with _one_moment():
            _Writer(folder, study, release, page_text).write()
        with _zipped(folder).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk


@contextmanager
def _one_moment() -> Iterator[None]:
    """Figures and evidence must agree even while a run goes on, and nobody may be kept from writing meanwhile."""
    if connection.in_atomic_block:
        yield
        return
    connection.ensure_connection()
    usual = getattr(connection, "transaction_mode", None)
    connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    finally:
        connection.transaction_mode = usual  # type: ignore[attr-defined]


def _zipped(folder: Path) -> Path:
    hashes = {}
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    _write_json(folder / layout.MANIFEST, {"format": layout.FORMAT, "civi": __version__, "sha256": hashes})
    with zipfile.ZipFile(folder / "bundle.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name in [layout.MANIFEST, *hashes]:
            archive.write(folder / name, name)
    return folder / "bundle.zip"


def _write_json(path: Path, value: Json) -> None:
    path.write_bytes(json.dumps(value, indent=1, ensure_ascii=False).encode() + b"\n")


class _Writer:
    def __init__(self, folder: Path, study: Study, release: Release, page_text: bool) -> None:
        self._folder, self._study, self._release, self._page_text = folder, study, release, page_text
        in_order = release.questions.order_by("pk").values_list("pk", flat=True)
        self._numbers = {pk: number for number, pk in enumerate(in_order, start=1)}
        self._runs = list(release.runs.filter(parent=None).select_related("subset").order_by("pk"))
        self._columns = QuestionColumns(study)
        self._baseline = reported_baseline(release)

    def write(self) -> None:
        protocol, questions = self._protocol(), list(self._questions())
        report = build_report(self._study, self._release)
        _write_json(self._folder / layout.PROTOCOL, protocol)
        _write_json(self._folder / layout.REPORT, report)
        (self._folder / layout.CARD).write_bytes(data_card(protocol, report, questions).encode())
        self._write_lines(layout.QUESTIONS, questions)
        self._write_lines(layout.VERDICTS, self._verdicts())
        self._write_lines(layout.PEOPLE, self._human_answers())
        self._write_lines(layout.RULES, self._rules())
        if self._page_text:
            self._write_lines(layout.PAGES, self._pages())
        with (self._folder / layout.ANSWERS).open("wb") as answers, (self._folder / layout.TRACES).open("wb") as traces:
            for answer, trace in self._answers():
                answers.write(json_line(answer))
                traces.write(json_line(trace))

    def _write_lines(self, name: str, rows: Iterable[Json]) -> None:
        with (self._folder / name).open("wb") as file:
            file.writelines(map(json_line, rows))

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
            "runs": [self._run(number, run) for number, run in enumerate(self._runs, start=1)],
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

    def _answers(self) -> Iterator[tuple[Json, Json]]:
        for number, run in enumerate(self._runs, start=1):
            shared = run_columns(run) | {"run": number}
            for answer, follow_ups in with_follow_ups(run):
                traces = {name: self._trace(one) for name, one in {"trace": answer, **follow_ups}.items()}
                row = answer_row(run, answer, follow_ups, self._columns) | shared
                yield row, {"number": self._numbers[answer.question_id], **traces}

    def _trace(self, answer: Answer) -> dict[str, Any]:
        trace = unpack(answer.trace.packed)
        if "messages" not in trace:
            return (
                trace
                | {"reply": answer.trace.reply}
                | {n: getattr(answer, n) for n in ("searched", "cited", "cut_off")}
            )
        return trace if self._page_text else without_page_text(trace)
