"""Reading a case's schema and checks, and applying them to a submission. Nothing here uses Django."""

from casework.checks._assessing import Assessment, Checker, Files, Result, assess, checks_hash
from casework.checks._auditing import Audit, Finding, audit
from casework.checks._definitions import Check, read_checks
from casework.checks._documents import LARGEST_FILE, Unreadable
from casework.checks._format import format_errors
from casework.checks._office import OfficeChecker
from casework.checks._runtime import GRADING_SECONDS, CheckerBroke, Runtime
from casework.checks._samples import first_value_submission
from casework.checks._schemas import read_schema

__all__ = [
    "GRADING_SECONDS",
    "LARGEST_FILE",
    "Assessment",
    "Audit",
    "Check",
    "Checker",
    "CheckerBroke",
    "Files",
    "Finding",
    "OfficeChecker",
    "Result",
    "Runtime",
    "Unreadable",
    "assess",
    "audit",
    "checks_hash",
    "first_value_submission",
    "format_errors",
    "read_checks",
    "read_schema",
]
