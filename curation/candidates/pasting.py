"""The addresses in whatever a curator pasted: a list, a spreadsheet's rows, an e-mail or Markdown."""

import re

from civi.errors import Refused

MAX_ADDRESSES = 2000

# An address may hold another, as an archive's does, so only one after a separator starts anew.
_ADDRESS = re.compile(r"https?://(?:(?![,;|]https?://|\]\()[^\s<>\"“”])+", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•–]|\d{1,4}[.)])\s+")
_SEPARATORS = re.compile(r"[\s,;]+")


def addresses_in(text: str) -> list[str]:
    """A line that holds no address is given whole, so that it can be refused by name."""
    found = [address for line in text.splitlines() for address in _in_line(_BULLET.sub("", line.strip()))]
    if len(found) > MAX_ADDRESSES:
        raise Refused(f"That is {len(found):,} addresses. Add at most {MAX_ADDRESSES:,} at a time.")
    return found


def _in_line(line: str) -> list[str]:
    addresses = _ADDRESS.findall(line)
    if not addresses:
        words = [word for word in _SEPARATORS.split(line) if word]
        return [_trimmed(word) for word in words] if all("." in word for word in words) else [line]
    # The names of PDFs often have spaces in them.
    if len(addresses) == 1 and line.startswith(addresses[0] + " ") and line.lower().endswith(".pdf"):
        return addresses if addresses[0].lower().endswith(".pdf") else [line]
    return [_trimmed(address) for address in addresses]


def _trimmed(address: str) -> str:
    """Without the punctuation of the sentence around it."""
    address = address.rstrip(".,;:!?'’")
    for opening, closing in ("()", "[]"):
        if address.endswith(closing) and address.count(closing) > address.count(opening):
            address = address[:-1]
    return address
