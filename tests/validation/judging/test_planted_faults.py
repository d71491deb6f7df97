import json
import re
import zipfile
from collections import Counter
from random import Random

import pytest
from django.db import transaction

from civi.errors import Refused
from civi.files.exporters import EXPORTERS, Export
from civi.members import set_roles
from curation.places import PlaceNames
from tests.factories import (
    QUOTE,
    TEXT,
    client_for,
    client_with_token,
    make_member,
    make_page,
    make_question,
    make_verdict,
)
from tests.forms import form_with
from tests.made_up_answers import make_run
from tests.validation.judging.steps import SCRIPT, finish, judge, post, queue_of, url_of
from tests.whole_app.marked_up_study import World, routes
from validation.judging._faults import Material, make_fault
from validation.judging.agreement import agreement_table
from validation.judging.assigning import sync_assignments
from validation.judging.catch_rates import CRITERION_OF, CatchRates
from validation.judging.planting import plant_faults, return_originals
from validation.judging.verdicts import hand_in, take_back_verdict
from validation.models import Assignment, PlantedFault, PlantedVerdict, Verdict
from validation.outcomes import accepted_questions
from validation.quotes import missing_quotes
from validation.releases.freezing import freeze_release

OTTAWA = PlaceNames("Canada", "local", state="Ontario", city="Ottawa", institution="City of Ottawa")
OPEN = {"form": "open", "options": [], "answer": "", "reference": "It costs $50."}
FAULTY = "Zanzibar"


@pytest.fixture
def twenty(study):
    """Ten of each form, on four pages of two cities."""
    pages = [make_page(study, place=place) for place in (None, None, OTTAWA, OTTAWA)]
    return [make_question(page, **(OPEN if n > 1 else {})) for _ in range(5) for n, page in enumerate(pages)]


def copies_of(validator):
    return [one.question for one in Assignment.objects.filter(share__validator=validator, planted=True).order_by("pk")]


def plant_in(study, question, **changes):
    """A chosen fault, where the product would draw one."""
    PlantedFault.objects.create(question=question, kind="quote", changes=changes, description="Altered.")
    sync_assignments(study, regardless=True)


def test_both_checks_are_off_in_a_new_study(study, ann, bob, twenty, civi):
    finish(ann)
    finish(bob)
    assert (PlantedFault.objects.count(), Verdict.objects.count()) == (0, 40)
    assert not {"planted_faults", "calibration"} & json.loads(civi("report", "--format", "json")).keys()


@pytest.mark.parametrize(("team", "met_both"), [(2, 8), (3, 0), (4, 0), (5, 0)])
def test_every_question_is_judged_and_only_a_team_of_two_meets_both_it_and_its_copy(study, twenty, team, met_both):
    plant_faults(study=study, percent=20, by=None)
    validators = []
    for _ in range(team):
        validators.append(make_member(study, "validator"))
        sync_assignments(study)
    assert (sum(len(copies_of(one)) for one in validators), Assignment.objects.count()) == (8, 40)
    for validator in validators * 2:
        finish(validator)
    on_copies, on_originals = (
        {*model.objects.values_list("question", "validator")} for model in (PlantedVerdict, Verdict)
    )
    assert (len(on_copies), len(on_copies & on_originals)) == (8, met_both)
    roster = sync_assignments(study)
    assert (roster.set_aside, roster.vacancies, roster.decided) == (0, 0, 20)
    assert agreement_table(study) == [[20, 0], [0, 0]]


def test_in_a_team_of_two_the_originals_wait_while_other_work_is_left(study, ann, bob, twenty):
    lead = client_for(make_member(study, "lead"))
    form_with(lead.get(study.url("judging:planted")), "Save").send(percent=20)
    for copy in copies_of(ann):
        judge(ann, copy, "source_attribution")
    make_question(make_page(study, level="federal"), quotes_found=False)
    finish(ann)
    for question in twenty:
        judge(bob, question)
    hand_in(validator=bob, cell=twenty[0].cell)
    assert "Decide who judges 4 originals" in lead.get(study.url("home")).text
    assert "4 of those are in no queue yet" in lead.get(study.url("releases:list")).text
    newcomer = make_member(study, "validator")
    assert set(queue_of(newcomer)) >= set(copies_of(ann))
    form_with(lead.get(study.url("judging:planted")), "Give the originals").send()
    for validator in (newcomer, ann, bob):
        finish(validator)
    assert (accepted_questions(study).count(), return_originals(study=study, by=None)) == (21, 0)
    assert [one.caught for one in CatchRates(study).by_validator] == [(4, 4), (0, 4)]
    assert "4 originals were later judged by someone who had seen the copy" in CatchRates(study).described()


def test_later_questions_get_their_share_and_switching_off_withdraws_what_is_not_begun(study, ann, bob, twenty):
    plant_faults(study=study, percent=20, by=None)
    first = copies_of(ann)
    for _ in range(5):
        make_question(twenty[0].page)
    sync_assignments(study)
    assert (len(copies_of(ann)), set(first) < set(copies_of(ann))) == (5, True)
    judge(ann, first[0])
    plant_faults(study=study, percent=0, by=None)
    assert copies_of(ann) == copies_of(bob) == first[:1]
    with pytest.raises(Refused, match="0 to 50%"):
        plant_faults(study=study, percent=51, by=None)


def test_a_successor_is_shown_the_copies_of_someone_who_left(study, ann, bob, twenty):
    plant_faults(study=study, percent=20, by=None)
    finish(ann)
    judge(bob, copies_of(bob)[0])
    set_roles(member=bob, roles=["curator"], by=None)
    successor = make_member(study, "validator")
    finish(successor)
    assert copies_of(successor) == copies_of(ann)
    assert [one.label for one in CatchRates(study).by_validator] == ["Ann", successor.name]


def test_a_verdict_from_a_page_drawn_before_planting_or_withdrawing_is_never_misfiled(study, ann, bob, questions):
    client = client_for(ann)
    sync_assignments(study)
    plant_in(study, questions[0], stem=FAULTY)
    plant_in(study, questions[1], stem=FAULTY)
    assert post(client, ann, questions[0], edition=0).status_code == 200
    sync_assignments(study, regardless=True)
    assert (ann.verdicts.get().question, copies_of(ann)) == (questions[0], [questions[1]])

    edition = re.search(r'data-edition="(\d+)"', client.get(url_of(questions[1])).text)[1]
    plant_faults(study=study, percent=1, by=None)
    plant_faults(study=study, percent=0, by=None)
    refusal = post(client, ann, questions[1], edition=edition, flags=["source_attribution"])
    assert (refusal.status_code, ann.verdicts.count(), PlantedVerdict.objects.count()) == (409, 1, 0)


@pytest.mark.parametrize("seed", range(5))
def test_each_kind_of_fault_is_a_real_defect(study, twenty, seed):
    choice, open_one = twenty[0], twenty[2]
    make_page(study, place=PlaceNames("Australia", "local", state="Victoria", city="Melbourne"))
    material = Material(
        list(study.jurisdictions.all()), [(0, "", "Apply by post."), (0, "fr", "Par la poste.")], Random(seed)
    )

    def faulty(question, kind):
        return make_fault(question, [kind], material).applied_to(question)

    assert len(set(faulty(choice, "gold").answer) ^ set("CH")) == 2
    assert re.fullmatch(r"It costs \$[3467]0\.", faulty(open_one, "reference").reference)
    assert faulty(choice, "place").jurisdiction.full_name == open_one.jurisdiction.full_name
    assert missing_quotes(faulty(open_one, "quote").quotes, TEXT)
    assert make_fault(open_one, ["gold"], material) is make_fault(choice, ["reference"], material) is None
    with pytest.raises(ValueError, match="unsaved related object"):
        faulty(choice, "gold").save()
    assert (choice.answer, choice.jurisdiction.name) == ("CH", "Toronto")

    open_one.reference, open_one.quotes, open_one.stem = "Online.", ["Visitors need a day pass."], "In Ottawa, how?"
    assert faulty(open_one, "reference").reference == "Apply by post."
    assert missing_quotes(faulty(open_one, "quote").quotes, TEXT)
    assert faulty(open_one, "place").stem == "In Toronto, how?"


def test_a_copy_differs_in_nothing_but_its_defect_for_a_lead_who_validates(study, bob, questions):
    chief = make_member(study, "lead", "researcher", "validator")
    client, (one, other), altered = client_for(chief), questions[:2], QUOTE.replace("50", "70")
    urls = [
        *map(study.url, ["home", "audit", "judging:queue", "judging:resume", "judging:agreement", "judging:planted"]),
        *map(study.url, ["judging:calibration", "generation:funnel", "generation:questions", "releases:list"]),
        study.url("judging:cell", one.cell_id),
        *(
            study.url(name, question.pk)
            for name in ("judging:question", "generation:question", "generation:repair", "judging:expected")
            for question in (one, other)
        ),
    ]

    def look():
        replies = [client.get(url) for url in urls] + [client.get(url_of(one), headers=SCRIPT)]
        return [f"{reply.status_code} {reply.get('Location')} {reply.text}" for reply in replies]

    worlds = []
    for copied in (one, other):
        with transaction.atomic():
            plant_in(study, copied, quotes=[altered])
            seen = look()
            assert sum(altered in text for text in seen) >= 2
            seen.append(post(client, chief, one, flags=["source_attribution"], note="Odd", seconds=9).text)
            judge(chief, other, note="Fine", seconds=3)
            judge(chief, other)
            take_back_verdict(validator=chief, question_id=other.pk, version=2)
            seen += look()
            finish(chief)
            seen += look()
            volatile = r'name="(csrfmiddlewaretoken|form_key)" value="\w+"|\d\d:\d\d[\d:.]*|now<|(a|\d+)\sseconds? ago<'
            worlds.append([re.sub(volatile, "", text.replace(altered, QUOTE)) for text in seen])
            transaction.set_rollback(True)
    for first, second in zip(*worlds, strict=True):
        assert first == second


def test_verdicts_on_copies_are_blind_until_both_are_handed_in(study, bob, questions, civi):
    chief = make_member(study, "lead", "validator")
    plant_in(study, questions[0], stem=FAULTY)
    judge(bob, questions[0], "source_attribution", note="Bob’s secret")
    finish(bob)
    for client in map(client_for, [chief, make_member(study, "lead")]):
        assert "No catch rates yet" in client.get(study.url("judging:planted")).text
        assert "secret" not in client.get(study.url("generation:question", questions[0].pk)).text
    assert "planted" not in civi("report") + civi("report", "--format", "json")
    finish(chief)
    assert "Catch rate by validator" in client_for(chief).get(study.url("judging:planted")).text


def test_no_route_export_or_bundle_holds_a_copy_or_counts_its_verdicts(study, ann, bob, questions, civi, tmp_path):
    plant_in(study, questions[0], stem=FAULTY, quotes=[FAULTY])
    judge(ann, questions[0], "source_attribution")
    finish(ann)
    finish(bob)
    finish(ann)
    finish(bob)
    release = freeze_release(study=study, name="v1", by=None)
    assert (release.size, agreement_table(study)) == (4, [[4, 0], [0, 0]])

    lead = make_member(study, "lead", "researcher", "curator")
    client, opened = client_with_token(lead), 0
    values = {"study": study.slug, "question_id": questions[0].pk, "release_id": release.pk}
    values |= {"page_id": questions[0].page_id, "cell_id": questions[0].cell_id}
    for name, parameters, _ in routes():
        if "study" in parameters and set(parameters) <= values.keys():
            reply = client.get(World(study, {}, values, "").path(name, parameters))
            assert FAULTY.encode() not in reply.getvalue(), name
            opened += reply.status_code == 200
    assert opened > 30
    for exporter in EXPORTERS:
        if not exporter.write:
            export = Export(exporter, study, release if exporter.needs_scope else None, None, exporter.formats[0])
            assert FAULTY.encode() not in b"".join(export.pieces()), exporter.kind
            assert export.count == {"questions": 4, "verdicts": 8}.get(exporter.kind, export.count)
    civi("export", "bundle", "--output", str(bundle := tmp_path / "bundle.zip"))
    with zipfile.ZipFile(bundle) as archive:
        assert not any(FAULTY.encode() in archive.read(name) for name in archive.namelist())
    civi("verify", str(bundle))
    civi("publish", "credits", "--author", "Ada Exemplar", "--licence", "CC-BY-4.0")
    civi("publish", "hub", "questions", "--output", hub := tmp_path / "hub")
    make_run(release, "acme/small", "++++")
    civi("publish", "site", "--output", site := tmp_path / "site")
    for folder in (hub, site):
        published = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
        assert [text.encode() in published for text in ("planted fault", FAULTY, "Bob")] == [True, False, False]


def test_catch_rates_and_the_estimate_on_the_screen_in_the_report_and_in_the_methods(study, ann, bob, twenty, civi):
    plant_faults(study=study, percent=40, by=None)
    copies = copies_of(ann)
    real = [question for question in twenty if question not in copies]
    assert max(Counter(copy.planted_fault.kind for copy in copies).values()) <= 4
    for copy in copies[:6]:
        judge(ann, copy, CRITERION_OF[copy.planted_fault.kind])
    judge(bob, copies[0], "concrete_consequence")
    judge(bob, real[0], "concrete_consequence")
    for question in real[1:4]:
        judge(ann, question, "source_derivability")
    finish(ann)
    finish(bob)

    found = json.loads(civi("report", "--format", "json"))["planted_faults"]
    assert [(one["caught"], one["on_criterion"], one["judged"]) for one in found["validators"]] == [
        (6, 6, 8),
        (1, 0, 8),
    ]
    assert [found[key] for key in ("missed_by_both", "real_flagged", "real_accepted", "escaped")] == [2, 3, 8, 1]
    assert found["escaped_ci"] == [0, 8]
    text = " ".join(civi("report").split())
    assert "Ann 6 of 8" in text
    assert "caught 6 of 8 (75.0%" in text
    assert "an estimated 1 (95% interval 0 to 8) of the 8" in text
    assert "This assumes that real faults" in text
    page = client_for(bob).get(study.url("judging:planted"))
    assert "About 1" in page.text
    assert "The copies that are handed in" not in page.text
    assert client_for(bob).post(study.url("judging:planted"), {"percent": 0}).status_code == 403


def test_imported_verdicts_take_a_question_from_under_its_copy(study, ann, bob, questions):
    plant_in(study, questions[0], stem=FAULTY)
    judge(ann, questions[0], "source_attribution")
    for validator in (ann, bob):
        make_verdict(questions[0], validator)
    sync_assignments(study)
    assert (copies_of(ann), ann.shares.get().handed_in) == ([], 1)
    for question in questions[1:]:
        judge(ann, question)
    assert hand_in(validator=ann, cell=questions[0].cell) == 3
