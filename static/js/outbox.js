// The outbox: a queue of form posts in localStorage, shared by all of a person's tabs. See docs/architecture.md.
//
// Each entry has a key of its own, so no tab overwrites another's, and it stays until the server has taken it or the
// person discards it. Any tab may send any entry: the server's version check (civi/outbox.py) makes repeats harmless.

const RETRY_MS = 2000;
const TIMEOUT_MS = 10_000;
const DENIED = gettext("You no longer have access to it: a lead may have removed your role.");
const status = document.getElementById("status");
const panel = () => document.getElementById("outbox");
// Storage holds the work of several studies, and of several people if they share a browser.
const prefix = `outbox ${panel()?.dataset.scope} `;
const events = new EventTarget();
const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
const random = () => 1 + Math.floor(Math.random() * 2 ** 30);

let sending = false;
/** Why the latest attempt to send failed, if it did. */
export let trouble = null;

/** "stored" (entry) and "change" come from any tab; "saved" ({entry, reply}) and "discarded" from this one. */
export const on = (name, listener) => events.addEventListener(name, ({ detail }) => listener(detail));
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

// Storage

const keyOf = ({ id, url }) => prefix + (id ? `entry ${id}` : `draft ${url}`);
const read = (key) => JSON.parse(localStorage.getItem(key));
const stored = (kind, url) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix + kind))
    .map(read)
    .filter((item) => item && (!url || item.url === url))
    .sort((one, other) => one.order - other.order || one.id - other.id);

/** Oldest first, for one address or for all. */
export const waiting = (url) => stored("entry", url).filter((entry) => !entry.refused);
export const refused = (url) => stored("entry", url).filter((entry) => entry.refused);
export const draft = (url) => read(keyOf({ url }));

function write(item) {
  try {
    localStorage.setItem(keyOf(item), JSON.stringify(item));
  } catch {
    civi.announce(gettext("Not saved: this browser’s storage is full."), { failed: true });
    return null;
  }
  if (item.id) emit("stored", item);
  return item;
}

function changed() {
  render();
  emit("change");
}

export function discard(...items) {
  items.forEach((item) => localStorage.removeItem(keyOf(item)));
  changed();
}

export const discardAll = () => discard(...stored(""));

/** Keeps what is typed but not decided. It is never sent, and holds up a hand-in of its `group`. */
export function keepDraft({ url, label, summary, group, fields }) {
  const kept = write({ url, label, summary, group, fields });
  changed();
  return kept;
}

/**
 * Queues a post of `fields` to `url`, plus any `query`. Returns the entry, or null if it could not be stored.
 *
 * `version` is the one that the person saw; the entry's `next` is the one to base a further change on.
 * `label` and `summary` describe it to the person. `replaces` lists drafts and refused entries that it settles.
 * `was` holds the values before the edit, and makes it mergeable with changes to other fields.
 */
export function submit({ replaces = [], ...post }, delay = 0) {
  const order = (stored("entry").at(-1)?.order ?? 0) + 1;
  const entry = { at: Date.now(), ...post, id: random(), order };
  if (post.version !== undefined) entry.next = random();
  // Successive edits become one, except with the first in line, which the server may have already.
  const previous = post.was && waiting(post.url).slice(1).find(({ next }) => next === post.version);
  if (previous) Object.assign(entry, { version: previous.version, was: previous.was });
  if (!write(entry)) return null;
  discard(...[previous, ...replaces].filter(Boolean));
  setTimeout(flush, delay);
  return entry;
}

// Sending

/** Resolves to the server's JSON, to {refused} if it will not take the request, or to {trouble} if it may later. */
export async function request(url, body, timeout = TIMEOUT_MS) {
  try {
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      body,
      headers: { Accept: "application/json", "X-CSRFToken": civi.csrfToken(), "X-Outbox": "1" },
      signal: AbortSignal.timeout(timeout),
    });
    const code = response.status;
    const type = response.headers.get("Content-Type") ?? "";
    if (type.startsWith("application/json") && (response.ok || code === 409)) return await response.json();
    const said = type.startsWith("text/plain") && code < 500 ? await response.text() : "";
    if (said && [400, 409].includes(code)) return { refused: said };
    if (code === 401 || (code === 403 && (said || !civi.csrfToken()))) {
      return { trouble: said || gettext("Your sign-in has expired."), signIn: "member" in panel().dataset };
    }
    if ([403, 404].includes(code)) return { refused: DENIED, denied: true };
    // An answer that is neither ours nor an error came from something in between, such as a Wi-Fi sign-in page.
    if (!response.ok) return { trouble: gettext("The server answered with error %(code)s.", { code }), code };
  } catch (error) {
    // Otherwise it is offline, or the answer was cut short.
    if (error.name === "TimeoutError") return { trouble: gettext("The server is busy or the connection is slow.") };
  }
  return { trouble: gettext("No connection: the server cannot be reached.") };
}

function post({ url, query = "", fields, version, next, at }) {
  const all = { ...fields, late: Math.max(0, Date.now() - at), ...(next && { version, next_version: next }) };
  const pairs = Object.entries(all).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return request(url + query, new URLSearchParams(pairs));
}

/** A three-way merge: the entry's own changes on top of the server's values, and whether both changed one field. */
function rebase({ fields, was }, current) {
  const names = Object.keys(was);
  const mine = names.filter((name) => !same(fields[name], was[name]));
  const theirs = names.filter((name) => !mine.includes(name)).map((name) => [name, current.fields[name]]);
  return {
    clash: mine.some((name) => ![was, fields].some((side) => same(side[name], current.fields[name]))),
    rebased: {
      fields: { ...fields, ...Object.fromEntries(theirs) },
      was: current.fields,
      version: current.version,
      next: random(), // So that later entries, which were based on this one, are merged in their turn.
    },
  };
}

/** Records the server's answer to an entry. Returns false if storage could not take it. */
function settle(entry, reply) {
  if (!reply.refused) {
    localStorage.removeItem(keyOf(entry));
    emit("saved", { entry, reply });
    return true;
  }
  const { clash, rebased } = entry.was && reply.fields ? rebase(entry, reply) : {};
  if (rebased && !clash) return write({ ...entry, ...rebased });
  const successor = entry.next && waiting(entry.url).find(({ version }) => version === entry.next);
  if (!successor) {
    const { refused, denied } = reply;
    return write({ ...entry, refused, denied, conflict: "version" in reply, instead: rebased });
  }
  // The person has changed their mind since, so the later entry takes this one's place and gets its own answer.
  const version = reply.version === entry.next ? entry.next : entry.version;
  const replaced = write({ ...successor, version, was: entry.was });
  if (replaced) localStorage.removeItem(keyOf(entry));
  return replaced;
}

async function flush() {
  if (sending) return;
  sending = true;
  const failures = new Map();
  try {
    for (let entry; (entry = waiting().find(({ url }) => !failures.has(url))); ) {
      const reply = await post(entry);
      if (reply.trouble) {
        failures.set(entry.url, reply);
        // An entry that crashes the server holds up only those for the same address.
        if (reply.code !== 500) break;
      } else if (same(read(keyOf(entry)), entry)) {
        // Otherwise another tab has had the answer first.
        if (!settle(entry, reply)) break;
        changed();
      }
    }
  } finally {
    sending = false;
  }
  const recovered = trouble && !failures.size;
  [trouble = null] = failures.values();
  if (recovered) civi.announce(refused().length ? "" : gettext("Saved now."));
  if (trouble || recovered) changed();
}

// What the person sees

const guardedForm = () => document.querySelector("form[data-needs-outbox]");

/** What must be sent or discarded before the page's hand-in. */
function outstanding() {
  const group = guardedForm().dataset.needsOutbox;
  return stored("").filter((item) => (item.id && !item.refused) || !item.group || item.group === group);
}

function row(item) {
  const line = panel().querySelector("template").content.firstElementChild.cloneNode(true);
  const [link, reason, summary, instead, remove] = line.querySelectorAll("a, span, q, button");
  Object.assign(link, { href: item.url, textContent: item.label });
  const state = item.id ? gettext("is not sent yet.") : gettext("has changes that you have not saved.");
  reason.textContent = item.refused ? gettext("was not saved. %(reason)s", { reason: item.refused }) : state;
  Object.assign(summary, { textContent: item.summary, hidden: !item.summary });
  instead.hidden = !item.instead;
  instead.onclick = () => write({ ...item, ...item.instead, refused: null, instead: null }) && flush();
  remove.hidden = Boolean(item.id && !item.refused && !(trouble?.code && guardedForm()));
  remove.onclick = () => {
    discard(item);
    emit("discarded", item);
  };
  return line;
}

/** Draws the list of what is unsent. Call it after replacing the part of the page that holds it. */
export function render() {
  const unsent = waiting();
  const items = guardedForm() ? outstanding() : [...refused(), ...(trouble ? unsent : [])];
  const drawn = JSON.stringify([items, trouble]);
  if (panel().drawn !== drawn) panel().querySelector("ul").replaceChildren(...items.map(row));
  Object.assign(panel(), { drawn, hidden: !items.length });
  for (const counter of document.querySelectorAll("[data-unsent]")) {
    counter.textContent = unsent.length ? `${unsent.length} unsent` : "";
  }
  const reason = unsent.length && trouble?.trouble;
  const text = reason && gettext("Not saved yet. %(reason)s Your work is kept in this browser.", { reason });
  if (text && !status.textContent.startsWith(text)) civi.announce(text, { failed: true, signIn: trouble.signIn });
}

// Forms

const controls = (form) => [...form.elements].filter((control) => control.name && control.matches("input, select, textarea"));

/** A form's visible fields, each as a list of its values. */
export function fieldsOf(form) {
  const data = new FormData(form);
  const shown = controls(form).filter(({ type }) => type !== "hidden");
  return Object.fromEntries(shown.map(({ name }) => [name, data.getAll(name)]));
}

export function fill(form, fields) {
  for (const control of controls(form).filter(({ name, type }) => name in fields && type !== "hidden")) {
    const values = [fields[control.name]].flat();
    if (["checkbox", "radio"].includes(control.type)) control.checked = values.includes(control.value);
    else if (control.value !== values[0]) control.value = values[0] ?? "";
  }
}

if (panel()) {
  document.addEventListener("submit", (event) => {
    if (event.target !== guardedForm() || !outstanding().length) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    civi.announce(gettext("Not yet: some of your work is not saved. Save or discard what is listed first."), { failed: true });
    panel().focus();
    flush();
  }, true);
  addEventListener("storage", ({ key, newValue }) => {
    if (!key?.startsWith(prefix)) return;
    if (newValue && key.startsWith(`${prefix}entry`)) emit("stored", JSON.parse(newValue));
    changed();
  });
  addEventListener("online", flush);
  // A page brought back from the browser's memory shows versions and counts as they were.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  setInterval(flush, RETRY_MS);
  // This page has loaded, so access that was denied is back.
  for (const entry of refused().filter(({ denied }) => denied)) write({ ...entry, refused: null, denied: false });
  // After the page's own script, which may have entries to add.
  setTimeout(() => {
    flush();
    const form = guardedForm();
    form?.toggleAttribute("data-outbox-ready", true);
    if (form?.heldBy) form.requestSubmit(form.heldBy);
  });
  render();
}

/** For a page that was drawn from the server's state: reloads it once entries that it lacks have been sent. */
export function reloadWhenSent() {
  let behind = waiting().length > 0;
  on("change", () => {
    if (waiting().length) behind = true;
    else if (behind) location.replace(location.pathname + location.search);
  });
}
