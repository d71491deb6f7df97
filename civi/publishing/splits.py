"""Holding a part of a release back from every publication."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from civi.audit import record
from civi.errors import Refused
from civi.grouping import grouped
from civi.models import Member, Role, Split, Study
from civi.permissions import require_role
from civi.publishing.publishers import Group, Publisher
from civi.statistics.sampling import stratified_sample
from civi.text import counted

MOST_PERCENT, MOST_SEED = 90, 2**31 - 1


def held_among(splits: Iterable[Split], groups: Iterable[Group]) -> list[Group]:
    keys, items = set[str](), set[str]()
    for split in splits:
        keys.update(split.held_groups)
        items.update(split.held_items)
    return [group for group in groups if group.key in keys or not items.isdisjoint(group.items)]


def items_of(groups: Iterable[Group]) -> set[str]:
    return {item for group in groups for item in group.items}


class Division:
    """A release's items as all of its study's splits divide them."""

    def __init__(self, publisher: Publisher, release: Any) -> None:
        self.publisher, self.release = publisher, release
        self.splits = list(release.study.splits.filter(kind=publisher.kind))
        self.own: Split | None = next((split for split in self.splits if split.release == release.pk), None)
        self.groups = publisher.groups(release)
        self.held_groups = held_among(self.splits, self.groups)
        self.held_back = items_of(self.held_groups)
        self.published = items_of(self.groups) - self.held_back

    @property
    def summary(self) -> str:
        if not self.held_back:
            return "Nothing is held back."
        item, groups = self.publisher.item, counted(len(self.groups), *self.publisher.group)
        items = f"{len(self.held_back):,} of {counted(self.release.size, item)}"
        return f"Held back: {items} ({len(self.held_groups):,} of {groups})."

    @property
    def caution(self) -> str:
        found = [self.publisher.split_caution]
        if any(split.exported_before and split.percent for split in self.splits):
            found.append(
                "Held-back items were exported before the draw. If that folder was shared, they are no secret."
            )
        return " ".join(found).strip() if self.held_back else ""


@transaction.atomic
def hold_back(*, publisher: Publisher, release: Any, percent: int, seed: int = 0, by: Member | None) -> Division:
    """Draws from the groups that no other release has settled. Until the next export, a draw replaces the last."""
    require_role(by, Role.LEAD, what="Holding items back")
    if not (0 <= percent <= MOST_PERCENT and 0 <= seed <= MOST_SEED):
        raise Refused(f"The share must be from 0 to {MOST_PERCENT} per cent, and the seed from 0 to {MOST_SEED:,}.")
    Study.lock(release.study_id)
    division, seed = Division(publisher, release), seed if percent else 0
    own = division.own or Split(study=release.study, kind=publisher.kind, release=release.pk)
    if (own.percent, own.seed) == (percent, seed):
        return division
    if own.is_final:
        raise Refused(
            f"Release {release.name} has been exported with {own.percent}% held back (seed {own.seed}), so its split "
            "cannot change: another would publish items that this one holds back."
        )
    others = [split for split in division.splits if split is not own]
    held = held_among(others, division.groups)
    settled = {group.key for group in held}.union(*(split.public_groups for split in others))
    free = [group for group in division.groups if group.key not in settled and not group.is_disclosed]
    size = min(max(round(len(free) * percent / 100), bool(percent)), len(free), len(division.groups) - len(held) - 1)
    if percent and size < 1:
        raise Refused(
            f"Nothing more can be held back from release {release.name}. It has "
            f"{counted(len(division.groups), *publisher.group)}, one must be left to publish, and none is drawn that "
            "is disclosed, or that another release’s split or export has settled."
        )
    drawn = stratified_sample(grouped(sorted(free), lambda group: group.stratum), max(size, 0), seed=seed)
    own.percent, own.seed = percent, seed
    own.held_groups, own.held_items = [group.key for group in drawn], sorted(items_of(drawn))
    own.public_groups = _keys_but(division.groups, held + drawn) if percent or own.exported_before else []
    own.save()
    division = Division(publisher, release)
    summary = f"Drew {percent}% of release {release.name} with seed {seed}. {division.summary}"
    record(release.study, by, "release.split", summary)
    return division


def _keys_but(groups: list[Group], held: list[Group]) -> list[str]:
    return sorted({group.key for group in groups} - {group.key for group in held})


@transaction.atomic
def settle(division: Division, *, with_items: bool) -> None:
    """Fix the split.

    Call it for every export. Draws become final, and no other release will draw the items that go out.
    """
    release = division.release
    Study.lock(release.study_id)
    splits = release.study.splits.filter(kind=division.publisher.kind)
    if held_among(splits, division.groups) != division.held_groups:
        raise Refused(f"The split of release {release.name} has just changed. Export it again.")
    splits.filter(percent__gt=0).update(is_final=True)
    if with_items:
        own = splits.get_or_create(study=release.study, kind=division.publisher.kind, release=release.pk)[0]
        own.public_groups, own.exported_before = (
            _keys_but(division.groups, division.held_groups),
            own.exported_before or not own.percent,
        )
        own.save()
