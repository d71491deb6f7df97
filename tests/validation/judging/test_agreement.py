import csv
import io
import json
import random
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html import unescape

import pytest
from statsmodels.stats.inter_rater import cohens_kappa, to_table

from civi.errors import Refused
from tests.factories import OPTIONS, QUOTE, client_for, make_member, make_page, make_question, make_verdict
from tests.markup import on_one_line
from tests.validation.judging.steps import finish, judge
from validation.judging import agreement
from validation.models import CRITERIA, Question
from validation.revising import repair, send_back
from validation.writing import Wording

MONDAY = datetime(2026, 3, 2, 12, tzinfo=UTC)


@pytest.fixture
def judged(study, ann, bob):
    """Three validators, two cells and three days, with seats in any order. Returns who flagged what, by question."""
    chance, people = random.Random(1), [ann, bob, make_member(study, "validator", name="Cy")]
    pages, flagged = [make_page(study), make_page(study, level="state")], []
    for number in range(60):
        question, flags = make_question(chance.choice(pages)), {}
        for validator in chance.sample(people, 2):
            flags[validator.name] = [name for name in CRITERIA if chance.random() < (0.2 if validator == ann else 0.08)]
            make_verdict(question, validator, flags=flags[validator.name], given_at=MONDAY + timedelta(number % 3))
        flagged.append((question, dict(sorted(flags.items()))))
    return flagged


def test_the_papers_table_imported_in_any_order_gives_its_figures(study, lead, civi, tmp_path):
    first = make_question(make_page(study), code="q0")
    fields = {field.attname: getattr(first, field.attname) for field in Question._meta.fields if field.name != "id"}
    Question.objects.bulk_create(Question(**fields | {"code": f"q{number}"}) for number in range(1, 4354))
    pairs = ["11"] * 4097 + ["00"] * 118 + ["10"] * 69 + ["01"] * 70
    rows = [
        f"q{number},{name},1,{passed},1,1"
        for number, pair in enumerate(pairs)
        for name, passed in zip("AB", pair, strict=True)
    ]
    random.Random(0).shuffle(rows)
    (tmp_path / "verdicts.csv").write_text("\n".join([f"id,validator,{','.join(CRITERIA)}", *rows]))
    civi("import", tmp_path / "verdicts.csv")

    assert agreement.agreement_table(study) == [[4097, 69], [70, 118]]
    report = json.loads(civi("report", "--format", "json"))["validation"]
    assert (report["kappa"], report["ac1"]) == pytest.approx((0.6127, 0.9652), abs=5e-5)
    page = client_for(lead).get(study.url("judging:agreement")).text
    for figure in ("4,354", "96.8%", "94.1%", "0.613", "0.965", "would already agree on 91.8%"):
        assert figure in page


def test_every_breakdown_matches_an_independent_library(study, lead, judged):
    def kappa(wanted=lambda question, flags: True, criteria=CRITERIA):
        labels = [
            [int(bool({*own} & {*criteria})) for own in flags.values()] for q, flags in judged if wanted(q, flags)
        ]
        return len(labels), pytest.approx(cohens_kappa(to_table(labels)[0]).kappa, abs=1e-9)

    text = client_for(lead).get(study.url("judging:agreement-file")).content.decode("utf-8-sig")
    rows = {row["group"]: (int(row["n"]), float(row["kappa"])) for row in csv.DictReader(io.StringIO(text))}
    assert len(rows) == 1 + 4 + 3 + 2 + 3
    assert rows["All"] == kappa()
    assert rows["Source attribution"] == kappa(criteria=["source_attribution"])
    assert rows["Ann and Cy"] == kappa(lambda _, flags: "Bob" not in flags)
    assert rows["Canada · Local · Economic affairs"] == kappa(lambda question, _: question.cell.level == "local")
    assert rows["3 Mar 2026"] == kappa(lambda question, _: question.verdicts.first().given_at.day == 3)


def test_every_count_links_to_as_many_questions(study, lead, judged):
    client = client_for(lead)
    links = re.findall(r'<a href="([^"]*\?[^"]*)">(\d+)</a>', on_one_line(client.get(study.url("judging:agreement"))))
    assert len(links) > 50
    for url, count in links[::3]:
        assert f'id="count">{count} question' in on_one_line(client.get(unescape(url))), url


def test_a_long_study_is_shown_by_the_week(study, ann, bob):
    page = make_page(study)
    for days in (1, 6, 43):
        question = make_question(page)
        make_verdict(question, ann, given_at=MONDAY)
        make_verdict(question, bob, given_at=MONDAY + timedelta(days))
    weeks = agreement.over_time(agreement.first_pass(study))
    assert [(week.label, week.agreed.n) for week in weeks] == [("Week of 2 Mar 2026", 2), ("Week of 13 Apr 2026", 1)]


def test_rubber_stamping_shows_in_flag_rate_and_time(study, ann, bob, questions):
    for question, seconds in zip(questions, [30, 40, 60, 500], strict=True):
        judge(ann, question, *CRITERIA[: seconds > 50], seconds=seconds)
        judge(bob, question, seconds=1)
    finish(ann)
    finish(bob)
    found = agreement.habits(study, agreement.first_pass(study))
    pairs = study.url("judging:disagreements")
    assert "2 questions" in client_for(ann).get(pairs, {"flagged_by": ann.pk}).text
    assert "0 questions" in client_for(ann).get(pairs, {"flagged_by": bob.pk}).text
    assert [(one.validator, one.flag_rate, one.partner_flag_rate, one.median_seconds) for one in found] == [
        (ann, 0.5, 0, 50),
        (bob, 0, 0.5, 1),
    ]


def test_without_overlap_or_with_one_label_it_says_not_defined_and_why(study, ann, bob, questions):
    client = client_for(ann)
    finish(ann)
    page = on_one_line(client.get(study.url("judging:agreement")))
    assert "not defined yet (n = 0)" in page
    assert "No question has been judged by two people" in page
    finish(bob)
    page = on_one_line(client.get(study.url("judging:agreement")))
    assert "κ, AC1 and α are not defined. Everyone gave the same label" in page
    assert "<dd>4 <" in page
    assert not re.search(r"\b(1\.000|nan)\b", page, re.I)


def test_later_revisions_are_compared_but_leave_agreement_alone(study, ann, bob, lead, questions):
    finish(ann)
    finish(bob)
    judge(ann, send_back(question=questions[0], reason="", by=lead), "source_derivability", note="Second thoughts")
    finish(ann)
    finish(bob)
    assert agreement.agreement_table(study) == [[4, 0], [0, 0]]
    page = client_for(lead).get(study.url("judging:disagreements")).text
    assert all(words in page for words in ("Revision 2", "Excluded", "Second thoughts", "Fails source derivability"))
    assert study.url("generation:repair", questions[0].revised_by.pk) in page


def test_the_first_pass_is_on_the_first_wording_to_be_judged(study, ann, bob, lead):
    page = make_page(study)
    wording = Wording("What does it cost?", OPTIONS, "C", [QUOTE])
    reworded = repair(question=make_question(page), wording=wording, by=lead)
    send_back(question=make_question(page, validated_elsewhere=True), reason="", by=lead)
    judge(ann, reworded, "source_derivability")
    with pytest.raises(Refused, match="once both have handed it in"):
        repair(question=reworded, wording=replace(wording, answer="D"), by=lead)
    finish(ann)
    finish(bob)

    assert agreement.agreement_table(study) == [[0, 0], [1, 0]]
    listed = client_for(lead).get(study.url("judging:disagreements"), {"revisions": "first", "outcome": "all"})
    assert list(listed.context["page"]) == [reworded]


def test_filters_that_make_no_sense_are_ignored(study, lead, judged):
    nonsense = dict.fromkeys(
        ["criterion", "cell", "revisions", "validator", "flagged_by", "since", "page"], "9" * 30 + "\0"
    )
    assert (
        "60 questions" in client_for(lead).get(study.url("judging:disagreements"), nonsense | {"outcome": "all"}).text
    )
