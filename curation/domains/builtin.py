"""The rules that every study starts with. Those of Australia, Canada and the United States are listed here.

The lists hold well-known domains, not all of them. CISA's registry can be imported for the rest of .gov.
"""

from collections.abc import Iterator
from functools import cache

from curation.domains.cities import CITY_DOMAINS
from curation.domains.countries import EXACT, SHARED, listed_domains
from curation.domains.matching import BUILT_IN, Place, Rule, place_of
from curation.geography import STATES, name_key

_FEDERAL = {
    "Australia": """
        abf.gov.au abr.gov.au abs.gov.au accc.gov.au afp.gov.au ag.gov.au aihw.gov.au asic.gov.au ato.gov.au
        australia.gov.au business.gov.au dss.gov.au dva.gov.au esafety.gov.au fairwork.gov.au health.gov.au
        healthdirect.gov.au homeaffairs.gov.au legislation.gov.au moneysmart.gov.au my.gov.au myagedcare.gov.au
        ndis.gov.au scamwatch.gov.au servicesaustralia.gov.au smartraveller.gov.au tga.gov.au""",
    "Canada": """
        antifraudcentre-centreantifraude.ca canada.ca elections.ca fct-cf.ca gc.ca grc.ca noscommunes.ca ourcommons.ca
        parl.ca rcmp.ca scc-csc.ca sencanada.ca""",
    "United States": """
        fed.us mil acl.gov ada.gov archives.gov atf.gov benefits.gov bls.gov bop.gov cancer.gov cbp.gov cdc.gov
        census.gov cfpb.gov childcare.gov cisa.gov cms.gov commerce.gov congress.gov consumer.gov consumerfinance.gov
        copyright.gov cpsc.gov dea.gov defense.gov dhs.gov disasterassistance.gov doi.gov dol.gov dot.gov e-verify.gov
        ecfr.gov ed.gov eeoc.gov energy.gov epa.gov faa.gov fbi.gov fcc.gov fda.gov fdic.gov federalregister.gov
        federalreserve.gov fema.gov fincen.gov foodsafety.gov ftc.gov gao.gov govinfo.gov grants.gov gsa.gov
        healthcare.gov hhs.gov hiv.gov house.gov hrsa.gov hud.gov ic3.gov ice.gov identitytheft.gov ihs.gov
        insurekidsnow.gov investor.gov irs.gov justice.gov loc.gov login.gov medicaid.gov medicare.gov medlineplus.gov
        nasa.gov ncua.gov nhtsa.gov nih.gov nist.gov nlrb.gov noaa.gov nps.gov ojp.gov opm.gov osha.gov pbgc.gov
        ready.gov regulations.gov sam.gov samhsa.gov sba.gov sec.gov senate.gov socialsecurity.gov ssa.gov sss.gov
        state.gov studentaid.gov supremecourt.gov trade.gov transportation.gov treasury.gov tsa.gov usa.gov usajobs.gov
        uscis.gov uscourts.gov usda.gov usdoj.gov usmarshals.gov uspto.gov usps.com va.gov vaccines.gov vote.gov
        weather.gov whitehouse.gov""",
}

# State domains that councils, counties or cities may also sit under.
_US_STATE_DOMAINS = {
    "AK": "ak.gov alaska.gov", "AL": "al.gov alabama.gov", "AR": "ar.gov arkansas.gov", "AS": "americansamoa.gov",
    "AZ": "az.gov", "CA": "ca.gov", "CO": "co.gov colorado.gov", "CT": "ct.gov", "DC": "dc.gov",
    "DE": "de.gov delaware.gov", "FL": "fl.gov florida.gov", "GA": "ga.gov georgia.gov", "GU": "guam.gov",
    "HI": "hawaii.gov", "IA": "ia.gov iowa.gov", "ID": "idaho.gov", "IL": "il.gov illinois.gov",
    "IN": "in.gov indiana.gov", "KS": "kansas.gov ks.gov", "KY": "kentucky.gov ky.gov", "LA": "la.gov louisiana.gov",
    "MA": "ma.gov", "MD": "maryland.gov md.gov", "ME": "maine.gov", "MI": "mi.gov", "MN": "minnesota.gov mn.gov",
    "MO": "missouri.gov mo.gov", "MP": "cnmi.gov", "MS": "mississippi.gov ms.gov", "MT": "montana.gov mt.gov",
    "NC": "nc.gov", "ND": "nd.gov", "NE": "ne.gov nebraska.gov", "NH": "nh.gov", "NJ": "nj.gov",
    "NM": "newmexico.gov nm.gov", "NV": "nv.gov", "NY": "ny.gov", "OH": "ohio.gov", "OK": "ok.gov oklahoma.gov",
    "OR": "oregon.gov", "PA": "pa.gov", "PR": "pr.gov", "RI": "ri.gov", "SC": "sc.gov", "SD": "sd.gov",
    "TN": "tennessee.gov tn.gov", "TX": "texas.gov", "UT": "utah.gov", "VA": "virginia.gov", "VI": "vi.gov",
    "VT": "vermont.gov vt.gov", "WA": "wa.gov", "WI": "wi.gov wisconsin.gov", "WV": "wv.gov", "WY": "wyo.gov",
}  # fmt: skip

# Domains that are a state's alone. Agencies under a shared domain are named so that a city's page on one of them is
# not mistaken for a sign that the host is the city's own.
_STATE_ONLY = {
    "Australia": {
        "ACT": "act.gov.au",
        "NSW": """dcj.nsw.gov.au education.nsw.gov.au fairtrading.nsw.gov.au health.nsw.gov.au legalaid.nsw.gov.au
            legislation.nsw.gov.au planning.nsw.gov.au police.nsw.gov.au revenue.nsw.gov.au service.nsw.gov.au
            transport.nsw.gov.au transportnsw.info""",
        "NT": "health.nt.gov.au pfes.nt.gov.au",
        "QLD": """business.qld.gov.au health.qld.gov.au legalaid.qld.gov.au legislation.qld.gov.au police.qld.gov.au
            tmr.qld.gov.au translink.com.au""",
        "SA": "dhs.sa.gov.au legislation.sa.gov.au police.sa.gov.au sahealth.sa.gov.au service.sa.gov.au",
        "TAS": "health.tas.gov.au legalaid.tas.gov.au police.tas.gov.au service.tas.gov.au transport.tas.gov.au",
        "VIC": """betterhealth.vic.gov.au consumer.vic.gov.au dffh.vic.gov.au health.vic.gov.au housing.vic.gov.au
            legalaid.vic.gov.au legislation.vic.gov.au police.vic.gov.au service.vic.gov.au vicroads.vic.gov.au""",
        "WA": "health.wa.gov.au healthywa.wa.gov.au legalaid.wa.gov.au police.wa.gov.au transport.wa.gov.au",
    },
    "Canada": {
        "AB": "alberta.ca albertahealthservices.ca", "BC": "bchousing.org healthlinkbc.ca icbc.com worksafebc.com",
        "MB": "manitoba.ca", "NB": "gnb.ca snb.ca", "NL": "gov.nf.ca", "NS": "novascotia.ca nshealth.ca",
        "ON": "ontario.ca ontariocourts.ca serviceontario.ca tribunalsontario.ca wsib.ca",
        "PE": "princeedwardisland.ca", "QC": "gouv.qc.ca quebec.ca revenuquebec.ca",
        "SK": "saskatchewan.ca saskhealthauthority.ca", "YT": "gov.yk.ca yukon.ca",
    },
    "United States": {
        "AZ": "azcourts.gov azdhs.gov azdor.gov azdot.gov",
        "CA": """cdph.ca.gov cdss.ca.gov courts.ca.gov coveredca.com dhcs.ca.gov dir.ca.gov dmv.ca.gov edd.ca.gov
            ftb.ca.gov legislature.ca.gov oag.ca.gov sos.ca.gov""",
        "FL": """flcourts.gov flhsmv.gov floridahealth.gov floridajobs.org floridarevenue.com flsenate.gov
            myflfamilies.com myflorida.com myfloridacfo.com myfloridalicense.com""",
        "IL": "dph.illinois.gov hfs.illinois.gov ides.illinois.gov ilga.gov illinoiscourts.gov ilsos.gov",
        "MA": "malegislature.gov mass.gov", "MI": "michigan.gov", "NC": "nccourts.gov ncdhhs.gov ncdor.gov ncdot.gov",
        "NJ": "njcourts.gov",
        "NY": "dmv.ny.gov dol.ny.gov health.ny.gov nycourts.gov nysed.gov nysenate.gov otda.ny.gov tax.ny.gov",
        "TX": "dps.texas.gov dshs.texas.gov hhs.texas.gov twc.texas.gov txcourts.gov txdmv.gov txdot.gov",
    },
}  # fmt: skip

# Councils and local police forces have sites beneath these.
_WITH_OTHERS_BENEATH = {"gov.wales", "llyw.cymru", "police.uk", "bayern.de"}


@cache
def builtin_names() -> dict[Place, tuple[str, ...]]:
    """The proper names of the places in these rules, from the country down."""
    names: list[tuple[str, ...]] = [(country,) for country in STATES]
    names += [(country, state) for country, states in STATES.items() for state in states.values()]
    names += [
        (country, STATES[country][code], city)
        for (country, code), in_state in CITY_DOMAINS.items()
        for city in in_state
    ]
    others = {_listed_place(named): named for _, named in listed_domains()}
    return {place_of(*named): named for named in names} | others


@cache
def builtin_rules() -> tuple[Rule, ...]:
    return (*paper_rules(), *_other_countries_domains())


def paper_rules() -> tuple[Rule, ...]:
    """Those of the paper's three countries."""
    return (*_shared_domains(), *_federal_domains(), *_state_domains(), *_city_domains())


def _listed_place(names: tuple[str, ...]) -> Place:
    """The lists have the usual names already, so a study of other countries never loads ISO 3166 for them."""
    return tuple(map(name_key, names))


def _other_countries_domains() -> Iterator[Rule]:
    for host, country in (SHARED | EXACT).items():
        yield Rule(host, _listed_place((country,)), BUILT_IN, exact=host in EXACT)
    for host, names in listed_domains():
        yield Rule(host, _listed_place(names), BUILT_IN, sole_owner=host not in _WITH_OTHERS_BENEATH)


def _rules(hosts: str, place: Place, *, sole_owner: bool) -> list[Rule]:
    return [Rule(host, place, BUILT_IN, sole_owner=sole_owner) for host in hosts.split()]


def _shared_domains() -> Iterator[Rule]:
    yield Rule("gov.au", place_of("Australia"), BUILT_IN)
    for code in sorted(STATES["Australia"].keys() - {"ACT"}):  # The capital territory has no councils.
        yield Rule(f"{code.lower()}.gov.au", place_of("Australia", code), BUILT_IN)
    for code, hosts in _US_STATE_DOMAINS.items():
        yield from _rules(f"{hosts} state.{code.lower()}.us", place_of("United States", code), sole_owner=False)


def _federal_domains() -> Iterator[Rule]:
    for country, hosts in _FEDERAL.items():
        yield from _rules(hosts, place_of(country), sole_owner=True)


def _state_domains() -> Iterator[Rule]:
    for code in STATES["Canada"]:
        yield Rule(f"gov.{code.lower()}.ca", place_of("Canada", code), BUILT_IN, sole_owner=True)
    for country, states in _STATE_ONLY.items():
        for code, hosts in states.items():
            yield from _rules(hosts, place_of(country, code), sole_owner=True)


def _city_domains() -> Iterator[Rule]:
    for (country, code), cities in CITY_DOMAINS.items():
        for city, hosts in cities.items():
            yield from _rules(hosts, place_of(country, code, city), sole_owner=True)
