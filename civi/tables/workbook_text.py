"""Text that an xlsx cell cannot hold as it is: control characters, and more than 32,767 characters."""

import re

CELL_CHARACTERS = 32_767
LONG_CELLS_SHEET = "Long cells"
LONG_CELLS_HEADER = ["long_cell", "continued_text"]

# Short enough to fit a cell even if every character takes a seven-character escape.
_PART_CHARACTERS = 4_500
# The format's own escape is _xHHHH_, so an underscore that would begin one is escaped too.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
# XlsxWriter's escapes would read back as other text here, so the text is continued from within the sequence.
_MISESCAPED = re.compile(r"(?<=_)(?=x[0-9A-Fa-f]{4}(?:_x[0-9A-Fa-f]{4}|[\x00-\x08\x0b-\x1f\ufffe\uffff]))")
_CONTINUED = re.compile(rf" \[continued in sheet “{LONG_CELLS_SHEET}”, number (\d+)\]\Z")


def escape(text: str) -> str:
    return _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def unescape(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def needs_continuing(text: str) -> bool:
    # Excel counts UTF-16 units. Text that ends like our own note is continued too, so the note is never ambiguous.
    too_long = len(text) > _PART_CHARACTERS and len(escape(text).encode("utf-16-le")) > 2 * CELL_CHARACTERS
    return too_long or continuation(text) is not None or ("_x" in text and bool(_MISESCAPED.search(text)))


def split_long_text(text: str, number: int) -> tuple[str, list[str]]:
    """What stays in the cell, ending in a note of where the rest is, and the parts of the rest."""
    first, *rest = (
        piece[start : start + _PART_CHARACTERS]
        for piece in _MISESCAPED.split(text)
        for start in range(0, len(piece), _PART_CHARACTERS)
    )
    return f"{first} [continued in sheet “{LONG_CELLS_SHEET}”, number {number}]", rest or [""]


def continuation(text: str) -> tuple[str, str] | None:
    """For a cell that ends in the note: its own text, and the number under which the rest is kept."""
    note = _CONTINUED.search(text) if text.endswith("]") else None
    return (text[: note.start()], note[1]) if note else None
