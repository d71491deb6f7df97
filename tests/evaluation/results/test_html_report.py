"""`civi report --format html`."""

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError

from tests.evaluation.open_study import make_mixed_release, respond


def test_it_is_one_file_that_keeps_the_two_forms_apart(study, civi, llm, tmp_path):
    with pytest.raises(CommandError, match="no release yet"):
        civi("report", "--format", "html")
    make_mixed_release(study)
    llm.respond = respond
    civi("evaluate", "--model", "vendor/<b>", "--condition", "closed-book", "--judge", "vendor/judge")
    assert "Wrote" in civi("report", "--format", "html", "--output", tmp_path / "report.html")

    page = BeautifulSoup((tmp_path / "report.html").read_text(), "lxml")
    assert not page.select("script, link, img, b, [src]")
    assert page.select("svg")
    for link in page.select("nav a"):
        assert len(page.find_all(id=link["href"].removeprefix("#"))) == 1
    choice, open_ = (page.find(id=f"{form}-leaderboard").get_text() for form in ("choice", "open"))
    assert "vendor/<b>" in choice and "vendor/<b>" in open_
    assert "Judged by vendor/judge" in open_ and "Judged by" not in choice
