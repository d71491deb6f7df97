import pytest
from django.core.management import CommandError

from civi.models import Study
from curation.domains.matching import place_of
from curation.models import DomainRule, Jurisdiction
from tests import made_up_files as made
from tests.curation.workbench import rulebook_for
from tests.shared_data import DATA, needs_data

LIST = """# Ours
ca:
  federal: [example-agency.ca]
  provincial:
    on:
    - https://www.Example-Province.ca/
  municipal:
    toronto: [example-transit.ca, example-region.ca]
    halifax: [example-region.ca]
  municipal_to_state:
    toronto: ontario
    halifax: ''
"""
REGISTRY = """Domain name,Domain type,Organization name,Suborganization name,City,State,Security contact email
AGENCY.GOV,Federal - Executive,An Agency,,Austin,TX,(blank)
statevotes.gov,State or territory - Election,Secretary of State,,Austin,TX,(blank)
ourcity.gov,City,"City of Austin, TX",,Austin,TX,(blank)
suburb.gov,City,City of Rollingwood,,Austin,TX,(blank)
namesake.gov,City,City of Austin,,Austin,MN,(blank)
county.gov,County,Travis County,,Austin,TX,(blank)
"""


def rules():
    return {(rule.host, rule.jurisdiction.full_name) for rule in DomainRule.objects.filter(origin="imported")}


@pytest.mark.parametrize("order", [1, -1])
def test_a_domain_list_gives_rules_and_fills_in_cities_states(civi, tmp_path, order):
    (tmp_path / "list").write_text(LIST)
    paths = [made.workbook(tmp_path / "canada_municipal_qa_pairs.xlsx", made.authors_question()), tmp_path / "list"]
    for path in paths[::order]:
        civi("import", path)
    assert rules() == {
        ("example-agency.ca", "Canada"),
        ("example-province.ca", "Ontario, Canada"),
        ("example-transit.ca", "City of Toronto, Ontario, Canada"),
        ("example-region.ca", "City of Toronto, Ontario, Canada"),
        ("example-region.ca", "Halifax, Canada"),
    }
    assert "Domain rules: 5 unchanged" in civi("import", tmp_path / "list")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("example-agency.ca", "agency", "list, ca → federal: “agency” is not a domain"),
        ("provincial", "regional", "ca → regional: this is not one of"),
        ("halifax: ''", "toronto: quebec", "line 12: “toronto” is given twice"),
        ("[example-agency.ca]", "&a [a.ca]\n  state: *a", "an alias repeats this"),
    ],
)
def test_a_faulty_domain_list_is_refused_with_the_place(civi, tmp_path, old, new, message):
    (tmp_path / "list").write_text(LIST.replace(old, new))
    with pytest.raises(CommandError, match=message):
        civi("import", tmp_path / "list")


def test_the_registry_gives_rules_only_for_governments_that_questions_can_be_about(civi, tmp_path):
    (tmp_path / "gov.csv").write_text(REGISTRY)
    austin = made.page(country="US", state="TX", city="Austin", institution="City of Austin")
    assert "3 added, 3 skipped" in civi("import", tmp_path / "gov.csv", made.jsonl(tmp_path / "p.jsonl", austin))
    assert rules() == {
        ("agency.gov", "United States"),
        ("statevotes.gov", "Texas, United States"),
        ("ourcity.gov", "City of Austin, Texas, United States"),
    }


@needs_data
def test_the_real_lists_make_no_cells_and_no_flood_of_cities(civi):
    civi("import", DATA / "domains")
    study = Study.objects.get()
    assert not study.cells.exists()
    assert Jurisdiction.objects.filter(level="local").count() == 47
    assert study.domain_rules.filter(jurisdiction__name="United States", host__regex=r"^[^.]+\.gov$").count() == 1321
    standing, chicago = rulebook_for(study).standing, place_of("US", "IL", "Chicago")
    assert [standing(host, chicago) for host in ("www.abilityone.gov", "la.gov", "29palms.gov")] == [
        "authoritative",
        "other-jurisdiction",
        "unclassified",
    ]


def test_a_file_of_rules_does_not_undo_what_was_ruled_here(civi, tmp_path):
    rule = {"host": "a.ca", "country": None, "origin": "manual"}
    civi("import", made.jsonl(tmp_path / "r.jsonl", rule))
    assert "ruled otherwise here: a.ca" in civi("import", made.jsonl(tmp_path / "r.jsonl", rule | {"country": "CA"}))
    with pytest.raises(CommandError, match="“country”: This is missing"):
        civi("import", made.jsonl(tmp_path / "r.jsonl", rule | {"origin": "imported"}))
