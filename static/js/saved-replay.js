// Shows a saved replay one step at a time. Without scripts, all its steps are on one page.
"use strict";

const steps = [...document.querySelectorAll("[data-step]")];
const buttons = [...document.querySelectorAll("[data-move]")];
const current = () => Math.max(steps.findIndex((step) => location.hash === `#step-${step.dataset.step}`), 0);

function show() {
  steps.forEach((step, at) => (step.hidden = at !== current()));
  buttons.forEach((button) => (button.disabled = !steps[current() + Number(button.dataset.move)]));
  steps[current()].querySelector("h2").focus({ preventScroll: true });
}

function move(by) {
  const step = steps[current() + by];
  if (step) location.hash = `step-${step.dataset.step}`;
}

buttons.forEach((button) => button.addEventListener("click", () => move(Number(button.dataset.move))));
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by && !(event.altKey || event.ctrlKey || event.metaKey)) move(by);
});
addEventListener("hashchange", show);
document.querySelector("nav").hidden = false;
show();
