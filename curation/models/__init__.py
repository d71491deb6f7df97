"""Curation's tables."""

from curation.models.pages import Page, Snapshot, SnapshotBody
from curation.models.places import Cell, DomainRule, Institution, Jurisdiction

__all__ = ["Cell", "DomainRule", "Institution", "Jurisdiction", "Page", "Snapshot", "SnapshotBody"]
