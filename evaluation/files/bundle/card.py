"""The data card. It is made from the bundle's other files alone, so that it can be checked against them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from civi.formatting import decimal, percent, percent_range
from civi.publishing.credits import Attribution
from civi.publishing.markdown import document, plain, table
from civi.strata import DIVISIONS, Level
from civi.text import counted
from evaluation.files.bundle import layout


def data_card(protocol: dict[str, Any], report: dict[str, Any], questions: list[dict[str, Any]]) -> str:
    study, release, has_text = protocol["study"], protocol["release"], protocol["page_text"]
    origins = Counter(question["origin"] for question in questions)
    elsewhere = sum(question["validated_elsewhere"] for question in questions)
    files = [(name, text) for name, text in layout.DESCRIPTIONS.items() if has_text or name != layout.PAGES]
    parts = [
        f"# {plain(study['name'])}, release {plain(release['name'])}",
        "**Demo data.** Its places, pages, questions and verdicts are made up." if study["demo"] else "",
        f"{counted(len(questions), 'question')} about government services, from "
        f"{counted(len({question['source_url'] for question in questions}), 'page')}, frozen on "
        f"{release['frozen_at'][:10]}. {_forms(questions)} The method is that of "
        "“CIVI: A Framework for Diagnosing Search Agent Failures in Civic Information” "
        "(Liu, Zhong, Zhang and Li, 2026).",
        f"Content hash: `{release['content_hash']}`",
        "## Questions",
        cell_table(questions),
        f"Origin: {', '.join(f'{number:,} {origin}' for origin, number in sorted(origins.items()))}. "
        f"Labelled as validated elsewhere: {elsewhere:,}.",
        "## Validation",
        _validation(report["validation"]),
        "## Results",
        f"**{counted(stale, 'question was', 'questions were')} stale when this was written:** a supporting quote had "
        "left its page, so an answer that was right by then may be scored wrong."
        if (stale := release.get("stale_questions"))
        else "",
        _people(report["human_baseline"]),
        *_runs_by_form(report, dated="stale_questions" in release),
        "The `builtin/` agents follow simple rules and are not language models."
        if any(run["built_in"] for run in report["runs"])
        else "",
        "## Files",
        "\n".join(f"- `{name}`: {text}" for name, text in files),
        "`civi verify BUNDLE` checks the hashes and works out every figure again. It needs no key and no network.",
        "## Limits",
        "The answers were those of the pages when the questions were written. They are not advice. "
        + (
            "This bundle holds page text, which stays under its publishers’ terms."
            if has_text
            else "Page text belongs to its publishers, so only short supporting quotes and hashes are here."
        ),
        *(Attribution(**protocol["credits"]).card_sections([]) if "credits" in protocol else []),
    ]
    return document(parts)


def cell_table(questions: list[dict[str, Any]]) -> str:
    counts = Counter((row["country"], Level.values.index(row["level"]), row["cofog"]) for row in questions)
    names = {(row["country"], Level.values.index(row["level"])): row.get("level_name") for row in questions}
    divisions = sorted({division for *_, division in counts})
    return table(
        ["Country", "Level", *(DIVISIONS[division] for division in divisions)],
        (
            [
                country,
                names[country, level] or Level.labels[level],
                *(counts[country, level, division] for division in divisions),
            ]
            for country, level in sorted({cell[:2] for cell in counts})
        ),
    )


def _validation(figures: dict[str, Any]) -> str:
    if not figures["n"]:
        return "No question has two verdicts in this study, so agreement is not defined."
    return (
        f"Two validators, blind to each other, judged {counted(figures['n'], 'question')}, and both accepted "
        f"{figures['accepted']:,}. Raw agreement {percent(figures['raw_agreement'])}; Cohen’s κ "
        f"{decimal(figures['kappa'], 3)}; Gwet’s AC1 {decimal(figures['ac1'], 3)}."
    )


def _people(figures: dict[str, Any] | None) -> str:
    if not figures:
        return "There is no human baseline."
    return (
        f"Human baseline: {counted(figures['participants'], 'person', 'people')} on "
        f"{counted(figures['questions'], 'question')}, mean accuracy {percent(figures['mean'])}."
    )


def _forms(questions: list[dict[str, Any]]) -> str:
    options = "eight options, of which one or more are correct"
    if not (open_ones := sum(bool(question.get("reference")) for question in questions)):
        return f"Each has {options}."
    if open_ones == len(questions):
        return "Each is open, with a reference answer."
    return f"{counted(open_ones, 'is', 'are')} open, with a reference answer; the others have {options}."


def _runs_by_form(report: dict[str, Any], *, dated: bool) -> Iterator[str]:
    if "by_form" not in report:
        yield _runs(report["runs"], dated=dated)
    for form in report.get("by_form", ()):
        runs = [run for run in report["runs"] if run["form"] == form]
        yield "### Open questions" if form == "open" else "### Multiple-choice questions"
        yield _runs(runs, dated=dated)


def _judge(run: dict[str, Any]) -> str:
    if not (agreed := run["judge_agreement"])["n"]:
        return f"{run['judge']}, not audited"
    return f"{run['judge']}, agrees with people on {percent(agreed['raw_agreement'])} of {agreed['n']:,}"


def _runs(runs: list[dict[str, Any]], *, dated: bool) -> str:
    rows = [
        [
            *(run["name"], run["condition"], f"{run['scored']:,}", f"{run['unscored']:,}"),
            percent(run["accuracy"]) + " (over 2% of replies unread)" * ("unread" in run.get("warnings", ())),
            percent_range(run["accuracy_ci"]),
            *([run["started_at"][:10]] if dated else []),
            *([_judge(run)] if run.get("judge") else []),
        ]
        for run in runs
    ]
    header = ["Run", "Condition", "Scored", "Unscored", "Accuracy", "95% interval", *["Started"] * dated]
    header += ["Judge"] * any(run.get("judge") for run in runs)
    return table(header, rows) if rows else "No model has been run."
