import lzma
import random
import sqlite3
from contextlib import closing

import pytest

from civi.backups import back_up, restore
from civi.errors import Refused
from tests import factories
from tests.programs import ROOT

pytestmark = pytest.mark.django_db(transaction=True)
OF_0_1 = lzma.decompress((ROOT / "tests" / "stored" / "0.1.corrected.backup.xz").read_bytes())


@pytest.fixture
def refusal(tmp_path):
    """Why these bytes are refused. A sound backup gets as far as finding a study in its way."""
    factories.make_release(factories.make_study())

    def of(content):
        (tmp_path / "copy").write_bytes(content)
        with pytest.raises(Refused) as refused:
            restore(tmp_path / "copy", replace=False)
        return str(refused.value)

    return of


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def test_a_backup_with_any_byte_changed_lost_or_added_is_refused(refusal, tmp_path):
    back_up(tmp_path / "whole")
    whole = (tmp_path / "whole").read_bytes()
    assert "Add --replace" in refusal(whole)
    for at in [*range(100), *random.Random(0).sample(range(len(whole)), 40), len(whole) - 1]:
        assert "damaged" in refusal(flipped(whole, at)), at
    for lost in (1, 100, 4096, len(whole) - 50, len(whole)):
        assert "damaged" in refusal(whole[:-lost]), lost
    assert "damaged" in refusal(whole + b"\n")

    with closing(sqlite3.connect(tmp_path / "whole")) as used, used:
        used.execute("UPDATE civi_study SET name = 'Renamed'")
    assert "Add --replace" in refusal((tmp_path / "whole").read_bytes())


def test_a_backup_from_0_1_is_refused_where_its_length_or_its_rows_show_damage(refusal, tmp_path):
    assert "Add --replace" in refusal(OF_0_1)
    for lost in (1, 100, 4095):
        assert f"it has {len(OF_0_1) - lost:,} of its {len(OF_0_1):,} bytes" in refusal(OF_0_1[:-lost])
    assert "damaged" in refusal(OF_0_1[:-4096] + bytes(4096))
    assert "tables and indexes do not agree" in refusal(flipped(OF_0_1, OF_0_1.index(b"made-up-study")))

    (tmp_path / "old").write_bytes(OF_0_1)
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        (trace,) = old.execute("SELECT packed FROM evaluation_trace WHERE length(packed) > 100").fetchone()
    assert "evaluation_trace cannot be unpacked" in refusal(flipped(OF_0_1, OF_0_1.index(trace[:100]) + 90))
