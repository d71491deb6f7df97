"""The interface uses one apostrophe, the typographic one."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
STRAIGHT = re.compile(r"(?<=\w)'(?=[st]\b)|(?<=[a-z]s)'(?=[ .])|^'s\b")
TAG = re.compile(r"{%.*?%}|{{.*?}}|{#.*?#}")
PATTERN = re.compile(r"\\|\w\|\w")
# Patterns for outside text, place names as data, and the words of prompts, which must not change under a run.
NOT_THE_INTERFACE = re.compile(
    r"migrations|_rules_0_1|/error_pages|domains/(cities|countries)|generation/prompt"
    r"|evaluation/(reading/|agent/(extractor|prompts|judge|_phrasing))"
)


def messages_in(path):
    """Its strings, without docstrings and the notes on a table's columns."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    notes = {node.value for node in nodes if isinstance(node, ast.Expr)}
    if "models" in path.parts or path.stem == "models":
        notes |= {node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "help_text"}
    strings = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return [node.value for node in strings if node not in notes and not PATTERN.search(node.value)]


def test_no_template_or_message_has_a_straight_apostrophe():
    texts = {
        path: TAG.sub("x", path.read_text(encoding="utf-8")).splitlines() for path in ROOT.glob("templates/**/*.html")
    }
    for package in ("civi", "curation", "validation", "evaluation"):
        sources = (ROOT / package).rglob("*.py")
        texts |= {path: messages_in(path) for path in sources if not NOT_THE_INTERFACE.search(path.as_posix())}
    assert [(path.name, text) for path in texts for text in texts[path] if STRAIGHT.search(text)] == []
