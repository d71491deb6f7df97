"""Verifying a bundle, with the counts that 0.1's result always had."""

from pathlib import Path

from civi.bundles import verifying
from evaluation.files.bundle.verifying import Verification


def verify_bundle(path: Path) -> Verification:
    return Verification(**vars(verifying.verify_bundle(path)))
