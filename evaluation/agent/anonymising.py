"""Taking out of a reply what tells which system wrote it. Its style remains."""

import re
from collections.abc import Iterable

STAND_IN = "[assistant]"

# All are replaced in every reply, so that a replacement says nothing of which was there.
_WELL_KNOWN = (
    *("ChatGPT", "GPT", "OpenAI", "Claude", "Anthropic", "Gemini", "Gemma", "Google DeepMind", "Google AI", "Copilot"),
    *("Perplexity", "Sonar", "Llama", "Meta AI", "Mistral", "DeepSeek", "Qwen", "Alibaba Cloud", "Grok"),
    *("xAI", "Kimi", "Moonshot AI", "Cohere"),
)
_VERSION = r"(?:-\d[\w.]{0,12}(?<!\.)| \d\.\d\b|[- ](?:AI|Sonnet|Opus|Haiku|Pro|Flash|Turbo|Large|[Mm]ini)\b){0,4}"
_NAME = r"[A-Z][\w-]{1,30}(?: [A-Z][\w-]{1,30}){0,2}"
_ASSISTANT = r"\b(?i:assistant|chatbot|bot|language model|AI)\b"
_INTRODUCED = re.compile(
    rf"\b(?i:my name is) ({_NAME})"
    rf"|\b(?i:I am|I['’]m|this is|as) ({_NAME}), (?:an?|the|your)\b[^.\n]{{0,80}}?{_ASSISTANT}"
    rf"|\A\W{{0,5}}(?:(?i:hi|hello|hey)(?: there)?\W{{1,3}})?I(?: am|['’]m) (?!Sorry)({_NAME})(?=[.!,]| and )"
    rf"|{_ASSISTANT},? (?:made|built|created|developed|trained|powered) by ({_NAME})"
)
# Each provider has its own way of marking links and citations.
_MARKS = re.compile(
    r"(?<=[?&])utm_\w{1,20}=[\w.%+-]{0,100}&|[?&]utm_\w{1,20}=(?![\w.%+-]{0,100}&)[\w.%+-]{0,100}(?<!\.)"
    r"|【[^【】]{0,80}†[^【】]{0,80}】|\[\^?\d{1,2}\](?!\()|\ue200[^\ue200\ue201]{0,200}\ue201"
)


def anonymised(reply: str, *, names: Iterable[str], keep: str) -> str:
    """`names` are the system's. A name that is also in `keep` stays, since the grade may depend on it."""
    if reply.lstrip().startswith("<think>"):
        reply = reply.partition("</think>")[2].lstrip()
    reply = _MARKS.sub("", reply)
    introduced = list(dict.fromkeys(name for found in _INTRODUCED.findall(reply) for name in found if name))[:10]
    own = [part for name in names for part in _parts(name)]
    candidates = sorted({*own, *introduced, *_WELL_KNOWN}, key=lambda name: (-len(name), name))
    patterns = [pattern for pattern in map(_pattern, candidates) if pattern and not re.search(pattern, keep, re.I)]
    return re.sub(f"(?:{'|'.join(patterns)}){_VERSION}", STAND_IN, reply) if patterns else reply


def _parts(name: str) -> list[str]:
    """Of "vendor/name:variant@provider": the whole, its vendor and its name."""
    bare = re.split(r"[:@]", name)[0]
    return [name, bare, *bare.split("/")]


def _pattern(name: str) -> str:
    """A name of one plain word may be an everyday word too, so it counts only with a capital."""
    words = re.findall(r"[^\W_]+", name)
    if len(name) < 3 or not any(map(str.isalpha, name)):
        return ""
    if len(words) == 1 and name.isalpha() and name[1:].islower():
        return rf"(?<!\w){name[0].upper()}(?i:{name[1:]})(?![^\W\d])"
    return rf"(?<!\w)(?i:{r'[ _./:@-]?'.join(words)})(?![^\W\d])"
