"""Places in any country: how they are named and nested, and what a lead may change."""

import json
import zipfile

import pytest
from django.core.management import CommandError
from playwright.sync_api import expect

from civi.bundles.verifying import verify_bundle
from civi.errors import Refused
from civi.models import Study
from curation.domains.builtin import builtin_rules
from curation.domains.matching import Rulebook, place_of
from curation.geography import canonical_country, canonical_state, split_countries
from curation.grid import lay_out_grid
from curation.jurisdictions import add_country
from curation.place_changes import merge_places, remove_place, rename_place, set_levels, set_parent
from evaluation.results.catalogue import exhibit
from evaluation.results.scope import Scope
from evaluation.subsets import sample_questions
from tests import made_up_files as made
from tests.browser import assert_accessible
from tests.factories import client_for, make_member, make_study
from tests.programs import ROOT
from validation.judging.assigning import sync_assignments
from validation.models import Share

YES, OTHER = "authoritative", "other-jurisdiction"


def question(number, country, level="local", state="", city="", **fields):
    place = {"country": country, "level": level, "state": state, "city": city, "institution": ""}
    return made.question(number, source_url=f"https://site{number}.example/", **place | fields)


@pytest.fixture
def bring(civi, tmp_path):
    return lambda *rows: civi("import", made.jsonl(tmp_path / "q.jsonl", *rows), "--validated")


def told(study):
    return [one.jurisdiction.full_name for one in study.questions.order_by("code")]


def test_codes_and_own_names_mean_one_place():
    assert {canonical_country(name) for name in ("UK", "gb", "GBR", "the United Kingdom")} == {"United Kingdom"}
    assert list(map(canonical_country, ["Deutschland", "España", "日本", "Éire"])) == [
        "Germany",
        "Spain",
        "Japan",
        "Ireland",
    ]
    assert {canonical_state("DE", name) for name in ("BY", "DE-BY", "Bavaria", "Freistaat Bayern")} == {"Bayern"}
    assert split_countries("New Zealand, Germany; Korea, Republic of, Trinidad and Tobago") == [
        *("New Zealand", "Germany", "Korea, Republic of", "Trinidad and Tobago")
    ]


@pytest.mark.parametrize(
    ("host", "names", "standing"),
    [
        ("www.kent.gov.uk", ("GB", "England", "Kent County Council"), YES),
        ("kent.gov.uk", ("UK", "England", "Maidstone", "Kent"), YES),
        ("kent.gov.uk", ("UK", "Kent", "Maidstone"), YES),
        ("maidstone.gov.uk", ("UK", "England", "Maidstone", "Kent"), YES),
        ("maidstone.gov.uk", ("UK", "England", "Kent"), OTHER),
        ("kent.gov.uk", ("UK",), OTHER),
        ("www.nhs.uk", ("UK", "England", "Kent"), YES),
        ("gov.scot", ("UK", "SCT"), YES),
        ("gov.scot", ("UK", "England", "Kent"), OTHER),
        ("stadt.muenchen.de", ("Deutschland", "Bavaria", "Munich"), YES),
        ("service.berlin.de", ("DE", "", "Berlin"), YES),
        ("auvergnerhonealpes.fr", ("FR", "69", "Lyon"), YES),
        ("lyon.fr", ("FR", "Rhône"), OTHER),
        ("sevilla.org", ("ES", "Andalusia", "Sevilla"), YES),
        ("sevilla.org", ("ES", "Sevilla", "Dos Hermanas"), OTHER),
        ("hse.ie", ("IE", "Co. Cork", "Cork"), YES),
        ("ird.govt.nz", ("NZ",), YES),
        ("ccc.govt.nz", ("NZ",), OTHER),
    ],
)
def test_authority_follows_the_chain(host, names, standing):
    assert Rulebook(builtin_rules()).standing(host, place_of(*names)) == standing


def test_built_in_rules_use_the_usual_names_of_states():
    assert {rule.place[:2] for rule in builtin_rules()} == {place_of(*rule.place[:2]) for rule in builtin_rules()}


def test_an_import_joins_spellings_nests_places_and_warns_of_made_up_ones(bring):
    said = bring(
        question(1, "GB", state="ENG", city="Maidstone"),
        question(2, "UK", "council", "England", "Maidstone", parent="Kent"),
        question(3, "United Kingdom", state="England", city="Kent"),
        question(4, "Deutschland", "Land", "Bavaria"),
        question(5, "FR", "département", "69", parent="ARA"),
        question(6, "Orlavia", "national"),
    )
    assert told(Study.objects.get()) == [
        *["Maidstone, Kent, England, United Kingdom"] * 2,
        *("Kent, England, United Kingdom", "Bayern, Germany", "Rhône, Auvergne-Rhône-Alpes, France", "Orlavia"),
    ]
    assert "taken as made up: Orlavia." in said
    with pytest.raises(CommandError, match="is a list"):
        bring(question(7, "New Zealand, Germany", "federal"))


def test_a_chain_of_parents_survives_an_export(civi, bring, tmp_path):
    bring(
        question(1, "FR", state="Rhône", city="Lyon"),
        question(2, "FR", "state", "Rhône", parent="ARA"),
        question(3, "UK", state="England", city="Bearsted", parent="Maidstone; Kent"),
        question(4, "UK", state="England", city="Kent"),
    )
    chains = told(Study.objects.get())
    assert chains[::2] == [
        *("Lyon, Rhône, Auvergne-Rhône-Alpes, France", "Bearsted, Maidstone, Kent, England, United Kingdom")
    ]
    civi("release", "v1")
    civi("export", "bundle", "--output", tmp_path / "b.zip")
    assert verify_bundle(tmp_path / "b.zip").findings == []
    civi("import", tmp_path / "b.zip", "--study", "Copy")
    copy = Study.objects.get(name="Copy")
    assert (told(copy), copy.jurisdictions.count()) == (chains, 9)


def test_a_form_asks_before_it_takes_a_made_up_country(study, lead):
    fields = {"name": study.name, "divisions": ["04"], "countries": "New Zealand, Deutschland\nGermny"}
    fields |= {"pages_per_cell": 1, "pool_factor": 1, "min_questions": 1, "max_questions": 1}
    client, url = client_for(lead), study.url("settings")
    assert "Use “Germny” as written" in client.post(url, fields).text
    assert not study.jurisdictions.filter(name="Germany")
    client.post(url, fields | {"made_up": "on"})
    assert Study.objects.get().countries == ["New Zealand", "Germany", "Germny"]


def test_levels_are_named_switched_off_exported_and_read_back(civi, bring, tmp_path):
    bring(question(1, "France", state="ARA", city="Lyon"))
    study = Study.objects.get()
    france = study.jurisdictions.get(name="France")
    set_levels(country=france, names={"local": "Métropole"}, off=["federal", "state"], by=None)
    assert [str(cell).rsplit(" · ", 1)[0] for cell in study.cells.all()] == ["France · Métropole"]
    with pytest.raises(Refused, match="holds work"):
        set_levels(country=france, names={}, off=["local"], by=None)
    with pytest.raises(Refused, match="already means another level"):
        set_levels(country=france, names={"local": "State"}, off=[], by=None)
    bring(question(2, "FR", "metropole", "ARA", "Lyon"))
    civi("release", "v1")
    assert Scope(study.releases.get()).choices["level"] == {"local": "Métropole"}
    civi("export", "questions", "--output", tmp_path / "out.csv")
    civi("import", tmp_path / "out.csv", "--study", "Copy")
    assert Study.objects.get(name="Copy").questions.first().cell.level_name == "Métropole"


@pytest.fixture
def apart(db, bring):
    """A study that holds UK and GB apart, as 0.1 stored it."""
    study = make_study(countries=[], divisions=["04"])
    for name in ("UK", "GB"):
        study.jurisdictions.create(level="federal", name=name, key=name.lower())
    study.countries = ["UK", "GB"]
    lay_out_grid(study)
    bring(*(question(n, ["UK", "GB"][n % 2], state="England", city=["Kent", "Dover"][n // 4]) for n in range(6)))
    return study


def test_changing_places_leaves_a_release_as_it_was_frozen(apart, civi, bring, tmp_path):
    civi("release", "v1")
    cited = ["https://www.kent.gov.uk/a", "https://advice.example/a"]
    rows = [
        {"id": f"q{n}", "model": "m", "condition": "agentic", "reply": "Answer: C, H", "cited": cited} for n in range(6)
    ]
    civi("import", made.jsonl(tmp_path / "a.jsonl", *rows))

    def says():
        files = {}
        for kind in ("questions", "answers", "inspect"):
            civi("export", kind, "--release", "v1", "--output", tmp_path / f"{kind}.jsonl")
            files[kind] = (tmp_path / f"{kind}.jsonl").read_text()
        civi("export", "bundle", "--release", "v1", "--output", tmp_path / "b.zip")
        assert verify_bundle(tmp_path / "b.zip").findings == []
        with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
            files |= {name: bundle.read(name) for name in ("questions.jsonl", "answers.jsonl", "README.md")}
            report = json.loads(bundle.read("report.json"))
        return files, report, sample_questions(apart.releases.get(name="v1"), 3, 1)

    before, place = says(), lambda name: apart.jurisdictions.get(name=name)
    assert set(before[1]["runs"][0]["by_country"]) == {"GB", "UK"}
    merge_places(place=place("GB"), into=place("UK"), by=None)
    rename_place(place=place("UK"), name="United Kingdom", by=None)
    rename_place(place=place("Dover"), name="Dover Town", by=None)
    set_levels(country=place("United Kingdom"), names={"local": "Council"}, off=["federal", "state"], by=None)
    assert says() == before
    assert (
        Study.objects.get().countries,
        set(apart.cells.values_list("level", flat=True)),
        apart.jurisdictions.count(),
    ) == (
        ["United Kingdom"],
        {"local"},
        4,
    )

    # Authority is under today's rules, so Kent's site now counts for the town in it.
    set_parent(place=place("Dover Town"), parent=place("Kent"), by=None)
    files, report, _ = says()
    assert files["answers"].count('"ahr": 0.5') == 6
    assert files | {"answers": ""} == before[0] | {"answers": ""}
    assert [one["runs"][0]["mean_ahr"] for one in (before[1], report)] == pytest.approx([1 / 3, 1 / 2])
    assert [row[0].text for row in exhibit("unclassified", Scope(apart.releases.get())).rows] == ["advice.example"]

    bring(question(5, "GB", state="England", city="Dover"))
    civi("import", tmp_path / "answers.jsonl")
    assert (apart.questions.count(), told(apart)[-1]) == (6, "Dover Town, Kent, England, United Kingdom")
    civi("release", "v2")
    assert list(Scope(apart.releases.get(name="v2")).choices["country"]) == ["United Kingdom"]


def test_a_merge_keeps_queues(apart, civi, tmp_path):
    apart.questions.update(validated_elsewhere=False)
    validator, _ = (make_member(apart, "validator") for _ in range(2))
    sync_assignments(apart)
    uk, gb = (apart.jurisdictions.get(name=name) for name in ("UK", "GB"))
    merge_places(place=gb, into=uk, by=None)
    share = Share.objects.get(validator=validator)
    assert (share.assigned, share.assignments.count()) == (6, 6)
    civi("import", made.jsonl(tmp_path / "q.jsonl", question(0, "UK", state="England", city="Deal")))
    deal, kent = (apart.jurisdictions.get(name=name) for name in ("Deal", "Kent"))
    with pytest.raises(Refused, match="holds pages"):
        remove_place(place=uk, by=None)
    with pytest.raises(Refused, match="cannot lie in"):
        set_parent(place=kent.parent, parent=kent, by=None)
    assert (deal.questions.count(), deal.institutions.count()) == (1, 1)


def exported(civi, folder, *kinds):
    for kind in kinds:
        civi("export", kind, "--release", "v1", "--output", folder / f"{kind}.jsonl")
    return [(folder / f"{kind}.jsonl").read_text() for kind in kinds]


def test_a_merge_changes_an_id_that_both_places_use_and_older_files_still_find_it(civi, bring, tmp_path):
    rows = [
        question(1, "DE", state="BY", city="München"),
        question(2, "DE", state="BY", city="Munich", id="q1", answer="A"),
    ]
    bring(*rows)
    civi("release", "v1")
    replies = [
        {"id": "q1", "city": city, "condition": "agentic", "reply": "Answer: A"} for city in ("Munich", "München")
    ]
    civi("import", made.jsonl(tmp_path / "a.jsonl", *(reply | {"model": "before"} for reply in replies)))
    study, kinds = Study.objects.get(), ("questions", "answers", "inspect")
    before = exported(civi, tmp_path, *kinds)

    merge_places(place=study.jurisdictions.get(name="Munich"), into=study.jurisdictions.get(name="München"), by=None)

    assert dict(study.questions.values_list("code", "answer")) == {"q1": "CH", "q1-munich": "A"}
    assert exported(civi, tmp_path, *kinds) == before
    assert "Questions: 2 unchanged" in bring(*rows)
    civi("import", made.jsonl(tmp_path / "a.jsonl", replies[0] | {"model": "after"}))
    assert study.releases.get().runs.get(model="after").answers.get().question.code == "q1-munich"
    civi("export", "bundle", "--output", tmp_path / "b.zip")
    assert verify_bundle(tmp_path / "b.zip").findings == []


@pytest.mark.one_database
@pytest.mark.parametrize(
    "more", [{"parent": "Kent"}, {"short_name": "dover"}, {"city": "Town of Dover"}, {"level_name": "District"}]
)
def test_an_import_leaves_a_releases_places_alone(civi, bring, tmp_path, more):
    bring(question(1, "UK", state="England", city="Dover"))
    civi("release", "v1")
    before = exported(civi, tmp_path, "questions")
    bring(question(2, "UK", state="England", city="Dover") | more)
    assert exported(civi, tmp_path, "questions") == before
    assert Study.objects.get().releases.get().place_changes


def test_a_study_of_one_city_is_not_warned_of_the_other_levels(civi, bring):
    bring(question(1, "France", state="ARA", city="Lyon"))
    assert "1 cell is thin, with fewer than 48 questions.\n" in civi("release", "v1") + "\n"


def test_a_country_that_was_a_slip_can_still_be_added(db):
    study = make_study(countries=["Austria"])
    rename_place(place=study.jurisdictions.get(), name="Australia", by=None)
    add_country(study=study, name="AT", by=None)
    assert Study.objects.get().countries == ["Australia", "Austria"]


def test_a_curator_is_asked_about_an_unknown_subdivision(db):
    study = make_study(countries=["Germany"])
    client = client_for(make_member(study, "lead"))
    url = study.url("curation:bodies", study.cells.filter(level="state").first().pk)
    assert "Use “Bayren” as written" in client.post(url, {"name": "Amt", "state": "Bayren"}).text
    client.post(url, {"name": "Amt", "state": "Bavaria"})
    client.post(url, {"name": "Amt", "state": "Neuland", "made_up": "on"})
    assert {state.name for state in study.jurisdictions.filter(level="state")} == {"Bayern", "Neuland"}


def test_an_older_bundle_names_the_domain_rules_as_a_correction(db):
    result = verify_bundle(ROOT / "tests" / "stored" / "0.1.places.bundle.zip")
    [(heading, differences)] = result.corrections.items()
    assert (result.findings, "(domains, version 2)" in heading) == ([], True)
    assert any("mean_ahr: 0.0 would now be 1.0" in difference for difference in differences)


def test_a_lead_merges_renames_and_removes_places(open_page, apart):
    lead = make_member(apart, "lead")
    page, stale = open_page(lead), open_page(lead)
    stale.goto(apart.url("curation:place", apart.jurisdictions.get(name="UK").pk))
    page.goto(apart.get_absolute_url())
    expect(page.get_by_text("Rename or merge UK, GB")).to_be_visible()
    page.goto(apart.url("curation:places"))
    page.get_by_label("Another country").fill("Frnace")
    page.get_by_role("button", name="Add the country").click()
    assert_accessible(page)
    page.get_by_role("button", name="Use “Frnace” as written").click()
    page.get_by_role("link", name="Frnace").click()
    page.get_by_role("button", name="Remove this place").click()
    page.get_by_role("link", name="GB", exact=True).click()
    assert_accessible(page)
    page.get_by_label("They are the same place").check()
    page.get_by_role("button", name="Merge").click()
    page.get_by_role("link", name="UK", exact=True).click()
    page.get_by_role("textbox", name="Name of the lowest level").fill("Council")
    page.get_by_role("textbox").first.fill("GBR")
    page.get_by_role("checkbox", name="Federal").uncheck()
    page.get_by_role("button", name="Save").click()
    stale.get_by_role("button", name="Save").click()
    expect(stale.get_by_text("This changed while you had the page open.")).to_be_visible()
    page.goto(apart.url("curation:grid"))
    expect(page.locator("th[scope=row]")).to_have_text(["State or province", "Council"])
    assert Study.objects.get().countries == ["United Kingdom"]
