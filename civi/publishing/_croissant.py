"""Croissant 1.0 metadata for a folder's JSON Lines files."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from civi.publishing.credits import Attribution
from civi.publishing.publishers import Column, Table

_TERMS = """citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5
    parentField path recordSet references regex repeated replace samplingRate separator source subField transform
    equivalentProperty"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in _TERMS.split()}


def croissant(
    tables: Mapping[str, Table], contents: Mapping[str, bytes], credits: Attribution, **about: str
) -> dict[str, Any]:
    """`tables` and `contents` are by path, and `about` has properties of a schema.org Dataset."""
    credited = {
        "creator": [{"@type": "sc:Person", "name": name} for name in credits.authors],
        "license": credits.licence_url or credits.licence,
        "citeAs": credits.citation,
        "url": credits.homepage,
        "creditText": " ".join(credits.acknowledgements),
    }
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        **about,
        **{name: value for name, value in credited.items() if value},
        "distribution": [
            {"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path}
            | {"encodingFormat": "application/jsonlines", "sha256": hashlib.sha256(contents[path]).hexdigest()}
            for path in tables
        ],
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": table.name, "name": table.name}
            | {"field": _fields(table.name, table.columns, path)}
            for path, table in tables.items()
        ],
    }


def _fields(record_set: str, columns: Sequence[Column], path: str) -> list[dict[str, Any]]:
    return [
        {
            "@type": "cr:Field",
            "@id": f"{record_set}/{column.name}",
            "name": column.name,
            "description": column.meaning,
            "dataType": "sc:Text",
            "source": {"fileObject": {"@id": path}, "extract": {"column": column.name}},
        }
        | ({"repeated": True} if column.is_list else {})
        for column in columns
    ]
