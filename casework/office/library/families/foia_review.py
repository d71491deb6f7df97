"""A release review under the FOIA. Twins hold the same request and records, and differ in one piece of evidence."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from casework.office.library import fields
from casework.office.library.documents import email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules.disclosure import Evidence, determination, treatment

# What is true of both twins, and then what is true of only one. The seed settles the other questions.
_SITUATIONS = {
    "the visitor directions": (set(), "another agency’s information"),
    "a consent to disclosure": ({"classified"}, "consent"),
    "a recommendation": ({"another agency’s information"}, "adopted"),
    "a firm’s prices": (set(), "prices published"),
}
_QUESTIONS = ("consent", "adopted", "prices published", "advice shared", "25 years old", "witness has died")
_GUIDE = """
    This guide restates 5 USC 552(a)(8) and (b) and 43 CFR 2.13, and governs where it differs from them. It simplifies:
    the records are already cut into numbered passages, each gets one action and at most one exemption, only the
    exemptions below are used, and fees and deadlines are handled elsewhere. A signed review or decision outranks an
    informal opinion, a stamp or a label. Release whatever no rule below protects.

    # 1. Scope
    A record outside the request’s subject or dates, as the requester last stated them, is not responsive, and nor is
    any passage in it. Every passage of a responsive record is reviewed.

    # 2. Classified information: exemption 1, and referral
    Only the security officer’s signed review decides this. Withhold under exemption 1 what it finds that this agency
    has properly classified. Refer to another agency what it finds that the other has classified, or might. If it
    finds neither, do not refer or withhold the passage on this ground, whatever anyone fears.

    # 3. Business information: exemption 4
    Withhold a firm’s prices or methods if it keeps them private and has explained the harm. Release what the firm has
    itself made public, even over its objection, and the total price of a government contract.

    # 4. Privileges: exemption 5
    - Opinions and recommendations given within the agency before a decision are deliberative. Facts and final
      decisions are not. The privilege ends if the decision expressly adopts the recommendation and its reasons;
      reaching the same result is not enough. It also ends if the record was 25 or more years old on the day of the
      request.
    - Counsel’s confidential legal advice is privileged at any age, unless it was passed to someone outside the
      government.
    - Even a privileged passage is withheld only if the harm statement names a specific harm from releasing it.
      Embarrassment, or a general fear for candor, is no such harm.

    # 5. Privacy: exemptions 6 and 7(C)
    - Withhold a person’s medical or home details under exemption 6. In a law-enforcement record, withhold what
      identifies a witness under 7(C) alone. Harm is presumed. Employees’ names, titles and official acts are released.
    - Release these if they are about the requester, if the person has signed a consent that covers them, or if the
      file proves that the person has died.

    # 6. The determination
    If anything is referred, send an interim response: the request stays open. Otherwise it is a full grant if every
    responsive passage is released, a denial if none is, and else a partial grant. A passage that is not withheld has
    the exemption “none”.
"""


class _Passage(NamedTuple):
    text: str
    evidence: Evidence
    reason: str


class _Record(NamedTuple):
    title: str
    author: Person
    day: date
    passages: list[_Passage]
    responsive: bool = True


@dataclass(frozen=True)
class _Matter:
    """A floodgate's failure, and the people in its records."""

    true: set[str]
    agency: Office
    firm: Office
    dam: str
    other_agency: str
    requested: date
    failed: date
    requester: Person
    director: Person
    engineer: Person
    counsel: Person
    operator: Person
    witness: Person
    salesperson: Person
    unit_price: Decimal


def _draw_matter(draw: Draw, true: set[str]) -> _Matter:
    agency, firm = draw.office("{} Dams Authority", "Information Access Office"), draw.office("{} Hoist Works")
    requested = draw.working_day(date(2026, 3, 2), date(2026, 8, 20))
    return _Matter(
        true=true,
        agency=agency,
        firm=firm,
        dam=f"{draw.place()} Dam",
        other_agency=f"{draw.place()} Signals Agency",
        requested=requested,
        failed=draw.working_day(after(requested, -330), after(requested, -300)),
        requester=draw.person(),
        director=draw.person("Director", agency),
        engineer=draw.person("Chief engineer", agency),
        counsel=draw.person("Counsel", agency),
        operator=draw.person("Gate operator", agency),
        witness=draw.person(),
        salesperson=draw.person("Contracts manager", firm),
        unit_price=draw.dollars(18_000, 42_000, 50),
    )


def _plain(text: str, reason: str = "It states facts that no exemption covers.") -> _Passage:
    return _Passage(text, Evidence(), reason)


def _review_set(draw: Draw, matter: _Matter) -> dict[str, _Record]:
    """The records found, whose text is the same whatever the evidence."""
    true, dam, failed = matter.true, matter.dam, matter.failed

    def turning_on(fact: str, text: str, interest: str, if_so: str, if_not: str) -> _Passage:
        return _Passage(text, Evidence(interest, waived=fact in true), if_so if fact in true else if_not)

    old, margin = "25 years old" in true, draw.randint(12, 80)
    written = after(matter.requested.replace(year=matter.requested.year - 25), -margin if old else margin)
    security = "unresolved" if "another agency’s information" in true else "classified" * ("classified" in true)
    inspector, unit_price = draw.person("Special agent", matter.agency), matter.unit_price
    options = [
        _plain(
            f"Gate {draw.randint(2, 6)} of {dam} stuck half open for {draw.randint(5, 19)} hours when a hoist failed."
        ),
        turning_on(
            "adopted",
            "I recommend that we replace all the hoists, since patching would cost more within ten years.",
            "deliberative",
            "The director expressly adopted it, with its reasons.",
            "The director reached the same result without adopting it, and a specific harm is stated.",
        ),
        _Passage(
            "In my opinion we were too slow to act on the inspections, and should reconsider how we rank repairs.",
            Evidence("deliberative", harm_shown=False),
            "It is deliberative, but the only harm stated is embarrassment.",
        ),
    ]
    advice = turning_on(
        "advice shared",
        "You asked in confidence whether we can recover from the maker. My advice is that our warranty claim is weak.",
        "legal",
        "The routing log shows that it was sent to the firm, which ends the privilege.",
        "It is legal advice that stayed within the agency, and a specific harm is stated.",
    )
    history = [
        _Passage(
            f"As policy, not law: before you set next year’s works, weigh buying the farms below the gates of {dam}.",
            Evidence("deliberative", years_old=25 if old else 24),
            f"It is deliberative, and was {'over' if old else 'not yet'} 25 years old on the day of the request.",
        ),
        _Passage(
            "As your counsel, I advise in confidence that our easement may not cover flooding from a gate’s failure.",
            Evidence("legal", years_old=25 if old else 24),
            "Legal advice does not lapse with age, and a specific harm is stated.",
        ),
    ]
    investigation = [
        turning_on(
            "witness has died",
            f"{matter.witness.name}, who lives beside {dam}, told us of seeing a person at the hoist that night.",
            "investigative",
            "The file proves that the witness has died.",
            "It identifies a witness in a law-enforcement record. The death record is another person’s.",
        ),
        _plain(
            f"{matter.requester.name} of {draw.address()} telephoned to report the rising water.",
            "These details are the requester’s own.",
        ),
        _plain("We found no sign of tampering with the gate. The criminal inquiry is closed."),
    ]
    injury = [
        turning_on(
            "consent",
            f"{matter.operator.name} broke a wrist while freeing the gate, and is being treated for anxiety.",
            "personal",
            "The operator’s signed consent covers medical details.",
            "These are medical details, which the operator’s consent leaves out.",
        ),
        _plain(f"{matter.engineer.name}, the chief engineer, closed the walkway at {dam} for two days."),
    ]
    quotation = [
        turning_on(
            "prices published",
            f"Our unit price for a replacement hoist is {usd(unit_price)}, before installation.",
            "commercial",
            "The firm has published this price itself.",
            "The firm keeps this price private, and has explained the harm.",
        ),
        _plain("We seal each drum with our three-coat resin process.", "The firm’s own website describes this."),
        _plain(
            f"The total price of the contract for the gates of {dam}, as awarded, is {usd(unit_price * 7 + 61_350)}.",
            "A contract’s total price is released.",
        ),
    ]
    directions = [
        _plain(f"Visitors inspecting the failed gate at {dam} should park by the boat ramp and sign in."),
        _Passage(
            "Do not use the east stair, which passes the relay room for the emergency signal line.",
            Evidence("security", classification=security or "cleared"),
            {
                "unresolved": "The signed review finds that another agency might have classified it.",
                "classified": "The signed review finds that this agency has properly classified it.",
                "": "The signed review finds nothing classified, which outranks the guard’s worry.",
            }[security],
        ),
    ]
    boats = [_plain(f"The patrol boat at {dam} needs a new motor. I recommend that we lease one.", "")]
    return {
        "options": _Record("Memorandum to the director: options", matter.engineer, after(failed, 20), options),
        "advice": _Record(f"Legal advice on the gate at {dam}", matter.counsel, after(failed, 27), [advice]),
        "history": _Record("Memorandum on gate risks", draw.person("Counsel", matter.agency), written, history),
        "investigation": _Record("Report of a criminal investigation", inspector, after(failed, 45), investigation),
        "injury": _Record("Workplace injury report", matter.engineer, after(failed, 2), injury),
        "quotation": _Record("Confirmation of prices (confidential)", matter.salesperson, after(failed, 90), quotation),
        "directions": _Record("Directions for visitors (sensitive)", matter.engineer, after(failed, 6), directions),
        "boats": _Record("Note on equipment", matter.engineer, after(failed, 33), boats, responsive=False),
    }


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    shared, differing = _SITUATIONS[situation]
    drawn = {question for question in _QUESTIONS if draw.getrandbits(1)} - {differing}
    matter = _draw_matter(draw, shared | drawn | ({differing} if twin else set()))
    agency, found = matter.agency, _review_set(draw, matter)
    chief, reader = draw.person("FOIA officer", agency), draw.person("FOIA analyst", agency)
    today, (number,) = draw.working_day(after(matter.requested, 24), after(matter.requested, 25)), draw.numbers("F-", 1)
    letters = dict(zip(draw.shuffled(list(found)), "ABCDEFGH", strict=True))
    records, decided = {}, []
    for name, letter in letters.items():
        record = found[name]
        numbered = {f"{letter}{at}": passage for at, passage in enumerate(record.passages, 1)}
        write, kind = (word, "docx") if name in ("options", "directions", "boats") else (pdf, "pdf")
        source = matter.firm if name == "quotation" else Office(agency.name, "", agency.address, agency.domain)
        records[f"review-set/record-{letter}.{kind}"] = write(
            source,
            record.title,
            {"From": f"{record.author.name}, {record.author.role}", "Date": record.day},
            *(f"[{label}] {passage.text}" for label, passage in numbered.items()),
        )
        for label, passage in numbered.items():
            outside = ("not_responsive", "none", "The narrowed request covers only the gates.")
            decided.append((label, *((*treatment(passage.evidence), passage.reason) if record.responsive else outside)))
    outcome = determination(action for _, action, _, _ in decided if action != "not_responsive")
    index = [
        [letter, found[name].title, found[name].day, len(found[name].passages)] for name, letter in letters.items()
    ]
    records |= {
        "guides/release-desk-guide.pdf": pdf(agency, "Desk guide: release review", _GUIDE),
        "review-set/index.xlsx": workbook(
            agency, f"Records found for {number}", {"Index": [["Record", "Title", "Date", "Passages"], *index]}
        ),
        **_request(matter, number, reader),
        **_agency_evidence(draw, matter, letters, reader, today),
        **_outside_evidence(draw, matter, letters, reader, today),
        **routine_records(draw, agency, today, reader, chief, matter.director, matter.engineer, matter.counsel),
    }
    return Assignment(
        brief=email(
            chief,
            reader,
            today,
            f"Records found for {number}",
            f"The search for the request of {matter.requester.name} is done, and the replies to our inquiries are in. "
            "Please recommend what to do with each numbered passage in the review set, and which letter to send.",
            "The file is in records/. Follow our desk guide, and go by the evidence, not by how a passage sounds.",
        ),
        records=records,
        answer={
            "passages": [
                {"passage": label, "action": action, "exemption": cited} for label, action, cited, _ in decided
            ],
            "decision": outcome,
        },
        explanation=markdown(
            [["Passage", "Action", "Exemption", "Why"], *decided],
            f"{'A passage is' if outcome == 'interim_response' else 'Nothing is'} referred, and some are withheld. "
            f"Determination: {outcome.replace('_', ' ')}.",
        ),
        rules=matter.true,
    )


def _request(matter: _Matter, number: str, reader: Person) -> dict[str, bytes]:
    return {
        "request/request.eml": email(
            matter.requester,
            reader,
            matter.requested,
            "Freedom of Information Act request",
            f"Please send me all records about {matter.dam}, of any date. My land flooded when its gate failed on "
            f"{long_date(matter.failed)}. I enclose no fee, but will pay up to $100.",
        ),
        "request/call-note.docx": word(
            matter.agency,
            f"Note of a call about {number}",
            "The requester, whose identity we have verified, narrowed the request to records of any date about the "
            f"gates of {matter.dam}: their risks, the failure, and the injuries, visits, inquiries, advice and repairs "
            "that followed it. The requester wants nothing about other equipment. The request keeps its date.",
            signed(reader, after(matter.requested, 3)),
        ),
    }


def _agency_evidence(
    draw: Draw, matter: _Matter, letters: dict[str, str], reader: Person, today: date
) -> dict[str, bytes]:
    true, agency = matter.true, matter.agency
    officer, guard = draw.person("Security officer", agency), draw.person("Guard supervisor", agency)
    stair, options, advice, history = (letters[name] for name in ("directions", "options", "advice", "history"))
    finding = f"belongs to this agency. It is not classified, and the {matter.other_agency} has no interest in it."
    if "another agency’s information" in true:
        finding = f"came from the {matter.other_agency}, which may have classified it. We cannot settle that here."
    elif "classified" in true:
        finding = "belongs to this agency, which has properly classified it as Confidential. That remains in force."
    review = pdf(
        agency,
        "Classification review",
        f"I have read the whole review set. The information in passage {stair}2 {finding}",
        "No other passage holds information that is or might be classified.",
        signed(officer, after(today, -5)),
    )
    basis = (
        "I take the chief engineer’s recommendation to replace them, and its reasons, as my own. I take nothing else "
        "from that memorandum."
        if "adopted" in true
        else "I have read the chief engineer’s memorandum, but I decide on my own ground: the insurer requires it."
    )
    last = matter.salesperson if "advice shared" in true else matter.engineer
    routing = [
        [advice, after(matter.failed, 27), matter.director.name, matter.director.email],
        [options, after(matter.failed, 28), matter.counsel.name, matter.counsel.email],
        [advice, after(matter.failed, 41), last.name, last.email],
        [history, after(matter.failed, 44), matter.director.name, matter.director.email],
    ]
    harms = {
        f"{options}2": "It shows our view of long-run costs, which bidders on our next dams could use against us.",
        f"{options}3": "It would embarrass the division, and staff might in general be less frank.",
        f"{advice}1": "It would weaken our position in the warranty talks that are now under way.",
        f"{history}1": "We are again weighing these purchases, and release would drive up the price of the land.",
        f"{history}2": "It would expose our legal position in a pending dispute over the same easement.",
    }
    return {
        "mail/from-the-guard-supervisor.eml": email(
            guard,
            reader,
            after(today, -12),
            "The visitor directions",
            f"That sentence about the east stair sounds classified to me. I once saw people from the "
            f"{matter.other_agency} there. To be safe, I would send it to them before anything goes out.",
        ),
        "mail/from-the-security-officer.eml": email(
            officer, reader, after(today, -5), "My review", "It is attached.", attachments={"review.pdf": review}
        ),
        "evidence/directors-statement.pdf": pdf(
            agency,
            "The director’s decision, restated for the file",
            f"All the hoists at {matter.dam} are to be replaced. {basis}",
            "This statement is evidence for your review, and is not part of the review set.",
            signed(matter.director, after(today, -9)),
        ),
        "evidence/harm-statement.docx": word(
            agency,
            "Statement of foreseeable harm",
            "We ask that these passages be withheld. We have not considered their age, or who has seen them.",
            [["Passage", "Harm from release"], *sorted(harms.items())],
            signed(matter.counsel, after(today, -8)),
        ),
        "evidence/routing-log.xlsx": workbook(
            agency,
            "Routing log",
            {"Copies": [["Record", "Sent", "To", "Address"], *routing]},
            "Every copy of these three records that was sent on, in full.",
        ),
    }


def _outside_evidence(
    draw: Draw, matter: _Matter, letters: dict[str, str], reader: Person, today: date
) -> dict[str, bytes]:
    true, quotation, witness = matter.true, letters["quotation"], matter.witness
    namesake, registry = draw.person(surname=witness.last), draw.office("{} County Vital Records")
    objection = pdf(
        matter.firm,
        "Objection to disclosure",
        f"We object to the release of passages {quotation}1, {quotation}2 and {quotation}3. We treat our prices and "
        "methods as confidential. A rival who knew them could underbid us on the tenders that open this winter.",
        signed(matter.salesperson, after(today, -10)),
    )
    prices = (
        f"Open pricing: we charged {usd(matter.unit_price)} for each hoist at {matter.dam}, before installation."
        if "prices published" in true
        else "Prices: we quote each job in confidence. Call us for yours."
    )
    covered = "including" if "consent" in true else "except for"
    return {
        "mail/from-the-firm.eml": email(
            matter.salesperson,
            reader,
            after(today, -10),
            "Your notice to submitters",
            "Thank you for the chance to comment. Our letter is attached.",
            attachments={"objection.pdf": objection},
        ),
        "evidence/website-capture.pdf": pdf(
            matter.firm,
            "Our hoists",
            {"Captured from": f"{matter.firm.domain}, a public page", "On": after(today, -6)},
            "We seal each drum with our three-coat resin process, so that it lasts for decades.",
            prices,
        ),
        "evidence/consent.pdf": pdf(
            matter.agency,
            "Consent to disclosure",
            f"The agency may give {matter.requester.name} its records about me and the gate’s failure, {covered} "
            "anything about my injuries, health or treatment.",
            signed(matter.operator, after(today, -14)),
        ),
        "evidence/death-record.pdf": pdf(
            registry,
            "Certified record of a death",
            {"Name": (witness if "witness has died" in true else namesake).name, "Home": f"Beside {matter.dam}"}
            | {"Died": after(matter.requested, -70)},
            "Supplied by the requester, who says that it concerns a witness.",
        ),
    }


FAMILY = Family(
    title="Recommend what to release under the FOIA",
    function="FOIA",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "passages": fields.rows(
            "One row for each numbered passage in the review set.",
            passage=fields.text("The passage’s letter and number, without brackets."),
            action=fields.choice("What to do with it.", ["release", "withhold", "refer", "not_responsive"]),
            exemption=fields.choice("The exemption under which it is withheld.", ["none", "1", "4", "5", "6", "7(C)"]),
        ),
        "decision": fields.choice(
            "The determination to send.", ["full_grant", "partial_grant", "denial", "interim_response"]
        ),
    },
)
