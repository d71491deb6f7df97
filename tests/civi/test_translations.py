"""The catalogues are complete, match the source, and are compiled as they stand. `make translations` updates them."""

import gettext
import re
import shutil

import pytest
from babel.messages.pofile import read_po
from bs4 import BeautifulSoup
from django.core.management import call_command

from civi.translations import ENGLISH, LANGUAGES
from tests.programs import ROOT

LOCALE = ROOT / "civi" / "locale"
TRANSLATED = [code for code in LANGUAGES if code != ENGLISH]
DOMAINS = {"django": ("*.py", "*.html"), "djangojs": ("*.js",)}
SOURCES = ("casework", "civi", "curation", "evaluation", "static", "templates", "validation")


def messages(language, domain, folder=LOCALE):
    with (folder / language / "LC_MESSAGES" / f"{domain}.po").open("rb") as file:
        return [message for message in read_po(file) if message.id]


def forms(text):
    return [text] if isinstance(text, str) else list(text)


@pytest.mark.parametrize("domain", DOMAINS)
@pytest.mark.parametrize("language", TRANSLATED)
def test_every_message_is_translated_and_compiled(language, domain):
    compiled = gettext.translation(domain, LOCALE, [language])
    for message in messages(language, domain):
        english, translated = forms(message.id), forms(message.string)
        assert all(translated) and not message.fuzzy, message.id
        for one, other in zip(english, translated, strict=True):
            # A straight quote would end an attribute, since templates do not escape a translation.
            marks = [sorted(re.findall(r"%(?:\(\w+\))?[sd]|<[^>]*>|[\"']", text)) for text in (one, other)]
            assert marks[0] == marks[1], other
        found = [compiled.ngettext(*english, n) for n in (1, 2)] if english[1:] else [compiled.gettext(*english)]
        assert found == translated


@pytest.mark.skipif(not shutil.which("xgettext"), reason="gettext is not installed")
@pytest.mark.parametrize("domain", DOMAINS)
def test_the_catalogues_have_exactly_the_messages_in_the_source(domain, tmp_path, settings, monkeypatch):
    """In a copy, because makemessages writes beside the files that it reads."""
    for path in (path for folder in SOURCES for glob in DOMAINS[domain] for path in (ROOT / folder).rglob(glob)):
        if re.search(r"gettext|trans|_\([\"']", path.read_text()):
            (copy := tmp_path / path.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    settings.LOCALE_PATHS = [tmp_path / "locale"]
    monkeypatch.chdir(tmp_path)
    call_command("makemessages", domain=domain, locale=["fr"], verbosity=0)
    wanted = {message.id for message in messages("fr", domain, tmp_path / "locale")}
    for language in TRANSLATED:
        assert {message.id for message in messages(language, domain)} == wanted


def test_a_participants_template_has_no_untranslated_words():
    shared = "consent enter information join layout not_admitted pause personal_link withdraw withdrawn"
    shared += " _briefing _completion _languages _personal_link _translated"
    names = [f"participants/{name}.html" for name in shared.split()]
    names += ["baseline/session/*", "casework/baseline/session.html", "casework/desk/*", "casework/documents/*"]
    names += [f"components/{name}.html" for name in ("errors", "outbox", "shortcuts")]
    untranslated = {}
    for path in (path for name in names for path in (ROOT / "templates").glob(name)):
        tags = r"{% block body_class %}\w+|{% blocktranslate.*?{% endblocktranslate %}|{%.*?%}|{{.*?}}|{#.*?#}"
        page = BeautifulSoup(re.sub(tags, " ", path.read_text(), flags=re.DOTALL), "html.parser")
        spoken = ("alt", "aria-label", "data-confirm", "data-key-label", "placeholder", "title")
        texts = [page.get_text(" "), *(tag.get(name, "") for tag in page.find_all() for name in spoken)]
        if words := re.findall(r"[A-Za-z]{2,}", " ".join(texts)):
            untranslated[path.name] = words
    assert untranslated == {}
