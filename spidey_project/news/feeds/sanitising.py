"""A story's markup, with nothing in it that runs, styles or loads by itself."""

import re

from spidey_project.base.net.urls import WEB_SCHEMES, host_of

# Beyond this a story is kept as text alone.
_LONGEST = 1_000_000
_TAGS = set(
    """a abbr b blockquote br caption cite code dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i img
    ins kbd li mark ol p pre q s samp small strong sub summary sup table tbody td tfoot th thead tr u ul var""".split()  # noqa: SIM905
)
_ATTRIBUTES = {
    "*": {"dir", "lang"},
    "a": {"href", "title"},
    "abbr": {"title"},
    "img": {"src", "alt", "title"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_WITHOUT_CONTENT = {"script", "style", "template", "noscript", "title", "svg", "button", "select", "textarea"}
# Without these, the markup says no more than the text does.
_MEANINGFUL = re.compile(r"<(?!/|p[ >]|div[ >])")
# It is reliable only in what the sanitiser has written.
_PICTURE = re.compile(r'<img(?: [a-z]+="[^"]*")*? src="(https?://[^"/?#]+)')


def sanitised(html: str, base: str, *, with_pictures: bool = True) -> str:
    """Its links are absolute. It is empty if plain paragraphs would show as much."""
    if len(html) > _LONGEST or "<" not in html:
        return ""
    import nh3

    clean = nh3.clean(
        html.encode(errors="replace").decode(),
        tags=_TAGS,
        clean_content_tags=_WITHOUT_CONTENT,
        attributes=_ATTRIBUTES if with_pictures else _ATTRIBUTES | {"img": {"alt", "title"}},
        url_schemes={"http", "https", "mailto"},
        url_relative=("rewrite_with_base", base) if base.startswith(WEB_SCHEMES) else "deny",
    )
    return clean.strip() if _MEANINGFUL.search(clean) else ""


def picture_hosts(clean: str) -> list[str]:
    """Give the host of each picture in sanitised markup."""
    return [host_of(origin) for origin in _PICTURE.findall(clean)]
