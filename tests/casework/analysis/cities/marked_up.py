"""Cities in the study that tests/whole_app opens every screen on."""

from pathlib import Path
from tempfile import TemporaryDirectory

from casework.analysis.cities.building import build_bundle, survey
from casework.analysis.cities.inputs import Choices, Inputs
from casework.analysis.cities.stored import store_bundle
from casework.analysis.tasks.adding import make_task_set, store_task_set
from tests.casework.analysis.cities.files import HEADER, WARDS, table, write
from tests.casework.analysis.drawn_bundles import drawn_bundle


def add_cities(study, marked):
    def cell(text):
        return '"' + marked(text).replace('"', '""') + '"'

    with TemporaryDirectory() as folder:
        row = f"1,2025-03-13,,{cell('Pothole')},{cell('Ward')},40.5,-70.9,{cell('Note')}"
        requests = write(Path(folder), "'\"><b id=x>.csv", table(row, header=f"{HEADER},{cell('Header')}"))
        inputs = Inputs([requests], boundaries=write(Path(folder), "wards", WARDS))
        bundle, findings = build_bundle(marked("Elm")[:80], inputs), survey(inputs, Choices())
    tasks = make_task_set([drawn_bundle(days=28, city=marked("Ash"))], count=2, seed=marked("Seed"))
    store_task_set(study=study, tasks=tasks, validated=False, by=None)
    job = study.jobs.create(kind="city-bundle", label=marked("Read"), state="finished")
    draft = study.city_drafts.create(name=marked("Oak")[:80], findings=findings, job=job)
    job.options = {"draft": draft.pk, "builds": False}
    job.save()
    return {"city_bundle_id": store_bundle(study=study, bundle=bundle, by=None).pk, "city_draft_id": draft.pk}
