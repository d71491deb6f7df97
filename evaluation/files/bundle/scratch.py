"""A bundle's evidence as a throwaway study in memory, so that its figures come from the code that reported them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.utils import ConnectionHandler
from django.utils import timezone

from civi.clients.systems import from_digest
from civi.models import Member, Study
from civi.strata import Level
from curation.geography import name_key, parents_in
from curation.models import Cell, DomainRule, Institution, Jurisdiction, Page
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.files.bundle.traces import Json
from evaluation.models import Answer, Diagnosis, Run, Subset
from evaluation.subsets import subset_sizes
from validation.models import CRITERIA, Form, Question, Release, ReleasedQuestion, Verdict

_BATCH = 2000


@contextmanager
def empty_database() -> Iterator[None]:
    """Use an empty database for this thread, until the block ends. The installation's own database is never opened."""
    usual = connections[DEFAULT_DB_ALIAS]
    handler = ConnectionHandler({DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
    scratch = connections[DEFAULT_DB_ALIAS] = handler[DEFAULT_DB_ALIAS]
    try:
        with scratch.schema_editor() as editor:
            for model in apps.get_models():
                editor.create_model(model)
        with transaction.atomic():
            yield
            transaction.set_rollback(True)
    finally:
        connections[DEFAULT_DB_ALIAS] = usual
        if scratch.connection:
            scratch.connection.close()


class ScratchStudy:
    """A temporary study in which a bundle's figures are computed again.

    Only what figures depend on is filled in. A question's id is its number in the bundle.
    """

    def __init__(self, protocol: Json, questions: list[Json]) -> None:
        self.study = Study.objects.create(
            name=protocol["study"]["name"], slug="bundle", is_demo=protocol["study"]["demo"]
        )
        open_size = sum(bool(row.get("reference")) for row in questions)
        self.release = Release.objects.create(
            study=self.study, name=protocol["release"]["name"], size=len(questions), open_size=open_size
        )
        self._jurisdictions: dict[tuple[Jurisdiction | None, Level, str], Jurisdiction] = {}
        self._moved = {number: place for place in protocol.get("places_now", ()) for number in place["questions"]}
        self._subsets: dict[str, Subset] = {}
        self._answers: list[Answer] = []
        self._diagnoses: list[Diagnosis] = []
        self._answer_count = 0
        self._add_questions(questions)
        self._runs = {run["run"]: {"answer": self._run(run)} for run in protocol["runs"]}

    def _node(self, parent: Jurisdiction | None, level: Level, name: str) -> Jurisdiction:
        """Names are taken as they are spelt, because the study may have held UK and GB apart."""
        if (node := (parent, level, name_key(name))) not in self._jurisdictions:
            self._jurisdictions[node] = self.study.jurisdictions.create(
                parent=parent, level=level, name=name, key=node[-1]
            )
        return self._jurisdictions[node]

    def _jurisdiction(self, row: Json) -> Jurisdiction:
        node, parents = self._node(None, Level.FEDERAL, row["country"]), parents_in(row.get("parent") or "")
        states, cities = ([row["state"]], [*parents, row["city"]]) if row["city"] else ([*parents, row["state"]], [])
        for level, names in ((Level.STATE, states), (Level.LOCAL, cities)):
            for name in filter(None, names):
                node = self._node(node, level, name)
        return node

    def _add_questions(self, rows: list[Json]) -> None:
        cells: dict[tuple[str, str, str], Cell] = {}
        bodies: dict[tuple[Jurisdiction, str], Institution] = {}
        pages: dict[str, Page] = {}
        questions = []
        for number, row in enumerate(rows, start=1):
            jurisdiction, url = self._jurisdiction(self._moved.get(number, row)), row["source_url"]
            if (cell := (row["country"], row["level"], row["cofog"])) not in cells:
                cells[cell] = self.study.cells.create(
                    country=self._node(None, Level.FEDERAL, cell[0]), level=cell[1], division=cell[2]
                )
            if (body := (jurisdiction, row["institution"])) not in bodies:
                bodies[body] = jurisdiction.institutions.create(name=body[1], key=body[1])
            # A candidate, so that it brings no domain rule beyond the bundle's own.
            where = {"study": self.study, "cell": cells[cell], "institution": bodies[body]}
            if url not in pages:
                pages[url] = Page(pk=len(pages) + 1, url=url, key=len(pages), status=Page.Status.CANDIDATE, **where)
            self._where = where | {"jurisdiction": jurisdiction, "page": pages[url]}
            questions.append(self._question(number, "".join(row["answer"] or ""), row.get("reference") or ""))
        Page.objects.bulk_create(pages.values())
        Question.objects.bulk_create(questions)
        ReleasedQuestion.objects.bulk_create(
            ReleasedQuestion(release=self.release, question=one, language=row.get("language") or "")
            for one, row in zip(questions, rows, strict=True)
        )

    def _question(self, number: int, answer: str, reference: str = "") -> Question:
        asked = {"answer": answer, "reference": reference, "form": Form.OPEN if reference else Form.CHOICE}
        return Question(pk=number, code=str(number), options=[], quotes=[], **asked, **self._where)

    def _subset(self, name: str, numbers: list[int]) -> Subset:
        if name not in self._subsets:
            self._subsets[name] = self.release.subsets.create(name=name, **subset_sizes(self.release, numbers))
            self._subsets[name].questions.set(numbers)
        return self._subsets[name]

    def _run(self, row: Json) -> Run:
        return self.release.runs.create(
            fingerprint=row["run"],
            hidden=row.get("hidden", False),
            label=row.get("label") or "",
            form=row.get("form", Form.CHOICE),
            judge=row.get("judge") or "",
            agent=from_digest(row["agent"]) if row.get("agent") else None,
            created_at=datetime.fromisoformat(row["started_at"]) if "started_at" in row else timezone.now(),
            scores_version=time.time_ns(),  # Or cached results of the run that it copies could pass for its own.
            subset=self._subset(row["subset"], row["subset_questions"]) if row["subset"] else None,
            **{name: row[name] for name in ("model", "condition", "repeat", "settings", "imported")},
            **{name: row[name] or "" for name in ("search", "prompt_version", "extractor")},
        )

    def add_rules(self, rows: list[Json]) -> None:
        DomainRule.objects.bulk_create(
            [
                DomainRule(
                    study=self.study,
                    jurisdiction=row["country"] and self._jurisdiction(row),
                    **{name: row[name] for name in ("host", "origin", "exact")},
                )
                for row in rows
            ],
            ignore_conflicts=True,
        )

    def add_verdicts(self, rows: list[Json]) -> None:
        """Store the bundle's verdicts.

        They come in pairs. Agreement is on the first pass, and needs only a stand-in for each question.
        """
        validators = [Member.objects.create(study=self.study, name=name) for name in "AB"]
        first = [row for row in rows if row["first_pass"]]
        pairs = dict(enumerate(zip(first[::2], first[1::2], strict=True), start=self.release.size + 1))
        Question.objects.bulk_create(self._question(number, "A") for number in pairs)
        Verdict.objects.bulk_create(
            Verdict(
                question_id=number,
                validator=validator,
                seat=seat,
                handed_in_at=timezone.now(),
                **{criterion: row[criterion] for criterion in CRITERIA},
            )
            for number, pair in pairs.items()
            for seat, validator, row in zip((1, 2), validators, pair, strict=True)
        )

    def add_people(self, rows: list[Json]) -> None:
        """Everyone has a row for each of the baseline's questions, answered or not."""
        if not rows:
            return
        subset = self._subset("", sorted({row["number"] for row in rows}))
        baseline = Baseline.objects.create(release=self.release, subset=subset)
        people = {
            code: Participant.objects.create(baseline=baseline, pseudonym=code, finished_at=timezone.now())
            for code in sorted({row["participant"] for row in rows})
        }
        Response.objects.bulk_create(
            Response(
                participant=people[row["participant"]],
                question_id=row["number"],
                letters=(row["answer"] or "").replace(", ", ""),
            )
            for row in rows
        )

    def add_answer(self, run: int, number: int, replies: dict[str, Json], evidence: Json) -> None:
        """`replies` are the "answer" and, for a failure, perhaps the "injected" and the "retry"."""
        ids = {}
        for role, reply in replies.items():
            self._answer_count = ids[role] = self._answer_count + 1
            fields: dict[str, Any] = {name: reply[name] for name in ("correct", "searched", "cited", "cut_off")}
            fields["grade"] = reply.get("grade")
            letters = None if reply["letters"] is None else "".join(reply["letters"])
            self._answers.append(
                Answer(pk=ids[role], run_id=self._run_for(run, role).pk, question_id=number, letters=letters, **fields)
            )
        if "injected" in ids:
            self._diagnoses.append(Diagnosis(answer_id=ids["answer"], injected_id=ids["injected"], **evidence))
        if len(self._answers) >= _BATCH:
            self.save_answers()

    def add_audit(self, run: int, number: int, by_person: str, by_judges: dict[str, str]) -> None:
        """The grades of an answer that has been added."""
        self.save_answers()
        answer = self._runs[run]["answer"].answers.get(question=number)
        answer.audit_grades.create(grade=by_person, by=self.study.members.get_or_create(name="Auditor")[0])
        for judge, grade in by_judges.items():
            answer.judgements.create(model=judge, grade=grade)

    def _run_for(self, number: int, role: str) -> Run:
        family = self._runs[number]
        if role not in family:
            condition = Run.Condition.INJECTION if role == "injected" else family["answer"].condition
            family[role] = self.release.runs.create(
                parent=family["answer"], form=family["answer"].form, condition=condition, fingerprint=f"{number} {role}"
            )
        return family[role]

    def save_answers(self) -> None:
        Answer.objects.bulk_create(self._answers)
        Diagnosis.objects.bulk_create(self._diagnoses)
        self._answers, self._diagnoses = [], []

    def remove_answers(self, run: int, number: int) -> None:
        """A question's saved answer in a run, with its follow-ups."""
        answers = Answer.objects.filter(run__in=self._runs[run].values(), question=number)
        Diagnosis.objects.filter(answer__in=answers).delete()
        answers.delete()
        # Results are cached for as long as a run has the same version and number of answers.
        self.release.runs.update(scores_version=time.time_ns())
