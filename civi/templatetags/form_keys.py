"""Django's `{% csrf_token %}`, extended so that no form can lack its idempotency key."""

import secrets

from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html

from civi.access import FORM_KEY

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context, *, repeatable: bool = False) -> str:
    """`repeatable=True` is for a form that should act every time, because it stores nothing."""
    token = CsrfTokenNode().render(context)
    if repeatable or not token:
        return token
    return format_html('{}<input type="hidden" name="{}" value="{}">', token, FORM_KEY, secrets.token_hex(32))
