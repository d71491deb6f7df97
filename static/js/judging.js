// The workbench. One request saves a verdict and brings the next question, and the screen moves only on its answer.

import { bringIntoView, markQuotes, showQuote } from "./judging-marks.js";
import * as outbox from "./judging-outbox.js";

const RETRY_MS = 2000;
const SLOW_MS = 300;
const SCROLLS = { arrowdown: 0.15, arrowup: -0.15, pagedown: 0.85, pageup: -0.85 }; // In heights of the source's pane.
const UNSAVED = "What is entered here is not saved yet.";
const WAITING = "Not saved yet. Your verdict is kept here, and sent as soon as it can be.";
const form = document.getElementById("verdict");
const source = document.getElementById("source");
const titleEnd = document.title.slice(onScreen().code.length);

let busy = false; // A request that may change the screen is under way.
let shownAt = 0;
let controls; // As the server last drew them.
let saved; // What the server holds for the question on screen, as the entry that would bring it back.
let quotes = []; // The numbers of the quotes that are on the page, the current one first.

function onScreen() {
  return form.querySelector("[data-url]").dataset;
}
const showing = () => source.querySelector("[data-source]").dataset.source;
const boxes = () => [...form.elements.flags];
const entered = () => ({
  flags: boxes().filter((box) => box.checked).map((box) => box.value),
  note: form.elements.note.value,
});
const entry = (action) => ({
  ...entered(),
  action,
  url: onScreen().url,
  code: onScreen().code,
  version: form.elements.version.value,
  seconds: ((performance.now() - shownAt) / 1000).toFixed(2),
  before: saved,
});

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

/** Sets up the question that has just been drawn, with whatever was entered for it and not saved. */
function settle() {
  const { url, code, state, marks } = onScreen();
  saved = { ...entered(), action: ["accepted", "flagged"].includes(state) ? "save" : "clear" };
  const kept = outbox.entryFor(url);
  if (kept && !kept.action && !form.querySelector(".decide")) outbox.forget(url);
  else if (kept) {
    boxes().forEach((box) => (box.checked = kept.flags.includes(box.value)));
    form.elements.note.value = kept.note;
    warn(kept.action ? WAITING : UNSAVED);
  }
  const spans = JSON.parse(marks);
  markQuotes(source, spans);
  quotes = spans.map((span) => span[2]);
  document.title = code + titleEnd;
  document.getElementById("stem").focus({ preventScroll: true });
  bringIntoView(source, [...source.querySelectorAll("mark")], { ifAllFit: true });
  goToQuote(quotes[0]);
  shownAt = performance.now();
}

/** Draws the server's answer. Returns false where it leads off this page. */
function show({ url, parts }) {
  const cell = onScreen().cell;
  if (parts) {
    for (const [id, html] of Object.entries(parts)) {
      // The controls are nearly always the same, and are the slowest part to draw.
      if (id !== "controls" || html !== controls) document.getElementById(id).innerHTML = html;
    }
    controls = parts.controls;
    form.reset();
    warn("");
    if (url !== location.pathname) history.pushState(null, "", url);
    if (onScreen().cell !== cell) document.querySelector("select[name=cell]").value = onScreen().cell;
    settle();
    scrollTo(0, 0);
  } else location.assign(url);
  return Boolean(parts);
}

/** One request at a time. Keys stay off while it runs, and for good if the browser is then leaving the page. */
async function exclusively(work) {
  if (busy) return;
  busy = true;
  const slow = setTimeout(() => (form.ariaBusy = "true"), SLOW_MS);
  let staying = true;
  try {
    staying = (await work()) !== false;
  } finally {
    clearTimeout(slow);
    form.ariaBusy = null;
    busy = !staying;
  }
}

/** With `stay`, a late save leaves the question on screen, so that a key meant for it cannot hit the next one. */
async function send(decided, { stay = false } = {}) {
  const answer = await outbox.deliver(decided, { showing: showing(), stay });
  if (answer.trouble) {
    warn(WAITING);
    return civi.announce(`Not saved. ${answer.trouble}`, { failed: true, signIn: answer.signIn });
  }
  if (answer.refused) {
    if (answer.parts) show(answer);
    warn(answer.parts ? `${answer.refused} Save again to replace it with this.` : answer.refused);
    return civi.announce(`Not saved. ${answer.refused}`, { failed: true });
  }
  const verb = decided.flags.length ? "Flagged" : "Accepted";
  civi.announce(stay ? "Saved now. Press Enter to go on." : `${verb} ${decided.code}.`);
  return show(answer);
}

async function skip() {
  const answer = await outbox.skip(entry("skip"), { showing: showing() });
  if (!answer.url) return complain(answer);
  civi.announce(`Skipped ${onScreen().code}.`);
  return show(answer);
}

const complain = ({ trouble, refused, signIn }) => civi.announce(trouble ?? refused, { failed: true, signIn });

async function visit(url) {
  const answer = await outbox.ask(url, showing());
  if (answer.url) {
    const { url: left, code } = onScreen();
    const unsaved = answer.url !== left && outbox.entryFor(left);
    civi.announce(unsaved ? `What you entered for ${code} is kept, but not saved.` : "", { failed: Boolean(unsaved) });
    return show(answer);
  }
  // The address must always be that of the question on screen.
  history.replaceState(null, "", onScreen().url);
  complain(answer);
}

async function undo() {
  if (outbox.entryFor(onScreen().url)?.action) {
    return civi.announce("This verdict is still on its way. Undo it once it is saved.", { failed: true });
  }
  const answer = await outbox.undo(showing());
  if (!answer) return;
  show(answer);
  civi.announce(`Undone: back at ${onScreen().code}.`);
}

let retrying = false;
async function retry() {
  if (busy || retrying || !outbox.unsent().length) return;
  retrying = true;
  try {
    const waiting = outbox.entryFor(onScreen().url);
    if (waiting?.action) await exclusively(() => send(waiting, { stay: true }));
    await outbox.deliverRest(onScreen().url);
  } finally {
    retrying = false;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  exclusively(() => (event.submitter.value === "skip" ? skip() : send(entry("save"))));
});

form.addEventListener("input", () => {
  const draft = entry(null);
  const unchanged = draft.note === saved.note && String(draft.flags) === String(saved.flags);
  if (unchanged) outbox.forget(draft.url);
  else outbox.keep(draft);
  if (!document.getElementById("unsaved").hidden) warn(unchanged ? "" : UNSAVED);
});

form.addEventListener("click", (event) => {
  const control = event.target.closest("[data-visit], [data-quote], [data-undo]");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { quote } = control.dataset;
  if (!quote) return exclusively(() => (control.href ? visit(control.href) : undo()));
  goToQuote(quote === "next" ? quotes[1 % quotes.length] : Number(quote));
  form.querySelector(".quote[aria-current]").scrollIntoView({ block: "nearest" });
});

// Before the shared shortcuts, which leave alone a key that is handled here.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const key = event.key.toLowerCase();
  if (busy || event.timeStamp < shownAt) {
    // Pressed before this question was on screen, so it was not meant for it.
    if (key.length === 1 || key === "enter") event.preventDefault();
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

addEventListener("popstate", () => {
  if (busy) location.reload();
  else if (location.pathname !== onScreen().url) exclusively(() => visit(location.pathname));
});
// A page brought back from the browser's memory shows verdicts and counts as they were.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// Another tab has sent the verdict that was waiting here.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  const sent = key?.endsWith(onScreen().url) && !newValue && JSON.parse(oldValue)?.action;
  if (sent && !document.getElementById("unsaved").hidden) exclusively(() => visit(onScreen().url));
});
addEventListener("online", retry);
setInterval(retry, RETRY_MS);

// Browsers ask for the icon again at every change of address, unless the page holds it.
const icon = document.querySelector("link[rel=icon]");
fetch(icon.href)
  .then(async (response) => (icon.href = `data:image/svg+xml,${encodeURIComponent(await response.text())}`))
  .catch(console.warn);

document.getElementById("progress").before(document.getElementById("status"));
settle();
retry();
