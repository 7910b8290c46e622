"""From the ways in which sites write RSS and Atom to the one that feedparser reads rightly."""

import re

_CDATA_OR_TAG = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<(?P<slash>/?)(?:(?P<prefix>[\w.-]+):)?(?P<name>[\w.-]+)(?P<attributes>[\s/][^<>]*)?>",
    re.DOTALL,
)
_FRAME = re.compile(r"<(?:([\w.-]+):)?(?:channel|feed)[\s>]")
_NAMES_ITS_TARGET = re.compile(r"""\b(?:href|url|uri)\s*=\s*["'][^"']|xml:base""")
# feedparser takes another vocabulary's description, such as a photo's caption, for the item's text, and its title for
# the item's. Under these names it only keeps them.
CAPTION, OTHER_TITLE = "spideycaption", "spideytitle"
_SET_ASIDE = {"description": CAPTION, "summary": CAPTION, "title": OTHER_TITLE}


def in_plain_dialect(document: str) -> str:
    """Return the document with no prefix on its own elements, no attributes on a text link, and captions set aside."""
    frame = _FRAME.search(document)
    own_prefix = frame and frame[1]

    def rewrite(tag: re.Match[str]) -> str:
        slash, prefix, name, attributes = tag.groups("")
        if not name:
            return tag[0]
        is_empty = attributes.endswith("/")
        if prefix and prefix != own_prefix:
            if name not in _SET_ASIDE:
                return tag[0]
            return "" if is_empty else f"<{slash}{_SET_ASIDE[name]}>"
        if name == "link" and not is_empty and not _NAMES_ITS_TARGET.search(attributes):
            attributes = ""
        return f"<{slash}{name}{attributes}>"

    document = _CDATA_OR_TAG.sub(rewrite, document)
    if own_prefix:
        # feedparser would put the prefix back.
        return re.sub(rf"""\sxmlns:{re.escape(own_prefix)}\s*=\s*["'][^"']*["']""", "", document)
    return document
