"""Marking text with its language, and naming a language."""

from django import template
from django.utils.html import format_html

from civi.languages import direction, language_name

register = template.Library()
register.filter("language", language_name)


@register.simple_tag
def lang(tag: str | None) -> str:
    """The `lang` and `dir` attributes for an element that holds a page's or a question's own words."""
    return format_html('lang="{}" dir="{}"', tag, direction(tag)) if tag else format_html('dir="{}"', "auto")
