// What every page shares: the status region, keyboard shortcuts, and safe forms and swaps.
"use strict";

const translations = JSON.parse(document.getElementById("translations")?.textContent ?? "{}");

/** The text in the page's language, with each `%(name)s` filled in from `values`. */
function gettext(text, values = {}) {
  return (translations[text] ?? text).replace(/%\((\w+)\)s/g, (_, name) => values[name]);
}

// A property of the window, since Firefox can lose a constant while an ended request still reports back.
var civi = (() => {
  const status = document.getElementById("status");
  const help = document.getElementById("shortcuts");
  let fading;

  /** Say something in the one status region. A failure stays until the next message. */
  function announce(text, { failed = false, signIn = false } = {}) {
    clearTimeout(fading);
    // A page may have moved the region into its own header, which scrolls away in a narrow window.
    if (failed && status.parentNode !== document.body && matchMedia("(width < 60rem)").matches) document.body.prepend(status);
    status.classList.toggle("failed", failed);
    status.textContent = text;
    if (signIn) {
      const link = Object.assign(document.createElement("a"), { href: status.dataset.signIn, target: "_blank" });
      link.textContent = "Sign in again in a new tab";
      status.append(" ", link);
    }
    if (!failed) fading = setTimeout(() => status.replaceChildren(), 2500);
  }

  /** Read at the moment of use: signing in again in another tab changes it. */
  const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";

  const shortcutsOn = () => localStorage.getItem("shortcuts") !== "off";
  const typing = (element) =>
    element.isContentEditable || element.matches("textarea, select, input:not([type=checkbox], [type=radio])");

  function listShortcuts() {
    const rows = [...document.querySelectorAll("[data-key]")].map((control) => {
      const [term, key, meaning] = ["dt", "kbd", "dd"].map((tag) => document.createElement(tag));
      const label = (control.labels?.[0] ?? control).cloneNode(true);
      label.querySelectorAll("kbd").forEach((printed) => printed.remove());
      key.textContent = control.dataset.key.split(" ")[0];
      meaning.textContent = control.dataset.keyLabel ?? label.textContent.trim();
      term.append(key);
      return [term, meaning];
    });
    help.querySelector("dl").replaceChildren(...rows.flat());
    help.querySelector("input").checked = shortcutsOn();
    help.showModal();
  }

  // A control with data-key="a" (or "j ArrowDown") is clicked by that key; a text field is focused.
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || !shortcutsOn()) return;
    if (typing(event.target) || document.querySelector("dialog[open]")) return;
    if (["Enter", " "].includes(event.key) && event.target.matches("a, button, summary, input")) return;
    const pressed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const control = [...document.querySelectorAll("[data-key]")].find(
      (candidate) => candidate.dataset.key.split(" ").includes(pressed) && !candidate.closest("[hidden]"),
    );
    if (!control) return;
    event.preventDefault();
    // A key held down must not decide a run of items that nobody read.
    if (event.repeat) return;
    typing(control) ? control.focus() : control.click();
  });

  document.addEventListener("click", async (event) => {
    const control = event.target.closest("[data-copy], [data-open], [data-list-shortcuts]");
    if (!control) return;
    if (control.dataset.open) return document.getElementById(control.dataset.open).showModal();
    if (!control.dataset.copy) return listShortcuts();
    const field = document.getElementById(control.dataset.copy);
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      announce(gettext("Copied."));
    } catch {
      announce(gettext("The text is selected. Copy it with Ctrl+C or ⌘C."));
    }
  });

  document.addEventListener("change", (event) => {
    if (help?.contains(event.target)) {
      localStorage.setItem("shortcuts", event.target.checked ? "on" : "off");
      document.body.classList.toggle("shortcuts-off", !shortcutsOn());
    }
  });

  document.addEventListener("submit", (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      return event.stopPropagation();
    }
    const token = event.target.elements.csrfmiddlewaretoken;
    if (token && csrfToken()) token.value = csrfToken();
    // A hand-in waits for outbox.js, which may still be loading, to check that nothing is unsent.
    if (event.target.matches("[data-needs-outbox]:not([data-outbox-ready])")) {
      event.preventDefault();
      event.target.heldBy = event.submitter;
    }
  }, true);

  const unsaved = new Set([...document.querySelectorAll("form[data-warn-unsaved]:has(.error-summary)")]);
  document.addEventListener("input", ({ target: { form } }) => form?.matches("[data-warn-unsaved]") && unsaved.add(form));
  addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

  // Runs last, for a form that really leaves the page. One with data-busy, or such a button, says that it takes a while.
  let sent = {};
  addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    if (event.defaultPrevented || form.getAttribute("method") !== "post" || submitter?.formTarget) return;
    // The server would ignore the second half of a double click too, but would then have to say so.
    if (sent.form === form && sent.submitter === submitter && event.timeStamp - sent.at < 1000) return event.preventDefault();
    endBusy();
    unsaved.delete(form);
    sent = { form, submitter, at: event.timeStamp, label: [...(submitter?.childNodes ?? [])] };
    const busy = submitter?.dataset.busy ?? form.dataset.busy;
    if (!busy) return;
    form.setAttribute("aria-busy", "true");
    submitter?.replaceChildren(busy);
    announce(busy);
  });

  function endBusy() {
    sent.form?.removeAttribute("aria-busy");
    sent.submitter?.replaceChildren(...sent.label);
    sent = {};
  }
  addEventListener("pageshow", endBusy); // Going back shows the page as it was left.

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    detail.headers["X-CSRFToken"] = csrfToken();
    delete detail.parameters.csrfmiddlewaretoken;
  });
  document.addEventListener("htmx:sendError", () =>
    announce("The server cannot be reached. What is on this page is kept.", { failed: true }),
  );
  document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
    const explained = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    const text = explained ? xhr.responseText : `That did not work (error ${xhr.status}). What is on this page is kept.`;
    announce(text, { failed: true, signIn: xhr.status === 401 });
  });
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.successful && status.classList.contains("failed")) announce("");
  });
  document.addEventListener("htmx:afterSettle", ({ target }) => focusWithin(target));

  function focusWithin(element) {
    (element.querySelector(".error-summary") ?? element.querySelector("[data-focus]"))?.focus();
  }

  // In a narrow window the menu and tabs scroll sideways. Not scrollIntoView, which moves where Tab starts.
  for (const current of document.querySelectorAll("nav [aria-current]")) {
    const menu = current.closest("nav");
    const { left, width } = current.getBoundingClientRect();
    menu.scrollLeft = left + width / 2 - menu.getBoundingClientRect().left - menu.clientWidth / 2;
    // In a wide one, a long menu scrolls down.
    const side = current.closest(".side");
    if (side && current.offsetTop > side.clientHeight - 100) side.scrollTop = current.offsetTop - side.clientHeight / 2;
  }

  document.body.classList.toggle("shortcuts-off", !shortcutsOn());
  document.querySelector(".error-summary")?.focus();
  return { announce, csrfToken, shortcutsOn, typing };
})();
