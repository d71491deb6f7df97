// The workbench. A verdict goes to the outbox, and the next question, fetched ahead, is drawn at once.
// Keys always act on the question on screen, also while the next one is awaited.

import { bringIntoView, markQuotes, showQuote } from "./judging-marks.js";
import * as queue from "./judging-queue.js";
import { describe, setUndoSteps, undoSteps } from "./judging-verdicts.js";
import * as outbox from "./outbox.js";

const SCROLLS = { arrowdown: 0.15, arrowup: -0.15, pagedown: 0.85, pageup: -0.85 }; // In heights of the source's pane.
const PAINT_MS = 40; // Requests wait this long, so that they do not hold up the frame that draws the next question.
const UNSAVED = "What is entered here is not saved yet.";
const form = document.getElementById("verdict");
const source = document.getElementById("source");
const onScreen = () => form.querySelector("[data-url]").dataset;
const titleEnd = document.title.slice(onScreen().code.length);

let current = queue.first;
let drawn = current.screen;
let seen; // The verdict on the current question as the validator saw it: {action, flags, note, version}.
let shownRefusals = [];
let withSkipped; // The current question had been skipped, so the other skipped ones follow it.
let move = null; // The move that is waiting for a question, or for the outbox to empty.
let shownAt = 0;
let decidedAt = 0;
let quotes = []; // The numbers of the quotes that are on the page, the current one first.

const entered = () => ({
  flags: [...form.elements.flags].filter((box) => box.checked).map((box) => box.value),
  note: form.elements.note.value,
});
const isEdited = () => !outbox.same(entered(), { flags: seen.flags, note: seen.note });
const tell = (text) => outbox.trouble || civi.announce(text);

function warn(text) {
  Object.assign(document.getElementById("unsaved"), { textContent: text, hidden: !text });
}

function goToQuote(number) {
  while (quotes.includes(number) && quotes[0] !== number) quotes.push(quotes.shift());
  showQuote(source, number);
  for (const quote of form.querySelectorAll("button.quote")) {
    quote.ariaCurrent = Number(quote.dataset.quote) === number ? "true" : null;
  }
}

/** Brings the counters, the strip and the badge up to date with verdicts that the server may not have yet. */
function paintProgress() {
  const { judged, assigned, allJudged, allAssigned } = queue.counts();
  const of = (...numbers) => numbers.map((number) => number.toLocaleString("en")).join(" of ");
  document.getElementById("in-cell").textContent = of(judged, assigned);
  document.getElementById("counter").textContent = of(allJudged, allAssigned);
  Object.assign(document.querySelector("#progress progress"), { max: assigned, value: judged });
  for (const link of form.querySelectorAll(".strip a")) {
    const state = queue.find(link.pathname)?.state ?? link.className;
    Object.assign(link, { className: state, ariaLabel: `Question ${link.textContent.trim()}, ${state}` });
  }
  for (const badge of form.querySelectorAll("[data-if]")) badge.hidden = badge.dataset.if !== current.state;
}

/** Fills the form with the current question's verdict, or with what was entered for it and not saved. */
function restore() {
  const { version, flags, note } = current.own;
  seen = { action: queue.isJudged(current) ? "save" : "clear", flags, note, version };
  shownRefusals = outbox.refused(current.url);
  current.returning = false;
  const open = Boolean(form.querySelector(".decide"));
  const [draft, refusal] = [outbox.draft(current.url), shownRefusals.at(-1)];
  outbox.fill(form, (open && (draft ?? refusal)?.fields) || seen);
  if (open && refusal?.conflict) warn(`${refusal.refused} Save again to replace it with this.`);
  else warn(refusal?.refused ?? (open && draft ? UNSAVED : ""));
  paintProgress();
}

function show(item) {
  const { screen } = item;
  if (screen.question !== drawn.question) document.getElementById("question").innerHTML = screen.question;
  if (screen.controls !== drawn.controls) document.getElementById("controls").innerHTML = screen.controls;
  if (screen.source.key !== drawn.source.key) source.innerHTML = screen.source.html;
  [current, drawn, move, withSkipped] = [item, screen, null, item.state === "skipped"];
  if (item.url !== location.pathname) history.pushState(null, "", item.url);
  restore();
  const spans = JSON.parse(onScreen().marks);
  markQuotes(source, spans);
  quotes = spans.map((span) => span[2]);
  document.title = onScreen().code + titleEnd;
  document.getElementById("stem").focus({ preventScroll: true });
  bringIntoView(source, [...source.querySelectorAll("mark")], { ifAllFit: true });
  goToQuote(quotes[0]);
  scrollTo(0, 0);
  shownAt = decidedAt = performance.now();
  setTimeout(() => queue.fetchAhead(current, withSkipped), PAINT_MS);
}

/** Shows the question that `choose` gives, or with none the cell's page. An edit or another move cancels the wait. */
async function go(choose) {
  const mine = (move = {});
  for (let item; (item = choose()); ) {
    if (item.screen) return show(item);
    warn("Fetching the next question. Until it shows, keys act on this one.");
    const reply = await queue.load(item);
    if (move !== mine) return;
    if (!reply.parts && item === choose()) {
      // It stays put even when the server is back, so that a key meant for this question cannot hit the next.
      history.replaceState(null, "", current.url);
      return warn(`The next question could not be fetched. ${reply.trouble ?? reply.refused}`);
    }
  }
  mine.leaving = true;
  warn("That was the last question. The cell’s page opens once all is sent.");
  leaveIfSent();
}

function leaveIfSent() {
  if (!move?.leaving || outbox.waiting().length) return;
  move = null;
  location.assign(document.getElementById("in-cell").closest("a").href);
}

function visit(url) {
  const [item, step] = [queue.find(url.pathname), { next: 1, back: -1 }[url.searchParams.get("step")]];
  if (!item) return location.assign(url);
  if (isEdited()) civi.announce(`What you entered for ${onScreen().code} is kept, but not saved.`);
  go(() => (step ? (queue.neighbour(item, step) ?? (step < 0 ? item : null)) : item));
}

/** Queues a decision on a question. A skip changes no verdict, and so leaves the version alone. */
function queueDecision(question, fields, version, { versioned = true, replaces } = {}) {
  const post = describe(question, { ...fields, version });
  return outbox.submit({ ...post, ...(versioned && { version }), replaces }, PAINT_MS);
}

function decide(action) {
  const { url, code, cell, edition } = onScreen();
  const question = { url, code, cell, edition };
  const fields = { action, ...entered(), seconds: ((performance.now() - decidedAt) / 1000).toFixed(2) };
  const saving = action === "save";
  const replaces = saving ? [outbox.draft(url), ...shownRefusals].filter(Boolean) : [];
  if (saving ? isEdited() || seen.action !== "save" || !current.own : current.state === "unjudged") {
    const entry = queueDecision(question, fields, seen.version, { versioned: saving, replaces });
    if (!entry) return;
    const version = entry.next ?? seen.version;
    setUndoSteps([...undoSteps(), { ...question, before: seen, undone: fields, version }]);
    if (saving) seen = { action, ...entered(), version };
    decidedAt = performance.now();
  } else outbox.discard(...replaces);
  if (saving) tell(`${fields.flags.length ? "Flagged" : "Accepted"} ${code}.`);
  else tell(queue.isJudged(current) ? `Your verdict on ${code} stands.` : `Skipped ${code}.`);
  go(() => queue.upcoming(current, withSkipped)[0]);
}

/** Puts the latest decision's question back as it was before. */
function undo() {
  const steps = undoSteps();
  const step = steps.pop();
  if (!step) return tell("There is nothing to undo.");
  const item = queue.find(step.url);
  if (!item) return location.assign(`${step.url}#undo`);
  const entry = queueDecision(step, step.before, step.version, { versioned: step.undone.action === "save" });
  if (!entry) return;
  const earlier = steps.findLast(({ url }) => url === step.url);
  if (earlier && entry.next) earlier.version = entry.next;
  setUndoSteps(steps);
  // A note that was sent too soon comes back to be finished.
  if (step.undone.note && step.before.action === "clear") outbox.keepDraft(describe(step, { ...step.undone, action: "save" }));
  tell(`Undone: back at ${step.code}.`);
  go(() => item);
}

function edited() {
  move = null;
  if (isEdited()) outbox.keepDraft(describe(onScreen(), { action: "save", ...entered() }));
  else outbox.discard({ url: current.url });
  if (!document.getElementById("unsaved").hidden && !shownRefusals.length) warn(isEdited() ? UNSAVED : "");
}

form.addEventListener("input", edited);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  decide(event.submitter.value);
});

document.addEventListener("click", (event) => {
  // The second click of a double click would land on the next question.
  if (event.detail > 1 && event.target.closest("[name=action]")) {
    event.preventDefault();
    return document.getElementById("stem").focus({ preventScroll: true });
  }
  const control = event.target.closest("[data-visit], [data-quote], [data-undo], #outbox a");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { quote } = control.dataset;
  if (!quote) return control.href ? visit(new URL(control.href)) : undo();
  goToQuote(quote === "next" ? quotes[1 % quotes.length] : Number(quote));
  form.querySelector(".quote[aria-current]").scrollIntoView({ block: "nearest" });
});

// Before the shared shortcuts, which leave alone a key that is handled here.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (event.timeStamp < shownAt && ["a", "enter", "s", "1", "2", "3", "4"].includes(key)) {
    event.preventDefault();
    warn("You pressed a key before this question was on screen, so it was not applied.");
  } else if (event.target === form.elements.note) {
    if (key === "escape") document.getElementById("stem").focus();
    if (key === "enter" && !event.shiftKey) {
      event.preventDefault();
      if (!event.repeat) form.querySelector(".decide").click();
    }
  } else if (document.querySelector("dialog[open]")) {
    if (key === "d" && !event.repeat && document.getElementById("criteria").open) {
      event.preventDefault();
      document.getElementById("criteria").close();
    }
  } else if (key in SCROLLS && event.target.id === "stem") {
    event.preventDefault();
    const pane = source.querySelector(".pane-body");
    pane.scrollBy(0, SCROLLS[key] * pane.clientHeight);
  } else if (key === "a" && civi.shortcutsOn() && !civi.typing(event.target) && entered().flags.length) {
    event.preventDefault();
    warn("A criterion is flagged. Press Enter to save that, or clear the flag to accept.");
  }
}, true);

addEventListener("popstate", () => location.pathname === current.url || visit(new URL(location.href)));
addEventListener("online", () => queue.fetchAhead(current, withSkipped));

outbox.on("change", () => {
  paintProgress();
  leaveIfSent();
});
outbox.on("saved", ({ entry, reply }) => {
  document.getElementById("time-left").textContent = reply.time_left;
  // The server keeps its own version if it had the same verdict already.
  for (const known of [seen, queue.find(entry.url)?.own]) {
    if (entry.next && known?.version === entry.next) known.version = reply.version;
  }
});
outbox.on("stored", async (entry) => {
  if (!entry.refused) return;
  civi.announce(`Your verdict on ${entry.label} was not saved. ${entry.refused}`, { failed: true });
  setUndoSteps(undoSteps().filter(({ url }) => url !== entry.url));
  const item = queue.find(entry.url);
  if (item === current || entry.denied) move = null;
  if (item === current) warn(entry.refused);
  if (item) await queue.load(item);
  if (item === current && item.screen) show(item);
  else paintProgress();
});
outbox.on("discarded", ({ url }) => {
  civi.announce("");
  if (url === current.url && current.own) restore();
  else if (queue.find(url)) queue.find(url).returning = false;
});

// Browsers ask for the icon again at every change of address, unless the page holds it.
const icon = document.querySelector("link[rel=icon]");
fetch(icon.href)
  .then(async (response) => (icon.href = `data:image/svg+xml,${encodeURIComponent(await response.text())}`))
  .catch(console.warn);

if (matchMedia("(min-width: 60rem)").matches) document.getElementById("progress").before(document.getElementById("status"));
const typedEarly = entered();
form.reset();
const wasTyped = !outbox.same(typedEarly, entered());
show(current);
if (wasTyped) {
  outbox.fill(form, typedEarly);
  edited();
}
if (location.hash === "#undo") {
  history.replaceState(null, "", current.url);
  undo();
}
