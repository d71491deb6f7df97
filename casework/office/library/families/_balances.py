"""The finding of a review that compares what was due with what was paid."""

from decimal import Decimal

from casework.office.library import fields

BALANCE_FIELDS = {
    "balance": fields.money("All that was due less all that was paid: negative if too much was paid."),
    "decision": fields.choice("The finding on the account as a whole.", ["underpaid", "overpaid", "even"]),
}


def finding(balance: Decimal) -> str:
    return "underpaid" if balance > 0 else "overpaid" if balance < 0 else "even"
