"""The foundation's tables."""

from civi.models.alerts import Alert
from civi.models.blobs import Blob, BlobChunk
from civi.models.jobs import Job, Pace, Task
from civi.models.publishing import Credits, Split
from civi.models.recruitment import Admission, EntryLink
from civi.models.sent_forms import SentForm
from civi.models.studies import AuditEvent, Link, Member, Person, Role, Study
from civi.models.tokens import ApiToken
from civi.models.uploads import StagedFile, StagedUpload

__all__ = [
    "Admission",
    "Alert",
    "ApiToken",
    "AuditEvent",
    "Blob",
    "BlobChunk",
    "Credits",
    "EntryLink",
    "Job",
    "Link",
    "Member",
    "Pace",
    "Person",
    "Role",
    "SentForm",
    "Split",
    "StagedFile",
    "StagedUpload",
    "Study",
    "Task",
]
