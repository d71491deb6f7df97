"""What to do with a passage of a requested record: 5 USC 552(a)(8) and (b)."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """What the file establishes about one passage.

    `interest` is "deliberative", "legal", "commercial", "personal", "investigative", "security" or empty.
    `waived` is consent, official publication, adoption as the decision, or sharing that ends a privilege.
    `classification` is "classified" (by this agency), "unresolved" (another's may apply) or "cleared".
    """

    interest: str = ""
    waived: bool = False
    harm_shown: bool = True
    years_old: int = 0
    classification: str = "cleared"


_EXEMPTIONS = {"deliberative": "5", "legal": "5", "commercial": "4", "personal": "6", "investigative": "7(C)"}


def treatment(evidence: Evidence) -> tuple[str, str]:
    """The action, and the exemption or "none"."""
    if evidence.classification == "unresolved":
        return "refer", "none"
    if evidence.classification == "classified":
        return "withhold", "1"
    lapsed = evidence.interest == "deliberative" and evidence.years_old >= 25
    if evidence.interest not in _EXEMPTIONS or evidence.waived or lapsed or not evidence.harm_shown:
        return "release", "none"
    return "withhold", _EXEMPTIONS[evidence.interest]


def determination(actions: Iterable[str]) -> str:
    found = set(actions)
    if "refer" in found:
        return "interim_response"
    return "full_grant" if found == {"release"} else "denial" if found == {"withhold"} else "partial_grant"
