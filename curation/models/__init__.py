"""Curation's tables."""

from curation.models.duplicates import Duplicate, TextBand
from curation.models.opinions import PAGE_CRITERIA, Opinion, SignOff
from curation.models.pages import Page, Snapshot, SnapshotBody
from curation.models.places import Cell, DomainRule, Institution, Jurisdiction

__all__ = [
    "PAGE_CRITERIA",
    "Cell",
    "DomainRule",
    "Duplicate",
    "Institution",
    "Jurisdiction",
    "Opinion",
    "Page",
    "SignOff",
    "Snapshot",
    "SnapshotBody",
    "TextBand",
]
