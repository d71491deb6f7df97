"""What the rules know of other languages: how to tell that a reply is not English, and the words of an answer line.

There is no grammar for any of them. Outside its answer line, such a reply is read only where signs give the verdicts.
"""

import re

from evaluation.reading.letters import Options
from evaluation.reading.markup import UNSPACED, Line

# Stems of "answer", "solution" and "result".
_ANSWER_STEMS = """
    answer antwo antwurt lösung ergebnis oplossing äntwert répons respuest respost rispost răspuns raspuns solu svar
    vastau vastus atbild atsakym odpowied odpověď odpoved odgovor válasz përgjigj erantzun freagra ateb tweġib cevap
    cevab yanıt javob jawab sagot tubag jibu amsa ìdáhùn azịza impendulo đáp.án trả.lời whakautu απάντησ απαντήσ
    ответ відповід адказ отговор одговор жауап хариулт პასუხ պատասխան תשוב جواب إجاب اجاب پاسخ ځواب መልስ उत्तर जवाब
    উত্তর ਜਵਾਬ ਉੱਤਰ જવાબ ଉତ୍ତର பதில் விடை సమాధాన జవాబు ಉತ್ತರ ഉത്തര පිළිතුර คำตอบ ຄຳຕອບ ចម្លើយ အဖြေ 答 正解 답
"""
# Stems of "wrong", "excluded" and "other".
_REJECTING_STEMS = """
    wrong elimin distract reject invalid other remain ruled
    falsch fals faux fauss incorre inkorre unzutreff ausgeschl ander übrig fout onjuist mauvais autre otra otro outra
    altr errad errat erróne sbagli exclu esclu descart greșit forkert felakt feil väär błęd niepopraw nesprávn špatn
    netoč pogreš hibás helytelen yanlış salah sai λάθος λανθασ неверн неправ ошиб невірн грешн שגוי خاطئ خطأ غلط نادرست
    गलत ভুল ผิด 错 錯 誤 不 非 排除 其他 間違 오답 틀린
    entf[aä]ll überflüss irrelev inutil innecesar desnecess inválid overbodig zbędn odrzuc исключ лишн 无需 無効 제외
    un(?!ser)[a-zäöü]{4} nie[a-ząćęłóśż]{4} не[а-я]{4}
"""
# Words for "and". Between two letters any other short word is taken for one too, but not in every position.
_AND = """
    und sowie und.auch sowie.auch als.auch zusammen.mit en evenals alsook ainsi.que y y.también así.como junto.con como
    ed nonché assim.como bem.como și precum.și och og samt ja sekä oraz a.także jak.i és valamint ve dan serta và
    и а.также και और तथा एवं এবং மற்றும் మరియు ו- 和 与 及 以及 还有 および 及び そして 및 그리고
"""
# What may stand before a letter and adds nothing: an article, or the first half of "both … and".
_OPENING = "sowohl zowel tanto zarówno både sia la las el le die"
# How a list may end: "are correct", or "because" and the rest of its sentence.
_CLOSING = """
    (?:ist|sind).(?:richtig|korrekt) (?:trifft|treffen).zu (?:es|son).correct[ao]s? (?:è|sono).corrett[ae]
    (?:é|são|estão).corretas? sont.correcte?s (?:is|zijn).(?:juist|correct) [都均]?是?正[确確]的?
"""
_BECAUSE = "weil denn porque ya.que pois perché poiché parce.que car omdat want ponieważ потому так.как"
# Words between two letters that do not mean "and": "or", "not", "but", "except", "instead of" and "up to".
_NOT_AND = """
    or nor not but vs versus over than except unless if is to then before after beats minus maybe unlike
    through thru until
    oder bzw nicht kein aber außer ausser statt ohne bis of ofwel niet maar tot ou pas non mais sauf sans ni à o u ó
    no pero salvo sin menos hasta não mas sem até oppure ma senza tranne sau ori nu dar eller eða ikke inte ej men till
    til tai vai ei või arba ar lub albo czy nie ale do nebo alebo ne až ili ali vagy nem ose edo neu nó jew veya ya
    yahut değil ama atau bukan tidak hoặc hay không đến au ή όχι или либо або чи не но до או לא أو او أم ليس لا یا نه
    या अथवा नहीं বা অথবা หรือ ไม่ใช่ ถึง 或 或者 或是 还是 還是 不是 而非 而不是 非 到 至 か または 又は あるいは もしくは
    から ではなく 또는 혹은 나 이나 아니라 부터
"""
# Frequent in English, and no frequent word of another language.
_ENGLISH = """
    the and are you your that this these those which with from can cannot must should would will may not its they their
    there have has had been being does what when where who why how because based following according about only both all
    any each other but or if it than then through within per at by be is of to for on we he she his her my must need
    correct incorrect true false yes wrong right valid apply applies eligible required available listed supported
    needed accepted allowed website official government
"""
# "Not", in languages that share short words such as "is", "of" and "to" with English.
_FOREIGN_NEGATIONS = {"nicht", "kein", "keine", "niet", "geen", "ikke", "inte", "nie", "není", "nejsou", "não", "nem"}
_NEUTRAL = {"option", "options", "answer", "answers", "source", "sources"}
_LEAST_SHARE_OF_ENGLISH = 0.15


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


ANSWER_WORD = re.compile(_any_of(_ANSWER_STEMS), re.I)
REJECTING_WORD = re.compile(rf"(?:^| |(?=[{UNSPACED}])){_any_of(_REJECTING_STEMS)}", re.I)
AND = re.compile(rf",? {_any_of(_AND)} ?(?=\(?\b(?-i:[A-H])\b)", re.I)
ENDING = re.compile(rf" {_any_of(_CLOSING)}(?=\.|$)|,? (?:{_any_of(_BECAUSE)} |因为)|,? (?:quellen?|fuentes?):", re.I)
PADDING = re.compile(
    r"\b(?:\w{1,3} )?(?:op[tcz]i[oó]n\w*|opç\w+|вариант\w*) (?=[A-H]\b)|(?:选项|選項|選択肢) ?| ?(?:です|입니다)"
    rf"|(?<=[A-H] )[选選]?[项項]|\b{_any_of(_OPENING)} (?=(?-i:[A-H])\b)",
    re.I,
)
"""What adds nothing to a list of letters: "the options", an article, a polite ending."""
NOT_AND = frozenset(_NOT_AND.split())
_ENGLISH_WORDS = frozenset(_ENGLISH.split())
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_]{{2,}}")


def own_words(text: str, options: Options) -> list[str]:
    """The words that are neither an option's own nor the same in most languages."""
    text = options.blank_out(text).lower()
    return [word for word in _WORD.findall(text) if word not in _NEUTRAL and word not in options.texts.values()]


def is_english(lines: list[Line], options: Options) -> bool:
    """True also of a reply with no words of its own."""
    said = [line.text for line in lines if not line.text.startswith(("Source:", "Sources:"))]
    words = [word for text in said for word in own_words(text, options)]
    english = sum((word in _ENGLISH_WORDS) - 2 * (word in _FOREIGN_NEGATIONS) for word in words)
    return english >= _LEAST_SHARE_OF_ENGLISH * len(words)
