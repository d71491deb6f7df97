"""A number or date as a spreadsheet shows it under a format code. openpyxl gives the code, but does not apply it."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from civi.tables.rows import as_text

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?\d+\.?\d*)\]")
_COMPARE = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "=": "eq", "<>": "ne"}
_FRACTION = re.compile(r"([#0]+ )?[#0?]+/(\?+|[1-9]\d*)")
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=800, rounding=ROUND_HALF_UP)
_LONGEST_CODE = 255
_BUILT_IN = {
    # Each computer shows these two in its own order, which the file does not record.
    "mm-dd-yy": "yyyy-mm-dd",
    "m/d/yy h:mm": "yyyy-mm-dd hh:mm",
    # openpyxl's copy of Accounting lacks its semicolons.
    r'_("$"* #,##0.00_)_("$"* \(#,##0.00\)_("$"* "-"??_)_(@_)': '"$"#,##0.00;"$"(#,##0.00);"$"-',
}


def shown(value: float | date | time | timedelta, code: str) -> str:
    """The cell's text without padding, with a decimal point and English names of months."""
    sections = _sections(code)
    text = _number(value, sections) if isinstance(value, int | float) else _moment(value, sections[0])
    return " ".join(text.split()) or as_text(value)


@lru_cache(maxsize=256)
def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, negative numbers and zero."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(_BUILT_IN.get(code, code)[:_LONGEST_CODE]):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return [section for section in sections[:3] if "@" not in section] or [["General"]]


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _section_for(number: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section that applies, and whether it needs a minus sign put before it."""
    conditions = [next(filter(None, map(_CONDITION.fullmatch, section)), None) for section in sections]
    if any(conditions):
        for section, test in zip(sections, conditions, strict=True):
            if not test or getattr(operator, _COMPARE.get(test[1], "eq"))(number, float(test[2])):
                return section, number < 0
    position = 1 if number < 0 else 2 if number == 0 else 0
    if position >= len(sections):
        return sections[0], number < 0
    # Red alone may mark a negative number, and text has no colour.
    return sections[position], number < 0 and not set("-−(") & set("".join(map(_literal, sections[position])))


def _number(number: float, sections: list[list[str]]) -> str:
    tokens, minus = _section_for(number, sections)
    amount = Decimal(f"{abs(number):.15g}") * 100 ** tokens.count("%")
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    texts = [as_text(abs(number)) if token.lower() == "general" else _literal(token) for token in tokens]
    if places:
        start, end = places[0] - (tokens[places[0] - 1 : places[0]] == ["."]), places[-1] + 1
        if fraction := _FRACTION.match("".join(texts[start:])):
            return "-" * minus + "".join(texts[:start]) + _fraction(amount, fraction)
        while tokens[end : end + 1] == [","]:  # Each trailing comma divides by a thousand.
            amount, texts[end], end = amount / 1000, "", end + 1
        if exponent := next((at for at, token in enumerate(tokens) if token[:2].lower() in ("e+", "e-")), None):
            power = amount.adjusted() if amount else 0
            amount, texts[exponent] = amount.scaleb(-power), f"E{power:+0{len(tokens[exponent]) - 1}}"
        texts[start : places[-1] + 1] = [_digits(amount, tokens[start : places[-1] + 1])]
    return "-" * minus + "".join(texts)


def _digits(amount: Decimal, tokens: list[str]) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    before, after = tokens[:point], [token for token in tokens[point:] if token in _DIGITS]
    whole, _, decimals = f"{_ROUNDING.quantize(amount, Decimal(1).scaleb(-len(after))):f}".partition(".")
    whole, decimals = whole.lstrip("0").zfill(before.count("0")), decimals.rstrip("0").ljust(after.count("0"), "0")
    if "," in before:
        whole = whole and f"{int(whole):,}"
    else:  # Digits fill their places from the right, around any text between them, as in 000-0000.
        left, filled = list(whole), []
        for token in reversed(before):
            filled.append(_literal(token) if token not in _DIGITS else left.pop() if left else "")
        whole = "".join([*left, *reversed(filled)])
    return f"{whole}.{decimals}" if decimals else whole


def _fraction(amount: Decimal, code: re.Match[str]) -> str:
    is_fixed = code[2].isdigit()
    below = int(code[2]) if is_fixed else Fraction(amount).limit_denominator(10 ** len(code[2]) - 1).denominator
    whole, above = divmod(round(amount * below), below) if code[1] else (0, round(amount * below))
    return (f"{whole or ''} {above}/{below}" if above else str(whole)) + code.string[code.end() :]


def _moment(value: date | time | timedelta, tokens: list[str]) -> str:
    origin = datetime(1899, 12, 31)
    if isinstance(value, timedelta):
        moment = origin + value
    elif isinstance(value, time):
        moment = datetime.combine(origin, value)
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    codes = [token.lower() for token in tokens]
    numbers = {"d": moment.day, "m": moment.month, "s": moment.second}
    numbers["h"] = (moment.hour % 12 or 12) if "am/pm" in codes else moment.hour
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    units = {at: code.strip("[")[0] for at, code in enumerate(codes) if re.fullmatch(r"\[?([ymdhs])\1*\]?", code)}
    order, texts = ["", *units.values(), ""], list(map(_literal, tokens))
    for position, (at, unit) in enumerate(units.items(), start=1):
        code = codes[at]
        if code[0] == "[":
            number = (moment - origin) // timedelta(seconds={"h": 3600, "m": 60}.get(unit, 1))
        elif unit == "m" and (order[position - 1] == "h" or order[position + 1] == "s"):
            number = moment.minute
        else:
            number = numbers.get(unit, moment.year)
        texts[at] = str(number).zfill(min(len(code.strip("[]")), 2))
    return "".join(moment.strftime(names[c]) if c in names else text for c, text in zip(codes, texts, strict=True))
