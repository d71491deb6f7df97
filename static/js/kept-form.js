// A form that is handed in once, by its button. What is typed stays in this browser until the server has taken it.

import * as outbox from "./outbox.js";

const form = document.querySelector("form[data-kept]");
const url = location.pathname;
const keep = () => outbox.keepDraft({ url, label: document.title, group: url, fields: outbox.fieldsOf(form) });
let sending = false;

async function handIn(event) {
  event.preventDefault();
  if (sending) return;
  sending = true;
  const kept = keep();
  const reply = await outbox.request(url, new FormData(form, event.submitter));
  if (reply.url) {
    outbox.discard({ url });
    return location.assign(reply.url);
  }
  sending = false;
  const reason = reply.trouble ?? reply.refused;
  if (!reason) return form.submit(); // For the page with its errors.
  const advice = kept ? "What you typed is kept in this browser." : "";
  civi.announce(`Not handed in. ${reason} ${advice}`, { failed: true, signIn: reply.signIn });
}

if (form) {
  // On a slow line, people type before this script arrives.
  const typed = Object.entries(outbox.fieldsOf(form)).filter(([, values]) => values.some(Boolean));
  outbox.fill(form, { ...outbox.draft(url)?.fields, ...Object.fromEntries(typed) });
  form.addEventListener("input", keep);
  form.addEventListener("submit", handIn);
} else {
  outbox.discard({ url }); // It is handed in.
}
