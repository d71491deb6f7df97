import re

import pytest
from django.db import transaction

from civi.errors import Refused
from civi.files.exporters import Export, exporter_for
from civi.files.importing import import_files
from tests.factories import client_for, make_member, make_page, make_question, make_study
from tests.validation.judging.steps import finish, judge, queue_of, url_of
from validation.judging.blinding import verdicts_visible_to
from validation.judging.verdicts import hand_in
from validation.models import CRITERIA

SECRET = "Only Bob knows this"


@pytest.fixture
def chief(study):
    return make_member(study, "lead", "researcher", "curator", "validator", name="Chief")


def everything_seen_by(member, questions, civi, probe):
    study, client = member.study, client_for(member)
    pairs = study.url("judging:disagreements")
    urls = [
        *map(study.url, ["home", "judging:queue", "judging:agreement", "judging:agreement-file"]),
        study.url("judging:cell", questions[0].cell_id),
        url_of(questions[0]),
        *map(study.url, ["generation:funnel", "generation:questions", "releases:list"]),
        study.url("generation:question", questions[0].pk),
        study.url("generation:repair", questions[0].pk),
        *(f"{pairs}?outcome={outcome}" for outcome in ("split", "both", "flagged", "accepted", "all")),
    ]
    seen = {url: client.get(url).text for url in urls}
    seen["audit"] = client.get(study.url("audit"), {"q": "verdict"}).text
    seen["report"] = civi("report", "--format", "json")
    for by in (member, None):
        seen[f"export by {by}"] = b"".join(
            Export(exporter_for("verdicts"), study=study, scope=None, by=by, format="csv").pieces()
        ).decode()
        try:
            batch = import_files(paths=[probe], study=study, by=by, dry_run=True)
            seen[f"import by {by}"] = str(batch.summary() + batch.notes)
        except Refused as refusal:
            seen[f"import by {by}"] = str(refusal)
    volatile = r'name="(csrfmiddlewaretoken|form_key)" value="\w+"|\d\d:\d\d|now<|(a|\d+)\sseconds? ago<'
    return {name: re.sub(volatile, "", text) for name, text in seen.items()}


@pytest.mark.parametrize("handed_in", ["nobody", "bob", "chief"])
def test_nothing_a_lead_can_see_depends_on_the_other_verdict(chief, bob, questions, civi, tmp_path, handed_in):
    probe = tmp_path / "guess.csv"
    probe.write_text(f"id,validator,{','.join(CRITERIA)}\n{questions[0].code},Bob,1,1,1,1\n")
    for question in questions:
        judge(chief, question)
        judge(bob, question)
    if handed_in == "chief":
        finish(chief)
    worlds = []
    for flagged in (False, True):
        with transaction.atomic():
            if flagged:
                judge(bob, questions[0], *CRITERIA, note=SECRET)
            if handed_in == "bob":
                finish(bob)
            worlds.append(everything_seen_by(chief, questions, civi, probe))
            transaction.set_rollback(True)
    assert worlds[0] == worlds[1]


def test_comparisons_open_cell_by_cell_once_both_have_handed_in(study, chief, bob, questions):
    elsewhere = make_question(make_page(study, level="state"))
    for question in [*questions, elsewhere]:
        judge(chief, question)
        judge(bob, question, "source_attribution", note=f"{SECRET} about {question.code}")
    finish(bob)
    hand_in(validator=chief, cell=questions[0].cell)
    page = client_for(chief).get(study.url("judging:disagreements")).text
    assert page.count(SECRET) == 4
    assert elsewhere.code not in page
    assert verdicts_visible_to(chief).filter(validator=bob).count() == 4


def test_a_third_validator_sees_no_verdict_on_a_question_of_their_own(study, ann, bob):
    third = make_member(study, "validator")
    for _ in range(6):
        make_question(make_page(study))
    finish(ann)
    finish(bob)
    visible = {verdict.question for verdict in verdicts_visible_to(third)}
    assert len(visible) == 2
    assert not visible & set(queue_of(third))


def test_no_verdict_is_visible_from_another_study(ann, bob, questions):
    finish(ann)
    finish(bob)
    assert not verdicts_visible_to(make_member(make_study(), "lead")).exists()
