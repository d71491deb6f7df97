"""Adding the library's cases to a study, at once or as a job."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from django.db import transaction

from casework.office.library.building import Variant, choose_variants, family_names
from casework.packet_format.packet import Packet
from casework.packets.storing import Added, add_packets
from civi.errors import Refused
from civi.jobs.attempt import Attempt
from civi.jobs.control import start_job
from civi.jobs.handlers import Handler
from civi.models import Job, Member, Study, Task
from civi.text import counted


@transaction.atomic
def add_library_cases(*, study: Study, packets: Iterable[Packet], by: Member | None) -> list[Added]:
    """Store the library's cases.

    They are labelled as not reviewed here. A case that the study has is left alone: it may have been repaired.
    """
    built = list(packets)
    Study.lock(study.pk)
    held = set(study.cases.values_list("code", flat=True))
    new = [packet for packet in built if packet.code not in held]
    return add_packets(study=study, packets=new, by=by, validated=True) if new else []


class LibraryHandler(Handler[list[Packet]]):
    """A task builds a pair of twins. Its part is the family's place in the options, and its item the pair's number."""

    kind = "case-library"

    def machine_limit(self) -> int:
        return 1  # Rendering holds the interpreter's lock, and reportlab is not thread-safe.

    def prepare(self, tasks: list[Task]) -> list[Callable[[Attempt], list[Packet]]]:
        return [partial(self._build, task.part, task.item) for task in tasks]

    def _build(self, part: int, pair: int, attempt: Attempt) -> list[Packet]:
        options = self.job.options
        numbers = range(options["variants"])[2 * pair : 2 * pair + 2]
        return [Variant(options["families"][part], options["seed"], number).packet() for number in numbers]

    def save(self, finished: list[tuple[Task, list[Packet]]]) -> None:
        packets = [packet for _, built in finished for packet in built]
        add_library_cases(study=self.job.study, packets=packets, by=self.job.created_by)

    @classmethod
    def results_url(cls, job: Job) -> str:
        return job.study.url("cases:list")


def start_library(*, study: Study, families: Sequence[str], variants: int, seed: str, by: Member | None) -> Job:
    names = list(families or family_names())
    chosen = choose_variants(names, variants, seed)
    if {variant.code for variant in chosen} <= set(study.cases.values_list("code", flat=True)):
        raise Refused("The study already has all of these cases. For new ones, change the seed.")
    return start_job(
        study=study,
        kind=LibraryHandler.kind,
        label=f"Build {counted(len(chosen), 'library case')}, two at a time",
        work=sorted({(names.index(variant.family), variant.number // 2) for variant in chosen}),
        by=by,
        options={"families": names, "variants": variants, "seed": seed},
        concurrency=1,
    )
