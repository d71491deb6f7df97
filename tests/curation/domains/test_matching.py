import pytest

from civi.addresses import host_of
from curation.domains.builtin import builtin_rules
from curation.domains.matching import Rule, Rulebook, bare_host, place_of

CANADA, ONTARIO, TORONTO = place_of("ca"), place_of("ca", "ON"), place_of("ca", "ON", "Toronto")
SASKATCHEWAN, SASKATOON = place_of("ca", "SK"), place_of("ca", "SK", "Saskatoon")
QUEENSLAND, BRISBANE = place_of("au", "QLD"), place_of("au", "QLD", "Brisbane")
YES, OTHER = "authoritative", "other-jurisdiction"


def rulebook(*rules):
    return Rulebook([*builtin_rules(), *rules])


@pytest.mark.parametrize(
    ("host", "place", "standing"),
    [
        ("www.canada.ca", CANADA, YES),
        ("ontario.ca", CANADA, OTHER),
        ("cra-arc.gc.ca", ONTARIO, YES),
        ("toronto.ca", ONTARIO, OTHER),
        ("WWW.Toronto.CA.:443", TORONTO, YES),
        ("news.ontario.ca", TORONTO, YES),
        ("canada.ca", TORONTO, YES),
        ("ottawa.ca", TORONTO, OTHER),
        ("www2.gov.bc.ca", TORONTO, OTHER),
        ("irs.gov", TORONTO, OTHER),
        ("brisbane.qld.gov.au", QUEENSLAND, OTHER),
        ("brisbane.qld.gov.au", BRISBANE, YES),
        ("brisbane.qld.gov.au", place_of("au", "QLD", "Brisbane City Council"), YES),
        ("www.qld.gov.au", BRISBANE, YES),
        ("qld.gov.au", place_of("au"), OTHER),
    ],
)
def test_a_question_accepts_its_own_government_and_those_above(host, place, standing):
    assert rulebook().standing(host, place) == standing


@pytest.mark.parametrize("host", ["irs.gov.example.com", "notcanada.ca", "golfcanada.ca", "ualberta.ca", "", "[::1]"])
def test_lookalikes_are_nobodys(host):
    assert rulebook().standing(host, CANADA) == "not-government"


@pytest.mark.parametrize("host", ["smalltown.gov", "smalltown.gov.uk", "ci.salem.or.us", "www.cityofkingston.ca"])
def test_a_government_looking_host_without_a_rule_is_unclassified(host):
    assert rulebook().standing(host, place_of("us")) == "unclassified"


def test_one_host_serves_several_cities():
    cities = [place_of("ca", "ON", city) for city in ("Brampton", "Mississauga")]
    book = rulebook(*(Rule("www.peelregion.ca", city, "curated") for city in cities))
    assert [book.standing("peelregion.ca", place) for place in (*cities, TORONTO)] == [YES, YES, OTHER]


@pytest.mark.parametrize("origin", ["curated", "imported"])
@pytest.mark.parametrize(
    ("host", "user", "owner"),
    [
        ("saskatchewan.ca", SASKATOON, SASKATCHEWAN),
        ("publications.saskatchewan.ca", SASKATOON, SASKATCHEWAN),
        ("inspection.canada.ca", ONTARIO, CANADA),
        ("metrosouth.health.qld.gov.au", BRISBANE, QUEENSLAND),
    ],
)
def test_a_page_on_another_governments_host_does_not_take_it(host, user, owner, origin):
    book = rulebook(Rule(host, user, origin))
    assert book.standing(host, user) == book.standing(host, owner) == YES


def test_a_curated_council_leaves_its_states_domain():
    book = rulebook(Rule("winton.qld.gov.au", place_of("au", "QLD", "Winton"), "curated"))
    assert book.standing("library.winton.qld.gov.au", QUEENSLAND) == OTHER


def test_a_curated_subdomain_says_nothing_of_its_parent():
    book = rulebook(Rule("benefits.example.org", CANADA, "curated"))
    assert book.standing("benefits.example.org", TORONTO) == YES
    assert book.match("example.org") == book.match("shop.example.org") == []


def test_a_page_on_a_national_suffix_does_not_claim_every_council():
    book = rulebook(Rule("www.gov.uk", ("uk",), "curated"))
    assert [book.standing(host, ("uk",)) for host in ("www.gov.uk", "smalltown.gov.uk")] == [YES, "unclassified"]


def test_a_manual_rule_overrides_the_others_at_its_host_only():
    manual = Rule("ontario.ca", None, "manual")
    book = rulebook(manual, Rule("ontario.ca", ONTARIO, "curated"), Rule("news.ontario.ca", ONTARIO, "curated"))
    assert book.match("data.ontario.ca") == [manual]
    assert [book.standing(host, ONTARIO) for host in ("ontario.ca", "news.ontario.ca")] == ["not-government", YES]


def test_a_manual_rule_can_take_a_subdomain_from_its_owner():
    assert rulebook(Rule("city.ontario.ca", TORONTO, "manual")).standing("city.ontario.ca", ONTARIO) == OTHER


def test_vendor_hosts_and_exact_rules_cover_one_host():
    book = rulebook(
        Rule("toronto.force.com", TORONTO, "curated"),
        Rule("force.com", TORONTO, "imported"),
        Rule("ttc.ca", TORONTO, "manual", exact=True),
    )
    assert book.standing("toronto.force.com", TORONTO) == book.standing("www.ttc.ca", TORONTO) == YES
    assert book.match("shop.force.com") == book.match("a.toronto.force.com") == book.match("shop.ttc.ca") == []


def test_a_city_whose_state_is_unknown_has_its_own_and_federal_hosts():
    standings = [rulebook().standing(host, ("canada", "", "toronto")) for host in ("toronto.ca", "gc.ca", "ontario.ca")]
    assert standings == [YES, YES, OTHER]


def test_cities_of_one_name_are_kept_apart():
    book = rulebook(Rule("portlandmaine.gov", place_of("us", "ME", "Portland"), "imported"))
    assert book.standing("portlandmaine.gov", place_of("us", "OR", "Portland")) == OTHER
    assert book.standing("portlandmaine.gov", place_of("us", "", "Portland")) == OTHER


def test_an_international_host_matches_in_either_spelling():
    assert rulebook(Rule("münchen.de", ("germany",), "manual")).standing("xn--mnchen-3ya.de", ("germany",)) == YES


@pytest.mark.parametrize("host", ["straße.de", "WWW.Straße.de.:443", "xn--strae-oqa.de"])
def test_a_rule_and_an_address_spell_a_host_alike(host):
    assert bare_host(host) == host_of("https://straße.de/") == "xn--strae-oqa.de"
