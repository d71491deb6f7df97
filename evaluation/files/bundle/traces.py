"""Traces without their publishers' text, and what a trace says that its answer must be."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evaluation import arise
from evaluation.agent import prompts
from evaluation.agent.judge import Graded, read_grade
from evaluation.reading import read_selection
from evaluation.reading.citations import cited_urls
from evaluation.scoring import deciding_letters, is_correct

Json = dict[str, Any]


class Rules(NamedTuple):
    """The functions that make an answer's stored fields from its trace. The defaults are today's."""

    read_selection: Callable[[str, Sequence[str], str], str | None] = read_selection
    cited_urls: Callable[[str, Iterable[str]], list[str]] = cited_urls
    includes_page: Callable[[Iterable[str], Iterable[str]], bool] = arise.includes_page
    evidence_shown: Callable[[Sequence[str], Iterable[str]], bool | None] = arise.evidence_shown


_TODAY = Rules()


def without_page_text(trace: Json) -> Json:
    """Pages are in search results, in the tool's replies, and in the first message of RAG and injection."""
    for search in trace.get("searches", []):
        for result in search["results"]:
            result["excerpt"] = _stand_in(result["excerpt"])
    for message in trace.get("messages", []):
        if message["role"] != "assistant":
            message["content"] = prompts.with_page_texts(message["content"], _stand_in)
    return trace


def _stand_in(text: str) -> str:
    return f"[left out: {len(text)} characters, sha256 {hashlib.sha256(text.encode()).hexdigest()}]"


def reread(answer: Json, trace: Json, question: Json, run: Json, rules: Rules = _TODAY) -> Json:
    """An answer's fields, worked out again. A reading that was made after its trace can only be taken as given."""
    reply, found = trace["reply"], {"reply": trace["reply"], "retrieved": trace["retrieved"]}
    if "messages" in trace:
        found["searched"] = trace["setup"]["condition"] == "agentic" and bool(trace["searches"])
        if trace["setup"].get("self_reported"):
            found["searched"] = True if trace["retrieved"] else trace["searched"]
        found["cited"] = rules.cited_urls(reply, trace["annotations"])
        found["cut_off"] = trace["calls"][-1]["finish_reason"] == "length"
    else:  # An imported answer has only what its file said.
        found |= {"searched": trace["searched"], "cited": trace["cited"], "cut_off": trace["cut_off"]}
    if question.get("reference"):
        return found | _regraded(trace, run)
    read = rules.read_selection(reply, question["options"], question["question"])
    extractor, corrected = (_joined(answer[name]) for name in ("extractor_letters", "corrected_letters"))
    if "messages" in trace and not (run["extractor"] or run["imported"]):
        extractor = None
    elif (extraction := trace.get("extraction")) and extraction["model"] == run["extractor"]:
        extractor = extraction["letters"]
    letters = deciding_letters(rules=read, extractor=extractor, corrected=corrected)
    return found | {
        "rule_letters": None if read is None else list(read),
        "extractor_letters": None if extractor is None else list(extractor),
        "letters": None if letters is None else list(letters),
        "correct": is_correct(letters, "".join(question["answer"])),
    }


def grades_in(trace: Json) -> dict[str, Graded]:
    """A trace's grades by judge, read again from what each wrote.

    An imported grade, or an empty reply's, has only itself.
    """
    return {
        one["model"]: (read_grade(one["output"]) or Graded("unreadable"))
        if one["prompt_version"] and trace["reply"].strip()
        else Graded(one["grade"] if not one["prompt_version"] else "declined", one["wrong_claim"], one["reason"])
        for one in trace.get("judgements", [])
    }


def _regraded(trace: Json, run: Json) -> Json:
    graded = grades_in(trace)[run["judge"]]
    return dict.fromkeys(["rule_letters", "extractor_letters", "letters"]) | {
        "grade": graded.grade,
        "wrong_claim": graded.wrong_claim or None,
        "judge_reason": graded.reason or None,
        "correct": graded.grade == "right",
    }


def _joined(letters: list[str] | None) -> str | None:
    return None if letters is None else "".join(letters)


def rediagnose(failure: Json, trace: Json, question: Json, *, has_page_text: bool, rules: Rules = _TODAY) -> Json:
    gold = list(filter(None, [question["source_url"], question["snapshot"]["final_url"]]))
    found: Json = {
        "gold_retrieved": rules.includes_page(failure["retrieved"], gold)
        if failure["retrieved"] is not None
        else arise.retrieved_page(gold, searched=failure["searched"], retrieved=None, cited=failure["cited"]),
        "gold_cited": rules.includes_page(failure["cited"], gold),
    }
    if has_page_text and (excerpts := arise.shown_excerpts(trace)) is not None:
        found["evidence_shown"] = rules.evidence_shown(question["quotes"], excerpts)
    return found


def contradictions(trace: Json, question: Json, run: Json, rules: Rules = _TODAY) -> Iterator[str]:
    """Where a trace disagrees with itself, its question or its run."""
    if "messages" not in trace:
        if not run["imported"]:
            yield "its trace has no messages"
        return
    first, *_, last = (message for message in trace["messages"] if message["role"] != "system")
    asked = (question["jurisdiction"], question["question"], prompts.lettered(question["options"] or ()))
    if not all(part in first["content"] for part in asked):
        yield "the model was put another question than the one in the release"
    if isinstance(last["content"], str) and last["content"].strip() != trace["reply"].strip():
        yield "its reply is not the last message of its trace"
    shown = {result["url"] for search in trace["searches"] for result in search["results"]}
    if not trace["setup"].get("self_reported") and (
        not shown.issuperset(trace["retrieved"])
        or not all(rules.includes_page([url], trace["retrieved"]) for url in shown.difference(trace["retrieved"]))
    ):
        yield "its retrieved pages are not those that its searches returned"
    # An imported run's failures may have been put to its model under the provider's name for it.
    if not run["imported"] and run["model"].partition("@")[0] != trace["setup"]["model"].partition("@")[0]:
        yield f"its trace is of the model {trace['setup']['model']}"
