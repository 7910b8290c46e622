"""Finding and filling in a login form."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from form2request import form2request
from scrapy import Selector
from scrapy.http import HtmlResponse, Response
from scrapy.utils.response import get_base_url

from spidey_project.base.errors import unknown
from spidey_project.base.net.encodings import decode
from spidey_project.base.net.urls import resolve, without_fragment
from spidey_project.download.responses import headers_of

FORM_TYPE = "application/x-www-form-urlencoded"
_CODE_FIELD = """.//input[not(re:test(@type, "hidden|checkbox|radio|submit", "i"))]
    [@autocomplete = "one-time-code" or re:test(@name, "(^|[^a-z])t?otp($|[^a-z])", "i")]"""


@dataclass(frozen=True)
class FilledForm:
    action: str
    body: bytes = field(repr=False)


def forms_of(response: Response) -> list[Selector]:
    """Give the page's forms, with those first that ask for one password. A form to register asks for two."""
    if not isinstance(response, HtmlResponse):
        return []
    page = Selector(text=response.text, type="html", base_url=get_base_url(response))
    return sorted(page.css("form"), key=lambda form: len(form.xpath('.//input[re:test(@type, "password", "i")]')) != 1)


def find_form(response: Response, names: Collection[str]) -> Selector | None:
    return next((form for form in forms_of(response) if set(names) <= set(_names(form))), None)


def asks_for_code(response: Response) -> bool:
    """Whether a form asks for a second factor."""
    return any(form.xpath(_CODE_FIELD) for form in forms_of(response))


def fill_in(response: Response, values: Mapping[str, str]) -> FilledForm:
    """Give the form that has all these fields, with its hidden ones. Raises ValueError, which says what it lacks."""
    form = find_form(response, values)
    if form is None:
        raise ValueError(_what_is_missing(response, values))
    try:
        request = form2request(form, dict(values), enctype=FORM_TYPE)
    except NotImplementedError:
        request = None
    if request is None or request.method != "POST":
        raise ValueError("has a form that is not posted, so a script must send it; use --cookies")
    # With no action of its own, a form goes to its page, whatever <base> says.
    is_own_page = request.url == form.root.base_url and not form.attrib.get("action")
    action = resolve(response.url, "" if is_own_page else request.url)
    if action is None:
        raise ValueError("has a form that a script must send; use --cookies")
    fields = parse_qsl(request.body.decode(), keep_blank_values=True)
    body = urlencode(fields, encoding=_encoding(form, response), errors="xmlcharrefreplace")
    return FilledForm(without_fragment(action), body.encode())


def _encoding(form: Selector, response: Response) -> str:
    """A browser posts in the page's encoding, and form2request always in UTF-8."""
    _, encoding = decode(response.body, headers_of(response).content_type.charset, is_html=True)
    is_unicode = encoding.startswith("utf") or "utf" in form.attrib.get("accept-charset", "").lower()
    return "utf-8" if is_unicode else encoding


def _names(form: Selector) -> list[str]:
    return form.css("input, select, textarea, button").xpath("@name").getall()


def _what_is_missing(response: Response, names: Collection[str]) -> str:
    forms = [_names(form) for form in forms_of(response)]
    if not forms:
        return "has no form; if a script makes it, use --cookies"
    nearest = max(forms, key=lambda fields: len(set(names) & set(fields)))
    missing = next(name for name in names if name not in nearest)
    return f"has no such form: {unknown('field', missing, nearest)}"
