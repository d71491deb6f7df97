"""Uploaded files, held for their member alone between the preview and the import."""

import json
import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from filelock import FileLock

from civi.errors import Refused
from civi.files.importing import LEFT_ALONE, Batch, import_files
from civi.files.problems import MAX_PROBLEMS, messages_of
from civi.models import Member
from civi.tables import limits

MAX_UPLOAD_BYTES = limits.MAX_FILE_BYTES
KEPT_FOR_SECONDS = 24 * 3600
KEPT_PER_MEMBER = 5


@dataclass
class Outcome:
    """What importing the files would do, or did."""

    options: dict[str, Any]
    imported: bool = False
    changes_anything: bool = False
    files: list[tuple[str, str]] = field(default_factory=list)
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    """By kind of thing: added, changed, unchanged and skipped."""
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)

    @property
    def may_have_more_refusals(self) -> bool:
        return len(self.refusals) >= MAX_PROBLEMS

    @classmethod
    def of(cls, batch: Batch, options: dict[str, Any], *, imported: bool) -> "Outcome":
        counts: dict[str, dict[str, int]] = {}
        changes = []
        for (things, outcome), number in batch.tally.items():
            column = outcome if outcome in ("added", *LEFT_ALONE) else "changed"
            counts.setdefault(things, dict.fromkeys(["added", "changed", *LEFT_ALONE], 0))[column] += number
            if column != outcome:
                changes.append(f"{things.capitalize()}: {number:,} {outcome}.")
        return cls(options, imported, batch.changes_anything, batch.files, counts, changes + batch.notes)


def _root() -> Path:
    return settings.DATA_DIR / "uploads"


@dataclass(frozen=True)
class Upload:
    member: Member
    token: str

    @property
    def _folder(self) -> Path:
        return _root() / f"{self.member.pk}-{self.token}"

    @classmethod
    def stage(cls, *, member: Member, files: Sequence[UploadedFile]) -> "Upload":
        if sum(file.size or 0 for file in files) > MAX_UPLOAD_BYTES:
            most = MAX_UPLOAD_BYTES // limits.MEGABYTE
            raise Refused(f"One upload may hold at most {most} MB. Zip the files, or send them in parts.")
        names = [file.name or "file" for file in files]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise Refused(f"Two files are named {twice}. Rename one, or zip their folders.")
        discard_old_uploads()
        for folder in sorted(_root().glob(f"{member.pk}-*"), key=_age)[KEPT_PER_MEMBER - 1 :]:
            shutil.rmtree(folder, ignore_errors=True)
        upload = cls(member, secrets.token_hex(16))
        try:
            (upload._folder / "files").mkdir(parents=True)
            for name, file in zip(names, files, strict=True):
                with (upload._folder / "files" / name).open("xb") as stored:
                    stored.writelines(file.chunks())
        except OSError as error:
            upload.discard()
            raise Refused(f"The files could not be stored: {error.strerror}.") from error
        return upload

    def outcome(self) -> Outcome | None:
        """None once it has been discarded, and for anyone else's token."""
        try:
            return Outcome(**json.loads((self._folder / "outcome.json").read_bytes()))
        except OSError:
            return None

    def run(self, *, options: dict[str, Any], dry_run: bool) -> None:
        """A second click on Import waits for the first, and then finds it done."""
        with FileLock(self._folder / "lock"):
            if (before := self.outcome()) and before.imported:
                return
            paths = sorted((self._folder / "files").glob("*"))
            try:
                batch = import_files(paths=paths, study=self.member.study, by=self.member, dry_run=dry_run, **options)
                outcome = Outcome.of(batch, options, imported=not dry_run)
            except Refused as refusal:
                outcome = Outcome(options, files=[(path.name, "") for path in paths], refusals=messages_of(refusal))
            (written := self._folder / "outcome.new").write_text(json.dumps(asdict(outcome)))
            written.replace(self._folder / "outcome.json")
            if outcome.imported:
                shutil.rmtree(self._folder / "files", ignore_errors=True)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _age(folder: Path) -> float:
    with suppress(OSError):  # Another thread may have just removed it.
        return time.time() - folder.stat().st_mtime
    return 0


def discard_old_uploads() -> None:
    for folder in _root().glob("*"):
        if _age(folder) > KEPT_FOR_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
