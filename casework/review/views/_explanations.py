"""A key's explanation, as text."""

from casework.models import KeyFile
from casework.packets._json import text_of
from civi.blobs import read_blob


def explanation_of(key_id: int | None) -> str:
    file = KeyFile.objects.filter(key=key_id or 0, path="explanation.md").first()
    return text_of(read_blob(file.blob_id)).strip() if file else ""
