"""Bytes to text, as a browser does it."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import read_bom, resolve_encoding, to_unicode

_META_CANDIDATE = re.compile(rb"<meta[\s/][^<>]{0,4096}?charset[^>]{0,4096}>", re.IGNORECASE)
_CONTENT_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.IGNORECASE)
_XML_DECLARATION = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)""")
_RAW_TEXT_TAG = re.compile(r"<(?=script|style|title|textarea)", re.IGNORECASE)
_LABEL = re.compile(r"[\w.:-]+", re.ASCII)
_PRESCAN_BYTES = 64 * 1024
_DETECTION_BYTES = 256 * 1024
# What browsers' detectors choose among, the likelier first.
_LEGACY = (
    *("cp1252", "cp1251", "cp1250", "koi8_r", "iso8859_2", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp866", "cp932", "euc_jp", "gb18030", "big5hkscs", "cp949"),
)


def decode(body: bytes, charset: str | None, *, markup: bool) -> tuple[str, str]:
    """The text and its codec's name: by BOM, header, `<meta>`, UTF-8 if valid, else detection."""
    encoding, bom = read_bom(body)
    if encoding and bom:
        return to_unicode(body[len(bom) :], encoding), encoding
    encoding = (charset and resolve_encoding(charset)) or (declared_encoding(body) if markup else None)
    if encoding in (None, "utf-8"):
        try:
            return body.decode(), "utf-8"
        except UnicodeDecodeError:
            pass
    encoding = encoding or detect_encoding(body)
    return to_unicode(body, encoding), encoding


def declared_encoding(body: bytes) -> str | None:
    """The codec that a document names in a `<meta>`, or else in its XML declaration."""
    # The parser knows a real tag from one in a comment or an attribute; the regex says how far to parse.
    for candidate in islice(_META_CANDIDATE.finditer(body, 0, _PRESCAN_BYTES), 8):
        # A browser's prescan does not know that a script's content is text.
        start = _RAW_TEXT_TAG.sub("<x", body[: candidate.end()].decode("latin-1"))
        for meta in LexborHTMLParser(start).tags("meta"):
            if encoding := _from_label(_meta_label(meta.attributes)):
                return encoding
    return xml_encoding(body)


def xml_encoding(body: bytes) -> str | None:
    declaration = _XML_DECLARATION.match(body)
    return _from_label(declaration[1].decode()) if declaration else None


def _meta_label(attributes: dict[str, str | None]) -> str:
    if label := attributes.get("charset"):
        return label
    if (attributes.get("http-equiv") or "").lower() != "content-type":
        return ""
    match = _CONTENT_CHARSET.search(attributes.get("content") or "")
    return "".join(match.groups("")) if match else ""


def _from_label(label: str) -> str | None:
    if label.strip().lower() == "x-user-defined":
        return "cp1252"
    encoding = resolve_encoding(label) if _LABEL.fullmatch(label.strip()) else None
    # The label was just read as ASCII, so the document can't be UTF-16.
    return "utf-8" if encoding and encoding.startswith("utf-16") else encoding


def detect_encoding(body: bytes) -> str:
    from charset_normalizer import from_bytes

    # Markup is ASCII in all of these, and would drown the evidence.
    runs = re.split(rb"<[^<>]*>", body[:_DETECTION_BYTES])
    sample = b" ".join(run for run in runs if not run.isascii())
    if _looks_western(sample):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=list(_LEGACY)).best()
    return best.encoding if best else "cp1252"


def _looks_western(sample: bytes) -> bool:
    """Whether the text is ASCII with a few lone accents, which statistics can't place in a code page."""
    runs = re.findall(rb"[\x80-\xff]+", sample)
    return len(runs) < 20 and all(len(run) <= 2 for run in runs)
