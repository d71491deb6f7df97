// Import and export: an upload's limits before it is sent, and the chosen release.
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

  // The links follow the chosen release at once, so that nobody downloads another than the one shown.
  const release = document.getElementById("release");
  function followRelease() {
    for (const link of document.querySelectorAll(".export a")) {
      const address = new URL(link.href);
      address.searchParams.set("release", release.value);
      link.href = address;
    }
    for (const part of document.querySelectorAll("[data-with-release]")) {
      part.hidden = (part.dataset.withRelease === "yes") === (release.value === "all");
    }
    history.replaceState(null, "", `?release=${release.value}`);
  }
  release?.addEventListener("change", followRelease);

  chooser?.form.addEventListener("submit", (event) => {
    if (!obstacle()) return;
    event.preventDefault();
    civi.announce(obstacle(), { failed: true });
  });
})();
