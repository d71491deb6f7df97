// The documents that are handed in. A file cannot wait in the outbox, so one that is not sent stays listed as such.

import { element } from "./desk-form.js";
import * as outbox from "./outbox.js";

const UPLOAD_TIMEOUT_MS = 600_000;
const [section, sent, unsent] = ["documents", "uploads", "unsent-files"].map((id) => document.getElementById(id));

/** `post(fields, timeout)` sends one request. Returns a function that says whether any file is still unsent. */
export function uploads(post, largestFile) {
  async function send(file, name, line = unsent.appendChild(element("li"))) {
    Object.assign(line, { className: "notice small", textContent: gettext("Sending %(name)s…", file), retry: null });
    const tooLarge = file.size > largestFile && { refused: gettext("A file may have at most %(size)s MB.", { size: largestFile / 2 ** 20 }) };
    const { html, refused, trouble, signIn } = tooLarge || (await post({ action: "upload", name, file }, UPLOAD_TIMEOUT_MS));
    if (html !== undefined) {
      line.remove();
      return show(html, gettext("%(name)s is saved.", file));
    }
    const button = (textContent, onclick) => element("button", { type: "button", className: "button small", textContent, onclick });
    line.retry = trouble && (() => send(file, name, line));
    line.className = "notice error small stack tight";
    const notSent = gettext("%(name)s was not sent.", file);
    const reason = refused ?? gettext("%(trouble)s It is not kept if you close this page.", { trouble });
    line.replaceChildren(
      element("p", {}, element("strong", {}, `${notSent} `), reason),
      element("div", { className: "row" }, trouble && button(gettext("Try again"), line.retry), button(gettext("Leave it out"), () => line.remove())),
    );
    civi.announce(`${notSent} ${refused ?? trouble}`, { failed: true, signIn });
  }

  function show(html, said) {
    const hadFocus = sent.contains(document.activeElement);
    sent.innerHTML = html;
    if (hadFocus) section.querySelector("input").focus();
    if (said && !outbox.trouble) civi.announce(said);
  }

  section.addEventListener("change", ({ target }) => {
    for (const file of [...target.files]) send(file, target.dataset.name ?? "");
    target.value = "";
  });

  sent.addEventListener("click", async ({ target }) => {
    if (!target.matches("button")) return;
    const { path } = target.closest("li").dataset;
    const name = target.value === "rename" ? prompt(gettext("The file’s new name"), path) : confirm(gettext("Remove %(path)s?", { path })) && path;
    if (!name) return;
    const { html, refused, trouble, signIn } = await post({ action: target.value, path, name });
    if (html !== undefined) show(html, target.value === "rename" ? gettext("Renamed.") : gettext("Removed."));
    else civi.announce(gettext("That was not done. %(reason)s", { reason: refused ?? trouble }), { failed: true, signIn });
  });

  addEventListener("online", () => [...unsent.children].forEach((line) => line.retry?.()));
  addEventListener("beforeunload", (event) => unsent.children.length && event.preventDefault());
  return () => unsent.children.length > 0;
}
