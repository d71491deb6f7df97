"""What pages need to know about a link that someone is to send on."""

from django import template

from civi.addresses import is_local

register = template.Library()
register.filter(is_local)
