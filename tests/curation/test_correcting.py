from curation.candidates.correcting import correct_page, details_of
from curation.models import Page
from tests.factories import make_page, make_question
from validation.models import Question
from validation.releases.freezing import freeze_release


def correct(page, **changes):
    page = Page.objects.get(pk=page.pk)
    return correct_page(page=page, by=None, **details_of(page) | changes)


def test_a_wrong_state_is_corrected_for_pages_and_their_unreleased_questions(study):
    one, two = (make_page(study, level="state") for _ in range(2))
    released = make_question(one, validated_elsewhere=True)
    freeze_release(study=study, name="v1", by=None)
    later = make_question(two)
    notes = correct(one, name="Service Yukon", state="Yukon", whole_body=True)
    assert notes == ["1 released question keeps the old body."]
    assert set(study.pages.values_list("institution__name", "institution__jurisdiction__name")) == {
        ("Service Yukon", "Yukon")
    }
    assert Question.objects.get(pk=later.pk).jurisdiction.name == "Yukon"
    assert Question.objects.get(pk=released.pk).jurisdiction == released.jurisdiction


def test_a_misspelt_body_is_renamed_and_one_page_can_leave_it(study):
    one, two = make_page(study), make_page(study)
    correct(one, name="Water Board", whole_body=True)
    correct(two, name="Roads Board")
    assert [page.institution.name for page in study.pages.order_by("pk")] == ["Water Board", "Roads Board"]
    assert study.pages.get(pk=one.pk).institution_id == one.institution_id


def test_a_city_in_the_wrong_state_leaves_no_namesake_behind(study):
    page = make_page(study)
    make_question(page)
    correct(page, state="Yukon")
    assert study.jurisdictions.get(level="local").parent.name == "Yukon"
