"""Lists the public interface: names, signatures, routes, commands and flags.

`store_release.py` stores the list at a release.
"""

import argparse
import ast
import inspect
import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import django
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver

NOT_PUBLIC = {"migrations", "compat"}


def _packages():
    return sorted({"civi", *(app.partition(".")[0] for app in settings.STAGE_APPS)})


def _modules():
    for package in _packages():
        root = Path(import_module(package).__file__).parent
        for path in sorted(root.rglob("*.py")):
            parts = [package, *path.relative_to(root).with_suffix("").parts]
            parts = parts[:-1] if parts[-1] == "__init__" else parts
            if NOT_PUBLIC.isdisjoint(parts) and not any(part.startswith("_") for part in parts):
                yield import_module(".".join(parts))


def _defined(body):
    """Each public name that these statements define, with its statement."""
    for node in body:
        targets = [*getattr(node, "targets", []), *filter(None, [getattr(node, "target", None)])]
        names = [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names = [node.name]
        elif not isinstance(node, ast.Assign | ast.AnnAssign):
            continue
        yield from ((name, node) for name in names if not name.startswith("_") and name != "Meta")


def parameters(function):
    """As in source, with `=` after an optional one and `*` before the keyword-only ones."""
    signature = inspect.signature(function)
    bare = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else ...)
        for one in signature.parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "")


def member(owner, name):
    """A class's attribute, or None for a field that only its instances have."""
    declared = [getattr(owner, "declared_fields", {}), *map(inspect.get_annotations, owner.__mro__)]
    return getattr(owner, name, None) if any(name in fields for fields in declared) else getattr(owner, name)


def _describe(value, node):
    is_callable = isinstance(node, ast.FunctionDef | ast.ClassDef) and callable(value)
    try:
        return parameters(value) if is_callable else ""
    except ValueError:  # An exception that keeps its built-in constructor.
        return ""


def names():
    listed = {}
    for module in _modules():
        found = listed[module.__name__] = dict.fromkeys(getattr(module, "__all__", ()), "")
        for name, node in _defined(ast.parse(Path(module.__file__).read_text()).body):
            found[name] = _describe(value := getattr(module, name), node)
            if isinstance(node, ast.ClassDef):
                found |= {f"{name}.{part}": _describe(member(value, part), at) for part, at in _defined(node.body)}
    return listed


def routes(patterns=None, path="", namespace=""):
    listed = {}
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            listed |= routes(entry.url_patterns, f"{path}{entry.pattern}", inner)
        else:
            listed[namespace + entry.name] = f"/{path}{entry.pattern}"
    return listed


def example(pattern):
    """A route's path with a value for each parameter, and those values."""
    values = {name: 1 if kind == "int" else "x" for kind, name in re.findall(r"<(?:(\w+):)?(\w+)>", pattern)}
    return re.sub(r"<(?:\w+:)?(\w+)>", lambda found: str(values[found[1]]), pattern), values


def _flags(command, parser):
    """Positional arguments are keyed by their position, and a subcommand is a command of its own."""
    listed, position = {command: {}}, 0
    for action in parser._actions:
        position += not action.option_strings
        for flag in action.option_strings or [str(position)]:
            described = {"values": action.nargs, "required": action.required, "choices": sorted(action.choices or ())}
            listed[command][flag] = described
        for name, inner in action.choices.items() if action.nargs == argparse.PARSER else ():
            listed |= _flags(f"{command} {name}", inner)
    return listed


def commands():
    listed = {}
    for name, app in sorted(get_commands().items()):
        if app.partition(".")[0] in _packages():
            listed |= _flags(name, load_command_class(app, name).create_parser("civi", name))
    return listed


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    json.dump({"names": names(), "routes": routes(), "commands": commands()}, sys.stdout, indent=1)
