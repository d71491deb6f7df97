import csv

import pytest

from curation.domains.builtin import builtin_rules, paper_rules
from curation.domains.matching import Rulebook, place_of
from curation.geography import STATES, states_of
from tests.shared_data import DATA, needs_data


@pytest.mark.parametrize(
    ("host", "names"),
    [
        ("va.gov", ["us"]),
        ("army.mil", ["us"]),
        ("fs.fed.us", ["us"]),
        ("la.gov", ["us", "Louisiana"]),
        ("ca.gov", ["us", "California"]),
        ("dhs.state.il.us", ["us", "Illinois"]),
        ("cityofmarion.in.gov", ["us", "Indiana", "Marion"]),
        ("denvergov.org", ["us", "Colorado", "Denver"]),
        ("gov.mb.ca", ["ca", "Manitoba"]),
        ("ramq.gouv.qc.ca", ["ca", "Quebec"]),
        ("novascotia.ca", ["ca", "Nova Scotia"]),
        ("nema.gov.au", ["au"]),
        ("accesscanberra.act.gov.au", ["au", "ACT"]),
        ("nsw.gov.au", ["au", "NSW"]),
        ("camden.nsw.gov.au", ["au", "NSW", "Camden"]),
    ],
)
def test_well_known_hosts_have_one_owner(host, names):
    assert [rule.place for rule in Rulebook(builtin_rules()).match(host)] == [place_of(*names)]


def test_every_state_has_a_domain_and_no_host_is_listed_twice():
    rules = paper_rules()
    states = {place_of(country, state) for country in STATES for state in states_of(country)}
    assert {rule.place[:2] for rule in rules if len(rule.place) > 1} == states
    assert len({rule.host for rule in rules}) == len(rules)


@needs_data
def test_no_rule_contradicts_cisas_registry():
    book = Rulebook(builtin_rules())
    kinds = {1: "Federal", 2: "State", 3: ("City", "County")}
    confirmed = set()
    with (DATA / "domains" / "dotgov-current-full.csv").open(encoding="utf-8") as registry:
        for row in csv.DictReader(registry):
            for rule in book.match(row["Domain name"]):
                assert row["Domain type"].startswith(kinds[len(rule.place)]), rule
                assert len(rule.place) == 1 or rule.place[:2] == place_of("us", row["State"]), rule
                confirmed.add(rule.host)
    assert confirmed == {r.host for r in builtin_rules() if r.host.endswith(".gov") and r.host.count(".") == 1}
