"""Raised and lowered figures as plain text, so that 10⁶ is not 106, nor $45¹ $451."""

import re

_RAISED = str.maketrans("0123456789+-−–()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def superscript(text: str) -> str:
    """Letters stay as they are, as in 1st and 2e, and so do years."""
    if re.fullmatch(r"\s*[-−]?\d+\.\d+\s*", text):
        return "^" + text.lstrip()
    return text.translate(_RAISED) if re.fullmatch(r"(?:[-+−–(),\sn]|[0-9]{1,3}(?![0-9]))+", text) else text


def subscript(text: str, before: str) -> str:
    """Only after a figure: CO2 and PM2.5 are how people write and search for them."""
    return text.translate(_LOWERED) if before[-1:].isdigit() or before.endswith(("/", "⁄")) else text
