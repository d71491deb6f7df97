"""What the files of results add to the foundation."""

from casework.files._layout import KIND
from casework.files._verifying import BUNDLE_KIND
from civi.bundles.verifying import BUNDLE_KINDS


def register() -> None:
    BUNDLE_KINDS[KIND] = BUNDLE_KIND
