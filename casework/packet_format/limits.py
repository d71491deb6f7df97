"""How much a packet, and one addition of packets, may hold."""

from collections.abc import Collection

from civi.errors import Refused

_MEGABYTE = 1024 * 1024
MAX_PACKET_FILES = 2_000
MAX_PACKET_FOLDERS = 1_000
MAX_PACKET_BYTES = 250 * _MEGABYTE
MAX_JSON_BYTES = 2 * _MEGABYTE
MAX_TOTAL_FILES = 50_000
MAX_TOTAL_BYTES = 4_000 * _MEGABYTE


def check_packet_size(name: str, sizes: Collection[int]) -> None:
    if len(sizes) > MAX_PACKET_FILES:
        raise Refused(f"{name}: a packet may hold at most {MAX_PACKET_FILES:,} files, and this has {len(sizes):,}.")
    if sum(sizes) > MAX_PACKET_BYTES:
        most, size = MAX_PACKET_BYTES // _MEGABYTE, -(-sum(sizes) // _MEGABYTE)
        raise Refused(f"{name}: a packet may hold at most {most} MB, and this has {size:,} MB.")


def check_total(name: str, files: int, size: int) -> None:
    if files > MAX_TOTAL_FILES:
        raise Refused(f"With {name} there are more than {MAX_TOTAL_FILES:,} files. Add the packets in parts.")
    if size > MAX_TOTAL_BYTES:
        raise Refused(f"With {name} there are more than {MAX_TOTAL_BYTES // _MEGABYTE:,} MB. Add the packets in parts.")
