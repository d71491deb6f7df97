"""Finding the families, and building their cases as packets. Nothing here uses Django."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from importlib import import_module
from pkgutil import iter_modules
from random import Random
from typing import Any, NamedTuple

from casework.office.library import families
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw
from casework.office.library.fields import object_of
from casework.packet_format.packet import Packet, json_bytes
from civi.errors import Refused

DEFAULT_SEED, DEFAULT_VARIANTS, MOST_VARIANTS = "0", 4, 200
_TAGS = ("library", "model-written", "not expert-reviewed")


def family_names() -> list[str]:
    modules = (found.name for found in iter_modules(families.__path__))
    return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))


def find_family(name: str) -> Family:
    if name not in family_names():
        raise Refused(f"The library has no family “{name}”. It has: {', '.join(family_names())}.")
    return import_module(f"{families.__name__}.{name.replace('-', '_')}").FAMILY


class Variant(NamedTuple):
    """One case of a family. The numbers 0 and 1 are twins, as are 2 and 3, and so on."""

    family: str
    seed: str
    number: int

    @property
    def code(self) -> str:
        return f"{self.family}-{hashlib.sha256(json.dumps(self).encode()).hexdigest()[:10]}"

    @property
    def twin(self) -> "Variant":
        return self._replace(number=self.number ^ 1)

    @property
    def situation(self) -> str:
        """The family's first situation comes first, and the seed orders the rest."""
        first, *rest = find_family(self.family).situations
        order = [first, *Random(f"{self.family} {self.seed}").sample(rest, len(rest))]
        return order[self.number // 2 % len(order)]

    def assignment(self) -> Assignment:
        draw = Draw(json.dumps([self.family, self.seed, self.number // 2]))
        is_second = draw.getrandbits(1) != self.number % 2
        return find_family(self.family).build(draw, self.situation, is_second)

    def packet(self) -> Packet:
        family, made = find_family(self.family), self.assignment()
        answer = json.loads(json.dumps({name: made.answer[name] for name in family.fields}, default=_plain))
        checks = [
            {"id": name, **field.check, "field": f"/{name}", "expect": answer[name]}
            for name, field in family.fields.items()
        ]
        explanation = (
            f"# {family.title}\n\n{made.explanation.strip()}\n\n## About this case\n\n"
            f"Rules in play: {'; '.join(sorted(made.rules)) or 'only the basic ones'}. "
            f"Its twin, {self.twin.code}, differs in one record. A model wrote it, and no expert has reviewed it.\n"
        )
        return Packet(
            code=self.code,
            title=family.title,
            function=family.function,
            family=self.family,
            tags=_TAGS,
            schema=object_of(family.fields),
            files={"assignment.eml": made.brief} | {f"records/{path}": one for path, one in made.records.items()},
            private={
                "checks.json": json_bytes([*checks, *made.checks]),
                "reference.json": json_bytes(answer),
                "facts.json": json_bytes({"situation": f"{self.family}: {self.situation}"}),
                "explanation.md": explanation.encode(),
                **{f"reference/{path}": content for path, content in made.handed_in.items()},
            },
        )


def _plain(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"An answer cannot hold {value!r}.")


def choose_variants(
    names: Sequence[str] = (), variants: int = DEFAULT_VARIANTS, seed: str = DEFAULT_SEED
) -> list[Variant]:
    """The variants to build: so many of each family named, or of every family."""
    if not 1 <= variants <= MOST_VARIANTS:
        raise Refused(f"A family gives 1 to {MOST_VARIANTS} variants at a time. For more, use another seed as well.")
    for name in names:
        find_family(name)
    return [Variant(name, seed, at) for name in dict.fromkeys(names or family_names()) for at in range(variants)]


def build_library(
    names: Sequence[str] = (), variants: int = DEFAULT_VARIANTS, seed: str = DEFAULT_SEED
) -> Iterator[Packet]:
    return map(Variant.packet, choose_variants(names, variants, seed))
