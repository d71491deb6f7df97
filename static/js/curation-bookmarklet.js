// Runs on a government page. It becomes a one-line javascript: address, so comments stand on lines of their own.
(async (address, limit) => {
  // A document without a window loads no images and runs no custom elements.
  const inert = document.implementation.createHTMLDocument("");
  const emptied = /^(script|style|svg|canvas|video|audio|textarea|template|noscript)$/;
  const childrenOf = (node) => {
    if (emptied.test(node.localName)) return [];
    if (node.localName === "slot" && node.assignedNodes().length) return node.assignedNodes();
    return (node.shadowRoot ?? node).childNodes;
  };
  const styleOf = (node) => (node?.nodeType === Node.ELEMENT_NODE ? getComputedStyle(node) : {});
  // A closed accordion or tab: hidden only until the reader presses its control.
  const unfolds = (node) => {
    if (node.matches("dialog, [role$=dialog], .modal")) return false;
    const id = CSS.escape(node.id), before = node.previousElementSibling;
    const controls = `[aria-controls~="${id}"], [href="#${id}"], [data-target="#${id}"], [data-bs-target="#${id}"]`;
    const toggle = "[aria-expanded=false]:not([aria-controls])", around = node.parentElement?.getAttribute("class");
    const isBox = node.matches("div, section, article, dd, ul, ol");
    return node.matches("[role=tabpanel], [hidden=until-found], details:not([open]) > *")
      || (id && node.getRootNode().querySelector(controls))
      || before?.matches(toggle) || before?.querySelector(`:scope > ${toggle}`)
      || /accordion|collaps|expand|toggle|tab-?(pane|content)|tabs?_+panel|faq/i.test(node.getAttribute("class"))
      || (isBox && /accordion|faq|tabs/i.test(around) && !/body|content|pane/i.test(around))
      || (isBox && before?.matches("button, dt, [role=button], :is(h2, h3, h4, h5):has(button)"));
  };
  const isHidden = (node) => {
    if (node.nodeType !== Node.ELEMENT_NODE || node.matches("head, head *, body, meta, title")) return false;
    const { display, visibility } = styleOf(node);
    const vanishes = visibility !== "visible" && styleOf(node.parentElement).visibility === "visible";
    return (display === "none" || vanishes) && !unfolds(node);
  };
  const copy = (node) => {
    const framed = node.contentDocument?.body, style = styleOf(node);
    const name = framed ? "div" : node.localName === "slot" ? "span" : style.verticalAlign === "super" && "sup";
    const clone = name ? inert.createElement(name) : inert.importNode(node);
    const into = style.textDecorationLine?.includes("line-through") ? clone.appendChild(inert.createElement("s")) : clone;
    for (const { name, value } of [...(clone.attributes ?? [])]) {
      if (name === "value" && node.localName !== "li" || value.length > 2000) clone.removeAttribute(name);
    }
    for (const child of childrenOf(framed ?? node)) {
      if ([Node.ELEMENT_NODE, Node.TEXT_NODE].includes(child.nodeType) && !isHidden(child)) into.append(copy(child));
    }
    return clone;
  };
  const page = JSON.stringify([location.href, copy(document.documentElement).outerHTML]);
  const packed = new Blob([page]).stream().pipeThrough(new CompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const sent = btoa([...bytes].map((byte) => String.fromCharCode(byte)).join(""));
  if (sent.length > limit) return alert("This page is too large to send. Save it, and upload the file in CIVI.");
  window.open(address + "#" + sent, "_blank", "noopener,noreferrer");
});
