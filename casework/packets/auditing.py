"""The checks on the checks, for a whole packet."""

from casework.checks import Audit, Finding, Runtime, audit
from casework.kinds import KINDS
from casework.packet_format.packet import Packet
from casework.packet_format.parsing import text_of
from civi.errors import Refused


def audit_packet(packet: Packet, runtime: Runtime | None = None) -> Audit:
    """`audit` for a packet of any kind. A key that is missing or cannot be read is a finding."""
    try:
        checker = KINDS[packet.kind].make_checker(packet.schema, packet.private)
    except Refused as error:
        return Audit((Finding("The key can be read", False, str(error)),))
    return audit(checker, _brief(packet), runtime)


def _brief(packet: Packet) -> str:
    from email import message_from_bytes, policy

    from bs4 import BeautifulSoup

    content = packet.files.get(packet.assignment, b"")
    if not packet.assignment.lower().endswith(".eml"):
        return text_of(content) if content else ""
    message = message_from_bytes(content, policy=policy.default)
    texts = [str(message.get("subject", ""))]
    for part in message.walk():
        body = part.get_payload(decode=True)
        if body and isinstance(body, bytes) and part.get_content_maintype() == "text" and not part.get_filename():
            is_html = part.get_content_subtype() == "html"
            texts.append(BeautifulSoup(text_of(body), "html.parser").get_text(" ") if is_html else text_of(body))
    return "\n".join(texts)
