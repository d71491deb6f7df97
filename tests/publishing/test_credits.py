import zipfile

import pytest
from django.core.management import CommandError

from civi.publishing.credits import attribution_of
from tests import factories
from tests.casework.factories import release_cases


def test_credits_are_set_one_by_one_and_make_a_citation(civi, db):
    release = factories.make_release(study := factories.make_study("R&D {100%"))
    civi("publish", "credits", "--author", " Exemplar,  Ada ", "--author", "Office of A and B")
    civi("publish", "credits", "--licence", "other", "--licence-terms", "Ask first")
    assert "Licence: CC BY 4.0" in civi("publish", "credits", "--licence", "CC-BY-4.0")
    assert attribution_of(study, release).citation.splitlines()[1:3] == [
        r"  title = {{R\&D (100\%}},",
        "  author = {Exemplar, Ada and {Office of A and B}},",
    ]
    for option, value, cause in [
        ("--licence", "gpl", "Choose from cc-by-4.0"),
        ("--licence", "other", "Name the other licence"),
        ("--homepage", "javascript:alert(1)", "valid URL"),
    ]:
        with pytest.raises(CommandError, match=cause):
            civi("publish", "credits", option, value)


def test_bundles_state_the_credits_and_verify(civi, study, tmp_path):
    factories.make_release(study), release_cases(study)
    civi("publish", "credits", "--author", "Ada <Exemplar>", "--licence", "mit", "--citation", "Ada, ```2026```")
    for command in (["export"], ["cases", "export"]):
        civi(*command, "bundle", "--output", tmp_path / "b.zip")
        card = zipfile.ZipFile(tmp_path / "b.zip").read("README.md").decode()
        assert all(text in card for text in (r"Ada \<Exemplar\>", "[MIT](", "````\nAda, ```2026```\n````"))
        assert "verifies" in civi("verify", tmp_path / "b.zip")
