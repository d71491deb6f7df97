"""From a raw reply to plain lines: thinking goes, and Markdown, LaTeX, XML and JSON become the words they stand for."""

import re
import unicodedata
from typing import NamedTuple

TICK, CROSS, EMPTY_BOX, DOUBT = "✓", "✗", "☐", "⚠"
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""For a character class: scripts whose words or particles touch a Latin letter, from Thai to Korean."""

# gpt-oss's channels, as they come from a server that leaves its special tokens in, or only takes them out.
_FINAL_CHANNEL = re.compile(r"<\|channel\|>final(?:<\|[a-z]+\|>\w*(?=<))*<\|message\|>|assistantfinal")
_OTHER_CHANNEL = re.compile(r"<\|channel\|>(?:analysis|commentary)|\A\s*(?:assistant)?analysis(?![:\n]| [a-z])")
_CHANNEL_END = re.compile(r"<\|(?:return|end)\|>")
_THINKING = re.compile(
    r"[<\[◁]/?(?:\w{1,10}:)?(?:think|thinking|thoughts?|reasoning|scratchpad)[>\]▷]"
    r"|<\|(?:(?:start|end)_thinking|(?:begin|end)_of_thought)\|>|<\|channel>thought|<channel\|>",
    re.I,
)
_ENDS_THINKING = re.compile(r"./|<\|end|<channel", re.I)
_BOX = r"\\(?:boxed|fbox)\s?\{"
_LATEX = [
    (re.compile(r"\\(?:text|math)[a-z]{0,6}\s?\{([^{}]{0,400})\}"), r"\1"),
    (re.compile(r"\\[()\[\]{}]|\\(?:left|right)(?![a-z])"), ""),
    (re.compile(r"\\[,;:! ]|\\q?quad"), " "),
    (re.compile(r"\\checkmark"), TICK),
    (re.compile(r"\}(?:[\s,$*]|and){0,12}" + _BOX), ", "),
    (re.compile(_BOX + r"([^{}]{0,400})\}"), r"\nFinal answer: \1\n"),
    (re.compile(r"\\(?=[&$*_%.])"), ""),
]
_ANSWER_TAG = r"(?:final[_-]?|correct[_-]?)?(?:answers?|selection)"
_TAGS = [
    (re.compile(rf"</{_ANSWER_TAG}>\s{{0,20}}<{_ANSWER_TAG}>|</(option|choice)>\s{{0,20}}<\1>", re.I), ", "),
    (re.compile(rf"<{_ANSWER_TAG}>|<\|begin_of_box\|>", re.I), "\nAnswer: "),
    (re.compile(rf"</{_ANSWER_TAG}>|<\|end_of_box\|>|<br ?/?>|</?(?:p|li)>", re.I), "\n"),
    (re.compile(r"</?(?:b|strong)>", re.I), "**"),
    (re.compile(r"</?[a-z][a-z_]{0,20}>"), ""),
]
_JSON_KEY = re.compile(r"""["'](\w[\w ]{0,30})["'] ?:""")
_LINK = re.compile(r"\]\(https?://[^\s)]{0,500}\)|https?://\S+|\[\d{1,3}\]|【[^【】]{0,60}】")
# "A: no, B: no, C: yes" is a list folded into one line.
_FOLD = re.compile(
    r"(?:(?<=[✓✗])|(?<=true|alse|rect)|(?<=yes)|(?<=no))[*,;. ]{1,6}"
    r"(?=(?-i:[A-H])[*.:)=\-– ]{1,6}(?:[✓✗]|(?:true|false|yes|no|(?:in)?correct)\b))",
    re.I,
)
_BAR_BETWEEN_LETTERS = re.compile(r"(?<=\b[A-H]) ?\| ?(?=[A-H](?: ?\| ?[A-H])*\.?$)", re.M)
_BULLET = re.compile(r"(?:[>#|•◦▪·●→➡👉]+\s*|[-–*+]\s+|\d{1,2}[.)]\s+)*")
_SIGNS = {
    TICK: re.compile(r"[✔✅☑🗸🟢]|\[[xX✓✔]\]"),
    CROSS: re.compile("[✘❌✖✕❎🚫⛔🔴]|~~"),
    EMPTY_BOX: re.compile(r"[⬜□]|\[ \]"),
    DOUBT: re.compile("[❓❔🟡]"),
}
_DRESS = re.compile('[*`"“”«»{}\\[\\]\ufe0f\u200b\ufeff]|\\$(?!\\d)')
_SPELLINGS = {"’": "'", "‘": "'", "—": " – ", "|": " – ", "‑": "-", "_": " ", "：": ": ", "，": ", ", "、": ", "}
_SPELLINGS |= {
    "。": ". ",
    "।": ". ",
    "،": ", ",
    "・": ", ",
    "；": "; ",
    "～": "-",
    "〜": "-",
    "\u200e": "",
    "\u200f": "",
}
_SPELLINGS |= {wide: unicodedata.normalize("NFKC", wide) for wide in "ＡＢＣＤＥＦＧＨ（）．＆／"}
_SPELLING = re.compile(f"[{''.join(_SPELLINGS)}]")
_JOINING = rf"[{UNSPACED}\u0590-\u06ff]"
_BETWEEN_SCRIPTS = re.compile(rf"(?<={_JOINING})(?=[A-Za-z])|(?<=[A-Za-z])(?={_JOINING})")


class Line(NamedTuple):
    text: str
    bold: bool
    heading: bool
    bulleted: bool
    indent: int


def without_thinking(reply: str) -> str:
    """An unclosed tag hides all that follows it. A lone closing tag hides all before it: the prompt opened it."""
    *earlier, reply = _FINAL_CHANNEL.split(reply)
    reply = (_CHANNEL_END if earlier else _OTHER_CHANNEL).split(reply)[0]
    kept: list[str] = []
    start, thinking = 0, False
    for tag in _THINKING.finditer(reply):
        closes = _ENDS_THINKING.match(tag[0])
        if not thinking and closes:
            kept.clear()
        elif not thinking:
            kept.append(reply[start : tag.start()])
        start, thinking = tag.end(), not closes
    return "\n".join(kept if thinking else [*kept, reply[start:]])


def plain(text: str) -> str:
    """One line's words without their dress. Options pass through here too, so that they compare equal."""
    text = _SPELLING.sub(lambda found: _SPELLINGS[found[0]], _DRESS.sub("", text))
    return " ".join((text if text.isascii() else _BETWEEN_SCRIPTS.sub(" ", text)).split())


def plain_lines(text: str) -> list[Line]:
    for pattern, replacement in (_LATEX if "\\" in text else []) + (_TAGS if "<" in text else []):
        text = pattern.sub(replacement, text)
    text = _BAR_BETWEEN_LETTERS.sub(", ", _JSON_KEY.sub(r"\n\1:", _LINK.sub("", text)))
    for sign, pattern in _SIGNS.items():
        text = pattern.sub(sign, text)
    lines = []
    for raw in _FOLD.sub("\n", text).splitlines():
        stripped = raw.strip()
        if not stripped or stripped.startswith("```"):
            continue
        body = _BULLET.sub("", stripped, count=1)
        words = _BULLET.sub("", plain(body), count=1).strip(" –")
        if words.strip("-–=:,. "):
            bold, heading = body.startswith(("**", "__")), stripped[0] == "#"
            lines.append(Line(words, bold, heading, body != stripped and not heading, len(raw) - len(raw.lstrip())))
    return lines
