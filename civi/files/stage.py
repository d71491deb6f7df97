"""What import and export add to a study's pages and to the workers' schedule."""

from civi import registry
from civi.files._upload_job import ProcessUpload
from civi.files.uploads import discard_old_uploads
from civi.jobs import handlers


def register() -> None:
    registry.sections.append(registry.Section(910, "Study", "Import and export", "files:home", benchmark=""))
    handlers.register(ProcessUpload)
    registry.on_tick.append(discard_old_uploads)
