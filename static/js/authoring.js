// The editor of a case: it saves as the author types, and shows the checks on the checks after every save.

import { autosave } from "./autosave.js";
import * as outbox from "./outbox.js";

const form = document.getElementById("draft");
const changes = document.getElementById("changes");
const checks = document.getElementById("checks");
const saved = document.getElementById("saved");
const url = form.getAttribute("action");
const field = (name) => form.elements[name];

autosave(form, ({ title }) => ({ label: title[0] || "Untitled case", summary: "" }));
// Enter in a one-line input would send the form, which is saved already.
form.addEventListener("submit", (event) => event.preventDefault());

// Checks

let asked = 0;
let asking = false;

/** One request at a time, since testing documents and scripts takes a while. */
async function showChecks() {
  const mine = ++asked;
  checks.setAttribute("aria-busy", "true");
  if (asking) return;
  asking = true;
  const response = await fetch(checks.dataset.url, { headers: { "HX-Request": "true" } }).catch(() => null);
  const html = response?.ok && (await response.text().catch(() => ""));
  asking = false;
  if (mine !== asked) return showChecks();
  if (html) checks.innerHTML = html;
  else checks.textContent = "The checks could not be run. They run again at the next save.";
  checks.removeAttribute("aria-busy");
}

// A change to the draft's structure loads the page again, so it waits until what was typed is saved.

let held = null;

changes.addEventListener("submit", (event) => {
  if (!outbox.waiting(url).length && !outbox.refused(url).length && navigator.onLine) return;
  event.preventDefault();
  held = event.submitter;
  settle();
});

function settle() {
  const [waiting, refused] = [outbox.waiting(url).length, outbox.refused(url).length];
  saved.textContent = refused || (waiting && outbox.trouble) ? "Not saved yet" : waiting ? "Saving…" : "Saved";
  if (!held) return;
  if (refused || !navigator.onLine || (waiting && outbox.trouble)) {
    held = null;
    const why = refused ? "Save or discard what is listed first." : "That needs a connection.";
    civi.announce(`${why} What you typed is kept.`, { failed: true });
  } else if (!waiting) {
    const button = held;
    held = null;
    changes.requestSubmit(button);
  }
}

outbox.on("change", settle);
outbox.on("saved", ({ entry }) => entry.url === url && showChecks());

// Choosing a file uploads it.
form.addEventListener("change", ({ target }) => {
  if (target.type === "file" && target.files.length) changes.requestSubmit(target.parentNode.querySelector("button"));
});

// Parts that follow what is typed

function suggest(input, values) {
  const list = input.list ?? input.parentNode.appendChild(document.createElement("datalist"));
  input.setAttribute("list", (list.id = `${input.name}-suggestions`));
  list.replaceChildren(...values.filter(Boolean).map((value) => new Option(value)));
}

function follow(card) {
  const text = (suffix) => field(`${card.id}-${suffix}`)?.value.trim() ?? "";
  const name = card.querySelector("[data-name]");
  if (name) name.textContent = text("label") || text("path");
  if (card.dataset.type === "choice") suggest(field(`${card.id}-answer`), text("choices").split("\n"));
  card.querySelectorAll("[data-column]").forEach((column, at) => {
    const type = (column.dataset.column = text(`c${at}-type`));
    card.querySelectorAll("thead th")[at].textContent = text(`c${at}-label`) || `Column ${at + 1}`;
    for (const cell of card.querySelectorAll(`tbody td:nth-child(${at + 1}) input`)) {
      cell.placeholder = type === "date" ? "YYYY-MM-DD" : "";
      suggest(cell, { yesno: ["yes", "no"], choice: text(`c${at}-choices`).split("\n") }[type] ?? []);
    }
  });
}

form.addEventListener("input", ({ target }) => {
  const card = target.closest("[data-type]");
  if (card && !target.closest("td")) follow(card);
});
form.querySelectorAll("[data-type]").forEach(follow);

// The browser drops the focus when it scrolls to the address's fragment, which it does as the page finishes loading.
addEventListener("load", () =>
  setTimeout(() => {
    const card = document.getElementById(location.hash.slice(1));
    if (card?.dataset.type && document.activeElement === document.body) card.querySelector(".field :is(input, textarea)")?.focus();
  }),
);
settle();
showChecks();
