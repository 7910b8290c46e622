"""Signs that a start page is blank, an empty shell, a login form or no page at all."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from spidey_project.readers.documents import Sign

# A shell may say "Loading..." or name its product. A page that says more was made on the server.
_MOST_SHELL_CHARACTERS = 200
# A shell may have a logo that leads home, a skip link and an address.
_LEADS_NOWHERE = re.compile(r"\s*(\.?/?\s*$|\.?/?#|javascript:|mailto:|tel:)", re.IGNORECASE)
# The control characters by which browsers tell a binary file, and the one common type that may lack them.
_BINARY = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]|\A%PDF-")
_SNIFFED_CHARACTERS = 1445
_CONTENT = "[href], [src], input"
_PASSWORD = "input[type=password i]"


def signs_of(tree: LexborHTMLParser, source: str) -> list[Sign]:
    signs = []
    # A page with more is for choosing a password, unless another form on it is for signing in.
    if len(tree.css(_PASSWORD)) == 1 or any(len(form.css(_PASSWORD)) == 1 for form in tree.css("form")):
        signs.append(Sign.LOGIN_FORM)
    if _is_script_only(tree, source):
        signs.append(Sign.SCRIPT_ONLY)
    elif not tree.css_first(_CONTENT):
        if _BINARY.search(source[:_SNIFFED_CHARACTERS]):
            signs.append(Sign.BINARY)
        elif not (tree.body and tree.body.text().strip()):
            signs.append(Sign.BLANK)
    return signs


def _is_script_only(tree: LexborHTMLParser, source: str) -> bool:
    if not tree.css_first("script:not([type*=json])") or tree.css_first("frame, meta[http-equiv=refresh i]"):
        return False
    if _leads_somewhere(tree):
        return False
    # Not `tree.clone()`, which takes all memory on some real pages.
    shown = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    shown.strip_tags(["head", "noscript", "script", "style", "svg", "template"])
    text = shown.body.text() if shown.body else ""
    return len("".join(text.split())) < _MOST_SHELL_CHARACTERS


def _leads_somewhere(tree: LexborHTMLParser) -> bool:
    shown = tree.css(":is(a, area)[href]:not(noscript *, svg *)")
    return not all(_LEADS_NOWHERE.match(node.attrs.get("href") or "") for node in shown)
