// The cell's questions as this tab knows them: their order, the validator's verdicts, and the screens fetched ahead.
// What is in the outbox counts as given, so the workbench never waits for a save.

import "./judging-verdicts.js";
import * as outbox from "./outbox.js";

const AHEAD = 5;
const start = JSON.parse(document.getElementById("queue").textContent);
const sources = new Map(); // By page: {key, html}.

/** Each is {url, page, state}. Fetching adds `screen` and `own`, {version, flags, note}, or else `gone`, the reason. */
export const items = start.questions.map(([id, page, state]) => ({ url: `${start.base}${id}/`, page, state }));
const byUrl = new Map(items.map((item) => [item.url, item]));
export const find = (url) => byUrl.get(url);
export const isJudged = ({ state }) => state === "accepted" || state === "flagged";

/** The server's counts, corrected for what has happened here since. */
export function counts() {
  const present = items.filter((item) => !item.gone);
  const [judged, assigned] = [present.filter(isJudged).length, present.length];
  return { judged, assigned, allJudged: start.elsewhere.judged + judged, allAssigned: start.elsewhere.assigned + assigned };
}

/** Takes in a screen from the server. A verdict that was given here meanwhile is newer than its own. */
export function receive(item, { parts, source_key: key, own }) {
  if (parts.source) sources.set(item.page, { key, html: parts.source });
  item.screen = { ...parts, source: sources.get(item.page) };
  if (!item.own) Object.assign(item, { own, state: own.state });
}

/** Resolves to the server's reply. */
export function load(item) {
  const showing = sources.get(item.page)?.key ?? "";
  const loading = (item.loading ??= outbox.request(`${item.url}?showing=${showing}`).then((reply) => {
    if (item.loading !== loading) return load(item);
    if (reply.parts) receive(item, reply);
    else if (reply.refused && !reply.denied) item.gone = reply.refused;
    else item.loading = null;
    return reply;
  }));
  return loading;
}

/** The questions to offer after `current`: refused ones, then those unjudged. Skipped ones follow only each other. */
export function upcoming(current, withSkipped) {
  const at = items.indexOf(current);
  const fresh = ({ state }) => state === "unjudged";
  return [
    ...items.filter((item) => item.returning && item.screen),
    ...items.slice(at + 1).filter((item) => fresh(item) || (withSkipped && item.state === "skipped")),
    ...items.slice(0, at).filter(fresh),
  ].filter((item) => item !== current && !item.gone);
}

export function neighbour(current, step) {
  const present = items.filter((item) => item === current || !item.gone);
  return present[present.indexOf(current) + step];
}

export function fetchAhead(current, withSkipped) {
  const wanted = [...upcoming(current, withSkipped).slice(0, AHEAD), neighbour(current, 1), neighbour(current, -1)];
  wanted.filter((item) => item && !item.screen).forEach(load);
}

function apply({ url, fields: { action, flags, note, version }, next, refused }) {
  const item = find(url);
  if (!item) return;
  if (refused) {
    Object.assign(item, { state: "unjudged", own: null, screen: null, loading: null, returning: true });
    load(item);
  } else if (action === "skip") {
    if (!isJudged(item)) item.state = "skipped";
  } else {
    item.own = { version: next ?? version, flags, note };
    item.state = action === "clear" ? "unjudged" : flags.length ? "flagged" : "accepted";
  }
}

outbox.on("stored", (entry) => [entry, ...outbox.waiting(entry.url)].forEach(apply));
outbox.waiting().forEach(apply);
for (const item of outbox.refused().map(({ url }) => find(url))) {
  if (item) load(Object.assign(item, { returning: true }));
}

export const first = find(location.pathname);
const html = (id) => document.getElementById(id).innerHTML;
receive(first, { ...start, parts: { question: html("question"), controls: html("controls"), source: html("source") } });
