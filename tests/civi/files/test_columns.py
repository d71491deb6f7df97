import pytest

from civi.errors import Refused
from civi.files.columns import read_amount, read_count, read_moment, read_truth, settle_dates, structured
from civi.tables import Row


def column(*values):
    return [Row("mine.csv", "", number, {"x": value}) for number, value in enumerate(values, start=2)]


def dates(*texts):
    settle_dates(rows := column(*texts), "x")
    return [moment and f"{moment:%Y-%m-%d %H:%M}" for moment in (read_moment(row, "x") for row in rows)]


@pytest.mark.parametrize(
    "pair",
    ["WAHR FALSCH", "VERDADERO FALSO", "VERO FALSO", "WAAR ONWAAR", "PRAWDA FAŁSZ", "ИСТИНА ЛОЖЬ", "DOĞRU YANLIŞ"],
)
def test_booleans_in_a_spreadsheets_own_language(pair):
    assert [read_truth(row, "x") for row in column(*pair.split())] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "3/14/2026",
        "14/3/2026",
        "14.03.2026",
        "3/14/26",
        "2026/3/14",
        "March 14, 2026",
        "14-Mar-26",
        "14 mars 2026",
        "14. März 2026",
        "14 de marzo de 2026",
        "14-mrt.-2026 00:00",
        "46095",
        "20260314",
    ],
)
def test_a_date_that_has_one_meaning_is_read(text):
    assert dates(text) == ["2026-03-14 00:00"]


@pytest.mark.parametrize(
    "text", ["14 March 2026 14.05", "14. März 2026 14.05", "2026-03-14 14.05", "2026-03-14T14:05,5"]
)
def test_a_fraction_of_an_hour_or_minute_is_not_taken_for_one_of_a_second(text):
    with pytest.raises(Refused, match="not a date"):
        dates(text)
    assert dates("2026-03-14 14:05:30.5") == ["2026-03-14 14:05"]


def test_thousands_separators_are_read_where_they_cannot_be_decimal_marks():
    amounts = column("1,200.25", "1.200,25", "1\u202f200,25", "1'200.25", "$1200.25", "\uff11200.25")
    assert {read_amount(row, "x") for row in amounts} == {1200.25}
    assert [read_amount(row, "x") for row in column("1.200", "0,250")] == [1.2, 0.25]
    assert {read_count(row, "x") for row in column("1,200", "1.200", "1 200", "1200.0")} == {1200}
    for read, text in (read_amount, "1,200"), (read_amount, "1,20,0"), (read_count, "1.000"), (read_count, "1,200.5"):
        with pytest.raises(Refused, match="without thousands separators"):
            read(*column(text), "x")


def test_one_date_settles_the_order_of_its_column():
    assert dates("3/4/2026 2:05 PM", "", "3/14/2026") == ["2026-03-04 14:05", None, "2026-03-14 00:00"]
    assert dates("3/4/2026 14:05 +0200", "14/3/2026", "2026/1/2")[::2] == ["2026-04-03 12:05", "2026-01-02 00:00"]


def test_a_date_from_an_online_form_or_in_chinese_is_read():
    assert dates("2026/03/14 2:05:11 PM GMT+2", "2026年3月4日") == ["2026-03-14 12:05", "2026-03-04 00:00"]


@pytest.mark.parametrize("others", [[], ["5/5/2026", "2026-03-14"], ["3/14/2026", "14/3/2026"]])
def test_an_ambiguous_date_is_refused_with_its_row_and_the_fix(others):
    with pytest.raises(Refused, match=r"row 2, column “x”: “3/4/2026” could be 4 March .* 2026-03-04 or 2026-04-03"):
        dates("3/4/2026", *others)


@pytest.mark.parametrize(
    "text", ["March 2026", "15-Jan", "12", "13/13/2026", "3/14/2026 9:00 CST", "3/14/26 9:00 CET+2"]
)
def test_a_date_is_never_completed_by_a_guess(text):
    with pytest.raises(Refused, match="is not a date"):
        dates(text)


@pytest.mark.parametrize("form", ["[{}, {}]", "[{}\n {}]", "({}, {})", "c({}, {})", "[{}, nan, {},]"])
def test_a_list_as_python_numpy_or_r_prints_it(form):
    texts = ["It’s 'free', [really]", 'Say "no"\n\xa0']
    assert structured(form.format(*map(repr, texts))) == texts


def test_an_object_as_python_prints_it_and_text_that_only_looks_like_code():
    assert structured("{'a': None, 'b': [1, True]}") == {"a": None, "b": [1, True]}
    for text in ("[sic] it is", "('free')", "(1, 2)", "{A, B}", "[len('a')]", "[" * 5000):
        assert structured(text) == text
