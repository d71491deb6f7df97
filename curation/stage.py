"""What this stage adds to the foundation."""

from civi import registry
from civi.jobs import handlers
from curation.fetching import FetchPages
from curation.grid import lay_out_grid


def register() -> None:
    registry.on_study_saved.append(lay_out_grid)
    handlers.register(FetchPages)
