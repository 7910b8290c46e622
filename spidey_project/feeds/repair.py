"""From the bytes that a server sent to text that is safe and easy to parse."""

import re
from html import unescape
from html.entities import html5

from w3lib.encoding import read_bom, resolve_encoding, to_unicode

from spidey_project.net.encodings import detect_encoding, xml_encoding

_CONTROLS = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1[\da-f]));", re.I
)
_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF|channel)[\s>]")
_SHORT_ENTITY = re.compile(r"""<!ENTITY\s+(\w+)\s+["']((?:[^"'&<%]|&#\w+;){0,100})["']\s*>""")
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)?", re.DOTALL)
_XML_ENTITIES = frozenset({"amp;", "lt;", "gt;", "quot;", "apos;"})
_MOST_EXPANSIONS = 10_000


def decode_feed(body: bytes, charset: str | None) -> str:
    """Labels are often wrong, so valid UTF-8 is believed before any of them."""
    encoding, bom = read_bom(body)
    if encoding and bom:
        return to_unicode(body[len(bom) :], encoding)
    text = body.decode(errors="replace")
    # A few bad bytes, such as a teaser cut in mid-letter, do not make it another encoding.
    bad = text.count("\ufffd")
    if bad * 3 <= len(text) - len(text.encode("ascii", "ignore")) - bad:
        return text
    declared, header = xml_encoding(body), charset and resolve_encoding(charset)
    if declared in (None, "utf-8"):
        # Those two are what servers say when nobody has told them.
        declared = None if header in ("utf-8", "cp1252") else header
    return to_unicode(body, declared or detect_encoding(body.replace(b"<![CDATA[", b"")))


def repair_xml(text: str) -> str | None:
    """The document from its root element on, or None if it has no feed's root.

    The DTD goes, so no entity can grow, or name a file or URL. Short, plain entities are written out.
    """
    if not (root := _ROOT.search(text)):
        return None
    entities = dict(_SHORT_ENTITY.findall(text, 0, root.start()))
    expansions = iter(range(_MOST_EXPANSIONS))

    def repair(match: re.Match[str]) -> str:
        name = match[1]
        if match[0][0] == "<" or name in _XML_ENTITIES:
            return match[0]
        if name and name[:-1] in entities:
            return entities[name[:-1]] if next(expansions, None) is not None else ""
        if name and (name[0] == "#" or name in html5):
            return "".join(f"&#{ord(each)};" for each in unescape(match[0]))
        return f"&amp;{name or ''}"

    document = _CDATA_OR_AMPERSAND.sub(repair, _CONTROLS.sub("", text[root.start() :]))
    return re.sub(r"<!(?=ENTITY|DOCTYPE)", "<!-", document) if "<!ENTITY" in document else document
