// A question beside its source: finding quotes and taking new ones. And an estimate that matches its form.
"use strict";

(() => {
  const source = document.getElementById("source");

  function showQuote(number, { movePage }) {
    const marks = source.querySelectorAll(`mark[data-quotes~="${number}"]`);
    source.querySelectorAll("mark.current").forEach((mark) => mark.classList.remove("current"));
    marks.forEach((mark) => mark.classList.add("current"));
    if (movePage || source.scrollHeight > source.clientHeight) marks[0]?.scrollIntoView({ block: "center" });
  }

  document.querySelectorAll("[data-show-quote]").forEach((button) => {
    button.addEventListener("click", () => showQuote(button.dataset.showQuote, { movePage: true }));
  });
  const first = source?.querySelector(".source mark");
  if (first && !("hasDiff" in source.dataset)) showQuote(first.dataset.quotes.split(" ")[0], { movePage: false });
  if (source?.scrollHeight > source?.clientHeight) source.querySelector(".diff .quoted")?.scrollIntoView({ block: "center" });

  document.getElementById("quote-selection")?.addEventListener("click", () => {
    const selection = getSelection();
    const quote = selection.toString().replace(/\s+/g, " ").trim();
    if (!quote || !source.contains(selection.anchorNode)) return civi.announce("Select some text in the source first.");
    const field = document.getElementById("id_quotes");
    field.value = `${field.value.trim()}\n\n${quote}`.trim();
    field.dispatchEvent(new Event("input", { bubbles: true }));
    civi.announce("Quote added.");
  });

  // Starting uses the plan that was estimated, so a changed plan needs a new estimate.
  document.getElementById("plan")?.addEventListener("input", () => document.getElementById("estimate")?.remove());
})();
