// Import and export: an upload's limits before it is sent, and the chosen scope.
"use strict";

(() => {
  const chooser = document.querySelector("input[type=file]");

  function obstacle() {
    const files = [...(chooser?.files ?? [])];
    if (files.length > Number(chooser?.dataset.mostFiles)) {
      return `Choose at most ${chooser.dataset.mostFiles} files, or put them in one zip.`;
    }
    if (files.reduce((bytes, file) => bytes + file.size, 0) > Number(chooser?.dataset.mostBytes)) {
      return `One upload may hold at most ${chooser.dataset.mostBytes / 2 ** 20} MB. Zip the files, or send them in parts.`;
    }
    return "";
  }

  for (const type of ["dragenter", "dragleave", "drop"]) {
    chooser?.addEventListener(type, () => chooser.classList.toggle("dropping", type === "dragenter"));
  }
  chooser?.addEventListener("change", () => civi.announce(obstacle(), { failed: Boolean(obstacle()) }));

  // The links follow the chosen scope at once, so that nobody downloads another than the one shown.
  const scope = document.getElementById("scope");
  function followScope() {
    for (const link of document.querySelectorAll(".export a")) {
      const address = new URL(link.href);
      address.searchParams.set(scope.name, scope.value);
      link.href = address;
    }
    for (const part of document.querySelectorAll("[data-with-scope]")) {
      part.hidden = (part.dataset.withScope === "yes") === (scope.value === "all");
    }
    history.replaceState(null, "", `?${scope.name}=${scope.value}`);
  }
  scope?.addEventListener("change", followScope);

  chooser?.form.addEventListener("submit", (event) => {
    if (!obstacle()) return;
    event.preventDefault();
    civi.announce(obstacle(), { failed: true });
  });
})();
