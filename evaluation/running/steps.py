"""What the jobs of runs share: their clients, their live view, and the step that comes next."""

from typing import Any

from civi.jobs.handlers import Handler, Result
from civi.models import Job, Task
from evaluation.judging.keys import answer_keys
from evaluation.running.agents import Agent, agent_for
from evaluation.running.judges import Judge, settle_judge
from evaluation.running.queueing import queue_diagnosis, queue_unanswered, queue_ungraded, queue_unread, runs_of
from evaluation.running.rescoring import rescore_stragglers, settle_reader
from evaluation.running.tallies import release_query, run_rows
from validation.models import ReleasedQuestion


class RunHandler(Handler[Result]):
    panel = "running/_job.html"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._agents: dict[str, Agent] = {}
        self._judges: dict[tuple[str, int], Judge] = {}

    def agent(self, model: str) -> Agent:
        if model not in self._agents:
            self._agents[model] = agent_for(model)
        return self._agents[model]

    def judge(self, model: str, release_id: int) -> Judge:
        if (model, release_id) not in self._judges:
            keys = answer_keys(ReleasedQuestion.objects.filter(release=release_id))
            self._judges[model, release_id] = Judge(self.agent(model), keys)
        return self._judges[model, release_id]

    def close(self) -> None:
        for agent in self._agents.values():
            agent.close()

    @classmethod
    def follow_up(cls, job: Job) -> None:
        """Reading and grading come before diagnosis, because they decide which answers are failures."""
        job.refresh_from_db(fields=["options"])
        runs = runs_of(job)
        if job.kind != "diagnose":
            queue_unread(job, runs)
            for run in runs:
                if not settle_reader(run, job.created_by):
                    rescore_stragglers(run)
        queue_ungraded(job, runs)
        if regraded := [run for run in runs if settle_judge(run, job.created_by)]:
            (queue_unanswered if job.kind == "answer" else queue_ungraded)(job, regraded)
        if job.options.get("diagnose") and not job.tasks.filter(state=Task.State.PENDING).exists():
            queue_diagnosis(job, runs)

    @classmethod
    def results_url(cls, job: Job) -> str:
        route = "dashboards:arise" if job.kind == "diagnose" else "dashboards:leaderboard"
        release = job.study.releases.filter(runs__in=job.options.get("runs", [])).first()
        only_open = release and release.open_size and all(run.is_open for run in runs_of(job))
        return job.study.url(route) + (release_query(release) if release else "") + ("&form=open" if only_open else "")

    @classmethod
    def panel_context(cls, job: Job) -> dict[str, Any]:
        rows = run_rows(runs_of(job))
        models = dict.fromkeys(row.run.model for row in rows)
        return {
            "rows": rows,
            "models": list(models),
            "blamed": job.subject if job.subject in models else "",
            "judge_failed": bool(job.subject)
            and any(job.subject == (row.run.next_judge or row.run.judge) for row in rows),
            "extractor_failed": bool(job.subject) and any(row.run.wanted_extractor == job.subject for row in rows),
        }
