"""Planted outcomes come back exactly, in the report and in the exhibits."""

import json
from html import unescape
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext
from statsmodels.stats.proportion import proportion_confint

from casework.results import catalogue
from casework.results.actions import add_scope
from casework.results.attempts import list_attempts
from casework.results.figures import Outcome, pass_interval
from casework.results.selection import select
from tests.casework.factories import make_packet, release_cases
from tests.casework.results.planted import plant, release_of
from tests.factories import client_for


@pytest.fixture
def release(study):
    return release_of(study, "aabbccdd")


def table(slug, release):
    exhibit = catalogue.exhibit(slug, select(release))
    return exhibit, {row[0].text: dict(zip(exhibit.columns, row, strict=True)) for row in exhibit.rows}


def listed(release, entry):
    return [one for _, one in list_attempts(select(release), QueryDict(urlsplit(entry.url).query)).rows]


def test_each_status_is_in_or_out_of_the_denominator(civi, release):
    plant(release, "vendor/a", "PPPFIAU-")
    report = json.loads(civi("cases", "report", "--format", "json"))
    run = report["runs"][0]
    assert (report["cases"], run["model"], run["kind"], run["memory"]) == (8, "vendor/a", "office", "none")
    assert [run[name] for name in ("passed", "failed", "incomplete", "awaiting_review", "unscored")] == [3, 1, 1, 1, 2]
    assert (run["pass_rate"], run["pass_rate_range"], run["mean_score"]) == (3 / 5, [3 / 6, 4 / 6], 3.5 / 5)
    assert (run["cost"], run["seconds"], run["tool_calls"], run["checks_passed"]) == (3.5, 210, 28, 0.7)
    assert run["results"]["case-03"] == {
        "status": "failed",
        "score": 0.5,
        "checks": {"decision": True, "amount": False},
    }
    assert "50.0–66.7 once reviewed" in civi("cases", "report")
    assert "not a fit" in civi("cases", "report", "--format", "html")


def test_the_latest_grade_counts(release):
    grade = plant(release, "a", "F-------").attempts.get().submission.grades.get()
    grade.submission.grades.create(status="passed", score=1)
    assert table("leaderboard", release)[1]["a"]["Pass rate"].value == 1


def outcomes(families, statuses):
    status = {"P": "passed", "F": "failed"}
    return [Outcome(str(at), family, status[statuses[at]]) for at, family in enumerate(families)]


def test_intervals_do_not_collapse_at_the_ends_or_with_repeats():
    families = "abcdefgh" * 5
    low, _ = proportion_confint(8, 8, method="wilson")
    assert pass_interval(outcomes(families, "P" * 40)).low < low
    assert pass_interval(outcomes(families, "F" * 40)).high > 1 - low
    assert pass_interval(outcomes("aaaa", "PFPF")) is None
    evenly = outcomes(families, "P" * 16 + "F" * 24)
    assert pass_interval(evenly * 5) == pytest.approx(pass_interval(evenly))
    assert pass_interval(outcomes(families, "PPPFFFFF" * 5)).high > pass_interval(evenly).high + 0.1


def test_ties_share_a_rank_and_floors_trials_and_hidden_runs_have_none(release):
    for model, statuses in {"a": "PPPPFFFF", "b": "FFFFPPPP", "c": "PFFFFFFF", "trial": "P-------"}.items():
        plant(release, model, statuses)
    plant(release, "builtin/solver", "PPPPPPPP")
    plant(release, "mistake", "PPPPPPPP", hidden=True)
    exhibit, rows = table("leaderboard", release)
    ranks = [(name, row["Rank"].value) for name, row in rows.items()]
    assert ranks == [("a", 1), ("b", 1), ("c", 3), ("trial", None), ("builtin/solver", None)]
    assert exhibit.finding == "a and b share the highest pass rate, 50.0%."
    assert exhibit.totals[0][2].value == 9 / 24
    assert "1 run is hidden" in exhibit.basis


def test_only_repeats_are_pooled_and_they_say_so(release):
    plant(release, "a", "PPPPFFFF")
    plant(release, "a", "PPFFPFFU", repeat=2)
    plant(release, "a", "FFFFFFFF", settings={"minutes": 5})
    plant(release, "a", "FFFFFFFF", imported=True)
    rows = table("leaderboard", release)[1]
    assert list(rows) == ["a", "a (5 minutes)", "a (imported)"]
    assert (rows["a"]["Model"].note, rows["a"]["Pass rate"].value) == ("2 repeats pooled", 7 / 15)
    row = table("repeats", release)[1]["a"]
    assert [row[name].value for name in ("Cases", "Passed in all K", "Passed in any")] == [7, 2 / 7, 5 / 7]
    assert {one.code for one in listed(release, row["Passed in all K"])} == {"case-00", "case-01"}


def test_kinds_are_never_pooled(civi, study):
    analysis = make_packet("b", kind="analysis", checks=None)
    release = release_cases(study, [make_packet("a"), analysis])
    release.runs.create(model="m", kind="analysis", fingerprint="f")
    assert list(select(release).cases) == ["b"]
    assert list(json.loads(civi("cases", "report", "--format", "json"))["runs"][0]["results"]) == ["b"]


def test_pairs_checks_and_counts_link_to_exactly_their_attempts(release):
    plant(release, "a", "PPPPPFAP")
    plant(release, "b", "PFFIFPPU")
    pair = table("comparisons", release)[1]["a against b"]
    assert [pair[name].value for name in ("Common cases", "First", "Second")] == [6, 5 / 6, 2 / 6]
    assert pair["Difference (points)"].value == 0.5
    assert [len(listed(release, pair[f"{side} did better"])) for side in ("First", "Second")] == [4 * 2, 1 * 2]
    for row in table("leaderboard", release)[1].values():
        assert len(listed(release, row["Pass rate"])) == row["Pass rate"].n
        assert len(listed(release, row["Passed"])) == row["Passed"].value
    exhibit = table("checks", release)[0]
    assert (exhibit.rows[0][0].text, exhibit.rows[0][0].note, exhibit.rows[0][3].value) == ("amount", "b", 0)
    assert [one.code for one in listed(release, exhibit.rows[0][3])] == ["case-02", "case-03"]
    row = table("compounding", release)[1]["b"]
    assert row["pⁿ (an illustration)"].value == pytest.approx((9 / 14) ** 2)
    assert table("cases", release)[1]["case-06"]["a"].text == "Awaiting review"


def test_a_scope_limits_the_report_and_an_unknown_one_is_refused(civi, study, release):
    plant(release, "a", "PPFFFFFF")
    add_scope(study=study, name="Public", tags=["public"], by=None)
    report = json.loads(civi("cases", "report", "--format", "json", "--scope", "Public"))
    assert (report["cases"], report["runs"][0]["pass_rate"], report["runs"][0]["pass_rate_ci"]) == (2, 1, None)
    assert [row["a"].value for row in table("scopes", release)[1].values()] == [0.25, 1]
    with pytest.raises(CommandError, match="The scopes are “Public”"):
        civi("cases", "report", "--scope", "Other")


def test_every_exhibit_downloads_whatever_the_runs_hold(release, lead):
    client, url = client_for(lead), release.study.url("case-results:download")
    for repeat, (model, statuses) in enumerate([("a", "-" * 8), ("builtin/b", "I" * 8), ("a", "PFAAAAAA")], 1):
        plant(release, model, statuses, repeat=repeat)
        for slug in catalogue.EXHIBITS:
            for format in ("csv", "tex", "svg"):
                assert client.get(url, {"exhibit": slug, "format": format}).status_code in (200, 409)
    assert "Pass rate, if open reviews pass" in unescape(client.get(url).text)


def test_queries_do_not_grow_with_runs(release, lead):
    client = client_for(lead)
    names = [topic.name for topic in catalogue.TOPICS if "office" in topic.kinds] + ["attempts", "report"]

    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert {client.get(release.study.url(f"case-results:{name}")).status_code for name in names} == {200}
        return len(captured)

    plant(release, "a", "PF------")
    before = queries()
    for repeat, model in enumerate("abc", 2):
        plant(release, model, "PFPFIAUP", repeat=repeat)
    assert queries() == before
