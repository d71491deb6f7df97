// Setting up a run, and checking a reading.
"use strict";

function setUpPlan(form) {
  const show = () => (document.getElementById("subset-size").hidden = form.elements.subset.value !== "draw");
  form.addEventListener("input", show);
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
