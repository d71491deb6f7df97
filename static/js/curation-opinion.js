// A curator's opinion of a page goes through the outbox. The next page is shown once the server has taken it,
// since the server checks the opinion and chooses that page. Until then, keys act on the page on screen.

import * as outbox from "./outbox.js";

const CHOICES = { selected: "Select", rejected: "Reject", candidate: "Undecided" };
let form;
let url;
let version; // Of the curator's own opinion, as they see it.
let saved; // The form's fields at that version.
let shownRefusals = [];
let awaited = null; // The entry whose reply leads to the next page. An edit or a failure cancels that.

const describe = (summary) => ({
  url,
  summary,
  label: `Your decision on “${document.getElementById("page-title").textContent}”`,
  group: form.dataset.cell,
});

function explain(text) {
  const notice = Object.assign(document.getElementById("refusal"), { textContent: text, hidden: !text });
  if (text) notice.focus();
}

function edited() {
  const fields = outbox.fieldsOf(form);
  if (outbox.same(fields, saved)) return outbox.discard({ url });
  awaited = null;
  outbox.keepDraft({ ...describe(fields.note[0]), fields });
}

function decide(event) {
  event.preventDefault();
  const [choice, entered] = [event.submitter.value, outbox.fieldsOf(form)];
  awaited = outbox.submit({
    ...describe(`${CHOICES[choice]}. ${entered.note}`.trim()),
    query: location.search,
    fields: { ...entered, choice, seen: form.elements.seen.value, curator: form.elements.curator.value },
    version,
    replaces: [{ url }, ...shownRefusals],
  });
  if (!awaited) return;
  [version, saved, shownRefusals] = [awaited.next, entered, []];
  explain("");
}

/** Sets up a form that has just been drawn, with whatever was entered for its page and not saved. */
function setUp() {
  form = document.getElementById("opinion");
  url = new URL(form.action).pathname;
  const unsent = outbox.waiting(url).at(-1);
  if (unsent) outbox.fill(form, unsent.fields);
  [version, saved, awaited] = [unsent?.next ?? Number(form.elements.version.value), outbox.fieldsOf(form), null];
  shownRefusals = outbox.refused(url);
  outbox.fill(form, (outbox.draft(url) ?? shownRefusals.at(-1))?.fields ?? {});
  for (const reason of form.elements.reason) reason.wasChecked = reason.checked;
  explain(shownRefusals.at(-1)?.refused ?? "");
  form.addEventListener("input", edited);
  form.addEventListener("submit", decide);
  outbox.render();
}

const show = (address) => htmx.ajax("GET", address, { target: "#main", select: "#main", swap: "outerHTML" });

if (document.getElementById("opinion")) {
  setUp();
  document.addEventListener("htmx:afterSwap", () => {
    if (form.isConnected) return;
    if (!document.getElementById("opinion")) return location.reload();
    const { action } = document.getElementById("opinion");
    if (action !== location.href) history.pushState(null, "", action);
    setUp();
  });
  // Someone who has begun to type again stays where they are, or their next keys would land on another page.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (detail.target.id === "main" && !awaited && new URL(detail.xhr.responseURL).pathname !== url) detail.shouldSwap = false;
  });
  addEventListener("popstate", () => location.pathname === url || location.reload());
  outbox.on("change", () => outbox.trouble && (awaited = null));
  outbox.on("saved", ({ entry, reply }) => {
    if (entry.next === version) version = reply.version;
    if (entry.id !== awaited?.id) return;
    civi.announce(reply.said);
    if (reply.is_page) show(reply.url);
    else location.assign(reply.url);
  });
  outbox.on("stored", (entry) => {
    if (!entry.refused || entry.url !== url) return;
    // The page is drawn again, so that the curator sees what they would overrule.
    if (entry.conflict) show(location.href);
    if (entry.next === version) version = entry.version;
    shownRefusals = outbox.refused(url);
    if (!entry.conflict) explain(entry.refused);
  });
  outbox.on("discarded", (item) => item.url === url && show(location.href));
} else if (document.querySelector("[data-needs-outbox]")) outbox.reloadWhenSent();
