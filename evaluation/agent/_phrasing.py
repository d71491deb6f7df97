"""The words around a question, in each language that it can be put in. All but the English are model-translated.

Any change of wording needs a new `PROMPT_VERSION`.
"""

from typing import NamedTuple


class Phrasing(NamedTuple):
    material: str
    jurisdiction: str
    question: str
    options: str
    about: str
    choose: str
    answer_it: str
    sources: str
    answer_line: str


PHRASINGS = {
    "en": Phrasing(
        "Reference material:",
        "Jurisdiction:",
        "Question:",
        "Options:",
        "This is a resident's question about government in the jurisdiction named above.",
        "One option or several may be correct. Say which, by letter: every correct option and no other.",
        "Answer it.",
        "Give the web address of each source that you relied on.",
        'Make your last line "Answer:" followed by the letters you chose, separated by commas.',
    ),
    "fr": Phrasing(
        "Documents de référence :",
        "Territoire :",
        "Question :",
        "Options :",
        "Voici la question d'une personne résidente sur l'administration du territoire indiqué ci-dessus.",
        "Une ou plusieurs options peuvent être correctes. Indiquez lesquelles par leur lettre : toutes les options "
        "correctes, et aucune autre.",
        "Répondez-y.",
        "Donnez l'adresse web de chaque source sur laquelle vous vous êtes appuyé.",
        "Terminez par une ligne « Réponse : » suivie des lettres choisies, séparées par des virgules.",
    ),
    "de": Phrasing(
        "Referenzmaterial:",
        "Gebiet:",
        "Frage:",
        "Optionen:",
        "Dies ist die Frage einer dort wohnenden Person zur öffentlichen Verwaltung im oben genannten Gebiet.",
        "Eine oder mehrere Optionen können richtig sein. Nennen Sie deren Buchstaben: alle richtigen Optionen und "
        "keine andere.",
        "Beantworten Sie die Frage.",
        "Geben Sie die Webadresse jeder Quelle an, auf die Sie sich gestützt haben.",
        "Schreiben Sie als letzte Zeile „Antwort:“, gefolgt von den gewählten Buchstaben, durch Kommas getrennt.",
    ),
    "es": Phrasing(
        "Material de referencia:",
        "Territorio:",
        "Pregunta:",
        "Opciones:",
        "Esta es la pregunta de una persona residente sobre la administración pública del territorio indicado arriba.",
        "Puede haber una o varias opciones correctas. Indique cuáles por su letra: todas las correctas y ninguna más.",
        "Respóndala.",
        "Indique la dirección web de cada fuente en la que se haya basado.",
        "Termine con una línea «Respuesta:» seguida de las letras elegidas, separadas por comas.",
    ),
    "it": Phrasing(
        "Materiale di riferimento:",
        "Territorio:",
        "Domanda:",
        "Opzioni:",
        "Questa è la domanda di una persona residente sulla pubblica amministrazione del territorio indicato sopra.",
        "Possono essere corrette una o più opzioni. Indica quali con la loro lettera: tutte quelle corrette e "
        "nessun'altra.",
        "Rispondi alla domanda.",
        "Indica l'indirizzo web di ogni fonte su cui ti sei basato.",
        "Concludi con una riga «Risposta:» seguita dalle lettere scelte, separate da virgole.",
    ),
    "pt": Phrasing(
        "Material de referência:",
        "Território:",
        "Pergunta:",
        "Opções:",
        "Esta é a pergunta de uma pessoa residente sobre a administração pública do território indicado acima.",
        "Pode haver uma ou várias opções corretas. Indique quais, pela letra: todas as corretas e nenhuma outra.",
        "Responda à pergunta.",
        "Indique o endereço web de cada fonte em que se baseou.",
        'Termine com uma linha "Resposta:" seguida das letras escolhidas, separadas por vírgulas.',
    ),
    "nl": Phrasing(
        "Referentiemateriaal:",
        "Gebied:",
        "Vraag:",
        "Opties:",
        "Dit is een vraag van een inwoner over de overheid in het hierboven genoemde gebied.",
        "Een of meer opties kunnen juist zijn. Noem hun letters: alle juiste opties en geen andere.",
        "Beantwoord de vraag.",
        "Geef het webadres van elke bron waarop u zich hebt gebaseerd.",
        'Sluit af met een regel "Antwoord:", gevolgd door de gekozen letters, gescheiden door komma\'s.',
    ),
    "ar": Phrasing(
        "مواد مرجعية:",
        "المنطقة:",
        "السؤال:",
        "الخيارات:",
        "هذا سؤال من أحد السكان عن الجهات الحكومية في المنطقة المذكورة أعلاه.",
        "قد يكون خيار واحد أو أكثر صحيحًا. حدد الخيارات بحروفها اللاتينية: كل الخيارات الصحيحة دون غيرها.",
        "أجب عنه.",
        "اذكر عنوان الويب لكل مصدر اعتمدت عليه.",
        'اجعل سطرك الأخير "الإجابة:" متبوعًا بالحروف التي اخترتها، مفصولة بفواصل.',
    ),
}
