// A participant's session. The forms work without this; it adds entry in one click and saving on every tick.

import { autosave } from "./autosave.js";
import * as outbox from "./outbox.js";

const entryForm = document.getElementById("enter");
const session = document.getElementById("outbox")?.dataset.scope.trim();
const form = document.getElementById("answer");

function enter() {
  if (location.hash.length < 2) return;
  entryForm.elements.link.value = location.hash;
  history.replaceState(null, "", location.pathname);
  entryForm.submit();
}

const describe = (url, { letters }) => ({
  label: gettext("Your answer to question %(number)s", { number: url.split("/").at(-2) }),
  summary: gettext("Ticked here: %(letters)s", { letters: letters.join(", ") || gettext("nothing") }),
});

/** Version 0.1 stored a question's latest edit under its address. The server still takes those as they are. */
function adoptOldEdits() {
  for (const url of Object.keys(localStorage).filter((key) => key.startsWith(session))) {
    const { fields: query, at } = JSON.parse(localStorage.getItem(url));
    const old = new URLSearchParams(query);
    const fields = Object.fromEntries(["letters", "marked", ...old.keys()].map((name) => [name, old.getAll(name)]));
    if (outbox.submit({ url, fields, at, ...describe(url, fields) })) localStorage.removeItem(url);
  }
}

function answer() {
  const url = form.getAttribute("action");
  const save = autosave(form, (fields) => describe(url, fields));
  let destination = null;
  form.addEventListener("input", () => (destination = null));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const { name, value, dataset } = event.submitter;
    if (save(name === "go" ? { go: value } : {})) destination = dataset.to;
  });
  outbox.on("stored", (entry) => {
    if (!entry.refused) return;
    destination = null;
    civi.announce(gettext("%(label)s was not saved.", entry), { failed: true });
    setTimeout(() => document.getElementById("outbox").scrollIntoView({ block: "nearest" }));
  });
  outbox.on("discarded", () => civi.announce(""));
  outbox.on("saved", () => outbox.waiting().length || destination || civi.announce(gettext("Saved")));
  outbox.on("change", () => {
    if (!destination || outbox.waiting().length) return;
    location.assign(destination);
    destination = null;
  });
}

if (entryForm) {
  addEventListener("hashchange", enter);
  enter();
} else if (session) {
  adoptOldEdits();
  if (document.querySelector("[data-withdrawn]")) outbox.discardAll();
  else if (form) answer();
  else if (document.getElementById("finish")) outbox.reloadWhenSent();
}
