import pytest

from civi.errors import Refused
from civi.strata import Level
from curation.domains.rulebook import places_of
from curation.domains.rules import set_rule
from curation.jurisdictions import cities_without_state, jurisdiction_named, set_state
from curation.places import PlaceNames
from tests.curation.workbench import rulebook_for
from tests.factories import client_for, make_page, make_question


@pytest.fixture
def canada(study):
    return study.jurisdictions.get(name="Canada")


def owners(study, host):
    return sorted(rule.place or () for rule in rulebook_for(study).match(host))


def test_an_override_replaces_built_in_rules_and_earlier_overrides_unless_shared(study, canada, lead):
    brampton, caledon = (jurisdiction_named(canada, state="ON", city=city) for city in ("Brampton", "Caledon"))
    set_rule(study=study, host="https://WWW.Toronto.ca/fees", jurisdiction=None, by=lead)
    assert owners(study, "pay.toronto.ca") == [()]
    set_rule(study=study, host="toronto.ca", jurisdiction=brampton, shared=True, by=lead)
    set_rule(study=study, host="toronto.ca", jurisdiction=caledon, shared=True, by=lead)
    assert owners(study, "toronto.ca") == [("canada", "ontario", "brampton"), ("canada", "ontario", "caledon")]
    set_rule(study=study, host="toronto.ca", jurisdiction=canada, exact=True, by=lead)
    assert (owners(study, "toronto.ca"), owners(study, "pay.toronto.ca")[0][-1]) == ([("canada",)], "toronto")
    assert study.events.filter(action="domain.set", actor=lead).count() == 4
    with pytest.raises(Refused, match="not a domain"):
        set_rule(study=study, host="com", jurisdiction=canada, by=lead)


def test_a_candidates_host_counts_once_it_is_a_questions_source(study):
    page = make_page(study, url="https://parking.example/fees", status="candidate")
    assert owners(study, "parking.example") == []
    make_question(page)
    assert owners(study, "parking.example") == [("canada", "ontario", "toronto")]


def test_the_screen_adds_explains_lists_and_removes_rules(study, canada, ana):
    client, url = client_for(ana), study.url("curation:domains")
    make_page(study, url="https://parking.example/fees")
    study.domain_rules.create(host="listed.example", jurisdiction=canada, origin="imported")
    response = client.post(url, {"host": "ttc.ca", "country": canada.pk, "state": "on", "city": "Toronto"}, follow=True)
    assert [(rule.owner, rule.origin) for rule in response.context["deciding"]] == [
        ("Toronto, Ontario, Canada", "manual")
    ]
    assert [rule.origin for rule in client.get(url).context["page"]][:4] == [
        "manual",
        "curated",
        "imported",
        "built-in",
    ]
    council = client.get(url, {"q": "https://www.camden.nsw.gov.au:443/x"}).context["deciding"]
    assert [rule.owner for rule in council] == ["Camden, New South Wales, Australia"]
    client.post(study.url("curation:domain-remove"), {"rule": study.domain_rules.get(host="ttc.ca").pk})
    assert owners(study, "ttc.ca") == []


def test_a_lead_fills_in_a_citys_state_and_its_domains_then_count(study, canada, lead):
    city = make_page(study, place=PlaceNames("Canada", Level.LOCAL, city="Wawa")).institution.jurisdiction
    client, url = client_for(lead), study.url("curation:places")
    assert "The state of 1 city is unknown" in client.get(study.url("curation:grid")).text
    assert rulebook_for(study).standing("ontario.ca", places_of(study)[city.pk]) == "other-jurisdiction"
    assert "no state or province named" in client.post(url, {"place": city.pk, "name": "Ontaro"}).text
    client.post(url, {"place": city.pk, "name": "ON"})
    assert rulebook_for(study).standing("ontario.ca", places_of(study)[city.pk]) == "authoritative"
    assert not cities_without_state(study).exists()


def test_a_city_takes_over_the_rules_of_its_listed_namesake(study, canada):
    city = make_page(study, place=PlaceNames("Canada", Level.LOCAL, city="Windsor")).institution.jurisdiction
    ontario = jurisdiction_named(canada, state="ON", city="")
    namesake = study.jurisdictions.create(parent=ontario, level="local", name="Windsor", key="windsor")
    study.domain_rules.create(host="windsor.example", jurisdiction=namesake, origin="imported")
    set_state(city=city, state="Ontario", by=None)
    assert study.domain_rules.get().jurisdiction == study.jurisdictions.get(key="windsor") == city


def test_a_lead_adds_any_country_and_its_states(study, lead):
    client, url = client_for(lead), study.url("curation:places")
    client.post(url, {"name": "germany"})
    germany = study.jurisdictions.get(name="Germany")
    client.post(url, {"place": germany.pk, "name": "Bavaria"})
    assert [state.name for state in germany.children.all()] == ["Bayern"]
    assert study.cells.filter(country=germany).count() == 12
    assert "already has Canada" in client.post(url, {"name": "CAN"}).text
