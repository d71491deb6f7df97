"""A key's explanation, as HTML."""

from django.utils.safestring import mark_safe

from casework.models import KeyFile
from casework.packet_format.parsing import text_of
from civi.blobs import read_blob


def explanation_of(key_id: int | None) -> str:
    """A key's explanation, for display.

    Of Markdown, only headings, lists and tables are read. So links, HTML and the asterisks of a sum stay text.
    """
    from markdown_it import MarkdownIt

    if not (file := KeyFile.objects.filter(key=key_id or 0, path="explanation.md").first()):
        return ""
    markdown = MarkdownIt("zero", {"breaks": True}).enable(["heading", "list", "table", "newline"])
    tokens = markdown.parse(text_of(read_blob(file.blob_id)))
    for token in tokens:
        token.attrs.pop("style", None)  # The content security policy allows none.
        if token.type.startswith("heading"):
            token.tag = "h3"
    return mark_safe(markdown.renderer.render(tokens, markdown.options, {}))
