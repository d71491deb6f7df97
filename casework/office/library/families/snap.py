"""A household's SNAP recertification. Twins differ in one third party's statement."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from casework.office.library import fields
from casework.office.library.documents import email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, rounded, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import snap as rules

# The applicant's regular pay for a month, what is true of both twins, and what is true of only one.
_SITUATIONS = {
    "overtime near the gross limit": ((2760, 2880), {"heating"}, "regular overtime"),
    "an elderly member": ((1500, 1900), {"elderly member", "heating", "regular overtime"}, "bill reimbursed"),
    "savings": ((1700, 2200), {"child under 22", "support paid"}, "ordinary savings"),
    "a lodger": ((1500, 1900), {"support paid", "heating"}, "lodger shares meals"),
}
_DECISIONS = {"": "approve", "assets": "deny_assets", "gross": "deny_gross_income", "net": "deny_net_income"}
_GUIDE = """
    This guide restates 7 CFR 273.1 and 273.8 to 273.10, and governs where it differs from them. It simplifies: nobody
    is categorically eligible, work and citizenship rules are met, and no month is prorated. A third party’s record
    outranks the application and the interview, and a later record outranks an earlier one. Use the standards of the
    fiscal year in which the benefit month falls. Round each step to the cent, a half going up, unless told otherwise.

    # 1. The household (273.1)
    It is the applicant and those at the address who buy and prepare food with the applicant. The applicant’s spouse,
    and children under 22 who live there, are always members. Ignore the income and assets of anyone else. A member of
    60 or more is elderly; a disabled member is one who gets a disability benefit.

    # 2. Income (273.9(b) and (c), 273.10(c))
    - Average the gross pay on the applicant’s four pay stubs. A reissued stub replaces the original. Leave out
      repaid expenses, and overtime that the employer does not expect to continue. Multiply by 4.3 for weekly pay, 2.15
      for pay every two weeks, or 2 for pay twice a month. Round only the result.
    - Add other members’ monthly wages, except those of a child under 18 who attends school.
    - Unearned income is child support received, and benefits before any premium is withheld. Loans are not income.
    - Gross income is earned plus unearned income.

    # 3. Deductions (273.9(d))
    - Take from gross income: 20% of earned income; the standard deduction; what the household itself pays for child
      care needed for work; and court-ordered child support that it really pays. Take also the part above $35 of the
      elderly or disabled members’ monthly medical costs, premiums included, that nobody reimburses. What is left, or
      zero, is adjusted income.
    - Shelter cost is the rent that the household owes the landlord for the benefit month, without late fees, plus one
      utility allowance: the heating allowance if it pays for heat apart from rent, or else the basic allowance.
      Actual utility bills are not used. The allowances are made up for this exercise.
    - The shelter deduction is shelter cost less half of adjusted income, or zero. It may not pass the shelter cap,
      unless a member is elderly or disabled. Net income is adjusted income less this deduction, or zero.

    # 4. The tests, in this order (273.8, 273.9(a))
    - Assets may not pass $3,000, or $4,500 with an elderly or disabled member. Count the closing balances of bank
      accounts. Leave out retirement accounts and vehicles.
    - Gross income may not pass its limit. A household with an elderly or disabled member skips this test.
    - Net income may not pass its limit.

    Deny for the first test failed, with an allotment of zero. Complete the whole budget even then.

    # 5. The allotment (273.10(e))
    Round 30% of net income up to the dollar, and take it from the maximum allotment. An eligible household of one or
    two gets at least $24.
"""


@dataclass(frozen=True)
class _File:
    """The people and figures in the file. Amounts are monthly, but for the stubs and the accounts."""

    true: set[str]
    month: date
    applicant: Person
    teenager: Person
    relative: Person
    lodger: Person
    births: dict[Person, date]
    frequency: str
    stubs: list[tuple[date, Decimal, Decimal]]
    amounts: dict[str, Decimal]

    @property
    def members(self) -> list[Person]:
        return [one for one in self.births if one != self.lodger or "lodger shares meals" in self.true]

    def counted(self, name: str, when: str) -> Decimal:
        return self.amounts[name] if when in self.true else Decimal(0)


_AMOUNTS = {
    "teenager’s wages": (240, 420),
    "relative’s wages": (380, 560),
    "lodger’s wages": (780, 980),
    "pension": (880, 1150),
    "premium": (150, 190),
    "prescriptions": (40, 80),
    "therapy": (110, 190),
    "support received": (260, 350),
    "support ordered": (240, 300),
    "support paid": (120, 200),
    "care fee": (480, 620),
    "care subsidy": (260, 380),
    "old rent": (880, 1150),
    "rent increase": (45, 120),
    "heating allowance": (430, 520),
    "basic allowance": (120, 180),
    "checking": (420, 1300),
    "second account": (3100, 3900),
    "mileage": (35, 80),
}


def _draw_file(draw: Draw, situation: str, true: set[str]) -> _File:
    month, applicant = date(2026, draw.randint(2, 8), 1), draw.person("Applicant")
    role, age = ("Parent", draw.randint(67, 76)) if "elderly member" in true else ("Sibling", draw.randint(28, 34))
    if "child under 22" in true:
        role, age = "Child", 20
    teenager, child, relative = (draw.person(one, surname=applicant.last) for one in ("Child", "Child", role))
    lodger = draw.person("Not related")
    ages = {applicant: draw.randint(40, 44), teenager: 16, child: draw.randint(4, 8), relative: age, lodger: 37}
    frequency, days = draw.choice([("weekly", 7), ("every two weeks", 14)])
    paydays = rules.PAYDAYS_A_MONTH[frequency]
    regular, overtime = draw.dollars(*_SITUATIONS[situation][0]) / paydays, draw.dollars(580, 700) / paydays
    last = after(month, -21 - (month.weekday() - 4) % 7)
    swings = zip(draw.shuffled([96, 99, 101, 104]), draw.shuffled([70, 90, 115, 125]), strict=True)
    return _File(
        true=true,
        month=month,
        applicant=applicant,
        teenager=teenager,
        relative=relative,
        lodger=lodger,
        births={one: draw.day(date(2025 - years, 9, 1), date(2025 - years, 12, 28)) for one, years in ages.items()},
        frequency=frequency,
        stubs=[
            (after(last, days * (at - 3)), rounded(regular * usual / 100), rounded(overtime * extra / 100))
            for at, (usual, extra) in enumerate(swings)
        ],
        amounts={name: draw.dollars(*limits, 1) for name, limits in _AMOUNTS.items()},
    )


def _budget(file: _File) -> tuple[rules.Household, rules.Budget, str]:
    """With its working in words."""
    amounts, true, elderly = file.amounts, file.true, "elderly member" in file.true
    checks = [regular + (overtime if "regular overtime" in true else 0) for _, regular, overtime in file.stubs]
    pay = rules.monthly_earnings(checks, file.frequency)
    others = file.counted("relative’s wages", "child under 22") + file.counted("lodger’s wages", "lodger shares meals")
    medical = total(amounts[name] for name in ("premium", "prescriptions", "therapy"))
    rent = amounts["old rent"] + amounts["rent increase"]
    household = rules.Household(
        size=len(file.members),
        earned=pay + others,
        unearned=amounts["support received"] + file.counted("pension", "elderly member"),
        dependent_care=amounts["care fee"] - amounts["care subsidy"],
        child_support=file.counted("support paid", "support paid"),
        medical=medical - file.counted("therapy", "bill reimbursed") if elderly else Decimal(0),
        shelter=rent + amounts["heating allowance" if "heating" in true else "basic allowance"],
        assets=amounts["checking"] + file.counted("second account", "ordinary savings"),
        elderly_or_disabled=elderly,
    )
    standards, row = rules.STANDARDS[2026], household.size - 1
    budget = rules.budget(household, standards)
    working = markdown(
        f"The household is {', '.join(one.name for one in file.members)}. By their own statement, {file.lodger.name} "
        f"{'shares' if 'lodger shares meals' in true else 'does not share'} its food."
        + f" {file.relative.name} is a child under 22, and so a member despite eating apart."
        * ("child under 22" in true),
        f"- With the reissued stub, no mileage, and overtime {'in' if 'regular overtime' in true else 'left out'} as "
        f"the employer’s letter requires, the checks are {', '.join(map(usd, checks))}. Paid {file.frequency}, that is "
        f"{usd(pay)} a month. Other members earn {usd(others)}; the wages of the child at school do not count.",
        f"- Unearned income is {usd(household.unearned)}, so gross income is {usd(budget.gross)}.",
        f"- Deduct 20% of earnings, the standard {usd(standards.deductions[row])}, child care of "
        f"{usd(household.dependent_care)} after the subsidy, support paid of {usd(household.child_support)}, and "
        f"{usd(max(household.medical - 35, Decimal(0)))} of medical costs. Adjusted income is {usd(budget.adjusted)}.",
        f"- The new rent of {usd(rent)} and the {'heating' if 'heating' in true else 'basic'} allowance make "
        f"{usd(household.shelter)}. Less half of adjusted income, and {'with no cap' if elderly else 'at most $744'}, "
        f"the shelter deduction is {usd(budget.shelter_deduction)}. Net income is {usd(budget.net)}.",
        f"- Assets are {usd(household.assets)}: the bank says that the second account is "
        f"{'ordinary savings' if 'ordinary savings' in true else 'for retirement'}. The limits are "
        f"{'$4,500' if elderly else '$3,000'} of assets, {'any' if elderly else usd(standards.gross_limits[row])} "
        f"gross and {usd(standards.net_limits[row])} net.",
        f"Decision: {_DECISIONS[budget.failed].replace('_', ' ')}. The maximum allotment is "
        f"{usd(standards.allotments[row])}, and this household’s is {usd(budget.allotment)}.",
    )
    return household, budget, working


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    _, shared, differing = _SITUATIONS[situation]
    file = _draw_file(draw, situation, shared | ({differing} if twin else set()))
    office = draw.office("{} County Human Services", "Food Assistance")
    chief, reader = draw.person("Eligibility supervisor", office), draw.person("Eligibility worker", office)
    today = draw.working_day(after(file.month, -7), after(file.month, -5))
    household, budget, working = _budget(file)
    return Assignment(
        brief=email(
            chief,
            reader,
            today,
            f"Recertification: the {file.applicant.last} household",
            f"The last verifications for the {file.applicant.last} case are in. Please settle who is in the household, "
            f"work the SNAP budget for {file.month:%B %Y}, and tell me whether we can recertify, and for how much.",
            "The file is in records/. Follow our desk guide. The application is only where you start.",
        ),
        records={
            "guides/snap-desk-guide.pdf": pdf(office, "Desk guide: the SNAP budget", _GUIDE),
            "guides/standards.xlsx": _standards(office, file),
            **_statements(file, office, reader, today),
            **_pay_records(draw, file, reader, today),
            **_expense_records(draw, file, reader, today),
            **_bank_records(draw, file, reader, today),
            **(_medical_records(draw, file, today) if "elderly member" in shared else {}),
            **routine_records(draw, office, today, reader, chief),
        },
        answer={
            "members": [one.name for one in file.members],
            "countable_assets": household.assets,
            "earned_income": household.earned,
            "gross_income": budget.gross,
            "adjusted_income": budget.adjusted,
            "shelter_deduction": budget.shelter_deduction,
            "net_income": budget.net,
            "allotment": budget.allotment,
            "decision": _DECISIONS[budget.failed],
        },
        explanation=working,
        rules=file.true,
    )


def _standards(office: Office, file: _File) -> bytes:
    header = ["Household size", "Maximum allotment", "Gross limit", "Net limit", "Standard deduction", "Shelter cap"]
    sheets: dict[str, list] = {}
    for year, one in rules.STANDARDS.items():
        columns = zip(one.allotments, one.gross_limits, one.net_limits, one.deductions, strict=True)
        sheets[f"FY{year}"] = [header, *([size, *row, one.shelter_cap] for size, row in enumerate(columns, 1))]
    allowances = ([kind.capitalize(), file.amounts[f"{kind} allowance"]] for kind in ("heating", "basic"))
    sheets["Utility allowances"] = [["Allowance (made up for this exercise)", "A month"], *allowances]
    note = "Dollars a month. A fiscal year (FY) ends on September 30 of the year that names it."
    return workbook(office, "SNAP standards", sheets, note)


def _statements(file: _File, office: Office, reader: Person, today: date) -> dict[str, bytes]:
    amounts, relative = file.amounts, file.relative.first
    about_relative = {
        "Parent": f"{relative} eats with the family, and gets a retirement benefit.",
        "Child": f"{relative} has left school, earns {usd(amounts['relative’s wages'])} a month gross (stubs seen), "
        "and buys and cooks food apart from the family.",
        "Sibling": f"{relative} eats with the family, is looking for work, and has no income.",
    }[file.relative.role]
    meals = (
        "Since last month I have put my grocery money in with theirs, and we cook and eat together. That will go on."
        if "lodger shares meals" in file.true
        else "I have a shelf of my own, and I buy and cook my own food. I join them only for a birthday."
    )
    return {
        "case/application.docx": word(
            office,
            "Application for recertification",
            {"Applicant": file.applicant.name, "For benefits from": file.month},
            "# Everyone at your address",
            [["Name", "Relation", "Born"], *([one.name, one.role, born] for one, born in file.births.items())],
            "# Your money each month",
            {
                "Take-home pay, about": rounded(file.stubs[0][1] * rules.PAYDAYS_A_MONTH[file.frequency] * 4 / 5, -1),
                "Rent": amounts["old rent"],
                "Child care": amounts["care fee"],
                "Vehicles": "One car, worth about $6,000",
            },
            signed(file.applicant, after(today, -22)),
        ),
        "case/interview-notes.docx": word(
            office,
            "Interview notes",
            {"With": file.applicant.name, "Date": after(today, -13)},
            f"- The two minor children eat with the applicant. {file.teenager.first} is in high school (confirmed), "
            f"and earns {usd(amounts['teenager’s wages'])} a month at a bakery.",
            f"- {about_relative}",
            f"- {file.lodger.first} is a friend who stays in the spare room, and pays nothing for it. I have asked "
            f"{file.lodger.first} for a statement about meals and income.",
            "- A cousin lent the applicant $300 last month, to be repaid. The youngest child is in care while the "
            "applicant works.",
            "- Nobody gets a disability benefit. Nobody but the applicant has a bank account or other assets.",
            signed(reader, after(today, -13)),
        ),
        "mail/statement-about-meals.eml": email(
            Person(file.lodger.name, ""),
            reader,
            after(today, -5),
            "The statement that you asked for",
            f"I live at the home of {file.applicant.name}. {meals}",
            f"My wages are {usd(amounts['lodger’s wages'])} a month before tax. I have no other income or savings.",
        ),
    }


def _pay_records(draw: Draw, file: _File, reader: Person, today: date) -> dict[str, bytes]:
    employer = draw.office("{} Linen Service", "Payroll")
    manager, (wrong, travelled) = draw.person("Payroll manager", employer), draw.sample(range(4), 2)

    def stub(at: int, title: str, short: Decimal = Decimal(0)) -> bytes:
        day, regular, overtime = file.stubs[at]
        lines = {"Regular pay": regular - short, "Overtime": overtime}
        tax = rounded(total(lines.values()) * Decimal("0.14"))
        if at == travelled:
            lines["Mileage repaid"] = file.amounts["mileage"]
        return pdf(
            employer,
            title,
            {"Employee": file.applicant.name, "Pay date": day, "Paid": file.frequency},
            [["Item", "Amount"], *lines.items(), ["Taxes withheld", -tax], ["Net pay", total(lines.values()) - tax]],
        )

    outlook = (
        "The overtime on these stubs comes from a standing hospital contract. We expect it to go on at that level."
        if "regular overtime" in file.true
        else "The overtime on these stubs covered for a colleague who is now back. We expect no more of it."
    )
    short = draw.dollars(40, 95)
    return {
        **{
            f"income/pay-stub-{day}.pdf": stub(at, "Pay stub", short * (at == wrong))
            for at, (day, _, _) in enumerate(file.stubs)
        },
        "income/employer-letter.pdf": pdf(
            employer,
            "Verification of employment",
            f"{file.applicant.name} has worked here for three years. Regular hours and the rate are not due to change.",
            outlook,
            signed(manager, after(today, -4)),
        ),
        "mail/from-payroll.eml": email(
            manager,
            reader,
            after(today, -7),
            f"A pay stub of {file.applicant.name}",
            "We left some hours off one stub, and have paid the difference. Please use the attached in its place.",
            attachments={"reissued-stub.pdf": stub(wrong, "Pay stub (reissued)")},
        ),
    }


def _expense_records(draw: Draw, file: _File, reader: Person, today: date) -> dict[str, bytes]:
    amounts, name = file.amounts, file.applicant.name
    landlord, nursery = draw.office("{} Rentals"), draw.office("{} Children’s Center")
    registry, utility = draw.office("{} Child Support Registry"), draw.office("{} Light and Heat")
    agent, heating = draw.person("Property manager", landlord), "heating" in file.true
    months = [f"{after(file.month, -days):%B %Y}" for days in (105, 75, 45)]
    care = [amounts["care fee"], amounts["care subsidy"], amounts["care fee"] - amounts["care subsidy"]]
    support = [[month, f"Paid to {name}", amounts["support received"], amounts["support received"]] for month in months]
    if "support paid" in file.true:
        owed = [f"Paid by {name}, for a child living elsewhere", amounts["support ordered"], amounts["support paid"]]
        support += [[month, *owed] for month in months]
    return {
        "expenses/lease.pdf": pdf(
            landlord,
            "Residential lease",
            {"Tenant": name, "Monthly rent": amounts["old rent"], "From": date(2024, file.month.month, 1)},
            "The tenant pays for electricity and telephone. "
            + ("The tenant also pays for gas heat." if heating else "Heat is included in the rent.")
            + " The rent may be changed by written notice.",
        ),
        "mail/from-the-landlord.eml": email(
            agent,
            reader,
            after(today, -6),
            f"Rent of {name}",
            f"As our notice to the tenant said, the rent goes up by {usd(amounts['rent increase'])} a month from "
            f"{long_date(file.month)}. A late fee of $50.00 is also due that month.",
        ),
        "expenses/utility-bill.pdf": pdf(
            utility,
            "Monthly bill",
            {"Customer": name, "Month": months[-1], "Lights and appliances": draw.dollars(48, 95)}
            | ({"Gas heat": draw.dollars(70, 190)} if heating else {}),
        ),
        "expenses/child-care.xlsx": workbook(
            nursery,
            f"Account of {name}",
            {
                "Account": [
                    ["Month", "Fee", "Paid by the state", "Paid by the parent"],
                    *([one, *care] for one in months),
                ]
            },
            "The fee and the state’s share are fixed through December 2026.",
        ),
        "income/child-support.pdf": pdf(
            registry,
            "Record of court-ordered support",
            [["Month", "Account", "Ordered", "Collected"], *support],
            "Collections are by standing arrangement, and are expected to stay the same.",
        ),
    }


def _bank_records(draw: Draw, file: _File, reader: Person, today: date) -> dict[str, bytes]:
    bank = draw.office("{} Savings Bank", "Customer Records")
    checking, second = draw.numbers("Account ending ", 2)
    accounts = [
        [checking, "Checking", file.amounts["checking"] + draw.dollars(90, 400), file.amounts["checking"]],
        [second, "Future Saver", file.amounts["second account"] - 4, file.amounts["second account"]],
    ]
    kind = (
        "an ordinary savings account. The customer may have retirement in mind, but it is no retirement account"
        if "ordinary savings" in file.true
        else "an individual retirement account, although the customer may draw on it with a penalty"
    )
    return {
        "assets/bank-balances.xlsx": workbook(
            bank,
            f"Accounts of {file.applicant.name}",
            {"Balances": [["Account", "Product", "Opening balance", "Closing balance"], *accounts]},
            f"For the month to {long_date(after(today, -15))}.",
        ),
        "mail/from-the-bank.eml": email(
            draw.person("Records officer", bank),
            reader,
            after(today, -3),
            "Your question about an account",
            f"We sell several kinds of account as Future Saver. The one that {file.applicant.name} holds is {kind}.",
        ),
    }


def _medical_records(draw: Draw, file: _File, today: date) -> dict[str, bytes]:
    amounts, patient = file.amounts, file.relative.name
    payer, clinic, insurer = (draw.office(f"{{}} {name}") for name in ("Benefits Center", "Clinic", "Health Plan"))
    costs = [
        [patient, "Prescriptions", amounts["prescriptions"]],
        [patient, "Physical therapy", amounts["therapy"]],
        [file.teenager.name, "Asthma inhaler", draw.dollars(25, 60, 1)],
    ]
    cover = "will be repaid to you in full each month" if "bill reimbursed" in file.true else "is not covered"
    return {
        "income/benefit-letter.pdf": pdf(
            payer,
            "Your monthly retirement benefit for 2026",
            {
                "For": patient,
                "Benefit": amounts["pension"],
                "Medical insurance premium withheld": amounts["premium"],
                "Paid to you": amounts["pension"] - amounts["premium"],
            },
        ),
        "expenses/medical-costs.pdf": pdf(
            clinic, "Recurring monthly charges", [["Patient", "Item", "Each month"], *costs], "These run all year."
        ),
        "expenses/insurer-letter.pdf": pdf(
            insurer,
            "Decision on your claim",
            {"Member": patient, "Date": after(today, -9)},
            f"The cost of your physical therapy {cover}. We do not repay premiums or the cost of prescriptions.",
        ),
    }


FAMILY = Family(
    title="Recertify a household for SNAP",
    function="Social Security and SNAP",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "members": fields.set_of("The full name of each member of the household, as in the application."),
        "countable_assets": fields.money("The assets that count."),
        "earned_income": fields.money("The month’s earned income that counts, before deductions."),
        "gross_income": fields.money("The month’s gross income."),
        "adjusted_income": fields.money("The month’s income after every deduction but shelter."),
        "shelter_deduction": fields.money("The month’s shelter deduction, after any cap."),
        "net_income": fields.money("The month’s net income."),
        "allotment": fields.money("The month’s allotment."),
        "decision": fields.choice("The decision, with the first test failed.", list(_DECISIONS.values())),
    },
)
