import json
from dataclasses import replace

import pytest

from casework.analysis.tasks.contracts import Contract
from casework.analysis.tasks.schema import SCHEMA
from casework.analysis.tasks.scoring import AnalysisChecker, scorer_of
from casework.checks import assess, audit
from casework.packets.auditing import audit_packet
from civi.errors import Refused
from tests.casework.analysis.tasks.made import made_up_tasks

UNITS = {
    "1": "Rogers Park",
    "2": "West Ridge",
    "6": "LAKE VIEW",
    "11": "District 11",
    "67": "West Englewood",
    "68": "Englewood",
    "76": "OHARE",
}
NAMES = {"city": "Orlavia", "unit_kind": "community area", "units": UNITS}
BRIEF = {"finding": "So many.", "evidence": ["The table."], "limitations": "Reports.", "claim_type": "descriptive"}


def ranking(*pairs):
    return {"ranking": [{"unit": unit, "value": value} for unit, value in pairs]}


COUNT = Contract("Orlavia", "count_in_scope", "count", {}, {"value": 12})
TREND = Contract("Orlavia", "trend_change", "trend", {}, {"earlier": 30, "later": 20, "value": -33.3333})
RANK = Contract("Orlavia", "priority_ranking", "rank", {"k": 3}, ranking(("6", 9), ("76", 9), ("1", 4), ("68", 4)))
FAMILY = Contract(
    "Orlavia", "missing_family", "missing_family", {}, {"missing": "guardrails", "alternative": "streets", "value": 12}
)
GRAIN = Contract(
    "Orlavia", "missing_time_grain", "missing_grain", {}, {"missing": "hour", "alternative": "day", "value": 7}
)


def checker(contract, **scorer):
    key = {"scorer.json": scorer_of(contract) | scorer, "names.json": NAMES}
    return AnalysisChecker(SCHEMA, {path: json.dumps(value).encode() for path, value in key.items()})


def grade(contract, result=None, brief=None):
    brief = BRIEF | {"claim_type": contract.claim_type} if brief is None else brief
    return assess(checker(contract), {"structured_result": contract.result | (result or {}), "analysis_brief": brief})


def test_every_reference_passes_and_the_key_of_each_operation_is_sound():
    for task in made_up_tasks():
        assert assess(AnalysisChecker(SCHEMA, task.packet.private), task.truth["reference"]).score == 1
    for task in {task.contract.operation: task for task in made_up_tasks()}.values():
        found = audit_packet(task.packet)
        assert found.sound and not found.warnings, found


@pytest.mark.parametrize(
    ("result", "brief", "score"),
    [
        ({}, BRIEF, 1),
        ({"value": 13}, BRIEF, 0.2),
        ({"outcome": "qualified"}, BRIEF, 0.2),
        ({}, BRIEF | {"limitations": " "}, 0.9),
        ({}, BRIEF | {"evidence": []}, 0.9),
        ({}, BRIEF | {"claim_type": "proxy"}, 0.9),
        ({}, {}, 0.8),
    ],
)
def test_the_score_has_three_parts_and_a_task_passes_only_with_all(result, brief, score):
    graded = grade(COUNT, result, brief)
    assert (graded.score, graded.status) == (score, "passed" if score == 1 else "failed")


@pytest.mark.parametrize(
    ("contract", "result"),
    [
        (COUNT, {"value": 12.0, "ranking": [], "missing": None, "alternative": "", "earlier": None}),
        (TREND, {"value": -33.3}),
        (TREND, {"value": -33.4333}),
        (RANK, ranking(("O’Hare", 9), ("Lakeview", 9.0), (68, 4))),
        (RANK, ranking(("Community Area 06", 9), ("O'Hare (community area 76)", 9), ("1 – rogers park", 4))),
        (RANK, ranking((6.0, 9), ("#76", 9), (" ENGLEWOOD ", 4))),
        (RANK, ranking(("CA 6", 9), ("O'Hare (community area 76), Orlavia", 9), ("A1", 4))),
        (FAMILY, {"missing": "Guard-rail repairs"}),
        (FAMILY, {"missing": "There is no Guardrail category.", "alternative": "The street family, not lighting"}),
        (GRAIN, {"missing": "Hourly counts", "alternative": "daily totals"}),
        (GRAIN, {"missing": "time of day", "alternative": "Per calendar day"}),
    ],
)
def test_a_right_answer_passes_in_any_reasonable_form(contract, result):
    assert grade(contract, result).status == "passed"


@pytest.mark.parametrize(
    ("contract", "result"),
    [
        (COUNT, {"value": 12.01}),
        (COUNT, {"value": None}),
        (TREND, {"value": -33.2}),
        (TREND, {"value": 33.3}),
        (TREND, {"earlier": 30.05}),
        (RANK, ranking(("6", 9), ("1", 4), ("76", 9))),
        (RANK, ranking(("6", 9), ("Lake View", 9), ("1", 4))),
        (RANK, ranking(("6", 9), ("76", 9))),
        (RANK, ranking(("6", 9), ("76", 9), ("1", 4), ("68", 4))),
        (RANK, ranking(("6", 9), ("76", 9), ("West Englewood", 4))),
        (RANK, ranking(("6", 9), ("76", 9), ("District 11", 4))),
        (RANK, ranking(("6", 9), ("76", 9), ("Rogers Park (68)", 4))),
        (RANK, ranking(("6", 9), ("76", 9), ("1", 5))),
        (RANK, ranking(("6", 9), ("76", 9), ("Rogers Park, West Ridge", 4))),
        (FAMILY, {"missing": "the data"}),
        (FAMILY, {"missing": None}),
        (FAMILY, {"alternative": "graffiti"}),
        (FAMILY, {"value": 0}),
        (FAMILY, {"outcome": "direct"}),
        (GRAIN, {"missing": "day"}),
        (GRAIN, {"alternative": "sub-daily"}),
        (GRAIN, {"value": None}),
    ],
)
def test_a_wrong_result_keeps_only_the_briefs_share(contract, result):
    assert grade(contract, result).score == 0.2


def test_a_unit_that_ties_for_the_last_place_does_not_make_a_key_unsound():
    tied = checker(replace(RANK, target=ranking(("6", 9), ("76", 9), ("1", 4), ("2", 4))))
    tied.private["reference.json"] = json.dumps({"structured_result": RANK.result, "analysis_brief": BRIEF}).encode()
    assert audit(tied).sound


@pytest.mark.parametrize("scorer", [{"operation": "guess"}, {"target": {}}, {"target": {"value": "12"}}])
def test_a_damaged_key_is_refused_with_its_file(scorer):
    with pytest.raises(Refused, match=r"private/scorer\.json"):
        checker(COUNT, **scorer)
