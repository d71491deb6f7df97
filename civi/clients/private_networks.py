"""The guard that keeps fetches off private networks."""

import ipaddress

from civi.clients.fetch_faults import FetchFailed

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_PRIVATE_SUFFIXES = {"arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost", "svc"}


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. An IPv6 address that wraps an IPv4 one is judged by that."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def check_public(host: str, addresses: list[str]) -> None:
    """A name without addresses is one that only a proxy can look up. It is judged by its form."""
    if not (all(map(is_public, addresses)) if addresses else _is_public_name(host)):
        message = f"{host} is on a private network. To fetch from it, list it in CIVI_FETCH_ALLOW_HOSTS."
        raise FetchFailed("private-address", message)


def looks_public(host: str) -> bool:
    """Whether a host seems public, by the form of a name or an IP address alone. Nothing is looked up."""
    try:
        return is_public(host.strip("[]"))
    except ValueError:
        return _is_public_name(host)


def _is_public_name(host: str) -> bool:
    name, _, suffix = host.lower().rstrip(".").rpartition(".")
    return bool(name) and suffix[:1].isalpha() and ":" not in host and suffix not in _PRIVATE_SUFFIXES
