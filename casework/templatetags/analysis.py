"""What a replay shows of an attempt at an analysis task."""

import json
from typing import Any

from django import template

from casework.analysis.evidence import Scope
from casework.analysis.results.failures import KINDS, OTHERS, failure_kind
from casework.grading.grades import results_of
from casework.models import Key
from casework.results.figures import in_words
from casework.results.replay import Frame, Replay

register = template.Library()


@register.inclusion_tag("casework/analysis/_tool_table.html")
def tool_table(frame: Frame) -> dict[str, Any]:
    reply = json.loads(frame.output)
    parts = reply["provenance"] | {"periods": [" to ".join(period) for period in reply["provenance"]["periods"]]}
    provenance = [
        (name.capitalize(), own if isinstance(own, str) else ", ".join(own)) for name, own in parts.items() if own
    ]
    return {"reply": reply, "provenance": provenance}


@register.inclusion_tag("casework/analysis/_memory.html")
def memory_after(frame: Frame) -> dict[str, Any]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in frame.notes["memory"].splitlines()[1:]:
        if line.startswith("- "):
            sections[-1][1].append(line[2:])
        else:
            sections.append((line, []))
    return {"sections": sections}


@register.inclusion_tag("casework/analysis/_figures.html")
def traced_figures(replay: Replay, frame: Frame, live: bool) -> dict[str, Any]:
    traced, grade = frame.notes.get("figures"), replay.grade
    rows = [one | {"scope": one["support"] and str(Scope.from_json(one["support"]["scope"]))} for one in traced or ()]
    context: dict[str, Any] = {"figures": rows, "supported": sum(bool(row["support"]) for row in rows), "live": live}
    if grade and grade.status in ("failed", "incomplete"):
        facts = Key.objects.filter(case=replay.case).values_list("facts", flat=True).first() or {}
        kind = failure_kind(results_of(grade), facts.get("constraints", {}), traced)
        context |= {"failure": in_words(kind), "meaning": (KINDS | OTHERS)[kind]}
    return context
