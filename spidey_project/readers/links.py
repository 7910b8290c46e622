"""The links of a parsed HTML page as they are written, in link order."""

from collections.abc import Iterator
from itertools import chain, compress
from typing import Any, NamedTuple

from turbohtml import Document as Tree
from turbohtml import Element

from spidey_project.base import quirks
from spidey_project.readers.css import css_links, srcset_urls
from spidey_project.readers.headers import refresh_href
from spidey_project.readers.resolving import usable_base
from spidey_project.readers.trees import parse

# A link, its element, and how many lines below the element's start it stands.
Link = tuple[str, Element, int]

BASE = "base[href]:not(svg *, template *)"
IMAGE_PROPERTIES = frozenset({"og:image", "og:image:url", "og:image:secure_url", "twitter:image"})
LOADED_LATE = frozenset({"img", "source", "video", "audio"})
WITH_BACKGROUND = frozenset({"body", "table", "tbody", "td", "tfoot", "th", "thead", "tr"})
_HINTS = frozenset({"preconnect", "dns-prefetch"})
# After its `<a>` elements, a page's links are ordered by these groups, and by position within a group.
_GROUPS = ("link", "src", "area", "srcset", "poster", "data", "refresh")
_LINKING = "link, area, video, object, meta, [src], [srcset]"
_EMBEDDING = "style, meta, link, img, source, video, audio, iframe, svg, [style], [background]"


class Written(NamedTuple):
    """A page's links as columns, since a call for each link would be most of the time."""

    hrefs: list[str]
    # Each up to its `#`, which stays: without it, white space before it would be stripped.
    heads: list[str]
    nodes: list[Element]
    lines_down: list[int]

    @classmethod
    def of(cls, tree: Tree, others: list[Link]) -> "Written":
        """The `<a>` elements come first."""
        anchors = tree.select("a[href]")
        hrefs = [node.attr("href") or "" for node in anchors] + [href for href, _, _ in others]
        heads = [href[: href.find("#") + 1] if "#" in href else href for href in hrefs]
        nodes = anchors + [node for _, node, _ in others]
        return cls(hrefs, heads, nodes, [0] * len(anchors) + [lines_down for _, _, lines_down in others])

    def only(self, are_kept: list[Any]) -> "Written":
        return self if all(are_kept) else Written(*(list(compress(each, are_kept)) for each in self))  # type: ignore[arg-type]


def base_url(tree: Tree, url: str) -> str:
    """Give what relative links resolve against: the first `<base href>` if it is usable, or else `url`."""
    base = tree.select_one(BASE)
    return usable_base(url, base.attr("href") or "") if base else url


def attribute_links(tree: Tree) -> list[Link]:
    """Give the links in HTML's own link attributes, but for those of `<a>`."""
    groups: dict[str, list[Link]] = {name: [] for name in _GROUPS}
    for node in tree.select(_LINKING):
        for group, href in _links_of(node):
            if href or (href == "" and group in ("link", "area")):
                groups[group].append((href, node, 0))
    return list(chain.from_iterable(groups.values()))


def _links_of(node: Element) -> Iterator[tuple[str, str | None]]:
    tag = node.tag
    yield "src", node.attr("src")
    yield from (("srcset", url) for url in srcset_urls(node.attr("srcset") or ""))
    if tag == "area" or (tag == "link" and not _is_hint(node)):
        yield tag, node.attr("href")
    elif tag == "video":
        yield "poster", node.attr("poster")
    elif tag == "object":
        yield "data", node.attr("data")
    elif tag == "meta":
        yield "refresh", refresh_of(node)


def _is_hint(link: Element) -> bool:
    relations = set((link.attr("rel") or "").lower().split())
    return bool(relations) and relations <= _HINTS


def embedded_links(tree: Tree) -> list[Link]:
    """Give the URLs that lie elsewhere: in CSS, SVG, `srcdoc` and metadata."""
    found: list[Link] = []
    for node in tree.select(_EMBEDDING):
        if node.tag == "style":
            found += ((link.url, node, (link.line or 1) - 1) for link in css_links(node.text))
        found += ((href, node, 0) for href in _embedded_in(node) if href)
        if node.tag == "svg":
            found += ((href, part, 0) for part in node.iter_elements() if (href := _svg_href(part)))
    return found


def _embedded_in(node: Element) -> Iterator[str | None]:
    tag = node.tag
    if style := node.attr("style"):
        yield from (link.url for link in css_links(style))
    if tag in LOADED_LATE:
        yield from (late_source(node, name) for name in quirks.LATE_SOURCES)
        for name in quirks.LATE_SOURCE_SETS:
            yield from srcset_urls(late_source(node, name))
    if tag in WITH_BACKGROUND:
        yield node.attr("background")
    elif tag == "link":
        yield from srcset_urls(node.attr("imagesrcset") or "")
    elif tag == "meta" and meta_name(node) in IMAGE_PROPERTIES:
        yield (node.attr("content") or "").strip()
    elif tag == "img" and node.matches(quirks.SWAPPED_ICON):
        yield (node.attr("src") or "").replace(*quirks.SWAPPED_NAMES)
    elif tag == "iframe":
        yield from _in_srcdoc(node.attr("srcdoc") or "")


def _svg_href(node: Element) -> str | None:
    if node.tag == "a":
        return None if "href" in node.attrs else node.attr("xlink:href")
    if node.tag == "base":
        return None
    href = node.attr("href") or node.attr("xlink:href") or ""
    # A script often adds the symbols that such a link names.
    return None if href.startswith("#") else href


def _in_srcdoc(source: str) -> Iterator[str]:
    tree = parse(source)
    # A base of its own would make them mean something else than they do in the page around them.
    if not tree.select_one(BASE):
        written = Written.of(tree, attribute_links(tree) + embedded_links(tree))
        yield from (href for href in written.hrefs if not href.startswith("#"))


def form_links(tree: Tree) -> list[Link]:
    """Give the pages of this site that its GET forms lead to. Only a file can be checked without the form's values."""
    found = []
    for form in tree.iter_elements("form"):
        action = (form.attr("action") or "").partition("#")[0]
        is_get = (form.attr("method") or "get").lower() == "get"
        if action and is_get and "//" not in action and "onsubmit" not in form.attrs:
            found.append((action, form, 0))
    return found


def late_source(node: Element, name: str) -> str:
    value = node.attr(name) or ""
    return "" if quirks.NO_SOURCE.search(value) else value


def shown_source(image: Element) -> str:
    """Give the picture that a visitor ends up seeing. Where a script loads it late, `src` is a stand-in."""
    late = [late_source(image, name) for name in quirks.LATE_SOURCES]
    sets = [late_source(image, name) for name in quirks.LATE_SOURCE_SETS] + [image.attr("srcset") or ""]
    sources = [*late, image.attr("src") or "", *(url for each in sets for url in srcset_urls(each))]
    return next((each for each in sources if each.strip() and not each.startswith("data:")), "")


def meta_name(meta: Element) -> str:
    return (meta.attr("property") or meta.attr("name") or "").strip().lower()


def refresh_of(meta: Element) -> str:
    is_refresh = (meta.attr("http-equiv") or "").lower() == "refresh"
    return refresh_href(meta.attr("content") or "") if is_refresh else ""
