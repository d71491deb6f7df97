// The list of models on a form that starts runs.
"use strict";

/** The typed names are what is sent. The list only shows and edits them. */
function setUpModelPicker(form) {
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

if (document.forms.plan) setUpModelPicker(document.forms.plan);
