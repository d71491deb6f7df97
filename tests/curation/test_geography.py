import pytest

from curation.geography import canonical_country, canonical_state, name_key, states_of


@pytest.mark.parametrize("typed", ["us", "USA", "U.S.A.", "united_states", " United  States of America "])
def test_spellings_of_a_country(typed):
    assert canonical_country(typed) == "United States"


@pytest.mark.parametrize(
    ("typed", "kept"),
    [("trinidad_and_tobago", "Trinidad and Tobago"), (" old_orlavia ", "Old Orlavia"), ("架空国", "架空国"), ("", "")],
)
def test_other_countries_are_only_tidied(typed, kept):
    assert canonical_country(typed) == kept


@pytest.mark.parametrize(
    ("country", "typed", "name"),
    [
        ("ca", "ON", "Ontario"),
        ("Canada", "Québec", "Quebec"),
        ("Canada", "Province of British Columbia", "British Columbia"),
        ("Canada", "Newfoundland & Labrador", "Newfoundland and Labrador"),
        ("Canada", "P.E.I.", "Prince Edward Island"),
        ("au", "new_south_wales", "New South Wales"),
        ("au", "WA", "Western Australia"),
        ("us", "WA", "Washington"),
        ("us", "Washington, D.C.", "District of Columbia"),
        ("Germany", "baden-württemberg", "Baden-Württemberg"),
        ("Germany", "Thueringen", "Thüringen"),
        ("Oesterreich", "Kaernten", "Kärnten"),
        ("Canada", "", ""),
    ],
)
def test_spellings_of_a_state(country, typed, name):
    assert canonical_state(country, typed) == name


def test_every_state_and_territory_is_built_in():
    assert [len(states_of(country)) for country in ("au", "ca", "us", "France")] == [8, 13, 56, 0]


@pytest.mark.parametrize(
    ("one", "other"), [("Trois-Rivières", "trois_rivieres"), ("St. John’s", "st  johns"), ("МОСКВА", "Москва")]
)
def test_spellings_share_a_key(one, other):
    assert name_key(one) == name_key(other) == name_key(name_key(one))


@pytest.mark.parametrize(("one", "other"), [("東京", "京都"), ("पुणे", "पाणी"), ("かが", "かか")])
def test_different_names_in_other_scripts_keep_different_keys(one, other):
    assert name_key(one) != name_key(other)
