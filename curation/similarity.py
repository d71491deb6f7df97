"""How alike two texts are: the share of five-word runs that they have in common."""

import re
import zlib
from heapq import nsmallest

RUN = 5
MAX_CHARACTERS = 300_000
NEAR_IDENTICAL = 0.8

# Two texts share a band with a chance near similarity ** _BAND_SIZE, so at the threshold 998 pairs in 1,000 share one.
_BANDS, _BAND_SIZE = 12, 4
_WORD = re.compile(r"\w+")


def runs_of(text: str) -> set[int]:
    words = _WORD.findall(text[:MAX_CHARACTERS].casefold())
    starts = range(max(len(words) - RUN, 0) + 1)
    return {zlib.crc32(" ".join(words[start : start + RUN]).encode()) for start in starts}


def similarity(one: set[int], other: set[int]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared)


def bands_of(runs: set[int]) -> set[int]:
    shares: list[list[int]] = [[] for _ in range(_BANDS)]
    for run in runs:
        shares[run % _BANDS].append(run)
    return {zlib.crc32(repr(nsmallest(_BAND_SIZE, share)).encode()) for share in shares if share}
