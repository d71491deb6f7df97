"""The foundation's constraints across tables."""

from civi.cross_table import FixedList
from civi.models.blobs import Blob

CONSTRAINTS = [FixedList("blob_keeps_its_chunks", Blob, "chunks", size="chunk_count")]
