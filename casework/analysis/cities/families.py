"""Families of request types: suggestions from a type's words, and the files in which a person decides."""

import re
import unicodedata
from pathlib import Path

from casework.analysis.cities._small_files import sheet_of
from civi.errors import Refused
from civi.files.problems import reading
from civi.text import normalise_space

# The first that fits decides.
_SUGGESTIONS = (
    ("graffiti", r"graffiti"),
    ("", r"\b(?:signals?|traffic lights?|tree|trees|snow|ice|parking|cafe|café|blocked|closure|water|sewer)\b"),
    ("lighting", r"street ?(?:light|lamp)|\blight(?:s|ing)?\b"),
    ("sanitation", r"trash|garbage|recycl|litter|dumping|dumpster|\bbulk|compost|\bwaste|yardwaste|rubbish|\brefuse\b"
                   r"|sanitation|sweeping|cleaning|debris|dead animal|wire basket|clean vacant|\bbrush\b"),
    ("streets", r"pot ?hole|pavement|sidewalk|\bcurb\b(?<!color curb)|roadway|road marking|highway|resurfac"
                r"|(?:street|road) (?:defect|repair|damage)"),
)  # fmt: skip


def name_key(name: str) -> str:
    """Names that differ only in case, spacing or the kind of dash are one name."""
    return re.sub("[‐-―]", "-", normalise_space(unicodedata.normalize("NFKC", name))).casefold()


def suggest_family(request_type: str) -> str:
    """Empty if no default family fits."""
    words = name_key(request_type).replace("_", " ")
    return next((family for family, pattern in _SUGGESTIONS if re.search(pattern, words)), "")


def family_name(text: str) -> str:
    name = normalise_space(text).lower()
    if name and not re.fullmatch(r"\w[\w &/'’-]{0,39}", name):
        raise Refused(f"“{text[:60]}” cannot name a family. Use up to 40 letters, digits, spaces and hyphens.")
    return name


def read_families(path: Path) -> dict[str, str]:
    return _read_pairs(path, "type", "family")


def read_unit_names(path: Path) -> dict[str, str]:
    return _read_pairs(path, "name", "unit")


def _read_pairs(path: Path, left: str, right: str) -> dict[str, str]:
    sheet = sheet_of(path, (left, right))
    sheet.require(left)
    sheet.require(right)
    pairs: dict[str, str] = {}
    for row in sheet.rows:
        with reading(row, right):
            value = family_name(row.get(right)) if right == "family" else row.get(right)
        if (before := pairs.setdefault(name_key(row.get(left)), value)) != value:
            raise row.problem(right, f"“{row.get(left)[:80]}” already has the {right} “{before}” in an earlier row.")
    return pairs
