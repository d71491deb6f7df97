import json
import re
from collections import Counter

import pytest

from casework.analysis.cities.made_up import made_up_bundle
from casework.analysis.tasks.contracts import CAPABILITIES, DIFFICULTIES, FRAMINGS, OPERATIONS
from casework.analysis.tasks.making import make_tasks, notes_on
from civi.errors import Refused
from civi.grouping import grouped
from tests.casework.analysis.tasks.made import changed, made_up_tasks
from tests.casework.analysis.tasks.plain import assert_recomputed


def covering(coverage):
    families = made_up_bundle().manifest["families"]
    return changed(
        families={name: facts | {"coverage": facts["coverage"] | coverage} for name, facts in families.items()}
    )


def test_a_plain_implementation_gives_every_target():
    assert {task.contract.operation for task in made_up_tasks()} == OPERATIONS.keys()
    assert_recomputed(made_up_bundle().files, made_up_tasks())


def test_400_tasks_have_the_stated_shares_and_some_contracts_several_framings():
    tasks = made_up_tasks()
    assert len({task.id for task in tasks}) == 400
    assert Counter(task.contract.capability for task in tasks) == {name: c.share for name, c in CAPABILITIES.items()}
    assert {task.contract.difficulty for task in tasks} == set(DIFFICULTIES)
    clusters = grouped(tasks, lambda task: task.cluster).values()
    assert {len(cluster) for cluster in clusters} == {1, 2, 3}
    assert all(task.contract == cluster[0].contract for cluster in clusters for task in cluster)
    assert len({repr(cluster[0].contract) for cluster in clusters}) == len(clusters)


def test_the_seed_decides_the_tasks_and_the_order_of_cities_does_not():
    cities = [made_up_bundle(), changed(city="Elsewhere")]
    first = make_tasks(cities, count=60, seed=3)
    assert [task.packet for task in first] == [task.packet for task in make_tasks(cities[::-1], count=60, seed="3")]
    assert min(Counter(task.contract.city for task in first).values()) > 20
    assert len({task.id for task in first} & {task.id for task in make_tasks(cities, count=60, seed=4)}) < 10


def test_the_question_states_every_constraint_field_and_tolerance():
    for task in made_up_tasks():
        contract, question = task.contract, task.question
        given = contract.constraints | {"family": contract.constraints.get("category", contract.constraints["family"])}
        for value in (*given.pop("units", ()), *given.values()):
            assert value is None or re.search(rf"(?<![\w-]){re.escape(str(value))}\b(?!-)", question), question
        assert all(f"`{name}`" in question for name in contract.target.keys() - {"missing", "alternative"})
        tolerance = task.truth["scorer"]["tolerance"]
        assert f"within {tolerance}" in question if tolerance else "to within" not in question


def form_of(task):
    """The question without its names, dates and unit of time, and without the stated use, which has its own test."""
    scope, question = task.public["scope"], task.question.split(" your answer as ")[0]
    question = re.sub(r"opened in .*? (?=from \d|in any one)", "opened in PLACE ", question)
    return re.sub(r"\d{4}-\d\d-\d\d|(?<=any one ).*?(?= from)", "_", question.replace(scope["service"], "_"))


def test_neither_the_schema_nor_the_form_of_a_question_tells_a_refusal():
    tasks = made_up_tasks()
    assert (
        len({json.dumps([task.public["schema"], task.public["files"], list(task.public["scope"])]) for task in tasks})
        == 1
    )
    refusals = [task for task in tasks if task.contract.outcome == "refusal"]
    direct = [task for task in tasks if task.contract.outcome == "direct"]
    assert {form_of(task) for task in refusals} <= {form_of(task) for task in direct}
    uses = [{task.question.split(" your answer as ")[1] for task in group} for group in (refusals, direct)]
    assert uses[0] == uses[1]
    boundary = [task for task in tasks if task.contract.capability == "governance_boundary"]
    assert {form_of(task) for task in boundary} <= {form_of(task) for task in direct}
    for group in grouped(tasks, lambda task: task.contract.outcome).values():
        framings = Counter(task.framing for task in group)
        assert min(framings[framing] for framing in FRAMINGS) >= 0.2 * len(group)
    places = [number for number, task in enumerate(tasks) if task.contract.outcome == "refusal"]
    assert min(places) < 50 and max(places) > 350


def test_no_contract_is_trivial():
    for task in made_up_tasks():
        result = task.contract.result
        values = [row["value"] for row in result["ranking"]] if "ranking" in result else [result["value"]]
        assert all(abs(value) > task.truth["scorer"]["tolerance"] for value in values)
        assert len(values) == 1 or values[0] > values[-1]


def test_the_share_of_what_cannot_be_made_goes_to_the_others():
    bundle = changed(absent={"weather": "None given.", "census": "None given.", "boundaries": "None given."})
    tasks = make_tasks([bundle])
    made = Counter(task.contract.capability for task in tasks)
    assert len(tasks) == 400 and made["priority_ranking"] > 100
    assert CAPABILITIES.keys() - made.keys() == {"weather_association", "population_rate", "place_from_sample"}
    assert any("no weather: weather association" in note for note in notes_on([bundle], tasks, 400))


def test_no_period_holds_a_missing_day():
    start = made_up_bundle().manifest["coverage"]["start"]
    bundle = covering(
        {"gaps": [{"start": f"{start[:4]}-{month:02}-15", "end": f"{start[:4]}-{month:02}-15"} for month in (3, 5, 8)]}
    )
    assert_recomputed(bundle.files, make_tasks([bundle], count=40))


def test_little_data_gives_fewer_tasks_and_says_so_and_too_little_is_refused():
    year = made_up_bundle().manifest["coverage"]["start"][:4]
    short = covering({"start": f"{year}-06-01", "end": f"{year}-06-20"})
    tasks = make_tasks([short], count=5000)
    assert f"only {len(tasks):,} of the 5,000" in notes_on([short], tasks, 5000)[0]
    assert len({task.id for task in tasks}) == len(tasks)
    with pytest.raises(Refused, match="two whole weeks"):
        make_tasks([covering({"start": f"{year}-06-01", "end": f"{year}-06-05"})])
    with pytest.raises(Refused, match="from 1 to 5,000"):
        make_tasks([short], count=0)
