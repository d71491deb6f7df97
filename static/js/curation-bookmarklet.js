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
  const copy = (node) => {
    const framed = node.contentDocument?.body;
    const clone = framed || node.localName === "slot" ? inert.createElement(framed ? "div" : "span") : inert.importNode(node);
    for (const { name, value } of [...(clone.attributes ?? [])]) {
      if (name === "value" && node.localName !== "li" || value.length > 2000) clone.removeAttribute(name);
    }
    for (const child of childrenOf(framed ?? node)) {
      if (child.nodeType === Node.ELEMENT_NODE || child.nodeType === Node.TEXT_NODE) clone.append(copy(child));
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
