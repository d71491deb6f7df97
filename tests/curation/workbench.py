"""Short ways to act as a curator."""

import random

from civi.jobs.drain import Drain
from curation.candidates.opinions import Seen, judge
from curation.candidates.pool import add_candidates
from curation.cells.bodies import record_body
from curation.cells.progress import progress_of
from curation.cells.signing import sign_off
from curation.domains.builtin import builtin_rules
from curation.domains.matching import Rulebook
from curation.domains.rulebook import study_rules
from curation.models import PAGE_CRITERIA, Cell, Page

ALL_YES = dict.fromkeys(PAGE_CRITERIA, True)
WORDS = ["permit", "fee", "resident", "apply", "renew", "office", "form", "proof", "days", "notice", "appeal", "year"]


def prose(seed, sentences=30):
    choose = random.Random(seed).choices
    return [" ".join(choose(WORDS, k=14)).capitalize() + "." for _ in range(sentences)]


def html(title, paragraphs=None, head=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs or prose(title))
    return f"<html><head><title>{title}</title>{head}</head><body><main><h1>{title}</h1>{body}</main></body></html>"


def rulebook_for(study):
    return Rulebook([*builtin_rules(), *study_rules(study)])


def toronto_cell(study, division="04"):
    cell = study.cells.get(country__name="Canada", level="local", division=division)
    record_body(cell=cell, name="City of Toronto", state="ON", city="Toronto", domains=["toronto.ca"], by=None)
    return cell


def fetched(cell, *urls):
    pages = add_candidates(cell=cell, addresses=urls, by=None).pages
    Drain().run()
    return [Page.objects.get(pk=page.pk) for page in pages]


def decide(page, by, choice="selected", *, seen=None, **said):
    said = {"criteria": ALL_YES, "reason": "weaker"} | said
    return judge(page=page, seen=seen or Seen.now(Page.objects.get(pk=page.pk)), choice=choice, by=by, **said)


def progress(cell):
    cell = Cell.objects.get(pk=cell.pk)
    return progress_of(cell.study, [cell])[0]


def sign(cell, by, shortfall="The city publishes no more."):
    sign_off(cell=cell, seen=progress(cell).fingerprint, shortfall=shortfall, by=by)
