"""Studies in other languages than English, on made-up pages about made-up services."""

import csv
import json
import zipfile

import pytest
from django.core.management import CommandError

from civi.errors import Refused
from civi.languages import direction, parse_language
from civi.models import Role, Study
from curation.extraction import extract
from curation.models import Page
from evaluation.agent import prompts
from evaluation.agent.settings import Settings
from evaluation.models import Answer, Run
from evaluation.reading import read_selection
from tests.browser import assert_accessible
from tests.factories import OPTIONS, client_for, make_member, make_page, make_question, make_release
from tests.forms import form_with
from tests.sample_studies import verdict, write_lines
from tests.standins.services import page as hit
from tests.standins.services import reply, results, searches
from tests.standins.web import Site
from validation.checks import open_fault, structural_fault
from validation.duplicates import Gist
from validation.models import Question
from validation.quotes import locate
from validation.releases.freezing import freeze_release

FRENCH = {
    "declared": "fr-FR",
    "place": {"country": "France", "institution": "Agence fictive des mobilités"},
    "title": "Le Pass Vélo",
    "text": "Le «\u202fPass Vélo\u202f» coûte 30 euros par an. "
    "L’abonnement s’achète en mairie, sur présentation d’un justificatif.",
    "quote": "Le \"Pass Vélo\" coûte 30 euros par an. L'abonnement s'achète en mairie",
    "choice": "Combien coûte le Pass Vélo ? (Sélectionnez toutes les réponses qui s’appliquent)",
    "open": "Où puis-je acheter mon Pass Vélo ?",
    "reference": "En mairie.",
    "name": "French",
    "asked": "Réponse :",
    "reply": "Le prix est de 30 euros.\n\nRéponse : C",
}
GERMAN = {
    "declared": "de",
    "place": {"country": "Deutschland", "institution": "Erfundenes Amt für Mobilität"},
    "title": "Der Radpass",
    "text": "Der „Radpass“ kostet 30 Euro im Jahr. Sie erhalten ihn im Bürgeramt, wenn Sie Ihren Ausweis vorlegen.",
    "quote": 'Der "Radpass" kostet 30 Euro im Jahr.',
    "choice": "Was kostet der Radpass? (Wählen Sie alle zutreffenden Antworten aus)",
    "open": "Wo bekomme ich meinen Radpass?",
    "reference": "Im Bürgeramt.",
    "name": "German",
    "asked": "Antwort:",
    "reply": "Er kostet wohl 10 oder 20 Euro.\n\nDie richtigen Antworten sind A und B.",
}
PRICES = [f"{price} €" for price in range(10, 90, 10)]


def html(lang, title, text):
    return f'<html lang="{lang}"><title>{title}</title><main><h1>{title}</h1>{f"<p>{text}</p>" * 3}</main></html>'


def respond(request):
    """Writes questions, answers and judges. It is right in French, and in German only with the source."""
    said, first = (
        next(one for one in (FRENCH, GERMAN) if one["title"][4:] in request.prompt),
        request.body["messages"][0],
    )
    if "<reference_answer>" in request.prompt:
        return reply(json.dumps({"reason": "", "wrong_claim": "", "grade": "right"}))
    if first["role"] == "system":
        assert f"in {said['name']}" in first["content"]
        options = [{"label": label, "text": text} for label, text in zip("ABCDEFGH", PRICES, strict=True)]
        written = {"question": said["choice"], "options": options, "answer": ["C"]}
        if "reference answer" in first["content"]:
            written = {"question": said["open"], "reference": said["reference"]}
        return reply(json.dumps({"questions": [written | {"quotes": [said["quote"]]}]}))
    if request.may_search and not request.tool_replies:
        return searches(said["title"])
    if said["open"] in request.prompt:
        return reply(said["reference"])
    assert said["asked"] in request.prompt and "Answer:" not in request.prompt
    return reply("Antwort: C" if said["text"] in request.prompt else said["reply"])


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_french_and_a_german_study_from_pages_to_a_verified_bundle(civi, llm, exa, settings, tmp_path):
    llm.respond, exa.respond = respond, lambda request: results(hit("https://forum.example/", "On-dit."))
    settings.FETCH_ALLOW_HOSTS = [Site.host]
    with Site() as site:
        pages = []
        for said in (FRENCH, GERMAN):
            site[f"/{said['name']}"] = html(said["declared"], said["title"], said["text"])
            pages.append({"url": site.url(f"/{said['name']}"), "level": "federal", "cofog": "04", **said["place"]})
        civi("import", write_lines(tmp_path / "pages.jsonl", pages), "--study", "Vélo")
        civi("snapshot")
    civi("generate", "--model", "vendor/model")
    civi("generate", "--model", "vendor/model", "--form", "open")
    assert sorted(Question.objects.values_list("language", "form", "dropped")) == [
        (language, form, "") for language in ("de", "fr-FR") for form in ("choice", "open")
    ]
    verdicts = [verdict({"id": one.code}, name) for one in Question.objects.all() for name in ("Une", "Zwei")]
    civi("import", write_lines(tmp_path / "verdicts.jsonl", verdicts))
    civi("release", "v1")
    civi("evaluate", "--model", "vendor/model", "--judge", "other/judge", "--translate-prompt", "--diagnose")

    assert {(sent.body["query"], sent.body["userLocation"]) for sent in exa.requests} == {
        ("Le Pass Vélo", "FR"),
        ("Der Radpass", "DE"),
    }
    runs = {run["form"]: run for run in json.loads(civi("report", "--format", "json"))["runs"]}
    assert runs["choice"]["by_language"] == {"fr": {"scored": 1, "correct": 1}, "de": {"scored": 1, "correct": 0}}
    assert (runs["choice"]["unread"], runs["choice"]["arise"]["retrieval"], runs["open"]["correct"]) == (0, 1, 2)
    assert {"Accuracy by language", "Failure modes by language"} <= set(civi("report").splitlines())
    study = Study.objects.get()
    listed = client_for(make_member(study, Role.RESEARCHER)).get(study.url("dashboards:explorer"), {"language": "de"})
    assert [row["question"].stem for row in listed.context["rows"]] == [GERMAN["choice"]]

    # A later correction changes neither the release nor its bundle.
    Question.objects.filter(language="de").update(language="de-AT")
    civi("export", "bundle", "--output", tmp_path / "bundle.zip")
    civi("verify", tmp_path / "bundle.zip")
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert "Bürgeramt, wenn" not in bundle.read("traces.jsonl").decode()
    civi("import", tmp_path / "bundle.zip", "--study", "Copy")
    copy = Study.objects.get(name="Copy").releases.get()
    assert set(copy.items.values_list("language", flat=True)) == {"de", "fr-FR"}


@pytest.mark.parametrize(
    ("tag", "spellings"),
    [
        ("fr", ["fr", " FR ", "fra", "fre", "French", "français", "Francais", "Französisch", "French (fr)"]),
        ("fr-CA", ["fr-CA", "fr_ca", "French (Canada)", "français (Canada)", "Canadian French"]),
        ("de-DE", ["de-DE-1996"]),
        ("he", ["iw", "עברית"]),
        ("", ["", "NA", "und"]),
    ],
)
def test_a_language_is_read_as_people_type_it(tag, spellings):
    assert {parse_language(text) for text in spellings} == {tag}


@pytest.mark.parametrize("text", ["xx", "fr, en", "English, French", "Frenhc", '"><b>'])
def test_anything_else_is_refused(text):
    with pytest.raises(Refused, match="not one known language"):
        parse_language(text)


def test_direction_follows_the_script():
    assert [direction(tag) for tag in ("ar", "he", "fa-AF", "az-Arab", "az", "")] == [*["rtl"] * 4, "ltr", "auto"]


@pytest.mark.parametrize(
    ("opening", "headers", "declared"),
    [
        ('<html lang="fr-ca"><body>', {"content-language": "en"}, "fr-CA"),
        ('<html lang="en"><main lang="cy">', {}, "cy"),
        ('<html lang="en"><body lang="de">', {}, "de"),
        ('<html lang="{{ lang }}"><meta name="DC.language" content="fra">', {}, "fr"),
        ("<html>", {"content-language": "de"}, "de"),
        ("<html>", {"content-language": "de, fr"}, None),
    ],
)
def test_a_page_declares_its_language(opening, headers, declared):
    content = opening + f"<p>{FRENCH['text']}</p>" * 3
    assert extract(content.encode(), charset="utf-8", headers=headers).signals.get("language") == declared


@pytest.mark.parametrize(
    ("quote", "text", "marked"),
    [
        ("l'aide", "Demandez l’aide.", ["l’aide"]),
        ("l’aide", "Demandez l'aide.", ["l'aide"]),
        ('le "Pass" coûte', "Oui, le «\u00a0Pass\u00a0» coûte 5 €", ["le «\u00a0Pass\u00a0» coûte"]),
        ("« Pass »", 'le "Pass" coûte', ['"Pass"']),
        ('"Pass" kostet 5', "Der „Pass“ kostet 50", []),
        ("'Pass'", "Der „Pass“", []),
        ("can", "You can’t", []),
        ("يجب الدفع", "ويجب الدفع", ["يجب الدفع"]),
        ("جب الدفع", "ويجب الدفع", []),
    ],
)
def test_quotation_marks_match_in_any_style(quote, text, marked):
    assert [text[start:end] for start, end, _ in locate([quote], text)] == marked


def test_the_checks_do_not_misfire_in_other_languages():
    assert not structural_fault(stem="Was ist anzugeben?", options=["Maße", "Masse", *PRICES[:6]], answer="A")
    assert open_fault(stem=FRENCH["choice"], reference="30 euros")

    def repeats(*stems):
        first, second = (Gist.of(1, 1, stem, PRICES, "C") for stem in stems)
        return first.repeats(second)

    assert not repeats(FRENCH["choice"], FRENCH["choice"].replace("Vélo", "Piscine"))
    assert not repeats("पिता का शुल्क?", "पति का शुल्क?")  # Father and husband differ only in vowel signs.
    assert repeats(GERMAN["choice"], "Was kostet der Radpass?")


@pytest.mark.parametrize("language", prompts.PROMPT_LANGUAGES)
@pytest.mark.parametrize("options", [tuple(OPTIONS), ()])
def test_every_prompt_is_read_back_and_so_is_the_answer_line_that_it_asks_for(language, options):
    question, source = prompts.Prompted("France", "Combien ?", options, language), [prompts.Hit("", "", "Secret")]
    content = prompts.question_message(question, Settings(translate_prompt=True), source)["content"]
    assert (content == prompts.question_message(question, Settings(), source)["content"]) == (language == "en")
    assert prompts.read_question(content) == (prompts.Prompted("France", "Combien ?", options), source)
    assert "Secret" not in prompts.with_page_texts(content, lambda text: "")
    if options:
        label = content.rpartition(":")[0].split()[-1].lstrip('"„«')
        assert read_selection(f"…\n\n{label}: C, H", options) == "CH"


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        ("Las respuestas correctas son B y G.", "BG"),
        ("Das Amt ist zuständig.\n\nRichtig sind B und G.", "BG"),
        ("Antwort: keine", ""),
        ("Die richtige Antwort ist B oder G.", None),
        ("Die richtige Antwort ist nicht B.", None),
        ("Die richtigen Antworten sind B und G.\nAuch H trifft zu.", None),
        ("Die richtige Antwort ist B.\nDie richtige Antwort ist G.", None),
    ],
)
def test_a_closing_sentence_is_read_only_where_it_is_safe(text, letters):
    assert read_selection(text, OPTIONS) == letters


def test_languages_are_imported_corrected_and_exported_without_changing_a_release(civi, tmp_path):
    place = {"country": "Canada", "level": "federal", "cofog": "04", "institution": "Service fictif"}
    pages = [{"url": "https://service.example/", "text": FRENCH["text"], "language": "Français", **place}]
    asked = {"options": PRICES, "answer": "C", "quotes": [FRENCH["quote"]], "source_url": pages[0]["url"], **place}
    rows = [
        {"id": "q1", "question": "Combien ?", **asked},
        {"id": "q2", "question": "Cost?", "language": "EN", **asked},
    ]
    files = write_lines(tmp_path / "pages.jsonl", pages), write_lines(tmp_path / "questions.jsonl", rows)
    civi("import", *files, "--study", "Canada", "--validated")
    civi("release", "v1")
    study, page = Study.objects.get(), Page.objects.get()
    assert list(study.questions.order_by("code").values_list("language", "quotes_found")) == [
        ("fr", True),
        ("en", True),
    ]

    client, url = client_for(make_member(study, Role.LEAD)), study.url("curation:page-correct", page.pk)
    assert "not one known language" in form_with(client.get(url), "Save").send(language="Frenhc").text
    form_with(client.get(url), "Save").send(language="French (Canada)")
    assert "keep the language" in civi("import", *files)
    civi("import", write_lines(tmp_path / "again.jsonl", [rows[1] | {"language": "en-CA"}]))
    assert list(study.questions.order_by("code").values_list("language", flat=True)) == ["fr-CA", "en-CA"]
    assert freeze_release(study=study, name="v2", by=None).content_hash == study.releases.get(name="v1").content_hash

    civi("export", "questions", "--release", "v1", "--output", tmp_path / "v1.csv")
    with (tmp_path / "v1.csv").open(encoding="utf-8-sig") as file:
        assert [row["language"] for row in csv.DictReader(file)] == ["fr", "en"]
    for kind in ("pages", "questions"):
        civi("export", kind, "--all", "--output", tmp_path / f"all-{kind}.xlsx")
    civi("import", *tmp_path.glob("all-*"), "--study", "Copy")
    copy = Study.objects.get(name="Copy")
    assert copy.pages.get().language == "fr-CA"
    assert {one.name: sorted(one.items.values_list("language", flat=True)) for one in copy.releases.all()} == {
        "v1": ["en", "fr"],
        "v2": ["en-CA", "fr-CA"],
    }
    with pytest.raises(CommandError, match=r"language.*“Klingonish” is not one known language"):
        civi("import", write_lines(tmp_path / "bad.jsonl", [rows[0] | {"language": "Klingonish"}]), "--study", "Copy")


def test_a_release_without_languages_is_run_and_reported_as_before(civi, study, llm, exa):
    make_release(study, per_level=1)
    civi("evaluate", "--model", "vendor/model", "--condition", "rag")
    assert exa.requests and not any("userLocation" in sent.body for sent in exa.requests)
    assert "language" not in civi("report", "--format", "json")
    with pytest.raises(CommandError, match="has none of these questions in one of them"):
        civi("evaluate", "--model", "vendor/model", "--translate-prompt")
    civi("evaluate", "--model", "vendor/model", "--condition", "rag", "--localise-search")
    assert (Run.objects.count(), exa.requests[-1].body["userLocation"]) == (2, "CA")


@pytest.mark.one_database
def test_arabic_reads_from_the_right_on_staff_screens(civi, llm, study, open_page):
    quote = "تبلغ رسوم تصريح الوقوف 50 دينارًا (لمدة عامين)."
    stem = "كم تبلغ رسوم تصريح الوقوف للسكان في المنطقة B؟ (اختر كل ما ينطبق)"
    page = make_page(
        study, title="تصاريح الوقوف", text=f"يمكن للسكان تقديم الطلب عبر الإنترنت.\n{quote}", language="ar"
    )
    options = [f"{price} دينارًا في السنة." for price in range(10, 90, 10)]
    asked = {"stem": stem, "options": options, "quotes": [quote], "language": "ar"}
    question = make_question(page, validated_elsewhere=True, **asked)
    freeze_release(study=study, name="v1", by=None)
    llm.respond = lambda request: reply("الرسوم 30 دينارًا (حسب الموقع).\n\nالإجابة: C، H")
    civi("evaluate", "--model", "vendor/model", "--condition", "closed-book", "--translate-prompt")
    answer, waiting = Answer.objects.get(correct=True), make_question(page, **asked)
    lead = make_member(study, Role.LEAD, Role.VALIDATOR)
    make_member(study, Role.VALIDATOR)
    tab = open_page(lead)
    tab.goto(study.url("judging:queue"))
    # Whether each line of Arabic begins further right than it ends.
    from_the_right = """() => {
      const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), found = [];
      for (let node; (node = walker.nextNode()); ) {
        const line = /^\\s*[\\u0600-\\u06ff].*[.)]$/m.exec(node.data);
        if (!line || !node.parentElement.checkVisibility() || node.parentElement.matches("textarea")) continue;
        const box = (at) => {
          const range = new Range();
          range.setStart(node, at), range.setEnd(node, at + 1);
          return range.getBoundingClientRect();
        };
        const end = line.index + line[0].length - 1;
        found.push(box(end).left < box(end - 1).left);
      }
      return found;
    }"""
    for route in [
        ("curation:page", page.pk),
        ("generation:questions",),
        ("generation:question", question.pk),
        ("generation:repair", question.pk),
        ("judging:question", waiting.pk),
        ("dashboards:explorer",),
        ("dashboards:question", question.pk),
        ("running:audit-reply", answer.pk),
        ("dashboards:answer", answer.pk),
    ]:
        tab.goto(study.url(*route))
        assert set(tab.evaluate(from_the_right)) == {True}, route
        assert tab.locator("main [lang=ar][dir=rtl]").count(), route
    assert_accessible(tab)
