"""The guide’s own files and commands, read from its page and run by a shell."""

import csv
import re
import subprocess
import sys

from tests.evaluation import open_study
from tests.factories import QUOTE, TEXT
from tests.programs import ROOT, Installation
from tests.standins.services import OpenRouter
from tests.standins.systems import JsonApi
from tests.standins.web import Site
from tests.validation.generation.outputs import questions

STEMS = {
    "permits": [
        "How much is a parking permit?",
        "For how long may I use my permit?",
        "Is a permit free for residents?",
    ],
    "fines": ["What does a ticket cost me?", "When must I settle a fine?", "Can I be towed for nothing owed?"],
}
FINE = "A parking ticket costs $30 and is due within ten days."


def write_or_judge(request):
    if request.method != "POST":
        return {"data": []}
    if open_study.is_judging(request):
        return open_study.graded("wrong" if "$80" in request.prompt else "right")
    page, quote = ("fines", FINE) if FINE in str(request.body) else ("permits", QUOTE)
    return questions(*({"question": stem, "reference": quote, "quotes": [quote]} for stem in STEMS[page]))


def test_the_guide_leads_from_addresses_to_a_gate_that_fails_on_a_drop(tmp_path):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/test-your-chatbot.md").read_text(), re.DOTALL)
    texts = {
        "/parking/permits": TEXT,
        "/parking/fines": f"{FINE}\nPay it online, or at any library counter in the city.",
    }
    pages = {
        path: "<main>" + "".join(f"<p>{line}</p>" for line in text.split("\n") * 9) for path, text in texts.items()
    }
    with Site(pages) as site, OpenRouter(write_or_judge) as llm, JsonApi(lambda _: {"answer": "It is cheap."}) as bot:
        services = {"CIVI_LLM_BASE_URL": llm.url, "CIVI_LLM_API_KEY": "key", "CIVI_FETCH_ALLOW_HOSTS": site.host}
        own = {"BOT_TOKEN": "token", "COMMIT": "3f2a9c1", "TMPDIR": str(tmp_path)}
        environment = Installation(tmp_path / "data", **services, **own).environment
        program = f'civi() {{ "{sys.executable}" "{ROOT}/manage.py" "$@"; }}\n'
        for language, text in blocks:
            if language != "sh":
                text = text.replace("https://www.example.org", site.url("")).replace("https://bot.example.org", bot.url)
                (tmp_path / {"csv": "pages.csv", "yaml": "bot.yaml"}[language]).write_text(text)
                continue
            if "--validated" in text:
                with (tmp_path / "questions.csv").open(encoding="utf-8-sig", newline="") as file:
                    rows = [row for row in csv.reader(file) if STEMS["fines"][2] not in row]
                with (tmp_path / "questions.csv").open("w", newline="") as file:
                    csv.writer(file).writerows(rows)
            if is_gate := "civi compare" in text:
                bot.respond = lambda request: {"answer": "$80" if "How much" in request.body["message"] else "Cheap."}
            done = subprocess.run(
                ["sh", "-ec", program + text], env=environment, cwd=tmp_path, capture_output=True, text=True
            )
            assert done.returncode == is_gate, done.stderr
    assert (
        "from 100.0% to 80.0% on 5 common questions" in done.stdout and "How much is a parking permit?" in done.stdout
    )
    assert "20.0 points behind" in done.stderr
    assert {request.headers["authorization"] for request in bot.requests} == {"Bearer token"}
