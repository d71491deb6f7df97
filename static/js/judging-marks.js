// Quotes marked in the source. The text stays in place from question to question, and only the marks move.

const MARGIN = 24;
const plainText = new Map(); // Each marked line's own text node, and the nodes that stand in for it.

/** `spans` are [start, end, quote number] in the page's text. They may overlap, and cross lines and table cells. */
export function markQuotes(source, spans) {
  for (const [text, pieces] of plainText) {
    pieces[0].before(text);
    pieces.forEach((piece) => piece.remove());
  }
  plainText.clear();
  for (const line of source.querySelectorAll("[data-at]")) {
    const text = line.firstChild;
    if (text?.nodeType !== Node.TEXT_NODE) continue;
    const at = Number(line.dataset.at);
    const inside = spans.filter(([start, end]) => start < at + text.length && end > at);
    if (!inside.length) continue;
    const pieces = split(text.data, inside.map(([start, end, number]) => [start - at, end - at, number]));
    text.replaceWith(...pieces);
    plainText.set(text, pieces);
  }
}

function split(text, spans) {
  const within = spans.flatMap(([start, end]) => [start, end]).filter((cut) => cut > 0 && cut < text.length);
  const cuts = [...new Set([0, text.length, ...within])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const piece = document.createTextNode(text.slice(start, end));
    const numbers = spans.filter(([first, last]) => first <= start && end <= last).map((span) => span[2]);
    if (!numbers.length) return piece;
    const mark = document.createElement("mark");
    mark.dataset.quotes = numbers.join(" ");
    mark.append(piece);
    return mark;
  });
}

export function showQuote(source, number) {
  source.querySelectorAll("mark.current").forEach((mark) => mark.classList.remove("current"));
  const marks = [...source.querySelectorAll(`mark[data-quotes~="${number}"]`)];
  marks.forEach((mark) => mark.classList.add("current"));
  bringIntoView(source, marks);
}

/** The source scrolls only if the marks are out of sight. */
export function bringIntoView(source, marks, { ifAllFit = false } = {}) {
  if (!marks.length) return;
  const pane = source.querySelector(".pane-body");
  const frame = pane.getBoundingClientRect();
  const { top, left, right } = marks[0].getBoundingClientRect();
  const { bottom } = marks.at(-1).getBoundingClientRect();
  if (ifAllFit && bottom - top > frame.height - 2 * MARGIN) return;
  if (top < frame.top + MARGIN || bottom > frame.bottom - MARGIN) {
    pane.scrollTop += top - frame.top - Math.max(MARGIN, (frame.height - (bottom - top)) / 3);
  }
  if (left < frame.left || right > frame.right) pane.scrollLeft += left - frame.left - MARGIN;
}
