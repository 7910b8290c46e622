"""Signs that a start page is an empty shell or a login form."""

from selectolax.lexbor import LexborHTMLParser

from spidey_project.readers.documents import Sign

# A shell may say "Loading..." or name its product. A page that says more was made on the server.
_MOST_SHELL_CHARACTERS = 200
_PASSWORD = "input[type=password i]"


def signs_of(tree: LexborHTMLParser) -> list[Sign]:
    signs = []
    # A page with more is for choosing a password, unless another form on it is for signing in.
    if len(tree.css(_PASSWORD)) == 1 or any(len(form.css(_PASSWORD)) == 1 for form in tree.css("form")):
        signs.append(Sign.LOGIN_FORM)
    if _is_script_only(tree):
        signs.append(Sign.SCRIPT_ONLY)
    return signs


def _is_script_only(tree: LexborHTMLParser) -> bool:
    if not tree.css_first("script:not([type*=json])") or tree.css_first("frame, meta[http-equiv=refresh i]"):
        return False
    shown = tree.clone()
    shown.strip_tags(["head", "noscript", "script", "style", "svg", "template"])
    if shown.css_first("a[href]:not([href^='#']), area[href]"):
        return False
    text = shown.body.text() if shown.body else ""
    return len("".join(text.split())) < _MOST_SHELL_CHARACTERS
