"""Curation's constraints across tables."""

from civi.cross_table import Same
from curation.models import Page

CONSTRAINTS = [
    Same("page_in_its_studys_grid", Page, "cell__study", "study"),
    Same("page_shows_its_own_snapshot", Page, "snapshot__page", "id"),
]
