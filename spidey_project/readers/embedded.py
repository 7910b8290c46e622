"""The URLs of a page that lie beyond HTML's own link attributes: in CSS, SVG, `srcdoc` and metadata."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spidey_project.readers.css import css_links
from spidey_project.readers.links import Written, srcset_urls, written_links
from spidey_project.readers.references import unmark

# Where the scripts that load images late find them.
LATE_SOURCES = ("data-src", "data-lazy-src", "data-original")
LATE_SOURCE_SETS = ("data-srcset", "data-lazy-srcset")
LOADED_LATE = frozenset({"img", "source", "video", "audio"})
_EMBEDDING = (
    ":is(style, meta, svg [href], [style], [background], [imagesrcset], [srcdoc], img.toggler, "
    "[data-src], [data-original], [data-srcset], [data-lazy-src], [data-lazy-srcset])"
)
# A template's gap, or an order to holder.js to draw a placeholder.
_NO_SOURCE = re.compile(r"[{}<>]|holder\.js/")
IMAGE_PROPERTIES = frozenset({"og:image", "og:image:url", "og:image:secure_url", "twitter:image"})
_WITH_BACKGROUND = frozenset({"body", "table", "tbody", "td", "tfoot", "th", "thead", "tr"})


def embedded_links(tree: LexborHTMLParser) -> list[Written]:
    found: list[Written] = []
    for node in tree.css(_EMBEDDING):
        if node.tag == "style":
            found += (Written(link.url, node, (link.line or 1) - 1) for link in css_links(unmark(node.text())))
        found += (Written(href, node) for href in _in_attributes(node) if href)
    return found


def form_links(tree: LexborHTMLParser) -> list[Written]:
    """Give the pages of this site that its GET forms lead to. Only a file can be checked without the form's values."""
    found = []
    for form in tree.css("form[action]:not([onsubmit])"):
        action = (form.attrs.get("action") or "").partition("#")[0]
        is_get = (form.attrs.get("method") or "get").lower() == "get"
        if action and is_get and "//" not in action:
            found.append(Written(action, form))
    return found


def is_late_source(value: str) -> bool:
    return not _NO_SOURCE.search(value)


def _in_attributes(node: LexborNode) -> Iterator[str]:
    tag = node.tag
    attributes = {name: unmark(value) for name, value in node.attributes.items() if value}
    if "style" in attributes:
        yield from (link.url for link in css_links(attributes["style"]))
    if tag in LOADED_LATE:
        yield from filter(is_late_source, (attributes.get(name, "") for name in LATE_SOURCES))
        for name in LATE_SOURCE_SETS:
            if is_late_source(attributes.get(name, "")):
                yield from srcset_urls(attributes.get(name, ""))
    if tag in _WITH_BACKGROUND:
        yield attributes.get("background", "")
    elif tag == "link":
        yield from srcset_urls(attributes.get("imagesrcset", ""))
    elif tag == "meta":
        name = attributes.get("property") or attributes.get("name", "")
        if name.lower() in IMAGE_PROPERTIES:
            yield attributes.get("content", "").strip()
    elif tag == "img":
        # Sphinx's script swaps the icon of a folding index for its twin, which no markup names.
        source = attributes.get("src", "")
        if attributes.get("class") == "toggler" and source.endswith("_static/minus.png"):
            yield source.removesuffix("minus.png") + "plus.png"
    elif tag == "iframe":
        yield from _in_srcdoc(attributes.get("srcdoc", ""))
    elif tag == "a":
        if "href" not in attributes:
            yield attributes.get("xlink:href", "")
    else:
        href = attributes.get("href") or attributes.get("xlink:href", "")
        # A script often adds the symbols that such a link names.
        if not href.startswith("#"):
            yield href


def _in_srcdoc(source: str) -> Iterator[str]:
    tree = LexborHTMLParser(source)
    # A base of its own would make them mean something else than they do in the page around them.
    if tree.css_first("base[href]"):
        return
    for link in written_links(tree) + embedded_links(tree):
        if not link.href.startswith("#"):
            yield link.href
