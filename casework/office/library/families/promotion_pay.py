"""A check of the pay set on a promotion. Twins differ in one decision or correction that the clerk did not see."""

from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, rounded, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import promotion as rules

# What is true of both twins, and then what is true of only one.
_SITUATIONS = {
    "an increase due on the day": ({"waiting period over"}, "within-grade increase"),
    "a move to a special-rate area": ({"special series"}, "new duty station"),
    "the top of the grade": ({"past step 10", "new duty station"}, "quality step increase"),
    "a reclassified job": (
        {"new duty station", "quality step increase", "clerk used the special rate"},
        "special series",
    ),
}
_FIRST_PAY_PERIOD = date(2026, 1, 11)
_GUIDE = """
    This guide restates 5 CFR 531.214, 531.405, 531.406, 531.504 and 5 USC 5504, and governs where it differs from them.
    It simplifies: only the standard method is used; there is no pay cap, retained rate or highest previous rate;
    performance and time in grade are satisfactory. The base rates and both kinds of supplement are made up for this
    exercise. A signed amendment, correction or decision replaces what it corrects. An offer binds nobody.

    # 1. The effective date
    A promotion takes effect on the first day of the first pay period that begins after the approving official signs
    it. A personnel action that shows another date is wrong, and pay is owed from the right one.

    # 2. The step before the promotion (531.405, 531.406, 531.504)
    - Start from the last personnel action before the promotion. Add one step for a quality step increase that was
      approved since. It does not restart the waiting period. A cash award adds nothing.
    - The wait for a within-grade increase runs from the last one: 52 weeks at steps 1 to 3, 104 at steps 4 to 6, and
      156 at steps 7 to 9. Unpaid leave of up to 80, 160 or 240 hours in those waits does no harm. Each further 40
      hours, or part of 40, adds a week.
    - The last increase’s effective date is the wait’s first day. The next increase is due on the first day of the first
      pay period that begins after the wait’s last day. If that is the promotion’s effective date or earlier, add the
      step first.

    # 3. The two-step rule (531.214(d))
    - Use the duty station and the series that hold on the effective date, for the old grade as well as the new.
    - To the old grade’s base rate at that step, add two within-grade increases. One increase is the gap between two
      steps of that grade. The sum may go past step 10.
    - A payable rate is a base rate plus its supplement, rounded to the dollar, a half going up. The supplement is the
      locality’s percentage or, if it is higher, a special percentage that covers the series, station and grade.
    - The promotion threshold is that sum made payable with the old grade’s supplement.
    - The new step is the lowest in the new grade whose payable rate equals or passes the threshold. That payable rate
      is the new salary. Compare it with the salary on the promotion’s personnel action.

    # 4. Back pay (5 USC 5504)
    Divide the salary by 2,087 and round to the cent, a half going up. A pay period earns 80 times that. Add this for
    each pay period in the payroll register from the right effective date on, and subtract the regular pay for those
    periods. Leave out overtime and awards. There is no interest.
"""


class _Standing(NamedTuple):
    step: int
    moved: bool
    special: bool


class _Setting(NamedTuple):
    two_steps: int
    threshold: int
    step: int
    salary: int


@dataclass(frozen=True)
class _Schedule:
    """Base rates by grade, the percentages of the old and new stations, and special ones at the new by grade."""

    grade: int
    base: dict[int, list[int]]
    localities: tuple[Decimal, Decimal]
    special: dict[int, Decimal]

    def percent(self, grade: int, standing: _Standing) -> Decimal:
        covered = standing.moved and standing.special
        return max(self.localities[standing.moved], self.special[grade] if covered else Decimal(0))

    def setting(self, standing: _Standing) -> _Setting:
        two_steps = rules.two_steps_up(self.base[self.grade], standing.step)
        threshold = rules.with_supplement(two_steps, self.percent(self.grade, standing))
        rates = [
            rules.with_supplement(rate, self.percent(self.grade + 1, standing)) for rate in self.base[self.grade + 1]
        ]
        step = rules.lowest_step_reaching(rates, threshold)
        return _Setting(two_steps, threshold, step, rates[step - 1])


@dataclass(frozen=True)
class _File:
    true: set[str]
    employee: Person
    stations: tuple[str, str]
    schedule: _Schedule
    step: int
    last_increase: date
    unpaid_hours: int
    approved: date
    effective: date
    today: date


def _draw_schedule(draw: Draw) -> _Schedule:
    base, first = {}, draw.randint(61_000, 66_000)
    for grade in (11, 12, 13):
        base[grade] = [first + step * (first // 30) for step in range(10)]
        first = first * draw.randint(1186, 1196) // 1000
    old, new = draw.dollars(17, 21), draw.dollars(25, 30)
    special = {grade: Decimal(int(new) + more) for grade, more in {11: 17, 12: 11, 13: 5}.items()}
    return _Schedule(draw.choice([11, 12]), base, (old, new), special)


def _draw_file(draw: Draw, shared: set[str], true: set[str]) -> _File:
    schedule, effective = _draw_schedule(draw), after(_FIRST_PAY_PERIOD, 14 * draw.randint(5, 14))
    salaries = {step: schedule.setting(_Standing(step, False, False)).salary for step in range(1, 11)}
    telling = [step for step in range(4, 9) if salaries[step] != salaries[step + 1]]
    step = 9 if "past step 10" in shared else draw.choice(telling)
    weeks = rules.waiting_weeks(step) if "waiting period over" in shared else 2 * draw.randint(14, 22)
    allowed = rules.waiting_weeks(step) // 52 * 80
    within, beyond = allowed - 8 * draw.randint(1, 5), allowed + 8 * draw.randint(6, 12)
    return _File(
        true=true,
        employee=draw.person("Analyst"),
        stations=(draw.place(), draw.place()),
        schedule=schedule,
        step=step,
        last_increase=after(effective, -7 * weeks),
        unpaid_hours=within if "within-grade increase" in true else beyond,
        approved=after(effective, -draw.choice([3, 4, 5, 9, 10, 11])),
        effective=effective,
        today=after(effective, 14 * draw.randint(5, 8) + 9),
    )


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    shared, differing = _SITUATIONS[situation]
    true = shared | ({differing} if twin else set())
    office = draw.office("{} Mapping Service", "Human Resources")
    chief, reader = draw.person("Chief of staffing", office), draw.person("Pay specialist", office)
    file = _draw_file(draw, shared, true)
    schedule, grade, name = file.schedule, file.schedule.grade, file.employee.name
    step = file.step + ("within-grade increase" in true) + ("quality step increase" in true)
    standing = _Standing(step, "new duty station" in true, "special series" in true)
    right = schedule.setting(standing)
    special = bool({"special series", "clerk used the special rate"} & shared)
    assumed = _Standing(file.step + ("quality step increase" in shared), "new duty station" in shared, special)
    processed = schedule.setting(assumed._replace(step=8) if "past step 10" in shared else assumed)
    old_salary = rules.with_supplement(schedule.base[grade][file.step - 1], schedule.localities[0])

    starts = [after(file.effective, days) for days in range(-14, (file.today - file.effective).days - 14, 14)]
    paid = {day: rules.biweekly_pay(processed.salary if day > file.effective else old_salary) for day in starts}
    register = [[day, after(day, 13), "Regular pay, 80 hours", amount] for day, amount in paid.items()]
    register.insert(3, [starts[2], after(starts[2], 13), "Overtime", draw.dollars(180, 520)])
    register.append([starts[-1], after(starts[-1], 13), "Award", draw.dollars(400, 900, 50)])
    owed_for = starts[1:]
    received = total(paid[day] for day in owed_for)
    back_pay = rules.biweekly_pay(right.salary) * len(owed_for) - received
    gap = right.salary - processed.salary
    decision = "salary_too_low" if gap > 0 else "salary_too_high" if gap < 0 else "salary_right"
    series = "2210" if special else "0343"

    def action(nature: str, day: date, at: tuple[int, int], station: str, more: dict[str, Decimal]) -> bytes:
        box = {"Employee": name, "Nature of action": nature, "Effective": day, "Series": series}
        box |= {"Grade and step": "GS-{}, step {}".format(*at), "Duty station": station}
        return pdf(office, "Notification of personnel action", box | more)

    calendar = [after(_FIRST_PAY_PERIOD, 14 * number) for number in range(26)]
    records = {
        "guides/promotion-desk-guide.pdf": pdf(office, "Desk guide: pay on promotion", _GUIDE),
        "guides/salary-tables.xlsx": _salary_tables(draw, office, file),
        "guides/pay-periods.csv": csv_file(
            [["Pay period", "Begins", "Ends"], *([at, day, after(day, 13)] for at, day in enumerate(calendar, 1))]
        ),
        "personnel/action-within-grade.pdf": action(
            "Within-grade increase", file.last_increase, (grade, file.step), file.stations[0], {}
        ),
        "personnel/action-promotion.pdf": action(
            "Promotion",
            starts[2],
            (grade + 1, processed.step),
            file.stations[assumed.moved],
            {"Salary": Decimal(processed.salary)},
        ),
        "payroll/register.xlsx": workbook(
            office, f"Gross pay of {name}", {"Register": [["Period begins", "Ends", "Item", "Amount"], *register]}
        ),
        **_decisions(draw, file, office, reader, series),
        **routine_records(draw, office, file.today, reader, chief),
    }
    wait = (
        f"The wait of {rules.waiting_weeks(file.step)} weeks from {long_date(file.last_increase)} "
        + ("is not over." if "waiting period over" not in true else "would end just in time, and the audited ")
        + f"{file.unpaid_hours} hours of unpaid leave {'do not delay' if twin else 'delay'} it."
        * ("waiting period over" in true)
    )
    explanation = markdown(
        f"- The promotion was signed on {long_date(file.approved)}, so it took effect on {long_date(file.effective)}, "
        "one pay period before the action says.",
        f"- The last action shows step {file.step}. {wait} The quality step increase was "
        f"{'approved' if 'quality step increase' in true else 'refused'}. So the step before promotion is {step}.",
        f"- The duty station is {file.stations[standing.moved]}, and the series is "
        f"{'2210' if standing.special else '0343'}. The supplement is {schedule.percent(grade, standing)}% at "
        f"GS-{grade} and {schedule.percent(grade + 1, standing)}% at GS-{grade + 1}.",
        f"- The base rate of {usd(schedule.base[grade][step - 1])} plus two increases is {usd(right.two_steps)}, or "
        f"{usd(right.threshold)} with its supplement. The first step of GS-{grade + 1} to reach that is {right.step}, "
        f"at {usd(right.salary)}. The action set {usd(processed.salary)}: {decision.replace('_', ' ')}.",
        f"- {len(owed_for)} pay periods at {usd(rules.biweekly_pay(right.salary))}, less {usd(received)} of regular "
        f"pay, leave {usd(back_pay)}.",
    )
    return Assignment(
        brief=email(
            chief,
            reader,
            file.today,
            f"Promotion of {name}",
            f"The promotion of {name} came up in our quality sample. Please set the pay again from the start, tell me "
            "whether the salary on the action is right, and work out any back pay or debt to the end of the register.",
            "The file is in records/. Follow our desk guide. The clerk may not have had all of these papers.",
        ),
        records=records,
        answer={
            "effective_date": file.effective,
            "step_before_promotion": step,
            "threshold": right.threshold,
            "new_step": right.step,
            "new_salary": right.salary,
            "back_pay": back_pay,
            "decision": decision,
        },
        explanation=explanation,
        rules=true,
    )


def _salary_tables(draw: Draw, office: Office, file: _File) -> bytes:
    schedule = file.schedule
    localities = [*zip(file.stations, schedule.localities, strict=True), (draw.place(), draw.dollars(31, 36))]
    sheets: dict[str, list] = {
        "Base rates": [
            ["Grade", *(f"Step {step}" for step in range(1, 11))],
            *([f"GS-{grade}", *rates] for grade, rates in schedule.base.items()),
        ],
        "Localities": [["Duty station", "Percent"], *([place, float(rate)] for place, rate in sorted(localities))],
        "Special rates": [
            ["Series", "Duty station", "Grade", "Percent"],
            *(["2210", file.stations[1], f"GS-{grade}", int(rate)] for grade, rate in schedule.special.items()),
        ],
    }
    return workbook(office, "Salary tables for 2026", sheets, "Dollars a year. All are made up for this exercise.")


def _decisions(draw: Draw, file: _File, office: Office, reader: Person, series: str) -> dict[str, bytes]:
    name, true, grade, (old, new) = file.employee.name, file.true, file.schedule.grade, file.stations
    division = replace(office, unit="Survey Division")
    director, supervisor = draw.person("Approving official", division), draw.person("Branch chief", division)
    classifier, timekeeper = draw.person("Classification officer", office), draw.person("Leave auditor", office)
    station = f"The request to place this position in {new} is " + (
        "approved. That is its duty station from the day on which the promotion takes effect."
        if "new duty station" in true
        else f"declined. The employee may visit as needed, but the duty station stays {old}."
    )
    award = f"The nomination of {name} for a quality step increase is " + (
        "approved, with effect from the next pay period."
        if "quality step increase" in true
        else "not approved. A cash award will be paid in its place."
    )
    work = "information technology, series 2210" if "special series" in true else "program analysis, series 0343"
    booked = rules.waiting_weeks(file.step) // 52 * 80 + 120
    audit = pdf(
        office,
        "Leave audit",
        {"Employee": name, "Period": f"{long_date(file.last_increase)} to {long_date(after(file.effective, -15))}"},
        [
            ["Unpaid leave", "Hours"],
            ["On the time cards", booked],
            ["Changed to paid leave", booked - file.unpaid_hours],
        ],
        "The changed hours were charged as unpaid in error, and have been paid. There has been no unpaid leave since.",
        signed(timekeeper, after(file.today, -6)),
    )
    offered = rounded(Decimal(file.schedule.base[grade + 1][0]) * Decimal("1.3"), -3)
    return {
        "selection/tentative-offer.docx": word(
            office,
            "Tentative offer",
            {"To": name, "Position": f"GS-{series}-{grade + 1}", "Duty station": f"{old}, or {new} if approved"},
            f"We hope to promote you from {long_date(after(file.effective, -28))}, at roughly {usd(offered)} a year. "
            "This offer is subject to approval, and your pay will be set under the rules.",
        ),
        "selection/approval.pdf": pdf(
            division,
            "Approval of a promotion",
            {"Employee": name, "From": f"GS-{grade}", "To": f"GS-{grade + 1}"},
            f"Recommended by {supervisor.name} on {long_date(after(file.effective, -32))}. Approved.",
            signed(director, file.approved),
        ),
        "selection/duty-station.docx": word(
            division, "Decision on a duty station", {"Employee": name}, station, signed(director, file.approved)
        ),
        "personnel/award-decision.pdf": pdf(
            division, "Decision on an award", award, signed(director, after(file.effective, -66))
        ),
        "personnel/classification-decision.pdf": pdf(
            office,
            "Classification decision",
            f"We have audited the old and the new position of {name}. The work of both is {work}. This holds from "
            f"{long_date(file.last_increase)}, whatever the personnel actions show. The grades are confirmed.",
            signed(classifier, after(file.today, -13)),
        ),
        "mail/leave-audit.eml": email(
            timekeeper,
            reader,
            after(file.today, -6),
            f"Leave of {name}",
            "Here is the audit that you asked for. It covers the time since the last within-grade increase.",
            attachments={"leave-audit.pdf": audit},
        ),
        "mail/from-the-supervisor.eml": email(
            supervisor,
            reader,
            after(file.today, -4),
            f"{file.employee.first}’s pay",
            f"{file.employee.first} has done the higher job since we made the offer, and I think that the pay should "
            "run from then. I always understood that a promotion keeps the same step. Is that not so?",
        ),
    }


FAMILY = Family(
    title="Check the pay set on a promotion",
    function="Federal personnel",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "effective_date": fields.day("The right effective date of the promotion."),
        "step_before_promotion": fields.integer("The step in the old grade, after any increase that is due."),
        "threshold": fields.money("The promotion threshold, a year."),
        "new_step": fields.integer("The right step in the new grade."),
        "new_salary": fields.money("The right payable rate, a year."),
        "back_pay": fields.money("Gross back pay to the end of the register: negative if too much was paid."),
        "decision": fields.choice(
            "The finding on the salary in the promotion’s personnel action.",
            ["salary_too_low", "salary_right", "salary_too_high"],
        ),
    },
)
