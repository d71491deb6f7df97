// The curation workbench: judging by keyboard, ticking lists, and receiving a page from the bookmarklet.
"use strict";

(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const focusText = () => document.querySelector(".reading .text")?.focus({ preventScroll: true });

  function settle() {
    if (!document.querySelector(".bench")) return;
    // A notice would push the panes down after every decision.
    for (const notice of all("main > .notice.success")) {
      civi.announce(notice.textContent);
      notice.remove();
    }
    for (const reason of all("[data-optional]")) reason.wasChecked = reason.checked;
  }

  document.addEventListener("click", (event) => {
    const control = event.target.closest("[data-all-yes], [data-tick-all], [data-optional], [data-bookmarklet]");
    if (!control) return;
    if (control.matches("[data-all-yes]")) {
      for (const yes of all(".pick.yes input")) yes.checked = true;
    } else if (control.matches("[data-tick-all]")) {
      for (const box of all(control.dataset.tickAll, control.form)) box.checked = control.checked;
    } else if (control.matches("[data-optional]")) {
      control.checked = !control.wasChecked;
      for (const reason of all("[data-optional]")) reason.wasChecked = reason.checked;
    } else {
      event.preventDefault();
      civi.announce("Drag it to your bookmarks bar, then click it on a government page.");
    }
    control.closest("#opinion")?.dispatchEvent(new Event("input"));
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && event.target.id === "note") focusText();
  });

  // A request past the server's limit is refused whole, and could not give the text back.
  document.addEventListener("submit", (event) => {
    for (const field of all("[data-max-bytes]", event.target)) {
      const limit = Number(field.dataset.maxBytes);
      if (new Blob(field.files ? [...field.files] : [field.value]).size <= limit) continue;
      event.preventDefault();
      civi.announce(`That is larger than the limit of ${limit / 1e6} MB.`, { failed: true });
    }
  });

  // Refreshing a list would clear its ticks.
  document.addEventListener("htmx:beforeRequest", (event) => {
    if (event.target.matches("[data-poll]") && document.querySelector("#pool :checked")) event.preventDefault();
  });

  const receiver = document.querySelector("[data-receive-capture]");
  if (receiver && location.hash.length > 1) {
    receiver.elements.capture.value = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
    receiver.submit();
  }

  document.addEventListener("htmx:afterSwap", settle);
  settle();
  if (!document.querySelector(".error-summary")) focusText();
})();
