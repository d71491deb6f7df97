// Verdicts as outbox entries, and this tab's undo history. Shared by the workbench and the pages around it.

import * as outbox from "./outbox.js";

const UNDO_DEPTH = 50;
const { scope, member } = document.getElementById("outbox").dataset;
const criterion = (name) => name.replaceAll("_", " ");

/** The parts of an entry or a draft for `fields`: {action, flags, note, seconds}. */
export function describe({ url, code, cell, edition = "" }, fields) {
  const verdict = fields.flags.length ? `Flagged: ${fields.flags.map(criterion).join(", ")}.` : "Accepted.";
  const summary = { skip: "Skipped.", clear: "Verdict taken back." }[fields.action] ?? `${verdict} ${fields.note}`;
  return { url, label: code, group: cell, summary: summary.trim(), fields: { ...fields, validator: member, edition } };
}

export const undoSteps = () => JSON.parse(sessionStorage.getItem(`undo ${scope}`)) ?? [];
export const setUndoSteps = (steps) => sessionStorage.setItem(`undo ${scope}`, JSON.stringify(steps.slice(-UNDO_DEPTH)));

// Version 0.1 stored one entry or draft for each question, under the question's address.
for (const key of Object.keys(localStorage).filter((key) => key.startsWith(`${scope} `))) {
  const { url, code, version, action, flags, note, seconds = 0 } = JSON.parse(localStorage.getItem(key));
  const post = describe({ url, code }, { action: action ?? "save", flags, note, seconds });
  if (action ? outbox.submit({ ...post, version: Number(version) }) : outbox.keepDraft(post)) localStorage.removeItem(key);
}
