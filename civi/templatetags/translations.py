"""The active language, for a page and its scripts."""

from functools import cache

from django import template
from django.utils.html import json_script
from django.utils.translation import get_language
from django.utils.translation.trans_real import DjangoTranslation
from django.views.i18n import JavaScriptCatalog

from civi.translations import is_translated

register = template.Library()
register.simple_tag(get_language, name="page_language")


@register.simple_tag
def script_translations() -> str:
    """The scripts' translations, for `gettext` in static/js/civi.js.

    In the page, they cost no request and work offline.
    """
    return _catalogue(get_language()) if is_translated() else ""


@cache
def _catalogue(language: str) -> str:
    view = JavaScriptCatalog(translation=DjangoTranslation(language, domain="djangojs"))
    return json_script(view.get_catalog(), "translations")
