"""Real government pages and sample files. They are their publishers', so they live beside the checkout."""

from pathlib import Path

import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WITHOUT_DATA = "the real pages and sample files are not beside the checkout"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason=WITHOUT_DATA)
