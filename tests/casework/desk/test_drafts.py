import io
import json
import re
import time
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from casework.baseline.assigning import draft_of
from casework.desk import drafts
from casework.models import Draft, Submission
from civi.errors import Refused
from civi.models import Blob
from tests import factories
from tests.casework.desk.office import ANSWER, HOSTILE, SCHEMA, office_packet, open_baseline


class Visitor:
    def __init__(self, participant, token):
        self.client, self.draft = Client(HTTP_ACCEPT="application/json"), draft_of(participant, 1)
        self.url = self.client.post("/take-part/cases/", {"link": token}).url + "1/"

    def get(self, **query):
        return self.client.get(self.url, query)

    def post(self, **fields):
        return self.client.post(f"{self.url}?draft={self.draft.pk}", fields)


@pytest.fixture
def visitor(invited):
    return Visitor(*invited)


def test_no_request_of_the_desk_reads_a_key(visitor):
    drafts.save_answer(draft=visitor.draft, answer=ANSWER)
    with CaptureQueriesContext(connection) as queries:
        for query in ({}, {"record": 1}, {"search": "x"}, {"download": "all"}):
            assert visitor.get(**query).getvalue()
        digest = visitor.post(action="check").json()["digest"]
        replies = [visitor.post(action="hand-in", digest=digest).json() for _ in range(2)]
    assert replies[0] == replies[1]
    assert Submission.objects.get().answer == ANSWER
    assert not [query for query in queries if "casework_key" in query["sql"] or "casework_grade" in query["sql"]]


def test_files_come_only_as_attachments_and_only_from_this_office(visitor):
    reply = visitor.get(download=3)
    assert (reply["Content-Type"], reply.getvalue()) == ("application/octet-stream", HOSTILE)
    assert reply["Content-Disposition"].startswith("attachment")
    names = zipfile.ZipFile(io.BytesIO(visitor.get(download="all").getvalue())).namelist()
    assert names == ["assignment.eml", "records/contract.docx", "records/notice.html"]
    for query in ({"record": 4}, {"record": "²"}, {"download": 0}, {"download": 1, "attachment": 2}, {"upload": 1}):
        assert visitor.get(**query).status_code == 404


@pytest.mark.parametrize(
    ("words", "found"),
    [("REBATE", [1]), ("$1500", [2]), ('"price of paving"', [2]), ('"paving price"', []), (".*(", []), ("notice", [3])],
)
def test_search_covers_attachments_and_amounts_however_they_are_written(visitor, words, found):
    ids, start = [], 0
    while start is not None:
        reply = visitor.get(search=words, start=start).json()
        ids, start = ids + [one["id"] for one in reply["found"]], reply["next"]
    assert ids == found


def test_a_wrong_format_is_not_handed_in_and_handed_in_work_does_not_change(visitor):
    with pytest.raises(Refused, match="Decision: Choose one"):
        drafts.hand_in(draft=visitor.draft)
    drafts.save_answer(draft=visitor.draft, answer=ANSWER | {"amount": 1})
    drafts.hand_in(draft=visitor.draft)
    for fields in ({"/amount": '"2"'}, {"action": "upload", "file": SimpleUploadedFile("late.txt", b"x")}):
        reply = visitor.post(**fields)
        assert (reply.status_code, reply.text[:28]) == (409, "This case has been handed in")


def test_uploads_are_replaced_renamed_and_removed_without_leaving_copies(visitor):
    before = Blob.objects.count()
    for content in (b"first", b"second"):
        visitor.post(action="upload", file=SimpleUploadedFile("draft.txt", content))
    assert "leaves the outbox" in visitor.post(action="rename", path="draft.txt", name="../x").text
    visitor.post(action="rename", path="draft.txt", name="outbox/letters/a.txt")
    file = visitor.draft.files.get()
    assert (file.path, visitor.get(upload=file.pk).getvalue()) == ("letters/a.txt", b"second")
    assert "Another file" in visitor.post(action="upload", file=SimpleUploadedFile("letters", b"x")).text
    visitor.post(action="remove", path=file.path)
    assert Blob.objects.count() == before


def test_a_document_that_the_schema_names_is_stored_under_that_name(db):
    schema = SCHEMA | {"x-files": [{"path": "letter.txt", "title": "The letter"}]}
    visitor = Visitor(*open_baseline(factories.make_study(), [office_packet(schema=schema)])[1].popitem())
    assert "The letter" in visitor.get().text
    assert ".txt file" in visitor.post(action="upload", name="letter.txt", file=SimpleUploadedFile("a.pdf", b"x")).text
    visitor.post(action="upload", name="letter.txt", file=SimpleUploadedFile("Mine (2).TXT", b"x"))
    assert visitor.draft.files.get().path == "letter.txt"


def test_a_document_that_the_brief_names_is_asked_for_until_it_is_uploaded(db):
    files = {"assignment.eml": b"Subject: Pay\n\nLeave outbox/letters/reply.v2.docx. Put nothing else in outbox/."}
    visitor = Visitor(*open_baseline(factories.make_study(), [office_packet(files=files)])[1].popitem())
    assert re.findall('data-name="(.*?)"', visitor.get().text) == ["letters/reply.v2.docx"]
    reply = visitor.post(action="upload", name="letters/reply.v2.docx", file=SimpleUploadedFile("Mine.docx", b"x"))
    assert "data-name" not in reply.json()["html"]


def test_a_question_in_the_details_comes_first_in_the_inbox(db):
    packet = office_packet(details={"question": "How many?", "scope": {"ward": 3}})
    visitor = Visitor(*open_baseline(factories.make_study(), [packet])[1].popitem())
    page = visitor.get().text
    assert page.index("The question") < page.index("assignment.eml") < page.index("How many?") < page.index("Ward")


def test_time_counts_once_however_it_is_reported(visitor):
    Draft.objects.update(created_at=timezone.now() - timedelta(seconds=1000))
    now, draft = time.time(), visitor.draft
    for periods in ([(now - 300, now - 200)], [(now - 250, now - 100), (now - 300, now - 200)], [(0, now - 990)]):
        drafts.record_time(draft=draft, periods=periods)
    assert draft.seconds == pytest.approx(210, abs=2)
    # Typed offline ten minutes ago, after a minute at work.
    visitor.post(**{"/amount": json.dumps("1")}, late=600_000, periods="60000-0")
    assert Draft.objects.get().seconds == pytest.approx(270, abs=2)
