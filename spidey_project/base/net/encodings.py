"""Bytes to text, as a browser does it."""

import codecs
import re

from w3lib.encoding import html_encoding, html_to_unicode

BOMS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_META = re.compile(rb"<meta", re.IGNORECASE)


def decode(body: bytes, charset: str | None = None, *, is_html: bool = False) -> tuple[str, str]:
    """Return the text and its codec's name: by BOM, `charset`, declaration, UTF-8 if valid, or else a guess."""
    header = f"charset={charset or ''}"
    if not is_html:
        # w3lib would obey a <meta> tag that plain text or JSON only quotes.
        header = f"charset={html_encoding(header, _META.sub(b' ', body))}"
    elif _META.fullmatch(body[-5:]):
        # w3lib panics at a tag that is cut off just there.
        body += b" "
    encoding, text = html_to_unicode(header, body)
    return text, encoding
