"""From XML as sites and feed readers write it to XML that is safe and easy to parse."""

import re
from html import unescape
from html.entities import html5

_CONTROLS = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?:[0-8bcef]|1[\da-f]));", re.I
)
_SHORT_ENTITY = re.compile(r"""<!ENTITY\s+(\w+)\s+["']((?:[^"'&<%]|&#\w+;){0,100})["']\s*>""")
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(#\d{1,7};|#[xX][\da-fA-F]{1,6};|\w{1,32};)?", re.DOTALL)
_XML_ENTITIES = frozenset({"amp;", "lt;", "gt;", "quot;", "apos;"})
_MOST_EXPANSIONS = 10_000


def repair_xml(text: str, root: int) -> str:
    """Return the document from its root element on, which starts at the position `root`.

    The DTD goes, so no entity can grow, or name a file or URL. Short, plain entities are written out.
    """
    entities: dict[str, str] = dict(_SHORT_ENTITY.findall(text, 0, root))
    expansions = 0

    def repair(match: re.Match[str]) -> str:
        nonlocal expansions
        reference = match[1] or ""
        if match[0].startswith("<![CDATA[") or reference in _XML_ENTITIES:
            return match[0]
        name = reference.removesuffix(";")
        if name in entities:
            expansions += 1
            return entities[name] if expansions <= _MOST_EXPANSIONS else ""
        if reference.startswith("#") or reference in html5:
            return "".join(f"&#{ord(each)};" for each in unescape(match[0]))
        return f"&amp;{reference}"

    document = _CONTROLS.sub("", text[root:])
    document = _CDATA_OR_AMPERSAND.sub(repair, document)
    if "<!ENTITY" in document:
        document = re.sub(r"<!(?=ENTITY|DOCTYPE)", "<!-", document)
    return document
