"""The addresses in whatever a curator pasted: a list, a spreadsheet's rows, an e-mail or Markdown."""

import re

import regex

from civi.errors import Refused

MAX_ADDRESSES = 2000

# An address may hold another, as an archive's does, so only one after a separator starts anew.
_ADDRESS = re.compile(r"https?://(?:(?![,;|]https?://|\]\()[^\s<>\"“”])+", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•–]|\d{1,4}[.)])\s+")
_SEPARATORS = re.compile(r"[\s,;]+")
_DELIMITERS = ",;|"
_DELIMITER = re.compile(f"[{_DELIMITERS}]")
_FILE_TYPE = r"\.(?:s?html?|pdf|aspx?|php|jsp|cfm)"
_OWN_DELIMITER = regex.compile(
    r"[,;][\w.-]+="  # ;jsessionid=1
    r"|,(?:[_+]|%20|-[a-z])"  # Washington,_DC
    r"|(?<=[=@]-?[\d.]{1,20})(?:,-?[\d.]+z?)+(?=[&/#]|$)"  # ?ward=1,2
    r"|(?<==[a-z_]{1,40})(?:,[a-z_]+)+(?=[&#]|$)"  # ?fields=fee,date
    r"|,[\w,.-]{1,200}&\w+="  # ?in=Ottawa,Toronto&page=2
    rf"|(?<!{_FILE_TYPE})(?:,[\d,_-]{{1,200}}|,[a-z\d-]{{1,200}}/[\w/-]{{0,200}}){_FILE_TYPE}"  # /0,4567,7-12,00.html
    r"|(?<=[a-z]),[a-z-]{1,200}/[a-z]"  # /parks,forestry/fees
)
_WITHOUT_SCHEME = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}/.*|www\.\S+", re.IGNORECASE)
_REST_OF_PDF_NAME = re.compile(r" [^;|\t]{1,200}?\.pdf(?=$|[,;|\t\"])", re.IGNORECASE)


def addresses_in(text: str) -> list[str]:
    """A line that holds no address is given whole, so that it can be refused by name."""
    found = [address for line in text.splitlines() for address in _in_line(_BULLET.sub("", line.strip()))]
    if len(found) > MAX_ADDRESSES:
        raise Refused(f"That is {len(found):,} addresses. Add at most {MAX_ADDRESSES:,} at a time.")
    return found


def _in_line(line: str) -> list[str]:
    found = [(line[match.start() - 1 : match.start()], match[0]) for match in _ADDRESS.finditer(line)]
    if not found:
        words = [word for word in _SEPARATORS.split(line) if word]
        if all("." in word for word in words):
            return [_trimmed(word) for word in words]
        cells = [cell.strip(' "') for cell in re.split(f"[{_DELIMITERS}\t]", line)]
        return [cell for cell in cells if _WITHOUT_SCHEME.fullmatch(cell)] or [line]
    # A quoted cell is whole. After a delimiter, the next one ends the cell.
    addresses = [address if before == '"' else _first_cell(address, before) for before, address in found]
    # The names of PDFs often have spaces in them.
    if len(found) == 1 and found[0][0] != " " and (rest := _REST_OF_PDF_NAME.match(line.partition(addresses[0])[2])):
        return addresses if addresses[0].lower().endswith(".pdf") else [addresses[0] + rest[0]]
    return [_trimmed(address) for address in addresses]


def _first_cell(address: str, before: str) -> str:
    """Without the cells that follow it in a CSV row. Addresses have commas and semicolons of their own."""
    if before and before in _DELIMITERS:
        address = address.partition(before)[0]
    end = 0
    while delimiter := _DELIMITER.search(address, end):
        if not (own := _OWN_DELIMITER.match(address, delimiter.start())):
            return address[: delimiter.start()]
        end = own.end()
    return address


def _trimmed(address: str) -> str:
    """Without the punctuation of the sentence around it."""
    address = address.rstrip(".,;:!?'’")
    for opening, closing in ("()", "[]"):
        if address.endswith(closing) and address.count(closing) > address.count(opening):
            address = address[:-1]
    return address
