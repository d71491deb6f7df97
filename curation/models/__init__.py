"""Curation's tables."""

from curation.models.opinions import PAGE_CRITERIA, Opinion, SignOff
from curation.models.pages import Page, Snapshot, SnapshotBody
from curation.models.places import Cell, DomainRule, Institution, Jurisdiction
from curation.models.twins import TextBand, Twin

__all__ = [
    "PAGE_CRITERIA",
    "Cell",
    "DomainRule",
    "Institution",
    "Jurisdiction",
    "Opinion",
    "Page",
    "SignOff",
    "Snapshot",
    "SnapshotBody",
    "TextBand",
    "Twin",
]
