"""The portals' layouts, known by their headers, and the choice of a file's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casework.analysis.cities.inputs import ROLES
from civi.tables import header_key


@dataclass(frozen=True)
class Layout:
    city: str
    timezone: str
    unit_kind: str
    headers: tuple[str, ...]
    """For each role in turn, the keys of the headers that it may have."""
    marks: tuple[str, ...] = ("opened", "type")
    """The roles whose headers tell this layout from any other city's."""


_AUSTIN = ("Austin", "America/Chicago", "council district")
_BOSTON = ("Boston", "America/New_York", "neighborhood")
_LAYOUTS = (
    Layout(*_AUSTIN, ("sr_number", "sr_created_date", "sr_closed_date", "sr_type_desc",
                      "sr_location_council_district", "sr_location_lat", "sr_location_long")),
    Layout(*_AUSTIN, ("service_request_sr_number", "created_date", "close_date", "sr_description",
                      "council_district", "latitude_coordinate", "longitude_coordinate")),
    Layout(*_BOSTON, ("case_enquiry_id", "open_dt", "closed_dt", "type", "neighborhood", "latitude", "longitude")),
    Layout(*_BOSTON, ("case_id", "open_date", "close_date", "service_name case_topic",
                      "neighborhood", "latitude", "longitude"), ("id", "opened", "type")),
    Layout("Chicago", "America/Chicago", "community area",
           ("sr_number", "created_date", "closed_date", "sr_type", "community_area", "latitude", "longitude")),
    Layout("San Francisco", "America/Los_Angeles", "supervisor district",
           ("case_id service_request_id", "opened requested_datetime", "closed closed_date", "category service_name",
            "supervisor_district", "latitude lat point", "longitude long point"), ("opened", "type", "unit")),
)  # fmt: skip

# Where portals mark a request as a duplicate, the surest first.
_STATUS = ("duplicate", "is_duplicate", "sr_status_desc", "sr_status", "status")
KNOWN_HEADERS = {*ROLES, *(key for layout in _LAYOUTS for keys in layout.headers for key in keys.split())}

PLACEHOLDER_POINTS = (
    (3.442387, -105.983195),  # The origin of Austin's state plane.
    (42.3594, -71.0587),  # Boston's City Hall.
    (41.871831, -87.679846),  # Chicago's 311 centre, for calls that only ask for information.
    (41.994897, -87.887752),  # O'Hare, for complaints of aircraft noise.
)
"""Points that a portal gives to requests without a place. Those far from the city, such as 0, 0, need no entry."""


def compact(header: str) -> str:
    """ "CaseID", "CASEID" and "case_id" are one header."""
    return header_key(header).replace("_", "")


def choose_columns(headers: Sequence[str], chosen: Mapping[str, str]) -> tuple[Layout | None, dict[str, int]]:
    """The file's layout, and the position of each role that it has. `status` is the mark of a duplicate."""
    positions = {compact(header): at for at, header in reversed(list(enumerate(headers))) if header.strip()}

    def found(keys: Mapping[str, Sequence[str]]) -> dict[str, int]:
        return {role: positions[key] for role in keys for key in map(compact, keys[role][::-1]) if key in positions}

    layout, columns = None, found({role: [role] for role in ROLES})
    for known in _LAYOUTS:
        own = found({role: keys.split() for role, keys in zip(ROLES, known.headers, strict=True)})
        if own.keys() >= set(known.marks):
            layout, columns = known, own
            break
    columns |= found({"status": _STATUS} | {role: [name] for role, name in chosen.items() if name})
    columns |= {role: list(headers).index(name) for role, name in chosen.items() if name in headers}
    return layout, {role: at for role, at in columns.items() if chosen.get(role) != ""}
