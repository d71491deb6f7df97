from dataclasses import replace

import httpx
import pytest
from django.core.management import CommandError
from django.db import connection

from civi.files import exporters
from civi.files.exporters import Export, exporter_for
from evaluation.files.bundle import writing
from tests import factories
from tests import made_up_files as made


@pytest.fixture
def failing(monkeypatch):
    """The pages export, failing once more than a piece of it is out."""

    def rows(study, release, member):
        yield from (made.page(url=f"{made.URL}/{number}", title=str(7**number)) for number in range(900))
        raise OSError("The disk has gone")

    monkeypatch.setattr(exporters, "EXPORTERS", [replace(exporter_for("pages"), rows=rows)])


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_an_export_that_fails_keeps_the_older_file_and_never_reads_as_whole(civi, study, failing, tmp_path, ending):
    (path := tmp_path / f"pages.{ending}").write_text("older")
    with pytest.raises(CommandError, match="The disk has gone"):
        civi("export", "pages", "--output", path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]

    with path.open("wb") as file, pytest.raises(OSError, match="The disk has gone"):
        file.writelines(Export(exporter_for("pages"), study, None, None, ending).pieces())
    assert ending == "xlsx" or path.stat().st_size > 60_000  # A workbook is sent only once it is whole.
    with pytest.raises(CommandError, match=r"not valid JSON|does not close it|not a readable xlsx"):
        civi("import", path)


def test_a_download_that_fails_is_broken_off(site, failing):
    lead = factories.make_member(factories.make_study(), "lead")
    cookies = {"sessionid": factories.client_for(lead).cookies["sessionid"].value}
    with pytest.raises(httpx.RemoteProtocolError, match="without sending complete message body"):
        httpx.get(site + lead.study.url("files:download", "pages", "csv"), cookies=cookies, trust_env=False)


@pytest.mark.django_db(transaction=True)
def test_a_bundle_starts_before_its_figures_are_worked_out_and_lets_go_when_abandoned(monkeypatch):
    release = factories.make_release(factories.make_study())
    monkeypatch.setattr(writing, "build_report", lambda *arguments: pytest.fail("Too early"))
    pieces = Export(exporter_for("bundle"), release.study, release, None, "zip").pieces()
    assert next(pieces).startswith(b"PK") and connection.in_atomic_block
    pieces.close()
    assert not connection.in_atomic_block
