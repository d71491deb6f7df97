"""A study with something at every stage, and markup in every text that a person, a page or a model supplies."""

import json
import re
from dataclasses import dataclass

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.urls import URLResolver, get_resolver, reverse

from civi import accounts
from civi.api import URLCONF as API_URLCONF
from civi.models import Study
from civi.participants import add_participants, give_consent, revise_briefing
from civi.recruitment import set_entry_link
from civi.strata import Level
from curation.candidates.opinions import Seen, judge
from curation.cells.bodies import record_body
from curation.extraction import from_text
from curation.models import Snapshot
from curation.places import PlaceNames
from curation.snapshots import store_snapshot
from evaluation.baseline import answering, arranging
from evaluation.judging.auditing import draw_judge_audit
from evaluation.models import Answer
from evaluation.running.auditing import draw_audit
from tests import factories
from tests.casework import marked_up
from tests.standins.services import error, page, reply, results, searches
from validation.generation.prompt import edit_instructions
from validation.judging.calibration import give_calibration_verdict, set_expected_verdict, set_round_open
from validation.models import Generation
from validation.releases.freezing import freeze_release
from validation.revising import send_back

MARKUP = """'"><b id=x>{{7}}</b>$\\x$"""
TEXT = f"Permits {MARKUP}\nThe permit {MARKUP} costs $50.\nVisitors need a day pass {MARKUP}."
QUOTE = f"The permit {MARKUP} costs $50."
OPTIONS = [f"{fee} {MARKUP}" for fee in factories.OPTIONS]


def marked(text):
    return f"{text} {MARKUP}"


def routes(patterns=None, prefix="", namespace=""):
    """Each route's name, its parameters and its view. The API's URLconf holds the site's routes too."""
    for entry in get_resolver(API_URLCONF).url_patterns if patterns is None else patterns:
        path = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, path, f"{entry.namespace}:" if entry.namespace else namespace)
        elif entry.name != "api-root":  # django-ninja has it only to find its own prefix.
            yield f"{namespace}{entry.name}", re.findall(r"<(?:\w+:)?(\w+)>", path), entry.callback


@dataclass
class World:
    study: Study
    members: dict
    values: dict
    participant_token: str

    def path(self, route, parameters, **others):
        values = {name: self.values.get((route, name), self.values.get(name)) for name in parameters}
        return reverse(route, API_URLCONF, kwargs=values | others)


def build(civi, llm, exa):
    country = marked("Land")
    study = factories.make_study(marked("Study"), countries=[country], divisions=["04"])
    roles = ["lead", "curator", "validator", "researcher"]
    members = {role: factories.make_member(study, role, name=marked(role)) for role in roles}
    lead, validators = members["lead"], [members["validator"], factories.make_member(study, "validator")]
    place = PlaceNames(country, Level.LOCAL, marked("State"), marked("City"), marked("Office"))
    pages = [
        factories.make_page(study, place=place, url=f"https://city.example/{n}?{MARKUP}", text=TEXT, title=marked(n))
        for n in range(3)
    ]
    record_body(cell=pages[0].cell, name=marked("Agency"), state=place.state, city=place.city, by=lead)
    criteria = dict.fromkeys(["authoritative", "substantive", "relevant", "unrestricted"], True)
    judge(
        page=pages[1], seen=Seen.now(pages[1]), choice="selected", criteria=criteria, note=MARKUP, by=members["curator"]
    )

    judge_audit = _judge_open_replies(civi, llm, pages[0], lead)
    questions = [
        factories.make_question(pages[n % 2], code=marked(n), stem=marked(f"Ask {n}"), options=OPTIONS, quotes=[QUOTE])
        for n in range(6)
    ]
    for question in questions:
        for seat, validator in enumerate(validators):
            flags = ["source_attribution"] if seat and question == questions[-1] else []
            factories.make_verdict(question, validator, flags=flags, note=marked("Note"))
    release = freeze_release(study=study, name=marked("v1"), by=lead)
    _run_models(civi, llm, exa, pages[0].url)
    draw_audit(release=release, size=5, by=lead)

    edit_instructions(study=study, text=marked("Write {min_questions} to {max_questions} questions"), by=lead)
    written = {"question": marked("New"), "options": OPTIONS, "answer": ["A"], "quotes": [QUOTE]}
    llm.respond = lambda request: reply(json.dumps({"questions": [written, written | {"quotes": [marked("Gone")]}]}))
    civi("generate", "--study", study.slug, "--model", marked("writer"))
    awaiting = send_back(question=questions[2], reason=marked("Why"), by=lead)
    store_snapshot(page=pages[1], extracted=from_text(marked("All has changed")), method=Snapshot.Method.TEXT)

    baseline, participant, token = _gather_answers(release, lead)
    upload = SimpleUploadedFile("<b id=x>.csv", f"url,country,level,cofog\n{MARKUP},a,{MARKUP},4\n".encode())
    staged = factories.client_for(lead).post(study.url("files:home"), {"uploads": [upload]})
    invitation = accounts.invite(by=lead, roles=["curator"], note=marked("Note"))
    job = study.jobs.filter(tasks__state="failed").first()
    taught = set_expected_verdict(question=questions[1], explanation=marked("Because"), by=lead)
    set_round_open(study=study, is_open=True, by=lead)
    give_calibration_verdict(validator=validators[0], item=taught, note=marked("Note"))
    set_round_open(study=study, is_open=False, by=lead)
    values = {
        ("judging:calibrate", "item_id"): taught.pk,
        "study": study.slug,
        "cell_id": pages[0].cell_id,
        "place_id": pages[0].cell.country_id,
        "page_id": pages[1].pk,
        "question_id": questions[1].pk,
        ("judging:question", "question_id"): awaiting.pk,
        ("generation:repair", "question_id"): questions[-1].pk,
        "generation_id": Generation.objects.get(snapshot__page__study=study).pk,
        "release_id": release.pk,
        "run_id": release.runs.earliest("pk").pk,
        "answer_id": Answer.objects.filter(run__release=release, diagnosis__isnull=False).earliest("pk").pk,
        "baseline_id": baseline.pk,
        "participant_id": participant.pk,
        "position": 1,
        "audit_id": judge_audit.pk,
        "step": "consent",
        "member_id": validators[1].pk,
        "job_id": job.pk,
        "pk": job.pk,
        ("member", "pk"): validators[1].pk,
        ("member-reset", "pk"): validators[1].pk,
        ("invitation-revoke", "pk"): study.invitations.get().pk,
        "entry_slug": set_entry_link(baseline=baseline, places=3, completion_code=MARKUP, by=lead).slug,
        ("link", "token"): invitation.split("/")[2],
        ("files:upload", "token"): staged.url.split("/")[-2],
        "alert_id": study.alerts.create(event="test", subject=1, title=MARKUP, summary=MARKUP, path="/").pk,
        "kind": "pages",
        "ending": "csv",
        **marked_up.add_cases(study, marked),
    }
    return World(study, members, values, token)


def _judge_open_replies(civi, llm, page, lead):
    """In an earlier release of its own."""
    wording = {"stem": marked("Open"), "form": "open", "options": [], "answer": "", "reference": marked("$50")}
    question = factories.make_question(page, quotes=[QUOTE], validated_elsewhere=True, **wording)
    release = freeze_release(study=page.study, name=marked("open"), by=lead)
    llm.respond = lambda request: reply(json.dumps({"grade": "wrong", "wrong_claim": MARKUP, "reason": MARKUP}))
    civi("evaluate", "--model", marked("first"), "--condition", "closed-book", "--judge", marked("judge"))
    send_back(question=question, reason=marked("Why"), by=lead)
    return draw_judge_audit(release=release, size=1, by=lead)


def _run_models(civi, llm, exa, gold_url):
    def answer(request):
        if "Ask 4" in request.prompt:
            return error(400, marked("Rejected"))
        if request.may_search and not request.tool_replies:
            return searches(marked("query"))
        cited = f"[a](javascript:alert(1)) https://unknown.gov/{MARKUP} {gold_url}"
        letters = "C, H" if "Ask 0" in request.prompt else "A"
        return reply(f"{marked('Reply')} {cited}\n\nAnswer: {letters}", provider=marked("Host"))

    llm.respond = answer
    exa.respond = lambda request: results(page("javascript:alert(1)", TEXT, MARKUP), page(gold_url, TEXT, MARKUP))
    models = ["--model", marked("first"), "--model", marked("second")]
    try:
        civi("evaluate", *models, "--condition", "agentic", "closed-book", "rag", "--repeat", "2")
    except CommandError as failure:
        assert "unscored" in str(failure)
    civi("diagnose")


def _gather_answers(release, lead):
    """One participant has finished, and the one returned is under way."""
    baseline = arranging.create_baseline(release=release, name=marked("People"), size=release.size, by=lead)
    briefing = revise_briefing(baseline=baseline, by=lead, information=MARKUP, consent=MARKUP)
    tokens = add_participants(baseline=baseline, pseudonyms=[marked("One"), marked("Two")], by=lead)
    for participant in tokens:
        give_consent(participant=participant, version=briefing.version)
        for position in range(1, release.size + 1):
            edit = answering.Edit("A", page_used=f"javascript:{MARKUP}")
            answering.save_response(participant=participant, position=position, edit=edit)
    finished, under_way = tokens
    answering.finish(participant=finished)
    return baseline, under_way, tokens[under_way]
