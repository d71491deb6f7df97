// The documents that are handed in. A file cannot wait in the outbox, so one that is not sent stays listed as such.

import { element } from "./desk-form.js";
import * as outbox from "./outbox.js";

const UPLOAD_TIMEOUT_MS = 600_000;
const [section, sent, unsent] = ["documents", "uploads", "unsent-files"].map((id) => document.getElementById(id));

/** `post(fields, timeout)` sends one request. Returns a function that says whether any file is still unsent. */
export function uploads(post, largestFile) {
  async function send(file, name, line = unsent.appendChild(element("li"))) {
    Object.assign(line, { className: "notice small", textContent: `Sending ${file.name}…`, retry: null });
    const tooLarge = file.size > largestFile && { refused: `A file may have at most ${largestFile / 2 ** 20} MB.` };
    const { html, refused, trouble, signIn } = tooLarge || (await post({ action: "upload", name, file }, UPLOAD_TIMEOUT_MS));
    if (html !== undefined) {
      line.remove();
      return show(html, `${file.name} is saved.`);
    }
    const button = (textContent, onclick) => element("button", { type: "button", className: "button small", textContent, onclick });
    line.retry = trouble && (() => send(file, name, line));
    line.className = "notice error small stack tight";
    line.replaceChildren(
      element("p", {}, element("strong", {}, `${file.name} was not sent. `), refused ?? `${trouble} It is not kept if you close this page.`),
      element("div", { className: "row" }, trouble && button("Try again", line.retry), button("Leave it out", () => line.remove())),
    );
    civi.announce(`${file.name} was not sent. ${refused ?? trouble}`, { failed: true, signIn });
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
    const name = target.value === "rename" ? prompt("The file’s new name", path) : confirm(`Remove ${path}?`) && path;
    if (!name) return;
    const { html, refused, trouble, signIn } = await post({ action: target.value, path, name });
    if (html !== undefined) show(html, target.value === "rename" ? "Renamed." : "Removed.");
    else civi.announce(`That was not done. ${refused ?? trouble}`, { failed: true, signIn });
  });

  addEventListener("online", () => [...unsent.children].forEach((line) => line.retry?.()));
  addEventListener("beforeunload", (event) => unsent.children.length && event.preventDefault());
  return () => unsent.children.length > 0;
}
