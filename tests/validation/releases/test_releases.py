from itertools import product

import pytest
from django.core.management import CommandError

from civi.strata import PAPER_DIVISIONS, Level
from curation.places import PlaceNames
from tests.factories import client_for, make_member, make_page, make_question, make_release, make_study, make_verdict
from validation.counts import count_table
from validation.models import Question
from validation.releases.comparing import compare
from validation.releases.freezing import freeze_release
from validation.revising import send_back

# The paper's Table 4. Rows are Australia, Canada and the United States, each federal, state and local.
TABLE_4 = [
    [70, 114, 113, 121], [127, 112, 100, 99], [142, 101, 107, 122],
    [82, 137, 100, 110], [104, 98, 88, 115], [140, 143, 75, 134],
    [96, 114, 134, 119], [133, 146, 106, 106], [115, 145, 84, 145],
]  # fmt: skip
PLACES = [("Australia", "Queensland", "Brisbane"), ("Canada", "Ontario", "Toronto"), ("United States", "Ohio", "Akron")]


@pytest.mark.one_database
def test_a_release_of_the_papers_size_shows_its_table_4(study, lead):
    for ((country, state, city), level), row in zip(product(PLACES, Level), TABLE_4, strict=True):
        names = PlaceNames(country, level, state=state * (level != "federal"), city=city * (level == "local"))
        for division, count in zip(PAPER_DIVISIONS, row, strict=True):
            first = make_question(make_page(study, place=names, division=division, text=None), validated_elsewhere=True)
            fields = Question.objects.values().get(pk=first.pk) | {"id": None}
            Question.objects.bulk_create(Question(**fields | {"code": f"{first.code}.{n}"}) for n in range(1, count))
    release = freeze_release(study=study, name="paper", by=lead)

    table = count_table(study, release.questions.all())
    assert [[item.count for item in row.cells] for row in table.rows] == TABLE_4
    assert (table.total, table.column_totals, table.thin) == (4097, [1009, 1110, 907, 1071], [])
    assert list(table.by_level.values()) == [1310, 1334, 1453]
    assert table.by_country == {"Australia": 1328, "Canada": 1326, "United States": 1443}
    client = client_for(lead)
    assert "4,097 questions were validated elsewhere" in client.get(study.url("releases:release", release.pk)).text
    assert "Total,,1009,1110,907,1071,4097" in client.get(study.url("releases:counts", release.pk)).text


def test_thin_cells_and_unfinished_work_are_named_before_freezing(study, lead, civi):
    page = make_page(study)
    make_question(page, validated_elsewhere=True)
    make_question(page, validated_elsewhere=True, quotes=["Never there"], quotes_found=False)
    make_question(page)
    make_page(study)
    page.status = "rejected"
    page.save()
    expected = [
        "2 questions come from a page that is no longer selected: kept.",
        "1 question awaits verdicts: left out.",
        "1 selected page has no questions.",
        "36 cells are thin, with fewer than 48 questions (35 empty).",
        "1 question has a quote that is not on the page: kept and marked.",
    ]
    shown, printed = client_for(lead).get(study.url("releases:list")).text, civi("release", "v1")
    assert all(line in shown and line in printed for line in expected)
    assert "Freeze 2 questions" in shown
    assert "36 of 36 cells are thin" in shown and ">Thin<" not in shown
    assert "Froze v1: 2 questions" in printed


def test_a_thin_cell_among_full_ones_is_marked(db):
    study = make_study(divisions=["04"], countries=["Canada"], pages_per_cell=1, min_questions=1)
    for level in ("federal", "state"):
        make_question(make_page(study, level=level), validated_elsewhere=True)
    assert client_for(make_member(study, "lead")).get(study.url("releases:list")).text.count(">Thin<") == 1


def test_freezing_refuses_an_empty_release_and_a_used_name(study, lead, civi):
    make_question(make_page(study))
    with pytest.raises(CommandError, match="1 question awaits verdicts"):
        civi("release", "v1")
    make_release(study)
    assert "already a release named" in client_for(lead).post(study.url("releases:list"), {"name": " v1 "}).text
    assert study.releases.count() == 1


def test_releases_are_compared_question_by_question_and_cell_by_cell(study, lead):
    first = make_release(study)
    removed, revised = first.questions.order_by("pk")[:2]
    send_back(question=removed, reason="", by=lead)
    revision = send_back(question=revised, reason="", by=lead)
    for _ in range(2):
        make_verdict(revision, make_member(study, "validator"))
    added = make_question(make_page(study), code=removed.code, validated_elsewhere=True)
    second = freeze_release(study=study, name="v2", by=lead)

    comparison = compare(first, second)
    assert comparison.changes == [("Removed", removed.pk), ("Revised", revision.pk), ("Added", added.pk)]
    assert comparison.unchanged == 4
    shown = client_for(lead).get(study.url("releases:release", second.pk), {"since": first.pk}).text
    assert all(part in shown for part in ["(-1)", "(+1)", removed.stem, added.stem])
