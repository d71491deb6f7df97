import pytest
from django.core.management import CommandError

from civi.errors import Refused
from civi.publishing.hub import HubFolder
from civi.publishing.publishers import publisher_for
from civi.publishing.splits import Division, hold_back
from tests import factories
from tests.casework.factories import make_packet, release_cases
from tests.forms import form_with
from tests.made_up_answers import make_questions


def draw(release, percent, seed=0, kind="questions"):
    return hold_back(publisher=publisher_for(kind), release=release, percent=percent, seed=seed, by=None)


def export(release, kind="questions"):
    (folder := HubFolder(publisher_for(kind), release, by=None)).note_export()
    return folder


def test_a_draw_takes_whole_pages_by_its_seed_and_is_final_once_exported(study):
    release = make_questions(study, 30, per_page=3)
    first = draw(release, 30).held_back
    pages = release.questions.filter(pk__in=first).values("page")
    assert len(first) == release.questions.filter(page__in=pages).count() == 9
    assert draw(release, 30, seed=1).held_back != first
    assert draw(release, 0).held_back == set()
    assert draw(release, 30).held_back == first

    assert export(release).division.held_back == draw(release, 30).held_back == first
    for percent, seed in [(0, 0), (30, 1), (50, 0)]:
        with pytest.raises(Refused, match="cannot change"):
            draw(release, percent, seed)


def test_a_later_release_holds_the_same_back_and_draws_only_from_new_pages(study):
    first = make_questions(study, 8, per_page=2)
    held = draw(first, 50).held_back
    published = export(first).division.published
    sibling = factories.make_question(first.questions.get(pk=min(held)).page, validated_elsewhere=True)
    second = make_questions(study, 8, per_page=2, name="v2")

    assert Division(publisher_for("questions"), second).held_back == held | {str(sibling.pk)}
    division = draw(second, 50)
    assert len(division.held_back) == 9 and division.published > published
    assert export(first).division.held_back == held


def test_a_held_back_case_stays_so_in_another_family(study):
    first = release_cases(study, [make_packet(code, family=code) for code in "ab"])
    (held,) = draw(first, 50, kind="cases").held_back
    second = release_cases(study, [make_packet(code, family="renamed") for code in (held, "c")], name="v2")
    assert export(second, "cases").division.held_back == {held, "c"}


def test_a_draw_after_an_export_warns_and_an_impossible_one_is_refused(civi, study):
    release = factories.make_release(study)
    export(release)
    assert "exported before the draw" in civi("publish", "hold-back", "questions", "--percent", 1)
    assert len(draw(release, 90).published) == 2
    with pytest.raises(CommandError, match="from 0 to 90"):
        civi("publish", "hold-back", "questions", "--percent", 100)
    release_cases(study)
    with pytest.raises(CommandError, match="one must be left"):
        civi("publish", "hold-back", "cases", "--percent", 50)


def test_a_draw_of_cases_says_that_a_seed_can_rebuild_them(civi, study, lead):
    release_cases(study, [make_packet(code, family=code) for code in "ab"])
    warning = "If that is the default, 0"
    assert factories.client_for(lead).get(study.url("publishing:home")).text.count(warning) == 1
    assert warning in civi("publish", "hold-back", "cases", "--percent", 50)


def test_a_stale_page_does_not_replace_anothers_draw(study, lead):
    release = factories.make_release(study)
    form = form_with(factories.client_for(lead).get(study.url("publishing:home")), "Draw")
    held = draw(release, 30).held_back
    assert "changed while you had the page open" in form.send(percent=60).text
    assert Division(publisher_for("questions"), release).held_back == held
