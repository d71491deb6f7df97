"""Invented people, places and offices, drawn from a seed."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from casework.office.library.rules.workdays import working_day_from

_GIVEN = (
    "Adaeze Anselm Beatriz Bram Calla Cormac Dalia Desmond Elowen Emeka Farah Fenwick Greta Hollis Idris Ilse Jonah "
    "Juniper Kaveh Leocadia Linus Marisol Matteo Nadia Niles Odalys Orrin Priya Quentin Rosalind Rufus Sunniva Tariq "
    "Thea Ulric Vesna Wendell Ximena Yusuf Zelda"
)
_STEMS = "Amber Bramble Cinder Dapple Ember Fennel Gossamer Hazel Inkle Kettle Lantern Marrow Nettle Pebble Quill Tansy"
_PLACE_STEMS = "Acorn Bobbin Candle Damson Fable Gable Heron Lichen Medlar Otter Parsnip Russet Sorrel Thimble Wicker"
_NAME_ENDS = ("wick", "thorpe", "by", "combe", "shaw", "hurst", "mere", "stead")
_PLACE_ENDS = ("ford", "haven", "vale", "bridge", "moor", "field")


@dataclass(frozen=True)
class Office:
    """An agency, a firm or any other body with a letterhead."""

    name: str
    unit: str
    address: str
    domain: str


@dataclass(frozen=True)
class Person:
    name: str
    role: str
    office: Office | None = None

    @property
    def first(self) -> str:
        return self.name.split()[0]

    @property
    def last(self) -> str:
        return self.name.split()[-1]

    @property
    def email(self) -> str:
        return f"{self.first}.{self.last}@{self.office.domain if self.office else 'mail.example'}".lower()


class Draw(Random):
    """A random source that also invents names, none of them twice. Twins get the same draws."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._given = self.shuffled(_GIVEN.split())
        self._surnames = self.shuffled([stem + end for stem in _STEMS.split() for end in _NAME_ENDS])
        self._places = self.shuffled([stem + end for stem in _PLACE_STEMS.split() for end in _PLACE_ENDS])

    def shuffled(self, items: list) -> list:
        return self.sample(items, len(items))

    def surname(self) -> str:
        return self._surnames.pop()

    def place(self) -> str:
        return self._places.pop()

    def person(self, role: str = "", office: Office | None = None, *, surname: str = "") -> Person:
        return Person(f"{self._given.pop()} {surname or self.surname()}", role, office)

    def address(self, town: str = "") -> str:
        street = self.choice(["Example Avenue", "Specimen Street", "Sample Road", "Placeholder Plaza"])
        return f"{self.randint(10, 980)} {street}, {town or self.place()}, ZZ 000{self.randint(10, 99)}"

    def office(self, name: str, unit: str = "") -> Office:
        """`{}` in the name stands for an invented town: "{} Waterways Administration"."""
        town = self.place()
        name = name.format(town)
        return Office(name, unit, self.address(town), "-".join(re.findall(r"[a-z]+", name.lower())[:2]) + ".example")

    def dollars(self, low: int, high: int, step: int = 0) -> Decimal:
        """A random amount with cents, or a multiple of `step` dollars above `low`."""
        cents = self.randrange(low * 100, high * 100 + 1, step * 100 or 1)
        return Decimal(cents).scaleb(-2)

    def day(self, first: date, last: date) -> date:
        return first + timedelta(self.randint(0, (last - first).days))

    def working_day(self, first: date, last: date) -> date:
        """A random working day. It may fall a few days after `last`."""
        return working_day_from(self.day(first, last))

    def numbers(self, prefix: str, count: int) -> list[str]:
        """Distinct reference numbers, in an order that says nothing."""
        return [f"{prefix}{number}" for number in self.sample(range(1000, 10000), count)]
