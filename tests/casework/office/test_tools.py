import base64
import io

import pytest
from PIL import Image

from casework.office._editing import EditError, edited


def test_each_command_has_a_new_shell_without_input_and_files_persist(office):
    assert office.bash("cd records; X=1; echo out; echo err >&2; echo kept > a; cat") == "out\nerr"
    assert office.bash('pwd; echo "[$X]"; cat records/a; exit 3') == (
        "/office\n[]\nkept\n\nError: the command exited with code 3."
    )
    assert office.bash("true") == "(no output)"


def test_output_that_is_not_text_is_replaced(office):
    assert office.bash(r"printf 'a\xffb\0c'; touch $'name\xff'") == "a\ufffdbc"
    assert list(office.changes) == ["name?"]


@pytest.mark.parametrize(("command", "first", "lines"), [("seq 5000", "3001", 2000), ("seq -f %099g 600", "89", 512)])
def test_bash_keeps_the_tail_and_names_a_file_with_everything(office, command, first, lines):
    tail, note = office.bash(command).split("\n\n")
    assert (tail.split()[0].lstrip("0"), len(tail.split())) == (first, lines)
    assert office.bash(f"{command} | cmp - {note.split()[-1].removesuffix('.]')}") == "(no output)"


def test_read_keeps_the_head_in_whole_lines_and_says_where_to_go_on(office):
    office.bash("seq 5000 > short; seq -f %099g 600 > long; head -c 60000 /dev/zero | tr '\\0' x > one; touch empty")
    assert office.call("read", path="short").endswith("\n2000\n\n[Lines 1 to 2000 of 5000. Read on with offset=2001.]")
    assert office.call("read", path="long").endswith("0512\n\n[Lines 1 to 512 of 600. Read on with offset=513.]")
    assert office.call("read", path="/office/short", offset=4999, limit=None) == "4999\n5000"
    assert office.call("read", path="short", offset=7, limit=1).startswith("7\n\n[Lines 7 to 7 ")
    assert office.call("read", path="short", offset=5001) == "Error: the file has only 5,000 lines."
    assert office.call("read", path="one") == "Line 1 is longer than 50 kB. Read it in parts with bash."
    assert office.call("read", path="empty") == "(empty file)"
    assert office.call("read", path="absent") == "Error: No such file or directory."
    assert office.call("read", path="records") == "Error: It is not a regular file."


def test_read_attaches_an_image_shrunk_and_converts_no_document(open_office):
    Image.new("RGB", (3000, 1500), "red").save(scan := io.BytesIO(), "jpeg")
    office = open_office({"scan.jpg": scan.getvalue(), "broken.png": b"\x89PNG no", "a.pdf": b"%PDF-1.7\n"})
    (url,) = office.result("read", path="scan.jpg").images
    assert Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size == (2000, 1000)
    assert office.call("read", path="broken.png") == "Error: the image cannot be read."
    assert "pdfplumber" in office.call("read", path="a.pdf")


def test_write_makes_folders_and_edit_keeps_the_rest_of_a_file(open_office):
    office = open_office({"a.txt": b"\xef\xbb\xbfone \r\ntwo\xff\r\nthree\r\n"})
    office.call("write", path="x/y/z.txt", content="é")
    assert office.content("x/y/z.txt") == "é".encode()
    office.call("edit", path="a.txt", edits=[{"oldText": "three\n", "newText": "3\n4\n"}])
    assert office.content("a.txt") == b"\xef\xbb\xbfone \r\ntwo\xff\r\n3\r\n4\r\n"


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("bash", {}, "Error in the arguments: 'command' is a required property."),
        ("bash", {"command": "ls", "timeout": "soon"}, "Error in timeout: 'soon' is not of type 'number'."),
        ("bash", {"command": "x" * 200_000}, "Error: Argument list too long."),
        ("read", {"path": "a", "offset": 0}, "Error in offset: 0 is less than the minimum of 1."),
        ("write", {"path": "records/note.txt/a", "content": ""}, "Error: File exists."),
        ("edit", {"path": "a", "edits": [{"oldText": "a"}]}, "Error in edits/0: 'newText' is a required property."),
    ],
)
def test_a_wrong_call_gets_an_error_back(office, tool, arguments, said):
    assert office.call(tool, **arguments) == said


def test_only_what_changed_is_recorded_and_a_new_office_has_the_files_as_they_were(open_office):
    office = open_office({"keep.txt": b"same", "old.txt": b"old", "count": b"0\n"})
    office.bash("cat keep.txt; touch keep.txt")
    assert office.changes == {}
    for number in (1, 2):
        office.bash(f"echo {number} > count")
        assert (list(office.changes), office.content("count")) == (["count"], b"%d\n" % number)
    office.bash(
        "rm old.txt; mkdir -p a/b; ln -s keep.txt l; echo 'echo ran' > /tmp/s; chmod +x /tmp/s; chmod 0 count a"
    )
    assert set(office.changes) == {"old.txt", "a", "a/b", "l", "/tmp/s", "count"}
    again = open_office(office.files, contents=office.contents)
    assert again.bash("echo * a/*; cat l count; /tmp/s") == "a count keep.txt l outbox a/b\nsame2\nran"


@pytest.mark.parametrize(
    ("text", "edits", "result"),
    [
        ("a b c", [("c", "a"), ("a", "c")], "c b a"),
        ("“x” — y  \nz ‘kept’", [('"x" - y\nz', "new")], "new ‘kept’"),
        ("ﬁle\u00a0one, café", [("file one", "x"), ("cafe\u0301", "y")], "x, y"),
    ],
)
def test_edits_match_the_original_exactly_or_loosely(text, edits, result):
    assert edited(text, edits) == result


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ([("", "x")], "is empty"),
        ([("absent", "x")], "is not in the file"),
        ([("it's", "x")], "is there 2 times"),
        ([("one two", "x"), ("two three", "y")], "overlap"),
        ([("one", "one")], "change nothing"),
    ],
)
def test_edits_that_are_refused(edits, said):
    with pytest.raises(EditError, match=said):
        edited("one two three it's it’s", edits)
