"""A program written against a release keeps working. Never change or remove a file in tests/stored."""

import json
import re
from importlib import import_module

import pytest
from django.urls import resolve, reverse

from tests.compatibility import interface
from tests.programs import ROOT

RELEASES = sorted((ROOT / "tests" / "stored").glob("*.interface.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def released(request):
    return json.loads(request.param.read_text())


def split(signature):
    """Positional names in order, whether each name is optional, and which of `*` and `**` it takes."""
    parts = re.findall(r"[^(), /]+", signature)
    star = next((at for at, part in enumerate(parts) if part.startswith("*")), len(parts))
    optional = {part.rstrip("="): part.endswith("=") for part in parts if not part.startswith("*")}
    variable = {part.count("*") for part in parts if part.startswith("*") and part != "*"}
    return [part.rstrip("=") for part in parts[:star]], optional, variable


def takes_every_call(now, then):
    (positional, optional, variable), (was_positional, was_optional, was_variable) = split(now), split(then)
    return (
        positional[: len(was_positional)] == was_positional
        and all(name in optional or 2 in variable for name in was_optional)
        and all(is_optional or was_optional.get(name) is False for name, is_optional in optional.items())
        and variable >= was_variable
    )


@pytest.mark.parametrize(
    ("now", "compatible"),
    [
        ("(a, b=, *, c)", True),
        ("(a, b=, d=, *, c=, e=)", True),
        ("(a, b=, **rest)", True),
        ("(b, a=, *, c)", False),
        ("(a, b, *, c)", False),
        ("(a, *, b=, c)", False),
        ("(a, b=)", False),
        ("(a, b=, *, c, d)", False),
    ],
)
def test_a_signature_may_only_gain_optional_parameters(now, compatible):
    assert takes_every_call(now, "(a, b=, *, c)") is compatible


def test_every_released_name_takes_the_calls_that_it_took(released):
    broken = []
    for module, names in released["names"].items():
        import_module(module)
        for name, then in names.items():
            owner, _, part = name.partition(".")
            try:
                value = getattr(import_module(module), owner)
                value = interface.member(value, part) if part else value
            except AttributeError:
                broken.append(f"{module}.{name} is gone")
                continue
            if then and not takes_every_call(now := interface.parameters(value), then):
                broken.append(f"{module}.{name} took {then} and now takes {now}")
    assert not broken, "\n".join(broken)


def test_every_released_route_keeps_its_name_and_its_path(released):
    for name, pattern in released["routes"].items():
        path, values = interface.example(pattern)
        assert reverse(name, kwargs=values) == path
        assert resolve(path).view_name == name


def test_every_released_command_takes_the_flags_that_it_took(released):
    commands = interface.commands()
    for command, flags in released["commands"].items():
        for flag, then in flags.items():
            now = commands[command][flag]
            assert now["values"] == then["values"], (command, flag)
            assert not now["choices"] or set(now["choices"]) >= set(then["choices"]) > set(), (command, flag)
        required = {flag for flag, now in commands[command].items() if now["required"]}
        assert required <= {flag for flag, then in flags.items() if then["required"]}, command
