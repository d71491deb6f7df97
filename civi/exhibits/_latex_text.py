"""Any text as LaTeX that compiles with pdflatex, which stops at a character that it has no glyph for."""

import re
import unicodedata
from collections.abc import Iterable

_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    **dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " "),
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}", "–": "--", "−": "$-$", "≥": r"$\geq$",
    "≤": r"$\leq$", "≈": r"$\approx$", "≠": r"$\neq$", "→": r"$\to$", "·": r"$\cdot$", "Δ": r"$\Delta$",
    "α": r"$\alpha$", "β": r"$\beta$", "κ": r"$\kappa$", "ρ": r"$\rho$", "τ": r"$\tau$", "χ": r"$\chi$",
}  # fmt: skip
_ONLY_IN_T1 = set("«»‹›„‚ÐðÞþĐđŊŋĄąĘęĮįŲų")
_NATIVE = {*map(chr, range(0x180)), *"ȘșȚț‘’“”—…†‡•‰€™"} - _ONLY_IN_T1 - set("ĦħĸĿŀŉŦŧſ")
_DEFINITION = [
    r"% \civichar prints a character with XeLaTeX or LuaLaTeX, and a substitute with pdflatex.",
    r"\providecommand{\civichar}[2]{\ifdefined\Umathcode#1\else#2\fi}",
]


def escaped(text: str) -> str:
    parts = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", text))  # Two hyphens would be set as a dash.
    return "{}".join("".join(map(_character, part)) for part in parts).replace("n = ", "n~=~")


def definitions_for(lines: Iterable[str]) -> list[str]:
    """What must stand before these lines of escaped text."""
    return _DEFINITION if any(r"\civichar{" in line for line in lines) else []


def _character(character: str) -> str:
    if character in _ESCAPES or character in _NATIVE:
        return _ESCAPES.get(character, character)
    return rf"\civichar{{{character}}}{{{_substitute(character)}}}"


def _substitute(character: str) -> str:
    """The character in another font, else without its accents, else its code point."""
    if character in _ONLY_IN_T1:
        return rf"{{\fontencoding{{T1}}\selectfont {character}}}"
    plain = "".join(
        part for part in unicodedata.normalize("NFKD", character) if unicodedata.category(part) not in ("Mn", "Cf")
    )
    return escaped(plain) if plain.isascii() else f"{{[U+{ord(character):04X}]}}"
