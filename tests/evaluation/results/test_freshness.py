"""Whatever changes a result shows in the very next one."""

import pytest

from civi.caching import VersionedCache
from civi.participants import withdraw
from curation.domains.rules import remove_rule, set_rule
from curation.jurisdictions import set_state
from curation.models import Page
from curation.places import PlaceNames
from evaluation.results.catalogue import exhibit
from evaluation.results.report import build_report
from evaluation.results.scope import Scope
from evaluation.running.auditing import check_reading
from evaluation.running.rescoring import rescore
from tests.factories import make_page, make_question
from tests.made_up_answers import add_answers, diagnose, make_baseline, make_run, make_subset
from validation.releases.freezing import freeze_release


def first_run(release):
    return build_report(release.study, release)["runs"][0]


def test_new_answers_diagnoses_and_retries(release):
    run = make_run(release, "m", "+w")
    assert (first_run(release)["scored"], first_run(release)["arise"]["undiagnosed"]) == (2, 1)

    add_answers(run, "..+", cited=lambda _: ["https://ontario.ca/"])
    assert (first_run(release)["scored"], first_run(release)["mean_ahr"]) == (3, 1)

    diagnose(run, ".R")
    assert first_run(release)["arise"]["retrieval"] == 1

    make_run(release, "m", ".+", parent=run)
    assert exhibit("retry-control", Scope(release)).rows[0][3].value == 1


def test_corrections_and_rescoring(release, lead):
    run = make_run(release, "m", "Cw", answers={"rule_letters": "A"})
    assert first_run(release)["arise"]["comprehension"] == 1

    check_reading(answer=run.children.get().answers.get(), letters="CH", by=lead)
    assert first_run(release)["arise"]["grounding"] == 1

    rescore(run=run, by=lead)  # Every made-up reply says C and H.
    assert (first_run(release)["correct"], sum(first_run(release)["arise"].values())) == (2, 0)


def test_a_withdrawn_participant(release):
    baseline = make_baseline(make_subset(release, [0, 1]), "++", "nn")
    make_run(release, "m", "++")
    assert exhibit("leaderboard", Scope(release)).totals[0][1].value == 0.5

    withdraw(participant=baseline.participants.get(pseudonym="P2"))
    assert exhibit("leaderboard", Scope(release)).totals[0][1].value == 1


def test_every_source_of_domain_rules(study):
    place = PlaceNames("Canada", "local", city="Littleplace")
    page = make_page(study, place=place, url="https://littleplace.example/fees")
    make_question(page, validated_elsewhere=True)
    release, city = freeze_release(study=study, name="v1", by=None), page.institution.jurisdiction
    urls = ["https://ruled.example/", "https://selected.example/", "https://body.example/", "https://www.ontario.ca/"]
    make_run(release, "m", "+", answers={"cited": lambda _: urls})
    assert first_run(release)["mean_ahr"] == 0

    rule = set_rule(study=study, host="ruled.example", jurisdiction=city, by=None)
    assert first_run(release)["mean_ahr"] == 0.25
    selected = make_page(study, place=place, url="https://selected.example/rent")
    assert first_run(release)["mean_ahr"] == 0.5
    page.institution.domains = ["body.example"]
    page.institution.save()
    page.institution.cells.add(page.cell)
    assert first_run(release)["mean_ahr"] == 0.75
    set_state(city=city, state="Ontario", by=None)
    assert first_run(release)["mean_ahr"] == 1

    remove_rule(rule=rule, by=None)
    Page.objects.filter(pk=selected.pk).update(status=Page.Status.REJECTED)
    assert first_run(release)["mean_ahr"] == 0.5


@pytest.mark.parametrize("runs", [1, 6])
def test_a_warm_result_takes_the_same_few_queries_for_any_number_of_runs(release, runs, django_assert_num_queries):
    for number in range(runs):
        make_run(release, f"m{number}", "++BRGC")
    exhibit("leaderboard", Scope(release))
    with django_assert_num_queries(4):
        exhibit("leaderboard", Scope(release))


def test_the_cache_forgets_what_was_used_longest_ago():
    memo, made = VersionedCache(max_bytes=2_500_000), []
    for slot, version in ["a1", "b1", "a1", "c1", "a1", "b1", "a2"]:
        memo.get(slot, version, lambda slot=slot: made.append(slot), lambda _: 1_000_000)
    assert "".join(made) == "abcba"
