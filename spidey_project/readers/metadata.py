"""What a page says of itself, in its markup and in its headers, and the signs that it is no page at all."""

import re
from copy import copy
from itertools import compress

from turbohtml import Document as Tree

from spidey_project.base.net.urls import without_fragment
from spidey_project.readers import links, roles
from spidey_project.readers.documents import Document, Part, Sign
from spidey_project.readers.headers import NOINDEX, insecure_among, is_soon, tidy, with_canonicals
from spidey_project.readers.resolving import Resolver
from spidey_project.readers.text import join_paragraphs
from spidey_project.readers.trees import set_apart
from spidey_project.readers.words import SOFT_HYPHEN

# The others have a name by other means, or say that they need none.
_UNNAMED_IMAGES = (
    "img:not([alt], [aria-label], [aria-labelledby], [aria-hidden=true], [role=presentation], [role=none], "
    "[width='0'], [width='1'][height='1'])"
)
# A shell may say "Loading..." or name its product. A page that says more was made on the server.
_MOST_SHELL_CHARACTERS = 200
# A shell may have a logo that leads home, a skip link and an address.
_LEADS_NOWHERE = re.compile(r"\s*(\.?/?\s*$|\.?/?#|javascript:|mailto:|tel:)", re.IGNORECASE)
# The control characters by which browsers tell a binary file, and the one common type that may lack them.
_BINARY = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]|\A%PDF-")
_SNIFFED_CHARACTERS = 1445
_PASSWORD = "input[type=password i]"


def read_head(document: Document, tree: Tree, url: str, resolver: Resolver, parts: Part) -> None:
    for meta in tree.iter_elements("meta"):
        href = links.refresh_of(meta)
        target = href and resolver.url(href)
        if not target:
            continue
        document.refresh_to = document.refresh_to or target
        if meta.closest("noscript"):
            continue
        if without_fragment(target) != url:
            document.markup = document.markup._replace(is_signpost=True)
        if is_soon(meta.attr("content") or ""):
            document.forwards_to = document.forwards_to or target
    if Part.REFERENCES in parts or parts & Part.HEAD:
        title = tree.select_one("title:not(svg *)")
        document.title = tidy(join_paragraphs([title.text]).replace(SOFT_HYPHEN, "")) if title else ""
    if parts & Part.HEAD:
        document.language = tidy(tree.root.attr("lang") or tree.root.attr("xml:lang")) if tree.root else ""
        hrefs = [link.attr("href") or "" for link in tree.select("link[rel~=canonical i][href]")]
        document.markup = with_canonicals(document.markup, hrefs, resolver)
        document.canonical = next(iter(document.markup.canonicals), "")


def read_markup(document: Document, tree: Tree, url: str, resolver: Resolver, written: links.Written) -> None:
    metas = [(tidy(meta.attr("name")).lower(), tidy(meta.attr("content"))) for meta in tree.iter_elements("meta")]
    sources = [tidy(image.attr("src")) for image in tree.select(_UNNAMED_IMAGES)]
    images = [(source and resolver.url(source)) or source.partition(",")[0] or "<img>" for source in sources]
    loaded = map(resolver.url, compress(written.hrefs, map(roles.is_loaded, written.nodes)))
    document.markup = document.markup._replace(
        description=next((content for name, content in metas if name == "description"), ""),
        h1=_heading(tree),
        is_noindex=any(NOINDEX.search(content) for name, content in metas if name in ("robots", "googlebot")),
        unnamed_images=list(dict.fromkeys(images)),
        insecure_parts=insecure_among(url, loaded),
    )


def _heading(tree: Tree) -> str:
    heading = tree.select_one("h1")
    if heading is None:
        return ""
    heading = copy(heading).remove("svg title, svg desc")
    set_apart(heading)
    # Documentation generators end each heading with a link to it.
    return tidy(heading.text).removesuffix("¶").rstrip()


def signs_of(tree: Tree, source: str) -> list[Sign]:
    signs = [Sign.LOGIN_FORM] if asks_for_password(tree) else []
    if _is_script_only(tree):
        signs.append(Sign.SCRIPT_ONLY)
    elif not tree.select_one("[href], [src], input"):
        body = tree.select_one("body")
        if _BINARY.search(source[:_SNIFFED_CHARACTERS]):
            signs.append(Sign.BINARY)
        elif not (body and body.text.strip()):
            signs.append(Sign.BLANK)
    return signs


def asks_for_password(tree: Tree) -> bool:
    """A form with more than one is for choosing a password."""
    return any(len(part.select(_PASSWORD)) == 1 for part in (tree, *tree.iter_elements("form")))


def _is_script_only(tree: Tree) -> bool:
    if not tree.select_one("script:not([type*=json])") or tree.select_one("frame, meta[http-equiv=refresh i]"):
        return False
    shown = (link for link in tree.iter_elements(("a", "area")) if not link.closest("noscript, svg"))
    if not all(_LEADS_NOWHERE.match(link.attr("href") or "") for link in shown):
        return False
    text = copy(tree).remove("head, noscript, script, style, svg").text
    return len("".join(text.split())) < _MOST_SHELL_CHARACTERS
