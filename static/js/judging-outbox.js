// Verdicts on their way to the server. Each is written to this browser's storage before it is sent, and stays there
// until the server has answered, so that neither a reload nor a closed tab can lose it.

const PATIENCE_MS = 10_000;
const UNDO_DEPTH = 50;
const validator = document.querySelector("[data-validator]").dataset.validator;
// Storage holds the work of several studies, and of several people if they share a browser.
const prefix = `${validator} ${location.pathname.match(/^.*?\/judging\/(?=questions|cells|$)/)[0]} `;

/** What was entered for a question: {url, code, version, flags, note, seconds}, and `action` once it is decided. */
export const entryFor = (url) => JSON.parse(localStorage.getItem(prefix + url));
export const keep = (entry) => localStorage.setItem(prefix + entry.url, JSON.stringify(entry));
export const forget = (url) => localStorage.removeItem(prefix + url);

/** The decided entries that the server has not answered. */
export const unsent = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix))
    .map((key) => JSON.parse(localStorage.getItem(key)))
    .filter((entry) => entry?.action);

/** Resolves to the server's answer, to {refused} if it will never take this, or to {trouble} if it may later. */
export async function ask(url, showing, body) {
  const address = new URL(url, location.href);
  address.searchParams.set("showing", showing);
  try {
    const response = await fetch(address, {
      method: body ? "POST" : "GET",
      body,
      headers: { Accept: "application/json", "X-CSRFToken": civi.csrfToken() },
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const type = response.headers.get("Content-Type") ?? "";
    if (type.startsWith("application/json") && (response.ok || response.status === 409)) return await response.json();
    const said = type.startsWith("text/plain") && response.status < 500 ? await response.text() : "";
    if (said && response.status === 409) return { refused: said };
    const trouble = said || `The server answered with error ${response.status}.`;
    return { trouble, signIn: [401, 403].includes(response.status) };
  } catch {
    return { trouble: "The server cannot be reached." };
  }
}

function post(entry, { showing = "", stay = false } = {}) {
  const { action, version, note, seconds = 0 } = entry;
  const body = new URLSearchParams({ validator, action, version, note, seconds, stay });
  entry.flags.forEach((flag) => body.append("flags", flag));
  return ask(entry.url, showing, body);
}

/** Sends a decided entry. A refused one is kept as a draft, so that its note is still there to be read. */
export async function deliver(entry, options) {
  const mine = JSON.stringify(entry);
  keep(entry);
  const answer = await post(entry, options);
  // Another tab may have put a later decision in its place meanwhile.
  if (!answer.trouble && JSON.stringify(entryFor(entry.url)) === mine) {
    if (answer.refused) keep({ ...entry, action: null });
    else forget(entry.url);
  }
  if (answer.version > entry.version) remember(entry, answer);
  return answer;
}

/** A skip is not worth keeping, and must not displace a verdict or a note that is waiting. */
export async function skip(entry, options) {
  const answer = await post(entry, options);
  if (!answer.trouble && !answer.refused) remember(entry, answer);
  return answer;
}

/** Sends what was left unsent, except for the question on screen. Resolves to how many were saved. */
export async function deliverRest(except) {
  let saved = 0;
  for (const entry of unsent().filter(({ url }) => url !== except)) {
    const { trouble, refused, signIn } = await deliver(entry, { stay: true });
    if (trouble || refused) {
      const kept = trouble ? " It is kept in this browser." : "";
      civi.announce(`Your verdict on ${entry.code} was not saved. ${trouble ?? refused}${kept}`, { failed: true, signIn });
      if (trouble) break;
    } else {
      saved += 1;
      civi.announce(`Your verdict on ${entry.code} is saved now.`);
    }
  }
  return saved;
}

// What undoing would send, for this tab's latest decisions.
const undoable = () => JSON.parse(sessionStorage.getItem(prefix)) ?? [];
const setUndoable = (steps) => sessionStorage.setItem(prefix, JSON.stringify(steps.slice(-UNDO_DEPTH)));
const remember = (undone, { version }) =>
  setUndoable([...undoable(), { ...undone.before, url: undone.url, version, undone }]);

/** Puts the latest decision's question back as it was before. Resolves to the answer, or to null if that failed. */
export async function undo(showing) {
  const steps = undoable();
  const step = steps.pop();
  if (!step) {
    civi.announce("There is nothing to undo.");
    return null;
  }
  const answer = await post(step, { showing, stay: true });
  if (!answer.trouble) {
    const earlier = steps.findLast(({ url }) => url === step.url);
    if (earlier && !answer.refused) earlier.version = answer.version;
    setUndoable(steps);
  }
  if (!answer.trouble && !answer.refused) {
    // A note that was sent too soon comes back to be finished.
    if (step.undone.note && step.action === "clear") keep({ ...step.undone, action: null });
    return answer;
  }
  civi.announce(`Nothing was undone. ${answer.trouble ?? answer.refused}`, { failed: true, signIn: answer.signIn });
  return null;
}
