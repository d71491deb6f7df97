"""The number formats, as template filters."""

from django import template

from civi import formatting

register = template.Library()
for _name in ("percent", "points", "decimal", "percent_range", "money", "duration"):
    register.filter(_name, getattr(formatting, _name))
