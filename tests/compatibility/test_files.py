"""Import and export, with the arguments of 0.1."""

from civi.files.exporting import Export, Exporter, exporter_for

from civi.files.importers import Batch
from civi.files.importing import import_files
from tests import factories
from tests import made_up_files as made
from validation.files.releases import release_for_answers
from validation.releases.freezing import freeze_release


def test_an_exporter_is_given_the_release(study):
    release = factories.make_release(study)
    mine = Exporter("mine", "Mine", (), ["name"], lambda study, one, by: [{"name": one.name}], needs_release=True)
    export = Export(mine, study=study, release=release, by=None, format="csv")
    assert b"".join(export.pieces()).split()[-1] == release.name.encode()
    assert (export.release, mine.needs_release, exporter_for("answers").needs_release) == (release, True, True)
    assert isinstance(exporter_for("answers"), Exporter)


def test_a_batch_names_its_release(study, tmp_path):
    release = factories.make_release(study)
    freeze_release(study=study, name="later", by=None)
    assert release_for_answers(Batch(study, None, False, "", None, {}, release=release.name), "answers", []) == release
    imported = import_files(paths=[made.jsonl(tmp_path / "pages.jsonl", made.page())], study=study, release="v1")
    assert (imported.release, isinstance(imported, Batch)) == ("v1", True)
