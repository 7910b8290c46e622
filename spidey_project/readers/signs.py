"""Signs that a start page is an empty shell or a login form."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from spidey_project.readers.documents import Sign

# A shell may say "Loading..." or name its product. A page that says more was made on the server.
_MOST_SHELL_CHARACTERS = 200
# A shell may have a logo that leads home, a skip link and an address.
_LEADS_NOWHERE = re.compile(r"\s*(\.?/?\s*$|\.?/?#|javascript:|mailto:|tel:)", re.IGNORECASE)
_PASSWORD = "input[type=password i]"


def signs_of(tree: LexborHTMLParser, source: str) -> list[Sign]:
    signs = []
    # A page with more is for choosing a password, unless another form on it is for signing in.
    if len(tree.css(_PASSWORD)) == 1 or any(len(form.css(_PASSWORD)) == 1 for form in tree.css("form")):
        signs.append(Sign.LOGIN_FORM)
    if _is_script_only(tree, source):
        signs.append(Sign.SCRIPT_ONLY)
    return signs


def _is_script_only(tree: LexborHTMLParser, source: str) -> bool:
    if not tree.css_first("script:not([type*=json])") or tree.css_first("frame, meta[http-equiv=refresh i]"):
        return False
    # Not `tree.clone()`, which takes all memory on some real pages.
    shown = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    shown.strip_tags(["head", "noscript", "script", "style", "svg", "template"])
    hrefs = (node.attrs.get("href") or "" for node in shown.css("a[href], area[href]"))
    if not all(map(_LEADS_NOWHERE.match, hrefs)):
        return False
    text = shown.body.text() if shown.body else ""
    return len("".join(text.split())) < _MOST_SHELL_CHARACTERS
