"""The demo's made-up verdicts, given and handed in as a validator would."""

import json
from pathlib import Path

from civi.models import Study
from civi.strata import Level
from validation.judging.assigning import active_validators, sync_assignments
from validation.judging.queue import in_order, shares_of
from validation.judging.verdicts import give_verdict, hand_in

FLAWS = Path(__file__).parent / "content" / "flaws.jsonl"
OPEN_CELLS = ("Tessmark", Level.LOCAL)
"""These still await the first validator, so that a newcomer has questions to judge."""
_OPEN_FOR_BOTH = "10"
"""The division whose open cell awaits the second validator too."""


def prepare(study: Study) -> None:
    """The second validator flags every planted flaw and the first every other one, so there is some disagreement."""
    flaws = [json.loads(line) for line in FLAWS.read_text(encoding="utf-8").splitlines()]
    first, second = active_validators(study).order_by("pk")
    sync_assignments(study)
    for validator, noticed in ((first, flaws[::2]), (second, flaws)):
        objections = {flaw["id"]: ([flaw["criterion"]], flaw["note"]) for flaw in noticed}
        for share in shares_of(validator):
            is_open = (share.cell.country.name, share.cell.level) == OPEN_CELLS
            if is_open and (validator == first or share.cell.division == _OPEN_FOR_BOTH):
                continue
            for question, code in in_order(share.pk).values_list("question", "question__code"):
                flags, note = objections.get(code, ([], ""))
                give_verdict(validator=validator, question_id=question, version=0, flags=flags, note=note)
            hand_in(validator=validator, cell=share.cell)
