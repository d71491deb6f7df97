"""Checking a bundle of any kind: its hashes here, then its evidence by the verifier that is registered for its kind."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from civi.bundles.archive import BLOBS, MANIFEST, Archive, Unreadable, opened_bundle, reading
from civi.errors import Refused

_KIND_OF_0_1 = "questions"


@dataclass
class Verification:
    """What checking a bundle found. It verifies if there are no findings."""

    findings: list[str] = field(default_factory=list)
    """Each starts with the name of the file that it is about."""
    fingerprint: str = ""
    """The hash of the manifest, and so of everything."""
    made_with: str = ""
    files: int = 0
    _: KW_ONLY
    rules: dict[str, int] = field(default_factory=dict)
    """The version of each rule that the bundle was made under."""
    later_rules: list[str] = field(default_factory=list)
    """Those of them that are newer than this CIVI's."""
    corrections: dict[str, list[str]] = field(default_factory=dict)
    """Differences that are no fault of the bundle, under a description of the later correction that they come from."""

    def checked(self) -> list[str]:
        """Phrases that follow "12 files match their hashes" when it verifies."""
        return []

    def notes(self) -> list[str]:
        return []


@dataclass(frozen=True)
class BundleKind:
    format: int
    rules: Mapping[str, int]
    """Today's version of each rule. A bundle that names none was made under version 1."""
    may_hold: Callable[[str], bool]
    verify: Callable[[Archive, Verification], None]
    """Adds to the findings, or raises `Unreadable` where it cannot go on."""
    result: type[Verification] = Verification


BUNDLE_KINDS: dict[str, BundleKind] = {}
"""By the `kind` in a manifest. Each app adds its own from `AppConfig.ready()`."""


def verify_bundle(path: Path) -> Verification:
    result = Verification()
    with opened_bundle(path) as archive:
        try:
            with reading(MANIFEST):
                manifest = archive.value(MANIFEST)
                kind = BUNDLE_KINDS.get(manifest.get("kind", _KIND_OF_0_1))
                if not kind or manifest["format"] != kind.format:
                    raise Refused(
                        f"This bundle was made by CIVI {manifest['civi']}, in a format that this one cannot check."
                    )
                result = kind.result(fingerprint=archive.digest(MANIFEST), made_with=manifest["civi"])
                result.rules = dict.fromkeys(kind.rules, 1) | manifest.get("rules", {})
                result.later_rules = [name for name, at in result.rules.items() if at > kind.rules.get(name, 0)]
                hashes = {**manifest["sha256"]}
            result.files = len(hashes)
            result.findings += _hash_findings(archive, hashes, kind)
            kind.verify(archive, result)
        except Unreadable as fault:
            result.findings.append(str(fault))
    result.findings = list(dict.fromkeys(result.findings))
    return result


def _hash_findings(archive: Archive, hashes: Mapping[str, str], kind: BundleKind) -> Iterator[str]:
    for name in sorted({*hashes, *archive.names} - {MANIFEST}):
        if name not in archive:
            yield f"{name} is missing."
        elif name not in hashes or not kind.may_hold(name):
            yield f"{name} was added."
        elif (digest := archive.digest(name)) != hashes[name]:
            yield f"{name} was altered: its hash is not the one in {MANIFEST}."
        elif name.startswith(BLOBS) and name != BLOBS + digest:
            yield f"{name} was altered: its hash is not its name."
