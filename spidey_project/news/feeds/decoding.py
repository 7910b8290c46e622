"""A feed's bytes as text. Feeds are mislabelled far more often than pages, since no browser shows them."""

import re

from spidey_project.base.net.encodings import BOMS, decode

_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)[^>]*>""")
# The escapes that switch ISO-2022-JP to Japanese. It has only 7-bit bytes, so it is also valid UTF-8.
_JAPANESE_ESCAPE = re.compile(rb"\x1b\$[@B]")
# What servers and generators say when nobody has told them.
_DEFAULT_DECLARATIONS = ("utf-8", "utf8", "utf-16")
_DEFAULT_HEADERS = (*_DEFAULT_DECLARATIONS, "iso-8859-1", "latin1", "us-ascii", "windows-1252")


def decode_feed(body: bytes, charset: str | None) -> str:
    """Decode by the BOM, as UTF-8 if it is that, by the declaration, by the header's `charset`, or by a guess."""
    if body.startswith(BOMS):
        return decode(body)[0]
    if body.isascii() and _JAPANESE_ESCAPE.search(body):
        return body.decode("iso2022_jp_ext", errors="replace")
    text = body.decode(errors="replace")
    if _is_utf8(text):
        return text
    if charset in _DEFAULT_HEADERS:
        charset = None
    declaration = _DECLARATION.match(body)
    if declaration:
        body = body[declaration.end() :]
        declared = declaration[1].decode().lower()
        if declared not in _DEFAULT_DECLARATIONS:
            charset = declared
    return decode(body, charset)[0]


def _is_utf8(text: str) -> bool:
    """A few bad bytes, as in a teaser that was cut in mid-letter, do not make another encoding.

    w3lib and charset_normalizer both give up on UTF-8 at the first one.
    """
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return bad * 3 <= good
