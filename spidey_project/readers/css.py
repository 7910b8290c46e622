"""The reader of style sheets, and the URLs in any piece of CSS."""

import re
from collections.abc import Iterator
from typing import Any

from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Document, Part, Reference
from spidey_project.readers.hrefs import resolved

# Most CSS has no URL, and the tokenizer is slow. A backslash may spell any of the names.
_MAY_HAVE_URL = re.compile(r"url\(|image-set\(|@import|\\", re.IGNORECASE)
_TAKE_STRINGS = frozenset({"url", "image-set", "-webkit-image-set"})
# A URL in the head of these rules is a name or a condition, and is never fetched.
_NEVER_FETCH = frozenset({"namespace", "supports", "document", "-moz-document"})


def read_css(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    from tinycss2.bytes import decode_stylesheet_bytes

    source, _ = decode_stylesheet_bytes(body, content_type.charset)
    document = Document()
    document.add_references(resolved(css_links(source), url), parts, are_assets=True)
    return document


def css_links(css: str) -> Iterator[Reference]:
    """Give each URL as it is written, with its line within `css`."""
    # The tokenizer takes a form feed for the end of a line, and no editor does.
    for token in url_tokens(css.replace("\f", " ")):
        href = token.value.strip()
        # A bare fragment names an element of whichever page uses the style.
        if href and not href.startswith("#"):
            yield Reference(href, "", token.source_line)


def url_tokens(css: str) -> list[Any]:
    """Give tinycss2's `url` and `string` tokens that name something to fetch, in order."""
    if not _MAY_HAVE_URL.search(css):
        return []
    import tinycss2

    found = []
    # A stack, since blocks may nest deeper than Python recurses.
    rest = [(tinycss2.parse_component_value_list(css, skip_comments=True), False)]
    while rest:
        tokens, takes_strings = rest.pop()
        rule = ""
        for token in tokens:
            if token.type == "at-keyword":
                rule = token.lower_value
            elif token.type == "{} block" or token == ";":
                rule = ""
            if rule in _NEVER_FETCH:
                continue
            if token.type == "url" or (token.type == "string" and (takes_strings or rule == "import")):
                found.append(token)
            elif token.type == "function":
                rest.append((token.arguments, token.lower_name in _TAKE_STRINGS))
            elif token.type.endswith(" block"):
                rest.append((token.content, False))
    return sorted(found, key=lambda token: (token.source_line, token.source_column))
