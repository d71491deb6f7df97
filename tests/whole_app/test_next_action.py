from tests.evaluation.open_study import make_open_question
from tests.factories import client_for, make_member, make_page, make_release
from validation.releases.freezing import freeze_release


def waiting(member):
    return [action.title for action in client_for(member).get(member.study.url("home")).context["actions"]]


def test_a_new_study_offers_inviting_curating_and_importing(study, lead):
    assert waiting(lead) == ["Invite your team", "Fill a cell with official pages", "Import the files you have"]
    make_member(study, "curator")
    assert waiting(lead) == ["Fill a cell with official pages", "Import the files you have"]


def test_pages_without_text_are_fetched_unless_a_fetch_has_failed(study, lead):
    make_page(study, text=None)
    make_page(study, text=None, problem="needs-javascript")
    assert waiting(lead) == ["Fetch 1 page", "Fill a cell with official pages"]


def test_a_release_of_open_questions_is_offered_no_baseline(study, lead):
    make_open_question(make_page(study), "What does a permit cost?")
    freeze_release(study=study, name="v1", by=None)
    assert "Set up the human baseline" not in waiting(lead)


def test_what_can_wait_stands_behind_evaluating_a_release(study, lead):
    make_release(study)
    make_page(study)
    assert waiting(lead) == ["Evaluate a model", "Set up the human baseline", "Generate questions"]
