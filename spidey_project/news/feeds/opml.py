"""OPML, in which feed readers exchange their lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.news.feeds.config import feed_url
from spidey_project.news.feeds.folders import WITHIN, folder_name, lineage
from spidey_project.news.feeds.repair import repair_xml
from spidey_project.options.values import language_code

# Before the root there may be a declaration, comments and a DTD.
_PROLOGUE = re.compile(
    r"(?>\s+|#.*|<\?.*?\?>|(?s:<!--.*?-->)|<!(?:[^>\[]|\[[^\]]*\])*>)*(?=<(\w+:)?opml)", re.IGNORECASE
)
# Not even escaped.
_NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class Outline(NamedTuple):
    url: str
    # The user's name for it.
    title: str = ""
    lang: str = ""
    site_url: str = ""
    folder: str = ""
    # The feed that `url` stands for, if that is a page's.
    source: str = ""


class Found(NamedTuple):
    """The feeds that an address or a file stands for."""

    feeds: list[Outline]
    # Of a single feed that was read: its own title, where its redirects end, and the other feeds that its page names.
    title: str = ""
    final_url: str = ""
    others: Sequence[str] = ()
    # Each says which outline of a list can't be used, and why.
    left_out: Sequence[str] = ()
    # Whether they are to be kept from private addresses.
    public_only: bool = False

    def filed_in(self, folder: str) -> "Found":
        """Put the feeds that have no folder in this one."""
        return self._replace(feeds=[each._replace(folder=each.folder or folder_name(folder)) for each in self.feeds])


def is_opml(text: str) -> bool:
    return bool(_PROLOGUE.match(text))


def read_opml(text: str, name: str) -> Found:
    """Return the feeds of a document that `is_opml`. One with a bad address is left out."""
    from lxml import etree

    prologue = _PROLOGUE.match(text)
    assert prologue
    # Such files often have a bare &. lxml's own recovery would drop it from a URL, with the word after it.
    document = "\n" * prologue[0].count("\n") + repair_xml(text, prologue.end())
    try:
        tree = etree.fromstring(document, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise UsageError(f"{name}: not valid XML: {error.msg}") from None
    outlines: dict[str, Outline] = {}
    left_out = []
    for line, attributes, folder in _feed_outlines(tree):
        try:
            url = feed_url(attributes.get("spideyurl") or attributes["xmlurl"])
        except ValueError as error:
            left_out.append(f"{name}, line {line}: {error}, so it is left out")
            continue
        title = attributes.get("text") or attributes.get("title", "")
        if title in (url, attributes["xmlurl"]):
            title = ""
        language = language_code(attributes.get("language"))
        folder = folder_name(folder or attributes.get("category", "").partition(",")[0].replace("/", WITHIN))
        outlines.setdefault(url, Outline(url, title, language, attributes.get("htmlurl", ""), folder))
    if not outlines:
        raise UsageError(f"{name}: it has no outline with a feed's xmlUrl")
    return Found(list(outlines.values()), left_out=left_out)


def _feed_outlines(parent: Any, folder: str = "") -> Iterator[tuple[int, dict[str, str], str]]:
    """Yield the line, attributes and folder of each feed's outline. A commented one hides all that is in it."""
    for element in parent.iterchildren("{*}*"):
        attributes = {name.lower(): value.strip() for name, value in element.items()}
        if attributes.get("iscomment", "").lower() == "true":
            continue
        if attributes.get("xmlurl"):
            yield element.sourceline, attributes, folder
        name = "" if attributes.get("xmlurl") else attributes.get("text") or attributes.get("title")
        yield from _feed_outlines(element, f"{folder}{WITHIN}{name}" if name else folder)


def write_opml(outlines: Iterable[Outline]) -> str:
    from lxml import etree

    root = etree.Element("opml", version="2.0")
    etree.SubElement(etree.SubElement(root, "head"), "title").text = "Spidey's feeds"
    body = etree.SubElement(root, "body")
    folders = {"": body}
    for url, title, lang, site_url, folder, source in sorted(outlines, key=lambda outline: outline.folder):
        for outer, path in pairwise(["", *lineage(folder)]):
            if path not in folders:
                name = _NOT_IN_XML.sub("", path.rpartition(WITHIN)[2])
                folders[path] = etree.SubElement(folders[outer], "outline", text=name, title=name)
        name = _NOT_IN_XML.sub("", title) or url
        outline = etree.SubElement(folders[folder], "outline", type="rss", text=name, title=name, xmlUrl=source or url)
        if source:
            # Other readers need the feed, but an export files its entries under the page.
            outline.set("spideyUrl", url)
        if site_url:
            outline.set("htmlUrl", _NOT_IN_XML.sub("", site_url))
        if lang:
            outline.set("language", lang)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{etree.tostring(root, encoding="unicode", pretty_print=True)}'
