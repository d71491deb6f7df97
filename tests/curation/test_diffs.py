from django.template.loader import render_to_string
from hypothesis import given, settings
from hypothesis import strategies as st

from curation import diffs
from curation.diffs import compare


def test_a_changed_fee_is_marked_within_its_line_and_the_rest_is_folded():
    lines = [f"Step {number}" for number in range(20)]
    old, new = ("\n".join([*lines, f"The permit costs {fee} a year.", "End"]) for fee in ("$50", "$65"))
    diff = compare(old, new)
    assert [row.kind for row in diff.rows] == ["skipped", "same", "same", "changed", "same"]
    assert diff.rows[0].skipped == 18
    assert diff.rows[3].parts == [
        ("same", "The permit costs"),
        ("removed", " $50"),
        ("added", " $65"),
        ("same", " a year."),
    ]
    assert (diff.changed, diff.added, diff.removed) == (1, 0, 0)


def test_unrelated_lines_are_removed_and_added_whole():
    diff = compare("Fees\nPay by cheque only\nEnd", "Fees\nOffices close at noon\nBring a passport\nEnd")
    assert [row.kind for row in diff.rows] == ["same", "removed", "added", "added", "same"]


texts = st.lists(st.text("ab \t", max_size=6), min_size=1, max_size=12).map("\n".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(texts, texts)
def test_both_texts_can_be_read_back_from_the_diff(old, new):
    rows = compare(old, new).rows
    for text, other_side in ((old, "added"), (new, "removed")):
        lines, shown = text.split("\n"), []
        for row in rows:
            if row.kind == "skipped":
                shown += lines[len(shown) : len(shown) + row.skipped]
            elif row.kind != other_side:
                shown.append("".join(piece for kind, piece in row.parts if kind != other_side))
        assert shown == lines


def test_a_long_diff_is_counted_whole_and_shown_in_part():
    old = [f"Line {number} costs $1" for number in range(6000)]
    new = [line.replace("$1", "$2") if number % 2 else line for number, line in enumerate(old)]
    diff = compare("\n".join(old), "\n".join(new))
    assert (diff.changed, len(diff.rows), diff.rows_left_out) == (3000, diffs.MAX_ROWS, 4000)


def test_markup_in_a_page_stays_text():
    html = render_to_string("curation/_diff.html", {"diff": compare("Fees", "Fees\n<script>x</script>")})
    assert "<ins>&lt;script&gt;" in html
