"""Bulky JSON, compressed for storage."""

import json
import zlib
from typing import Any


def pack(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 2)


def unpack(packed: bytes | memoryview) -> Any:
    return json.loads(zlib.decompress(packed))
