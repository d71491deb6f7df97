import pytest

from casework.office.library.rules.disclosure import Evidence, determination, treatment

RELEASE = ("release", "none")


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (Evidence(), RELEASE),
        (Evidence("deliberative", years_old=24), ("withhold", "5")),
        (Evidence("deliberative", years_old=25), RELEASE),
        (Evidence("legal", years_old=25), ("withhold", "5")),
        (Evidence("deliberative", harm_shown=False), RELEASE),
        (Evidence("commercial"), ("withhold", "4")),
        (Evidence("personal"), ("withhold", "6")),
        (Evidence("personal", waived=True), RELEASE),
        (Evidence("investigative"), ("withhold", "7(C)")),
        (Evidence("security"), RELEASE),
        (Evidence("security", classification="classified", harm_shown=False), ("withhold", "1")),
        (Evidence("security", classification="unresolved"), ("refer", "none")),
    ],
)
def test_the_evidence_decides_a_passage(evidence, expected):
    assert treatment(evidence) == expected


def test_a_referral_keeps_the_request_open():
    assert determination(["release", "withhold"]) == "partial_grant"
    assert determination(["release", "withhold", "refer"]) == "interim_response"
    assert (determination(["release"]), determination(["withhold"])) == ("full_grant", "denial")
