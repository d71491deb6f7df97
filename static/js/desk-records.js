// The desk's file list, search and reader. The server draws each record from our own structure of it.

const MOST_CHARACTERS_AHEAD = 20_000_000;
const main = document.getElementById("main");
const [reader, search, found] = ["reader", "search", "found"].map((id) => document.getElementById(id));
const links = [...document.querySelectorAll("[data-record]")];
const opened = new Map([["details", document.getElementById("details")?.innerHTML]]);
const scrolled = new Map();
let current;
let patterns = [];
let searches = 0;

async function get(query) {
  const url = `${main.dataset.url}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { headers: { Accept: "application/json" } }).catch(() => null);
  const type = response?.headers.get("Content-Type") ?? "";
  if (response?.ok && type.startsWith("application/json")) return response.json();
  if (type.startsWith("text/plain")) throw new Error(await response.text());
  const code = response?.status;
  throw new Error(code ? gettext("The server answered with error %(code)s.", { code }) : gettext("There is no connection."));
}

/** A narrow window shows one part at a time. */
export function showPart(name, { focus = true } = {}) {
  main.dataset.showing = name;
  for (const button of document.querySelectorAll("[data-show]")) button.ariaPressed = button.dataset.show === name;
  const first = { files: "[aria-current]", answer: "#controls :is(input, select, textarea, button)" }[name];
  const part = document.getElementById(name);
  if (focus) ((first && matchMedia("(pointer: fine)").matches && part.querySelector(first)) || part).focus();
}

function highlight(element) {
  if (!patterns.length) return;
  const words = new RegExp(`(${patterns.join("|")})`, "i");
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts.filter(({ data }) => words.test(data))) {
    const mark = (piece) => Object.assign(document.createElement("mark"), { textContent: piece });
    text.replaceWith(...text.data.split(words).map((piece, index) => (index % 2 ? mark(piece) : piece)));
  }
}

async function load(id, query = {}) {
  const { html } = await get({ record: id, ...query });
  if (query.whole || !opened.has(id)) opened.set(id, html);
}

/** So that records open at once, and without a connection. */
async function loadAhead() {
  for (const { dataset } of links) {
    if ([...opened.values()].reduce((sum, html) => sum + (html?.length ?? 0), 0) > MOST_CHARACTERS_AHEAD) break;
    if (!opened.has(dataset.record)) await load(dataset.record);
  }
  main.dataset.loaded = "";
}

async function open(link, query) {
  if (!link) return;
  const id = link.dataset.record;
  if (current) scrolled.set(current, reader.scrollTop);
  current = link;
  for (const other of links) other.ariaCurrent = other === link ? "true" : null;
  history.replaceState(null, "", `#${id}`);
  reader.ariaBusy = true;
  let failure;
  if (query || !opened.has(id)) await load(id, query).catch((error) => (failure = error));
  if (current !== link) return;
  reader.ariaBusy = false;
  if (failure && query) return civi.announce(gettext("No more could be shown. %(message)s", failure), { failed: true });
  reader.innerHTML = opened.get(id) ?? '<p class="notice error" role="alert"></p>';
  if (failure) reader.firstChild.textContent = gettext("This file could not be opened. %(message)s Choose it to try again.", failure);
  highlight(reader.querySelector(".document") ?? reader);
  reader.scrollTop = scrolled.get(link) ?? 0;
  const match = reader.querySelector("mark");
  if (!query?.stay) match?.scrollIntoView({ block: "center" });
  if (patterns.length && !match && reader.querySelector("[data-more]")) await open(link, { whole: true });
}

/** Without words it reads every file, which fills in the inbox and makes each record quick to open. */
async function list() {
  const mine = ++searches;
  const words = search.value.trim();
  const matches = new Set();
  const incomplete = [];
  const draw = () => {
    for (const link of links) link.parentNode.hidden = Boolean(words) && !matches.has(link);
  };
  found.textContent = words && gettext("Searching…");
  if (!words) draw();
  try {
    for (let start = 0; start !== null; ) {
      const reply = await get({ search: words, start });
      if (mine !== searches) return;
      ({ patterns, next: start } = reply);
      incomplete.push(...reply.incomplete);
      for (const { id, subject, detail = "", excerpt } of reply.found) {
        const link = links.find(({ dataset }) => dataset.record === String(id));
        if (subject) link.querySelector(".name").textContent = subject;
        link.querySelector(".detail").textContent = detail;
        link.querySelector(".excerpt").textContent = excerpt;
        highlight(link.querySelector(".excerpt"));
        matches.add(link);
      }
      draw();
    }
    const caveat = incomplete.length ? gettext("Not searched to the end: %(files)s.", { files: incomplete.join(", ") }) : "";
    const count = matches.size === 1 ? gettext("Found in 1 file.") : gettext("Found in %(size)s files.", matches);
    found.textContent = words && `${count} ${caveat}`.trim();
    loadAhead().catch(() => addEventListener("online", list, { once: true }));
  } catch (error) {
    if (mine === searches && words) found.textContent = gettext("The search failed. %(message)s", error);
  }
}

const visible = () => links.filter((link) => !link.parentNode.hidden);

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-more]")) return open(current, { whole: true, stay: true }).then(() => reader.focus());
  const control = event.target.closest("[data-record], [data-show], [data-step]");
  if (!control) return;
  event.preventDefault();
  const { record, show, step } = control.dataset;
  if (show) return showPart(show);
  const link = record ? control : visible()[Math.max(visible().indexOf(current) + Number(step), 0)];
  open(link);
  link?.scrollIntoView({ block: "nearest" });
  showPart("reader");
});

// Single keys do nothing in a field, so Esc is the way out of one.
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && civi.typing(target)) target.closest("main > section")?.focus({ preventScroll: true });
});

let pause;
search.addEventListener("input", () => {
  clearTimeout(pause);
  pause = setTimeout(list, 200);
});
search.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  clearTimeout(pause);
  const listing = list();
  const mine = searches;
  await listing;
  if (mine === searches) visible()[0]?.click();
});

// A form beside the records may have come back with errors, which a narrow window would hide.
const errors = document.querySelector("#answer .error-summary");
showPart(errors ? "answer" : "reader", { focus: false });
errors?.focus();
open(links.find((link) => link.hash === location.hash) ?? links[0]).then(() => searches || list());
