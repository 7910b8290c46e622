"""What a request carries for Spidey's components, under one typed `meta` key."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from scrapy import Request

from spidey_project.base.net.responses import ContentType
from spidey_project.download.bodies import LargeBody
from spidey_project.download.budget import Share
from spidey_project.download.login.forms import FilledForm
from spidey_project.download.login.state import SiteSession
from spidey_project.download.policy import FetchPolicy
from spidey_project.plan.jobs import Cookie

META_KEY = "spidey"


class Purpose(Enum):
    PAGE = auto()
    EXTERNAL_LINK = auto()
    ROBOTS_TXT = auto()
    FEED = auto()
    # What a page in the browser loads.
    RESOURCE = auto()
    # A step of signing in.
    LOGIN = auto()
    # A page that is asked for again, to see whether the crawl is still signed in.
    SESSION_CHECK = auto()
    # A request of a user's component, made for its own ends.
    ASIDE = auto()


@dataclass(slots=True)
class Terms:
    """What the middlewares have settled for one attempt. It is all that a transport knows of the crawl."""

    # They may hold secrets, so they never enter the Request, which other components may log.
    headers: dict[str, str] = field(repr=False)
    timeout: float
    verify_tls: bool
    wants_body: Callable[[ContentType], bool]
    max_size: int
    # It replaces the Request's body, which could not hold a password either.
    body: bytes | None = field(default=None, repr=False)
    # Whether a longer body is cut at `max_size`, as opposed to refused.
    cuts_body: bool = False
    # Whether a `.gz` archive stays packed. A feed's parser and the browser expect it unpacked.
    keeps_archives: bool = False
    # Whether the transport must refuse to connect to a private address.
    public_only: bool = False
    # A transport leaves a large body here, and none in its response, for a middleware to load.
    large_body: LargeBody | None = None


def any_body(content_type: ContentType) -> bool:
    return True


class Visit(NamedTuple):
    """Why a URL is requested, and for which crawl."""

    policy: FetchPolicy
    purpose: Purpose
    url: str = ""
    wants_body: Callable[[ContentType], bool] = any_body
    cookies: tuple[Cookie, ...] = ()
    # The claimed page that waits for the answer, if there is one.
    page: Any = None
    # That page's part of the memory budget.
    share: Share | None = None
    terms: Terms | None = None
    # The session that it is made in, for a crawl that signs in.
    session: SiteSession | None = None
    form: FilledForm | None = None
    # Whether it goes without the crawl's credentials.
    is_anonymous: bool = False

    def request(self, **arguments: Any) -> Request:
        return Request(self.url, meta={META_KEY: self, "verbatim_url": True}, dont_filter=True, **arguments)

    def attach(self, request: Request) -> None:
        request.meta[META_KEY] = self

    def aside(self) -> "Visit":
        """The visit of a request that a component makes while it handles this one."""
        # If it waited for the rules that are being fetched, they would never come.
        purpose = Purpose.ROBOTS_TXT if self.purpose is Purpose.ROBOTS_TXT else Purpose.ASIDE
        return Visit(self.policy, purpose)


# The visit that the running task handles. Scrapy tells a pipeline nothing of where an item came from,
# and a component's own request says nothing of its crawl.
current_visit: ContextVar[Visit | None] = ContextVar("current_visit", default=None)


def has_visit(request: Request) -> bool:
    return META_KEY in request.meta


def visit_of(request: Request) -> Visit:
    """The downloader gives every request a visit before any middleware sees it."""
    visit: Visit = request.meta[META_KEY]
    return visit


def terms_of(request: Request) -> Terms:
    terms = visit_of(request).terms
    assert terms, "the terms middleware has not seen this request"
    return terms


def adopt(request: Request, otherwise: FetchPolicy) -> None:
    """Bring a component's own request under the rules of the crawl that it was made in."""
    if not has_visit(request):
        current = current_visit.get()
        visit = current.aside() if current else Visit(otherwise, Purpose.ASIDE)
        visit.attach(request)


def hand_over(request: Request, successor: Request) -> None:
    """Let the request that a middleware returned take the place of the one that it was given."""
    visit = visit_of(request)
    if successor.callback not in (None, request.callback):
        # Its answer goes elsewhere, so it does not stand for the page.
        visit.aside().attach(successor)
        return
    visit.attach(successor)
    successor.callback = request.callback
    successor.errback = request.errback
