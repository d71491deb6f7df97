// A participant's session. The forms work without this; it adds entry in one click and saving on every tick.
//
// An edit is written to this device's outbox first and leaves it only once the server has it, so a dropped
// connection, Back or a closed tab loses nothing. Any page of the session sends what is waiting.
"use strict";

(() => {
  const RETRY_MS = 3000;
  const TIMEOUT_MS = 10000;
  const TYPING_PAUSE_MS = 600;
  const OFFLINE = "No connection. Your answers are kept on this device, and will be sent when it is back.";

  const entry = document.getElementById("enter");
  if (entry) {
    const enter = () => {
      if (location.hash.length < 2) return;
      entry.elements.link.value = location.hash;
      history.replaceState(null, "", location.pathname);
      entry.submit();
    };
    addEventListener("hashchange", enter);
    return enter();
  }

  const session = document.querySelector("[data-session]")?.dataset.session;
  if (!session) return;
  const form = document.getElementById("answer");
  const here = form?.getAttribute("action");
  const waiting = () => Object.keys(localStorage).filter((path) => path.startsWith(session));
  const read = (path) => JSON.parse(localStorage.getItem(path));
  if (document.querySelector("[data-withdrawn]")) return waiting().forEach((path) => localStorage.removeItem(path));

  let stamp = Number(form?.dataset.stamp);
  let queue = Promise.resolve();
  let timer;
  let failing;
  let whenSent = null;

  function keep(go = "") {
    const fields = new URLSearchParams(new FormData(form));
    fields.delete("csrfmiddlewaretoken");
    fields.set("stamp", stamp);
    fields.set("go", go);
    localStorage.setItem(here, JSON.stringify({ fields: fields.toString(), at: Date.now() }));
  }

  /** Returns why it was not saved, or nothing. */
  async function send(path) {
    const edit = read(path);
    if (!edit) return;
    const body = new URLSearchParams(edit.fields);
    body.set("late", Math.max(0, Date.now() - edit.at));
    const headers = { Accept: "application/json", "X-CSRFToken": civi.csrfToken() };
    const reply = await fetch(path, { method: "POST", body, headers, keepalive: true, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const text = await reply.text();
    const type = reply.headers.get("Content-Type") ?? "";
    // Anything else came from something in between, such as a Wi-Fi sign-in page.
    const saved = reply.ok && type.startsWith("application/json");
    const refusedForGood = [400, 409].includes(reply.status) && type.startsWith("text/plain");
    if ((saved || refusedForGood) && read(path)?.fields === edit.fields) localStorage.removeItem(path);
    if (!saved) return type.startsWith("text/plain") && reply.status < 500 ? text : OFFLINE;
    // A later edit from another tab or device won, so show that one.
    if (path === here && JSON.parse(text).stamp > stamp) whenSent ??= () => location.reload();
  }

  async function sendAll() {
    clearTimeout(timer);
    const paths = waiting();
    let problem;
    for (const path of paths) problem ??= await send(path).catch(() => OFFLINE);
    if (problem && problem !== failing) civi.announce(problem, { failed: true });
    if (!problem && paths.length && (failing || !whenSent)) civi.announce("Saved");
    failing = problem;
    if (waiting().length) {
      timer = setTimeout(flush, problem ? RETRY_MS : 0);
    } else if (whenSent) {
      const next = whenSent;
      whenSent = null;
      next();
    }
  }

  const flush = () => (queue = queue.then(sendAll));

  function edited(wait) {
    stamp = Math.max(Date.now(), stamp + 1);
    whenSent = null;
    keep();
    clearTimeout(timer);
    timer = setTimeout(flush, wait);
  }

  function restore(fields) {
    for (const box of form.elements.letters) box.checked = fields.getAll("letters").includes(box.value);
    form.elements.marked.checked = fields.has("marked");
    form.elements.page_used.value = fields.get("page_used");
    stamp = Number(fields.get("stamp"));
  }

  if (form) {
    // Otherwise Back would put old ticks over the saved ones.
    form.autocomplete = "off";
    const unsent = new URLSearchParams(read(here)?.fields);
    const touched = (field) => field.checked !== field.defaultChecked || field.value !== field.defaultValue;
    // On a slow line, people tick before this script arrives.
    if ([...form.querySelectorAll("input")].some(touched)) edited(0);
    else if (Number(unsent.get("stamp")) > stamp) restore(unsent);

    form.addEventListener("input", ({ target }) => edited(target.type === "checkbox" ? 0 : TYPING_PAUSE_MS));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const { name, value, dataset } = event.submitter;
      keep(name === "go" ? value : "");
      whenSent = () => location.assign(dataset.to);
      flush();
    });
  } else if (waiting().length) {
    // This page was drawn without those edits, and finishing must not overtake them.
    whenSent = () => location.reload();
    document.getElementById("finish")?.addEventListener("submit", (event) => event.preventDefault());
  }

  addEventListener("online", flush);
  addEventListener("pageshow", ({ persisted }) => (persisted ? location.reload() : flush()));
  document.addEventListener("visibilitychange", flush);
})();
