"""The rule-based agent, through the real harness and sandbox."""

from dataclasses import replace

import pytest

from casework.models import Step
from casework.office.library.building import build_library
from casework.packets.storing import add_packets

pytestmark = pytest.mark.usefixtures("bubblewrap")


@pytest.fixture
def run(civi, study):
    def run_on(packets):
        add_packets(study=study, packets=packets, by=None, validated=True)
        civi("cases", "release", "v1")
        return civi("cases", "run", "--model", "builtin/interest-examiner")

    return run_on


def test_it_follows_the_records_and_hands_in_nothing_for_another_family(run):
    first, twin = build_library(["late-payment"], 2)
    with_the_twins_records = replace(first, code="swapped", files=twin.files)
    output = run([first, with_the_twins_records, *build_library(["funds-control"], 1)])
    assert "1 passed, 1 failed, 1 incomplete" in output
    assert Step.objects.filter(attempt__case__code=first.code).count() > 15


@pytest.mark.integration
def test_it_agrees_with_the_key_in_every_situation(run):
    assert "24 passed, 0 failed" in run(build_library(["late-payment"], 24, "sweep"))
