from collections import Counter

from casework.analysis.cities.building import build_bundle, survey
from casework.analysis.cities.inputs import Choices, Inputs
from casework.analysis.tasks.contracts import CAPABILITIES
from casework.analysis.tasks.making import make_tasks, notes_on
from tests.casework.analysis.tasks.plain import assert_recomputed
from tests.shared_data import DATA, needs_data


@needs_data
def test_san_franciscos_files_give_400_tasks_whose_targets_a_plain_implementation_repeats():
    folder = DATA / "cities" / "san-francisco"
    inputs = Inputs(
        [folder / "311_2008_2016_sample.csv"],
        weather=[folder / "weather_downtown_2008_2026.csv"],
        boundaries=folder / "supervisor_districts_2022.geojson",
        census=folder / "acs_2023_b01003_tracts.csv",
        tracts=folder / "tiger_2023_tracts.dbf",
    )
    bundle = build_bundle("San Francisco", inputs)
    tasks = make_tasks([bundle])
    assert Counter(task.contract.capability for task in tasks) == {name: c.share for name, c in CAPABILITIES.items()}
    assert_recomputed(bundle.files, tasks)


@needs_data
def test_chicagos_vacant_buildings_give_tasks_once_their_type_has_a_family():
    folder = DATA / "cities" / "chicago"
    inputs = Inputs([folder / "311_vacant_buildings_download.csv"], boundaries=folder / "community_areas.geojson")
    (kind,) = survey(inputs, Choices())["types"]
    bundle = build_bundle("Chicago", inputs, Choices(families={kind["name"]: "buildings"}))
    tasks = make_tasks([bundle], count=40)
    assert len(tasks) == 40
    assert "a common name, such as streets: missing family." in " ".join(notes_on([bundle], tasks, 40))
    assert_recomputed(bundle.files, tasks)
