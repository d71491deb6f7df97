"""How much of real pages extraction keeps, how much furniture it leaks, and how fast it is.

Usage: python benchmarks/extraction.py FOLDER

FOLDER holds saved pages and `expect.json`, which lists for a file the strings that its text `must_contain` (facts)
and `must_not_contain` (furniture).
"""

import argparse
import json
import time
from pathlib import Path

from civi.text import normalise_space
from curation.display import render_source
from curation.extraction import Extracted, NotContent, extract

STUDY_PAGES = 576


def extract_folder(folder: Path) -> dict[str, Extracted]:
    files = sorted(path for path in folder.iterdir() if path.suffix in (".html", ".pdf"))
    pages = {}
    started = time.process_time()
    for path in files:
        try:
            pages[path.name] = extract(path.read_bytes())
        except NotContent as refusal:
            print(f"refused  {path.name}: {refusal.reason}")
    each = (time.process_time() - started) / len(files)
    print(f"Time: {each * 1000:.0f} ms of CPU a file (n = {len(files)}), {each * STUDY_PAGES:.0f} s for {STUDY_PAGES}")
    return pages


def score(pages: dict[str, Extracted], expected: dict[str, dict[str, list[str]]]) -> None:
    kept, leaked = [], []
    for name, strings in expected.items():
        text = normalise_space(pages[name].text) if name in pages else ""
        for fact in strings["must_contain"]:
            kept.append(normalise_space(fact) in text)
            if not kept[-1]:
                print(f"lost     {name}: {fact}")
        for furniture in strings["must_not_contain"]:
            leaked.append(normalise_space(furniture) in text)
            if leaked[-1]:
                print(f"leaked   {name}: {furniture}")
    for label, found in (("Facts kept", kept), ("Furniture leaked", leaked)):
        print(f"{label}: {sum(found)} of {len(found)} ({sum(found) / len(found):.1%})")


def time_display(pages: list[Extracted]) -> None:
    started = time.process_time()
    for page in pages:
        render_source(page.text, page.structure, [(0, 200, 1), (100, 400, 2)])
    seconds = time.process_time() - started
    print(f"Display: {seconds * 1e6 / sum(page.signals['words'] for page in pages):.2f} ms per 1,000 words")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not (folder / "expect.json").is_file():
        parser.error(f"{folder} has no expect.json")
    pages = extract_folder(folder)
    score(pages, json.loads((folder / "expect.json").read_text(encoding="utf-8")))
    time_display(list(pages.values()))


if __name__ == "__main__":
    main()
