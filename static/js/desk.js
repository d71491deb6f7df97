// Work at the desk: saving the form, recording the time, and handing in.

import { autosave } from "./autosave.js";
import { drawForm, element } from "./desk-form.js";
import { showPart } from "./desk-records.js";
import { uploads } from "./desk-uploads.js";
import * as outbox from "./outbox.js";

const LONGEST_PAUSE_MS = 15 * 60_000;
const REPORT_EVERY_MS = 30_000;
const byId = (id) => document.getElementById(id);
const setup = JSON.parse(byId("setup").textContent);
const form = byId("saved-fields");
const url = form.getAttribute("action");

// Time at work: while this page is open, until 15 minutes after its last use, since people also work in other programs.

const periods = [{ start: Date.now(), used: Date.now() }];

/** Each as milliseconds before now. The server counts what overlaps only once. */
function periodsSoFar() {
  const age = (moment) => Math.max(Date.now() - moment, 0);
  return periods.slice(-200).map(({ start, used }) => `${age(start)}-${age(used + LONGEST_PAUSE_MS)}`).join(" ");
}

function noteUse() {
  if (Date.now() - periods.at(-1).used > LONGEST_PAUSE_MS) periods.push({ start: Date.now() });
  periods.at(-1).used = Date.now();
  form.elements.periods.value = periodsSoFar();
}

function body(fields) {
  const data = new FormData();
  const all = { member: form.elements.member.value, periods: periodsSoFar(), ...fields };
  for (const [name, value] of Object.entries(all)) data.append(name, value);
  return data;
}

// An upload may take minutes to arrive, which would shift its periods.
const post = (fields, timeout) => outbox.request(url, body(timeout ? { ...fields, periods: "" } : fields), timeout);
for (const name of ["keydown", "pointerdown", "input", "wheel"]) addEventListener(name, noteUse, { capture: true, passive: true });
setInterval(() => Date.now() - periods.at(-1).used < LONGEST_PAUSE_MS + REPORT_EVERY_MS && post({ action: "time" }), REPORT_EVERY_MS);
addEventListener("pagehide", () => navigator.sendBeacon(url, body({ action: "time", csrfmiddlewaretoken: civi.csrfToken() })));

// The form

const controls = drawForm(setup.form, form);
const label = gettext("Your answer to %(title)s", { title: document.querySelector("h1").textContent });
const { adopt } = autosave(form, () => ({ label, summary: controls.summary() }));
const hasUnsentFiles = uploads(post, setup.largestFile);
let remarks = setup.state;
let edits = 0;

/** Nothing is said against a field while it is being typed in. */
function showRemarks() {
  const { problems, notes, obstacles = problems } = remarks;
  for (const [place, { field, remark }] of controls.places()) {
    const typing = field === document.activeElement && !remarks.obstacles;
    const problem = !typing && obstacles.find((one) => one.place === place);
    const said = problem || notes.find((one) => one.place === place);
    if (remark.said === JSON.stringify(said)) continue;
    remark.said = JSON.stringify(said);
    field.ariaInvalid = problem && !field.matches("button") ? "true" : null;
    remark.classList.toggle("bad", Boolean(problem));
    const choose = (value) => {
      field.value = value;
      field.focus();
      field.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const readings = (said?.readings ?? []).map(([textContent, value]) =>
      element("button", { type: "button", className: "button small", textContent, onclick: () => choose(value) }),
    );
    remark.replaceChildren(said?.text ?? "", ...readings);
  }
}

function showState() {
  controls.refresh();
  const unsaved = outbox.waiting(url).length || outbox.refused(url).length;
  byId("saved").textContent = !unsaved ? gettext("Saved") : outbox.trouble || outbox.refused(url).length ? gettext("Not saved yet") : gettext("Saving…");
}

function showReply(reply) {
  if (outbox.waiting(url).length) return;
  adopt(reply);
  remarks = reply;
  controls.refresh();
  showRemarks();
}

// Any tab may be the one that sends an edit, and only that tab gets the reply.
const tabs = new BroadcastChannel(url);
// After a moment, because the news that the entry has left the outbox comes separately.
tabs.onmessage = ({ data }) => {
  const before = edits;
  setTimeout(() => before === edits && showReply(data), 100);
};
outbox.on("stored", () => edits++);
outbox.on("saved", ({ entry, reply }) => {
  if (entry.url !== url) return;
  showReply(reply);
  tabs.postMessage(reply);
});
outbox.on("change", showState);
// Not at once: a remark that appears would move the button that is being clicked.
byId("answer").addEventListener("focusout", () => setTimeout(showRemarks, 200));
showState();
showRemarks();

byId("widen").addEventListener("click", ({ currentTarget: button }) => {
  button.ariaPressed = document.body.classList.toggle("wide-answer");
});

// Handing in

function showObstacles(obstacles) {
  const places = controls.places();
  const lines = obstacles.map(({ place, label, text }) => {
    const words = label ? `${label}: ${text}` : text;
    const { field } = places.get(place) ?? {};
    const onclick = (event) => (event.preventDefault(), field.focus());
    return element("li", {}, field ? element("a", { href: "#answer", onclick }, words) : words);
  });
  byId("obstacles").querySelector("ul").replaceChildren(...lines);
  byId("obstacles").hidden = !lines.length;
  if (lines.length) byId("obstacles").focus();
}

async function whyNotReady() {
  while (outbox.waiting(url).length && !outbox.trouble) await new Promise((resolve) => setTimeout(resolve, 50));
  if (outbox.waiting(url).length) return gettext("%(trouble)s Your answer is kept in this browser.", outbox.trouble);
  if (outbox.refused(url).length) return gettext("A change was not saved. Save or discard it first.");
  return hasUnsentFiles() && gettext("A file has not been sent. Send it or leave it out first.");
}

let digest;
byId("check").addEventListener("click", async () => {
  showPart("answer", { focus: false });
  const text = await whyNotReady();
  const before = edits;
  const reply = text ? { refused: text } : await post({ action: "check" });
  if (reply.url) return leave(reply.url);
  if (!reply.fields) return showObstacles([{ text: reply.refused ?? reply.trouble }]);
  if (before !== edits) return byId("check").click(); // It was edited meanwhile.
  showReply(reply);
  showObstacles(reply.obstacles ?? []);
  if (reply.obstacles) return;
  digest = reply.digest;
  byId("as-read").innerHTML = reply.html;
  byId("not-handed-in").hidden = true;
  byId("confirm").showModal();
});

function leave(to) {
  if (to === location.pathname) location.reload();
  else location.assign(to);
}

byId("hand-in").addEventListener("click", async () => {
  const reply = await post({ action: "hand-in", digest });
  if (reply.url) return leave(reply.url);
  const textContent = reply.refused
    ? gettext("Not handed in. %(refused)s", reply)
    : gettext("%(trouble)s Your answer is saved. Try again.", reply);
  Object.assign(byId("not-handed-in"), { textContent, hidden: false });
});

byId("give-up")?.addEventListener("click", async () => {
  if (!confirm(gettext("Give up on this case? Nothing is handed in, it counts as not passed, and you cannot come back to it."))) return;
  const reply = await post({ action: "give-up" });
  if (!reply.url) return civi.announce(reply.refused ?? reply.trouble, { failed: true, signIn: reply.signIn });
  outbox.discard(...outbox.waiting(url), ...outbox.refused(url));
  leave(reply.url);
});
