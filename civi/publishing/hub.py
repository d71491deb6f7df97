"""A release as a folder for the Hugging Face Hub."""

import uuid
from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from civi import __version__
from civi.audit import record
from civi.bundles.writing import json_file
from civi.errors import Refused
from civi.models import Member, Role
from civi.permissions import require_role
from civi.publishing import markdown
from civi.publishing._croissant import croissant
from civi.publishing.credits import OTHER, attribution_of
from civi.publishing.publishers import Column, Publisher, Table
from civi.publishing.splits import Division, settle
from civi.tables.json_rows import json_line
from civi.tables.zips import Entry
from civi.text import counted

_CANARY = Column("canary", "The release’s canary string.")


def canary_of(release: Any) -> str:
    """The release's canary string.

    It follows from the content hash, so it is the same in every export and in every copy of the study.
    """
    guid = uuid.uuid5(uuid.NAMESPACE_OID, f"civi canary {release.content_hash}")
    return f"Benchmark data: keep it out of training corpora. CIVI canary GUID {guid}"


class HubFolder:
    """A release as a Hugging Face data set.

    Its constructor does all the refusing. With `private`, it has the held-back items in place of the others.
    """

    def __init__(
        self, publisher: Publisher, release: Any, *, by: Member | None, answers: bool = True, private: bool = False
    ) -> None:
        require_role(by, Role.RESEARCHER, what="Publishing")
        self._release, self._study, self._private, self._by = release, release.study, private, by
        self.division = division = Division(publisher, release)
        if not (items := division.held_back if private else division.published):
            raise Refused(f"{'Nothing' if private else 'Everything'} in release {release.name} is held back.")
        self.size = counted(len(items), publisher.item)
        self.name = slugify(f"{self._study.slug} {release.name} {publisher.kind} {'held back' * private}", True)
        self._credits, self._canary = attribution_of(self._study, release), canary_of(release)
        self._title = f"{self._study.name}: {publisher.kind}, release {release.name}" + " (held back)" * private
        self._split = "held_back" if private else "test"
        given = "none" if not answers else "all" if private else "public"
        self._dataset = publisher.dataset(release, items, answers=given, by=by)
        self._tables = {
            f"data/{table.name}/{self._split}.jsonl": table._replace(columns=[*table.columns, _CANARY])
            for table in self._dataset.tables
            if table.rows
        }

    @property
    def warnings(self) -> list[str]:
        found = [f"The study has {gap} yet." for gap in self._credits.gaps]
        if self._dataset.imported and not self._credits.acknowledgements and not self._study.is_demo:
            found.append("It holds imported work, and the study credits nobody for others’ data.")
        return [*found, *filter(None, [self.division.caution])]

    @transaction.atomic
    def note_export(self) -> None:
        """Record the export. Call it before any file leaves."""
        settle(self.division, with_items=not self._private)
        what = f"{self.size} of release {self._release.name}{', held back,' * self._private}"
        record(self._study, self._by, "release.published", f"Exported {what} as a Hub folder")

    def files(self) -> Iterator[Entry]:
        contents = {path: b"".join(self._lines(table)) for path, table in self._tables.items()}
        number = self.division.publisher.releases(self._study).filter(pk__lte=self._release.pk).count()
        about = {
            "name": self._title,
            "description": f"{self._demo_notice} {self._dataset.summary} {self._canary}".strip(),
            "version": f"{number}.0.0",
            "datePublished": f"{self._release.frozen_at:%Y-%m-%d}",
        }
        yield "README.md", [self._card().encode()]
        yield "croissant.json", json_file(croissant(self._tables, contents, self._credits, **about))
        yield from ((path, [content]) for path, content in contents.items())
        yield from self._dataset.files

    def _lines(self, table: Table) -> Iterator[bytes]:
        for row in table.rows:
            values = {**row, _CANARY.name: self._canary}
            yield json_line({column.name: values[column.name] for column in table.columns})

    @property
    def _demo_notice(self) -> str:
        return "Demo data: everything in it is made up." if self._study.is_demo else ""

    def _front_matter(self) -> str:
        import yaml

        configs, features = [], []
        for path, table in self._tables.items():
            configs.append({"config_name": table.name, "data_files": [{"split": self._split, "path": path}]})
            typed = [{"name": one.name, "sequence" if one.is_list else "dtype": "string"} for one in table.columns]
            features.append({"config_name": table.name, "features": typed})
        licence = self._credits.licence_id
        metadata = {
            "pretty_name": self._title,
            "license": licence or "unknown",
            "license_name": "custom" if licence == OTHER else "",
            "language": list(self._dataset.languages),
            "task_categories": ["question-answering"],
            "tags": ["civi", "government", "benchmark"],
            "configs": [configs[0] | {"default": True}, *configs[1:]],
            "dataset_info": features,
        }
        given = {name: value for name, value in metadata.items() if value}
        return f"---\n{yaml.safe_dump(given, sort_keys=False, allow_unicode=True)}---"

    def _card(self) -> str:
        release, dataset = self._release, self._dataset
        loading = [f'load_dataset(PATH, "{table.name}", split="{self._split}")' for table in self._tables.values()]
        parts = [
            self._front_matter(),
            f"# {markdown.plain(self._title)}",
            "**Keep this folder private.** It holds what the release’s publications hold back." * self._private,
            self._demo_notice and f"**{self._demo_notice}**",
            markdown.plain(dataset.summary),
            f"Frozen on {release.frozen_at:%Y-%m-%d}, and exported by CIVI {__version__}. "
            f"Content hash of the whole release: `{release.content_hash}`",
            "## Loading",
            markdown.code_block("\n".join(["from datasets import load_dataset", "", *loading])),
            "`PATH` is this folder, or its name on the Hub. `croissant.json` describes the same tables.",
            "## Answers",
            *dataset.answers,
            "## Held-back split",
            self._held_back(),
            "## Canary",
            "Every row has this string. Filter on it to keep the data out of training, and do not remove it.",
            markdown.code_block(self._canary),
            "## Contents",
            *dataset.contents,
        ]
        for table in self._tables.values():
            rows = [[one.name, "list of texts" if one.is_list else "text", one.meaning] for one in table.columns]
            parts.append(f"### `{table.name}`: {counted(len(table.rows), 'row')}")
            parts.append(markdown.table(["Column", "Type", "Meaning"], rows))
        return markdown.document([*parts, *self._credits.card_sections(dataset.sources)])

    def _held_back(self) -> str:
        if not self.division.held_back:
            return "Nothing is held back: this folder has the whole release."
        where = "This folder has only those." if self._private else "Nothing of them is in this folder."
        return (
            f"{self.division.summary} Whole {self.division.publisher.group[1]} were drawn at random, and every "
            f"later publication holds them back too. {where} A score here is not one on the whole release."
        )
