"""Untrusted documents as our own structure of their text and tables, for casework/documents/document.html."""

from casework.documents._reading import Document, read_attachment, read_document

__all__ = ["Document", "read_attachment", "read_document"]
