// The pages around the workbench. They send what it left unsent, so that no cell is handed in without it.

import { undoSteps } from "./judging-verdicts.js";
import * as outbox from "./outbox.js";

document.querySelector("[data-undo]")?.addEventListener("click", () => {
  const step = undoSteps().at(-1);
  if (step) location.assign(`${step.url}#undo`);
  else civi.announce("There is nothing to undo.");
});

outbox.reloadWhenSent();
