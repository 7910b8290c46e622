"""The reader of style sheets, and the URLs in any piece of CSS or in a `srcset`."""

import re
from collections.abc import Iterator
from typing import Any

from spidey_project.base.net.responses import ContentType
from spidey_project.readers.documents import Document, Markup, Part, Reference
from spidey_project.readers.headers import insecure_among
from spidey_project.readers.resolving import resolved

# Most CSS has no URL, and the tokenizer is slow. A backslash may spell any of the names.
_MAY_HAVE_URL = re.compile(r"url\(|image-set\(|@import|\\", re.IGNORECASE)
_SRCSET_URL = re.compile(r"[ \t\n\f\r,]*([^ \t\n\f\r,][^ \t\n\f\r]*)")
_SRCSET_DESCRIPTORS = re.compile(r"(?:[^,(]|\([^)]*\)?)*")
# A declaration, or the head of a rule. The tokens of a whole sheet would take a hundred times its size.
_STATEMENT = re.compile(
    r"""(?: /\*.*?(?:\*/|\Z)
          | "(?:\\(?:\r\n|.)|[^"\\\n]++)*+"? | '(?:\\(?:\r\n|.)|[^'\\\n]++)*+'?
          | url\(\s*+(?!["'])(?:\\.|[^)\\]++)*+
          | \\. | [^;{}/"'\\u]++ | [^;{}]
        )++""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_LINE_END = re.compile(r"\r\n|[\r\n\f]")
_EDITORS_LINE_END = re.compile(r"\r\n|[\r\n]")
_TAKE_STRINGS = frozenset({"url", "image-set", "-webkit-image-set"})
# A URL in the head of these rules is a name or a condition, and is never fetched.
_NEVER_FETCH = frozenset({"namespace", "supports", "document", "-moz-document"})


def read_css(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    from tinycss2.bytes import decode_stylesheet_bytes

    document = Document()
    if Part.LINKS in parts:
        references = resolved(css_links(decode_stylesheet_bytes(body, content_type.charset)[0]), url)
        document.add_references(references, parts, are_assets=True)
        document.markup = Markup(insecure_parts=insecure_among(url, (each.url for each in references)))
    if Part.PLACES in parts:
        from spidey_project.readers.places import css_places

        document.places = css_places(url, body, content_type)
    return document


def css_links(css: str) -> Iterator[Reference]:
    """Give each URL as it is written, with its line within `css`."""
    line, line_start, counted_to = 1, 0, 0
    for position, token in url_tokens(css):
        for line_end in _EDITORS_LINE_END.finditer(css, counted_to, position):
            line, line_start = line + 1, line_end.end()
        counted_to = position
        href = token.value.strip()
        # A bare fragment names an element of whichever page uses the style.
        if href and not href.startswith("#"):
            yield Reference(href, "", line, column=position - line_start + 1, element="url()")


def url_tokens(css: str) -> Iterator[tuple[int, Any]]:
    """Give tinycss2's `url` and `string` tokens that name something to fetch, in order and with their positions."""
    for statement in _STATEMENT.finditer(css) if _MAY_HAVE_URL.search(css) else ():
        text = statement[0]
        if _MAY_HAVE_URL.search(text):
            line_starts = [0, *(end.end() for end in _LINE_END.finditer(text))]
            for token in sorted(_url_tokens_of(text), key=lambda token: (token.source_line, token.source_column)):
                yield statement.start() + line_starts[token.source_line - 1] + token.source_column - 1, token


def _url_tokens_of(statement: str) -> Iterator[Any]:
    import tinycss2

    # A stack, since brackets may nest deeper than Python recurses.
    rest = [(tinycss2.parse_component_value_list(statement, skip_comments=True), False)]
    while rest:
        tokens, takes_strings = rest.pop()
        rule = ""
        for token in tokens:
            if token.type == "at-keyword":
                rule = token.lower_value
            if rule in _NEVER_FETCH:
                continue
            if token.type == "url" or (token.type == "string" and (takes_strings or rule == "import")):
                yield token
            elif token.type == "function":
                rest.append((token.arguments, token.lower_name in _TAKE_STRINGS))
            elif token.type.endswith(" block"):
                rest.append((token.content, False))


def srcset_urls(srcset: str) -> list[str]:
    return [url for _, url in srcset_places(srcset)] if srcset else []


def srcset_places(srcset: str) -> Iterator[tuple[int, str]]:
    """Give where each URL starts, and the URL. It ends at white space, so it may hold commas."""
    position = 0
    while match := _SRCSET_URL.match(srcset, position):
        yield match.start(1), match[1].rstrip(",")
        position = match.end()
        if not match[1].endswith(",") and (descriptors := _SRCSET_DESCRIPTORS.match(srcset, position)):
            position = descriptors.end()
