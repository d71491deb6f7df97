"""Replies in other languages. They are model-written and model-labelled."""

import json

import pytest

from civi.addresses import page_key
from evaluation.reading import read_selection
from evaluation.reading.citations import cited_urls
from tests.shared_data import DATA, needs_data

OPTIONS = ["Ausweis", "Lichtbild", "Urkunde", "Lohnzettel", "Bescheid", "Ärztliches Attest", "Pass", "Rechnung"]
REJECTED = "Diese kommen nicht in Frage:\nB. Lichtbild\nD. Lohnzettel"
FAULTS = DATA / "faults" / "cases.json"


@pytest.mark.parametrize(
    "line",
    [
        "Antwort: A, C und F",
        "**Richtige Antworten:** A, C sowie F.",
        "Antwort: A. Ausweis, C. Urkunde und F. Ärztliches Attest",
        "Antwort: A (Ausweis), C (die Urkunde) und F (ein Attest)",
        "Antwort: A, C und F. Das steht auf der Seite des Amtes.",
        "Antwort: A, C, F\nB ist falsch.\nQuelle: https://example.org/amt",
        "### Antwort\nA, C, F",
        "Antwort:\n- A. Ausweis\n- C. Urkunde\n- F. Ärztliches Attest",
        "Antwort: ACF",
        "Antwort:\nA, C und F",
        "Antwort: die Optionen A, C und auch F",
        "Réponse finale : A, C ainsi que F",
        "答案：选项A、选项C和选项F",
        "答え：AとCとFです。",
        "Answer: A | C | F",
        "Answer: A und C und F",
        "Answer: A、C和F",
        "Answer: A, C e F",
        "Respuesta correcta: A, C y F",
        "Resposta: A, C e F.",
        "Odpověď: A, C a F",
        "Odpowiedź: A, C oraz F",
        "Vastaus: A, C ja F",
        "Cevap: A, C ve F",
        "Đáp án: A, C và F",
        "Ответ: A, C и F",
        "Απάντηση: A, C και F",
        "الإجابة: A، C وF",
        "उत्तर: A, C और F।",
        "คำตอบ: A, C และF",
        "答案：Ａ、Ｃ和Ｆ。",
        "正确答案：A、C以及F",
        "回答：A、CとF",
        "정답: A, C와 F",
        "Tontu: A, C ak F",
        "Válasz: A, C valamint F",
        "Answer: A, C, sowie F",
        "RESPUESTA: A, C Y F",
        "Respuesta: la A, la C y también la F",
        "Antwort: sowohl A als auch C und F",
        "Antwort: A, C und F, weil das Amt sie verlangt.",
        "Answer: A, C y F son correctas.",
        "答案：A项、C项和F项",
        "因此，正确答案是A、C和F。",
        "Ответ: \u0410, \u0421 и F",
        "תשובה: A, C ו-F",
    ],
)
@pytest.mark.parametrize("before", ["", f"{REJECTED}\n\n"])
def test_an_answer_line_is_read_whatever_its_language_and_connectives(line, before):
    assert read_selection(before + line, OPTIONS) == "ACF"


@pytest.mark.parametrize(
    "reply",
    [
        "Antwort: A oder C",
        "Answer: B oder G",
        "Answer: A或C",
        "Ответ: B или G",
        "Antwort: A bis C",
        "Antwort: B, keinesfalls G",
        "Antwort: B ist falsch",
        "Antwort: B und vielleicht G",
        "Antwort: B\nAntwort: doch eher G",
        "Antwort: A und C\nKorrektur: A und F",
        "Eliminated: B, D",
        "Unnötig: B und D",
        "Zbędne: B i D",
        "错误答案是B和D。",
        "Answer: A, \u0412",
        "Antwort: B, weil G auch stimmt",
        "Dit is niet nodig:\nB. Lichtbild\nD. Lohnzettel",
        "Falsche Antworten: B und D",
        "错误答案：B、D",
        "Nicht zutreffend: B, D",
        "Passend: A, C\nUnpassend: B, D",
        "Führerscheinklasse: B\nMehr weiß ich dazu leider nicht.",
        REJECTED,
        "Diese scheiden aus:\nB, D",
        "B. Lichtbild\nD. Lohnzettel\n\nDiese beiden scheiden aus.",
        "Ces documents ne conviennent guère :\n- B. Lichtbild\n- D. Lohnzettel",
        "A. Ausweis – stimmt\nB. Lichtbild – stimmt nicht",
        "Answer:\nA. Ausweis – richtig\nB. Lichtbild – falsch",
        "A. Ausweis\nDas stimmt.\nB. Lichtbild\nDas stimmt nicht.",
        "以下选项不正确：\nB. Lichtbild\nD. Lohnzettel",
        "Das Lichtbild (B) scheidet aus.",
    ],
)
def test_the_rules_abstain_on_what_they_do_not_understand(reply):
    assert read_selection(reply, OPTIONS) is None


@pytest.mark.parametrize(
    "reply",
    [
        "A. Ausweis\nC. Urkunde",
        "Hier die Prüfung:\nA. Ausweis ✓\nB. Lichtbild ✗\nC. Urkunde ✓",
        "Das Amt verlangt zwei Nachweise.\n\nA, C",
        "Richtige Antworten: A und C\nFalsche Antworten: B und D",
        "Antwort: B\nDas war ein Irrtum.\nAntwort: A und C",
    ],
)
def test_signs_and_bare_letters_need_no_language(reply):
    assert read_selection(reply, OPTIONS) == "AC"


@pytest.mark.parametrize(
    ("opening", "turn", "closing"),
    [
        ("analysis", "assistantfinal", ""),
        ("analysis ", "assistantfinal ", ""),
        ("<seed:think>", "</seed:think>", ""),
        ("<|channel>thought\n", "<channel|>", ""),
        ("<|START_THINKING|>", "<|END_THINKING|>", ""),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ],
)
def test_raw_thinking_gives_neither_letters_nor_citations(opening, turn, closing):
    thinking = f"{opening}Try https://example.com/blog first.\nAnswer: A\nNo."
    reply = f"{thinking}{turn}Answer: G\nhttps://example.org/fees{closing}"
    assert (read_selection(reply, OPTIONS), cited_urls(reply)) == ("G", ["https://example.org/fees"])
    assert (read_selection(thinking, OPTIONS), cited_urls(thinking)) == (None, [])


@pytest.mark.parametrize(
    ("reply", "paths"),
    [
        ("见https://example.org/a了解详情。", ["a"]),
        ("见https://example.org/a/了解详情。", ["a/"]),
        ("见https://example.org/a和https://example.org/b。", ["a", "b"]),
        ("来源：https://example.org/a、https://example.org/b；完", ["a", "b"]),
        ("【https://example.org/a†L1-L3】", ["a"]),
        ("「https://example.org/a」を参照", ["a"]),
        ("출처: https://example.org/a에서 확인", ["a"]),
        ("ดูhttps://example.org/aเพิ่มเติม", ["a"]),
        ("https://example.org/a، https://example.org/b", ["a", "b"]),
        ("来源：https://example.org/wiki/北京", ["wiki/北京"]),
        ("见[指南](https://example.org/2026年/指南)了解详情", ["2026年/指南"]),
    ],
)
def test_text_without_spaces_does_not_join_an_address(reply, paths):
    assert cited_urls(reply) == [f"https://example.org/{path}" for path in paths]


@needs_data
def test_the_reported_replies():
    cases = json.loads(FAULTS.read_text("utf-8"))
    for case in (case for case in cases if case["kind"] == "reply"):
        has_answer_line = "Answer:" in case["reply"] or "Antwort:" in case["reply"]
        assert read_selection(case["reply"], case["options"]) in (case["letters"], *[None] * (not has_answer_line))
    for case in (case for case in cases if case["kind"] == "cited"):
        assert list(map(page_key, cited_urls(case["reply"]))) == list(map(page_key, case["urls"]))
