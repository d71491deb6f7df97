// The pages around the workbench. They send what it left unsent, so that no cell is handed in without it.

import * as outbox from "./judging-outbox.js";

const catchUp = async () => (await outbox.deliverRest()) && location.reload();

document.getElementById("hand-in")?.addEventListener("submit", (event) => {
  if (!outbox.unsent().length) return;
  event.preventDefault();
  civi.announce("A verdict of yours is not saved yet. Hand in once it is.", { failed: true });
  catchUp();
});

document.querySelector("[data-undo]")?.addEventListener("click", async ({ currentTarget: button }) => {
  button.disabled = true;
  const answer = await outbox.undo("");
  if (answer) location.assign(answer.url);
  else button.disabled = false;
});

addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("online", catchUp);
catchUp();
