// Setting up a run, and checking a reading.
"use strict";

/** The typed names are what is sent. The list only shows and edits them. */
function setUpPlan(form) {
  const list = document.getElementById("model-list");
  const filter = document.getElementById("model-filter");
  const typed = form.elements.models;
  const chosen = () => typed.value.split(/[\s,;]+/).filter(Boolean);

  function show() {
    const names = new Set(chosen());
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const box of list.querySelectorAll("input")) {
      box.checked = names.has(box.value);
      box.parentElement.hidden = !words.every((word) => box.value.toLowerCase().includes(word));
    }
    document.getElementById("subset-size").hidden = form.elements.subset.value !== "draw";
  }

  list.addEventListener("input", ({ target: box }) => {
    const others = chosen().filter((name) => name !== box.value);
    typed.value = (box.checked ? [...others, box.value] : others).join("\n");
  });
  form.addEventListener("input", show);
  list.addEventListener("htmx:load", show);
  addEventListener("pageshow", show);
  show();
}

function setUpReading(form) {
  // A reply's choice is most often at its end.
  const reply = document.getElementById("reply");
  reply.scrollTop = reply.scrollHeight;
  document.getElementById("untick").addEventListener("click", () => {
    for (const box of form.querySelectorAll("input[type=checkbox]")) box.checked = false;
  });
}

if (document.forms.plan) setUpPlan(document.forms.plan);
if (document.forms.reading) setUpReading(document.forms.reading);
