import pytest

from civi.errors import Refused
from evaluation.subsets import draw_subset, find_subset, sample_questions, spread_over_cells, subset_of
from tests import factories
from validation.releases.freezing import freeze_release


@pytest.fixture
def release(study):
    for level, number in [("federal", 10), ("state", 7), ("local", 3)]:
        page = factories.make_page(study, level=level)
        for _ in range(number):
            factories.make_question(page, validated_elsewhere=True)
    return freeze_release(study=study, name="v1", by=None)


def test_a_draw_is_proportional_to_cells_by_largest_remainder(release):
    shares = spread_over_cells(release, sample_questions(release, 8, seed=0))
    assert [(share.cell.level, share.drawn, share.released) for share in shares] == [
        ("federal", 4, 10),
        ("state", 3, 7),
        ("local", 1, 3),
    ]


def test_the_seed_decides_the_draw(release):
    assert sample_questions(release, 8, seed=1) == sample_questions(release, 8, seed=1)
    assert sample_questions(release, 8, seed=1) != sample_questions(release, 8, seed=2)


def test_drawing_again_returns_the_first(release):
    subset = draw_subset(release=release, size=8, by=None)
    assert draw_subset(release=release, size=8, by=None) == find_subset(release, "8") == subset
    assert find_subset(release, "8 questions, seed 0").questions.count() == 8


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"size": 0}, "from 1 to 20"),
        ({"size": 21}, "from 1 to 20"),
        ({"seed": 2**63}, "seed is too large"),
        ({"name": "x" * 121}, "at most 120"),
        ({"name": "pilot", "seed": 1}, "another subset named"),
    ],
)
def test_an_impossible_draw_is_refused(release, fields, message):
    draw_subset(release=release, size=5, name="pilot", by=None)
    with pytest.raises(Refused, match=message):
        draw_subset(release=release, by=None, **{"size": 5} | fields)


@pytest.mark.parametrize("name", ["other", "9" * 5000], ids=["a word", "a huge number"])
def test_an_unknown_name_lists_the_known_ones(release, name):
    draw_subset(release=release, size=5, name="pilot", by=None)
    with pytest.raises(Refused, match="Give “pilot”, or a number"):
        find_subset(release, name)


def test_given_questions_make_one_subset_under_a_free_name(release):
    ids = list(release.questions.values_list("pk", flat=True))
    first = subset_of(release, ids[:3], name="Given")
    assert subset_of(release, ids[2::-1], name="Other") == first
    assert (subset_of(release, ids[1:4], name="Given").name, first.seed) == ("Given (2)", None)
