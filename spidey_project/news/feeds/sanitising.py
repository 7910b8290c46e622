"""A story's markup, with nothing in it that runs, styles or loads by itself."""

import re
from functools import partial

from spidey_project.base.net.urls import WEB_SCHEMES, host_of
from spidey_project.base.quirks import LATE_SOURCES
from spidey_project.news.feeds.items import link_of
from spidey_project.readers.links import shown_source
from spidey_project.readers.trees import parse

# Beyond this a story is kept as text alone.
_LONGEST = 1_000_000
_NOWHERE = "about:blank"
_TAGS = set(
    """a abbr b blockquote br caption cite code dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6 hr i img
    ins kbd li mark ol p pre q rp rt ruby s samp small strike strong sub summary sup table tbody td tfoot th thead tr u
    ul var""".split()  # noqa: SIM905
)
_ATTRIBUTES = {
    "*": {"dir", "lang"},
    "a": {"href", "title"},
    "abbr": {"title"},
    "img": {"src", "alt", "title"},
    "li": {"value"},
    "ol": {"reversed", "start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_WITHOUT_CONTENT = {*"annotation button noscript script select style svg template textarea title".split()}  # noqa: SIM905
# Without its tags, such a block would run into the next.
_OTHER_BLOCK = re.compile(
    r"<(/?)(?:address|article|aside|center|fieldset|footer|form|header|hgroup|legend|main|nav|section)(?=[\s/>])",
    re.IGNORECASE,
)
# nh3 would drop a formula's text with its tags.
_MATH = re.compile(
    r"<(/?)(?:math|semantics|m(?:[inos]|frac|root|row|sqrt|style|su[bp]|subsup|text))(?=[\s/>])", re.IGNORECASE
)
_OTHER_SOURCE = re.compile("|".join((*LATE_SOURCES, "srcset")), re.IGNORECASE)
# Without these, the markup says no more than the text does.
_MEANINGFUL = re.compile(r"<(?!/|p[ >]|div[ >])")


def sanitised(html: str, base: str, *, with_pictures: bool = True) -> str:
    """Its links are absolute. It is empty if plain paragraphs would show as much."""
    if len(html) > _LONGEST or "<" not in html:
        return ""
    import nh3

    if _OTHER_SOURCE.search(html):
        html = _with_shown_sources(html)
    html = _MATH.sub(r"<\1span", _OTHER_BLOCK.sub(r"<\1div", html))
    clean = partial(
        nh3.clean,
        html.encode(errors="replace").decode(),
        tags=_TAGS,
        clean_content_tags=_WITHOUT_CONTENT,
        attributes=_ATTRIBUTES if with_pictures else _ATTRIBUTES | {"img": {"alt", "title"}},
        url_schemes={"http", "https", "mailto"},
    )
    try:
        markup = clean(url_relative=("rewrite_with_base", base) if base.startswith(WEB_SCHEMES) else "deny")
    except ValueError:
        # It is stricter about the base than a feed is.
        markup = clean(url_relative="deny")
    return markup.strip() if _MEANINGFUL.search(markup) else ""


def _with_shown_sources(html: str) -> str:
    tree = parse(html)
    for picture in tree.select("img"):
        if source := shown_source(picture):
            picture.attrs["src"] = source
    return tree.html


def picture_hosts(markup: str) -> list[str]:
    """Give the host of each picture in sanitised markup."""
    urls = (link_of(_NOWHERE, picture.attr("src") or "") for picture in parse(markup).select("img[src]"))
    return [host_of(url) for url in urls if url]
