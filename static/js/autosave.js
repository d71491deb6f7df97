// A form that saves every edit through the outbox. Edits of different fields on two devices are merged.

import * as outbox from "./outbox.js";

const TYPING_PAUSE_MS = 600;

/**
 * The form needs an `action` and a hidden `version`. Its view answers with `version` and `fields`, saved or not.
 * `describe(fields)` gives the entry's `label` and `summary`. Returns a function that saves now, with extra fields.
 * Its `adopt(state)` shows a state of the server's that came some other way, unless an edit is still to be sent.
 */
export function autosave(form, describe) {
  const url = form.getAttribute("action");
  let version = Number(form.elements.version.value);
  let was;

  function show(state) {
    outbox.fill(form, state.fields);
    version = state.version;
    was = outbox.fieldsOf(form);
  }

  function save(extra = {}, delay = 0) {
    const now = outbox.fieldsOf(form);
    const hidden = [...form.querySelectorAll("[type=hidden]:not([name=csrfmiddlewaretoken])")];
    const fields = { ...Object.fromEntries(hidden.map(({ name, value }) => [name, value])), ...now, ...extra };
    const entry = outbox.submit({ url, fields, version, was, ...describe(now) }, delay);
    if (entry) [version, was] = [entry.next, now];
    return entry;
  }

  // On a slow line, people type before this script arrives. Autocomplete would put old values over the saved ones.
  const typed = outbox.fieldsOf(form);
  form.autocomplete = "off";
  form.reset();
  was = outbox.fieldsOf(form);
  const early = Object.entries(typed).filter(([name, values]) => !outbox.same(values, was[name]));
  const unsent = outbox.waiting(url).at(-1);
  if (unsent) show({ fields: unsent.fields, version: unsent.next ?? version });
  outbox.fill(form, Object.fromEntries(early));
  if (early.length) save();

  form.addEventListener("input", ({ target }) => save({}, civi.typing(target) ? TYPING_PAUSE_MS : 0));

  // After a merge or a refusal, the form shows what the server holds.
  outbox.on("saved", ({ entry, reply }) => {
    if (entry.url === url && !outbox.waiting(url).length && reply.version !== version) show(reply);
  });
  outbox.on("stored", ({ url: from, instead }) => {
    if (from === url && instead && !outbox.waiting(url).length) show({ fields: instead.was, version: instead.version });
  });
  return Object.assign(save, { adopt: (state) => outbox.waiting(url).length || show(state) });
}
