"""Serves the names of earlier releases that have since moved, been renamed or gone out of use.

`names.toml` maps each old name to today's. The other modules hold released code that CIVI no longer calls.
Nothing else in CIVI may use an old name.

    [modules]                       # The old name imports the very same module.
    "civi.jobs.lane" = "civi.jobs.runner"

    [names."civi.errors"]           # Keyed by today's module, or by the old one if it is gone.
    PassingFault = "civi.errors:TransientFault"
    "Job.old_method" = "new_method"                     # Another attribute of the same object.
    "Job.old_property" = "civi.compat.jobs:a_property"  # An object to put on the class.
"""

import sys
import tomllib
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

_TABLE = tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))
_MODULES: dict[str, str] = _TABLE["modules"]
_NAMES: dict[str, dict[str, str]] = _TABLE["names"]


def _old_name(module: str, name: str) -> Any:
    if name not in _NAMES[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return resolve_name(_NAMES[module][name])


class _OldAttribute:
    """A class attribute under its released name. Its target is looked up, and imported, only when it is used."""

    def __init__(self, target: str) -> None:
        self._target = target

    def __get__(self, instance: object, owner: type) -> Any:
        if ":" not in self._target:
            return getattr(owner if instance is None else instance, self._target)
        value = resolve_name(self._target)
        return value.__get__(instance, owner) if hasattr(value, "__get__") else value


def _add_old_names(module: ModuleType) -> None:
    vars(module)["__getattr__"] = partial(_old_name, module.__name__)
    for name, target in _NAMES[module.__name__].items():
        owner, _, attribute = name.partition(".")
        if attribute:
            setattr(getattr(module, owner), attribute, _OldAttribute(target))


class _ExistingModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_old_names(module)


class _Importer:
    """An import hook for the modules in the tables. It leaves every other import alone."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _MODULES and name not in _NAMES:
            return None
        spec = PathFinder.find_spec(name, path) if name in _NAMES else None
        if spec and spec.origin:
            spec.loader = _ExistingModuleLoader(name, spec.origin)
            return spec
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _MODULES:
            sys.modules[module.__name__] = import_module(_MODULES[module.__name__])
        else:
            _add_old_names(module)


sys.meta_path.insert(0, _Importer())
