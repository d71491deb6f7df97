"""The laws of TSM."""

from hypothesis import given
from hypothesis import strategies as st

from casework.analysis.evidence import ALL, Assertion, Scope, Source
from casework.analysis.memory import (
    MEMORIES,
    MOST_CHARACTERS,
    MOST_ENTRIES,
    Memory,
    Part,
    parts_of,
    resolve,
    retrieve,
    write,
)
from tests.casework.analysis.test_tools import DAILY, TOTAL, open_tools, where

JANUARY, MAY = ("2024-01-01", "2024-01-31"), ("2024-05-01", "2024-05-31")
PARTS = [Part("places", "1"), Part("periods", JANUARY), Part("services", "streets")]
scopes = st.builds(
    Scope,
    st.sampled_from([(), ALL, ("1",), ("2",), ("1", "2")]),
    st.sampled_from([(), (JANUARY,), (MAY,)]),
    st.sampled_from([("streets",), ("lighting",)]),
    st.sampled_from([(), ("requests > 1",), ("x" * 900,)]),
)
assertions = st.builds(
    Assertion,
    st.sampled_from(["sum(requests)", "rate"]),
    st.sampled_from([None, 0, 1, 1.0, 2.5, "1", "a\n- b"]),
    scopes,
    st.builds(Source, st.integers(2, 5), st.sampled_from(["t1", "t2"]), st.just(("a.csv:b",))),
)
writes = st.lists(assertions, max_size=60)


@given(writes, st.randoms())
def test_neither_the_order_of_writes_nor_writing_again_changes_anything(written, random):
    shuffled = random.sample(written * 2, 2 * len(written))
    assert resolve(shuffled) == resolve(written)
    assert retrieve(resolve(shuffled), PARTS) == retrieve(resolve(written), PARTS)


@given(writes)
def test_different_scopes_never_merge_and_no_value_or_source_is_lost(written):
    entries = resolve(written)
    assert len(entries) == len({(one.key, one.scope) for one in written})
    held = {
        Assertion(entry.key, value, entry.scope, source)
        for entry in entries
        for value, sources in entry.values.items()
        for source in sources
    }
    assert held == set(written)


@given(writes)
def test_the_view_is_bounded_and_starts_with_what_is_not_covered(written):
    view = retrieve(resolve(written), PARTS)
    lines = view.splitlines()
    assert len(view) <= MOST_CHARACTERS and sum(line.startswith("- ") for line in lines) <= MOST_ENTRIES
    known = [one.scope for one in written if one.value is not None]
    lacking = [part for part in PARTS if not any(part.value in getattr(scope, part.dimension) for scope in known)]
    headings = [line for line in lines[1:] if not line.startswith("- ")]
    assert headings[: len(lacking)] == [f"Not yet covered, {part}" for part in lacking]
    assert view.count("Not yet covered") == len(lacking)


def views(memory):
    """After the same sum twice, and two rates under one name."""
    tools, kept = open_tools(), Memory(PARTS, MEMORIES[memory])
    total = {"table": DAILY, "where": where(("unit", "=", "1"), ("family", "=", "streets")), "aggregates": TOTAL}
    calls = [("group_rows", total)] * 2 + [
        ("calculate", {"expression": f"t1.total / {n}", "name": "rate"}) for n in (2, 4)
    ]
    for step, call in enumerate(calls, 2):
        result = tools.call(*call).result
        assert write(result, step) == write(result, step) != []
        kept.add(result, step)
    return kept.view().splitlines()[1:]


def test_a_conflict_stays_visible_and_each_operation_can_be_switched_off():
    scope, field = "[unit 1; 2024-01-01 to 2024-02-01; streets]", f"{DAILY}:requests"
    conflict = f"- CONFLICT rate {scope} = 1.75 (step 5, t4, {field}) versus 3.5 (step 4, t3, {field})"
    merged = f"- sum(requests) {scope} = 7 (step 3, t2, {field}, and 1 earlier)"
    headings = ["Not yet covered, period: 2024-01-01 to 2024-01-31", "Covered, place: unit 1; service: streets"]
    assert views("tsm") == [headings[0], conflict, merged, headings[1]]
    assert views("tsm-no-retrieve") == [conflict, merged]
    unresolved = "\n".join(views("tsm-no-resolve"))
    assert (unresolved.count("- rate"), unresolved.count("- sum"), "CONFLICT" in unresolved) == (2, 2, False)
    unwritten = "\n".join(views("tsm-no-write"))
    assert (unwritten.count("Not yet covered"), unwritten.count("- result of step"), scope in unwritten) == (
        3,
        4,
        False,
    )


def test_a_long_column_shows_its_first_rows_and_leaves_room_for_other_results():
    long = [Assertion("n", row, Scope((f"u{50 - row}",)), Source(3, "t2", (), row)) for row in range(40)]
    view = retrieve(resolve([*long, Assertion("total", 9, Scope(), Source(2, "t1", ()))]), [])
    assert [line.split()[-4] for line in view.splitlines() if line.startswith("- ")] == [*"0123459"]


def test_the_parts_come_from_the_public_scope():
    def places(place):
        units = {"1": "Hill and Dale", "2": "2", "Bay": "Bay"}
        return [part.value for part in parts_of({"place": place}, city="Bay", unit_kind="ward", units=units)]

    assert places("Hill and Dale (ward 1) and ward 2, Bay") == ["1", "2"]
    assert (places("Bay"), places("Bay, Bay"), places("Nowhere, Bay")) == ([*ALL], ["Bay"], ["Nowhere"])
    asked = {"period": "{} to {} and {} to {}".format(*JANUARY, *MAY), "service": "potholes"}
    assert [part.value for part in parts_of(asked, city="Bay", unit_kind="ward", units={})][1:] == [
        JANUARY,
        MAY,
        "potholes",
    ]
