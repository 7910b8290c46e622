// Gives the page as a visitor has it: with its open shadow trees, and without <noscript>.
({ url, limit }) => {
  // Nothing loads or runs in this document.
  const copy = document.implementation.createHTMLDocument();
  const root = copy.importNode(document.documentElement ?? copy.documentElement);
  // A query is sent in the page's encoding, and the copy's is UTF-8.
  const keepQueries = (node, twin) => {
    for (const name of ["href", "src"]) {
      const hasLetters = /^[^#]*\?[^#]*[^\x00-\x7f]/.test(twin.getAttribute?.(name));
      if (hasLetters && typeof node[name] === "string") twin.setAttribute(name, node[name]);
    }
  };
  // A stack, since elements may nest deeper than a script recurses.
  const rest = document.documentElement ? [[document.documentElement, root]] : [];
  while (rest.length) {
    const [node, parent] = rest.pop();
    for (const child of [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes]) {
      if (child.localName === "noscript") continue;
      const twin = parent.appendChild(copy.importNode(child));
      if (document.characterSet !== "UTF-8") keepQueries(child, twin);
      rest.push([child, twin]);
    }
  }

  for (const meta of root.querySelectorAll("meta[charset], meta[http-equiv=content-type i]")) {
    meta.removeAttribute("http-equiv");
    meta.removeAttribute("content");
    meta.setAttribute("charset", "utf-8");
  }
  // A script may have changed the address that relative links start from.
  if (location.href.split("#")[0] !== url.split("#")[0]) {
    const base = copy.createElement("base");
    base.setAttribute("href", document.baseURI);
    (root.querySelector("head") ?? root).prepend(base);
  }
  return {
    html: `<!DOCTYPE html>\n${root.outerHTML}`.slice(0, limit + 1).toWellFormed(),
    isDocsify: Boolean(window.Docsify),
    hasFallbacks: Boolean(window.$docsify?.fallbackLanguages?.length),
  };
}
