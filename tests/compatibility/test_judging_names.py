from tests.factories import make_member, make_page, make_question
from validation.models import Question


def test_assigning_under_its_released_names(study):
    from validation.judging.dealing import Seats, fill_seats

    from validation.judging.assigning import catch_up

    make_question(make_page(study))
    make_member(study, "validator")
    roster = catch_up(study, regardless=True)
    assert (roster.vacancies, roster.census) == (1, [1, 0, 0])
    fill_seats([[seats := Seats([], authors=[1])]], [1, 2, 3])
    assert seats.holders == [2, 3]


def test_a_prepared_query_takes_other_ids(study):
    from validation.judging.prepared import Prepared

    by_id = Prepared(lambda pk: Question.objects.filter(pk=pk))
    questions = [make_question(make_page(study)) for _ in range(2)]
    assert [by_id.first(question.pk) for question in questions] == questions
