"""What a run of cases fixes about how they are worked."""

from dataclasses import dataclass

from civi.errors import Refused

MEMORY_LABELS = {"none": "None", "tsm": "TSM"} | {
    f"tsm-no-{operation}": f"TSM without {operation}" for operation in ("write", "resolve", "retrieve")
}
EFFORTS = ("high", "medium", "low", "default")
_RANGES = {
    "minutes": ("The time to work, in minutes,", 0.01, 24 * 60),
    "grading_seconds": ("The time to grade, in seconds,", 0.1, 3600),
    "max_steps": ("The number of model calls", 1, 10_000),
    "max_tokens": ("The number of output tokens per call", 1, 1_000_000),
}


@dataclass(frozen=True)
class RunSettings:
    """The settings of a run on cases. Plain values only: `asdict(settings)` is stored with the run."""

    minutes: float = 60.0
    grading_seconds: float = 300.0
    reasoning_effort: str = "high"
    """Sent where the model has it. "default" sends none."""
    max_steps: int = 300
    max_tokens: int = 32_000

    def __post_init__(self) -> None:
        for name, (label, least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                raise Refused(f"{label} must be from {least:,} to {most:,}.")
        if self.reasoning_effort not in EFFORTS:
            raise Refused(f"The reasoning effort must be one of: {', '.join(EFFORTS)}.")
        # 60 and 60.0 must make the same run.
        for name in ("minutes", "grading_seconds"):
            object.__setattr__(self, name, float(getattr(self, name)))

    @property
    def notes(self) -> list[str]:
        """How they differ from the defaults."""
        notes = {
            "minutes": f"{self.minutes:g} minutes",
            "grading_seconds": f"{self.grading_seconds:g} s to grade",
            "reasoning_effort": f"{self.reasoning_effort} reasoning effort",
            "max_steps": f"{self.max_steps:,} steps",
            "max_tokens": f"{self.max_tokens:,} output tokens",
        }
        return [note for name, note in notes.items() if getattr(self, name) != getattr(RunSettings, name)]
