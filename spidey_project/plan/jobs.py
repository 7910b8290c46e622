"""The records of a crawl: its jobs, their outcomes and its frontier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

MAX_HOPS = 20
# These parts of a page are stored like a processor's value, under names that no processor can have.
LINKS = ".links"
UNSAFE_LINKS = ".unsafe"
IGNORED_LINKS = ".ignored"
ASSETS = ".assets"
# The relative links of a page on disk that lead out of `base_url`.
STRAYS = ".strays"
# The further sitemaps that a sitemap names, and, as JSON, all that it holds.
SITEMAPS = ".sitemaps"
SITEMAP = ".sitemap"
# Of an external page, as JSON.
ANCHORS = ".anchors"
SIGNS = ".signs"
FORWARDS_TO = ".forwards"
# The keys of the pieces of a body that a processor keeps. Store format 3 has the body itself, under the second name.
PIECES = ".pieces"
BODIES = ".files"
OWN_VALUES = (
    LINKS,
    UNSAFE_LINKS,
    IGNORED_LINKS,
    ASSETS,
    STRAYS,
    SITEMAPS,
    SITEMAP,
    ANCHORS,
    SIGNS,
    FORWARDS_TO,
    PIECES,
    BODIES,
)
# Of a spider's own code, a line each: its new Requests, the Request that a redirect made, its items, and its cookies.
REQUESTS = ".requests"
SUCCESSOR = ".successor"
ITEMS = ".items"
COOKIES = ".cookies"
# A handler of `spider_idle` has asked that the spider stay open.
STAYS_OPEN = ".open"
OWNER = ".owner"
# With a key, it stands in place of the URL of a job that is a spider's own.
AS_REQUEST = "request:"
# The job that calls the spider's `start`.
START = f"{AS_REQUEST}start"
# It ends the URL of a job that reads a sitemap, since the same URL may be a linked page too.
AS_SITEMAP = "#sitemap"
# With a redirect's place, it ends the URL of a job that asks for the target again, with that redirect's cookies.
WITH_COOKIES = "#cookies-of-"


def place_of(slot: int, hop: int = 0, step: int = 0) -> int:
    """A number that sorts in crawl order.

    `slot` counts the linked URLs of the whole crawl, `hop` the redirects since, and `step` the rounds
    since the level began, which sets a cookie walk apart from the first visit.
    """
    return slot << 12 | hop << 6 | step


def step_of(place: int) -> int:
    return place & 63


def slot_of(place: int) -> int:
    return place >> 12


class State(StrEnum):
    READY = "ready"
    FETCHED = "fetched"
    REDIRECTED = "redirected"
    FAILED = "failed"
    BLOCKED = "blocked"


# Calling an enum is slow, and the reports read every outcome several times.
_STATES = {state.value: state for state in State}


class Cookie(NamedTuple):
    """A Set-Cookie header, and the URL that answered with it."""

    source: str
    header: str


class Job(NamedTuple):
    """One URL of one crawl."""

    place: int
    url: str
    depth: int
    round: int
    # Its rank among the round's jobs for its origin. Claims go by turn, so no host holds up the others.
    turn: int = 0
    # The place of the page that first linked or redirected to it.
    parent: int | None = None
    external: bool = False
    # A second visit, with `cookies`, to a URL in a redirect loop. It supersedes the first.
    again: bool = False
    cookies: tuple[Cookie, ...] = ()
    # A spider's own Request, as JSON. Its other jobs call `start` or send `spider_idle`, and are `external`.
    request: str | None = None

    @property
    def is_spiders_own(self) -> bool:
        return self.url.startswith(AS_REQUEST)

    @property
    def slot(self) -> int:
        return slot_of(self.place)

    @property
    def hop(self) -> int:
        return self.place >> 6 & 63

    @property
    def is_sitemap(self) -> bool:
        """Such a job is `external` too, since it is no page of the site."""
        return self.url.endswith(AS_SITEMAP)

    @property
    def mark(self) -> str:
        """What ends the URL of a job that is no visit, and sets it apart from one."""
        if not self.external or "#" not in self.url:
            return ""
        ending = self.url[self.url.rindex("#") :]
        return ending if ending.startswith((AS_SITEMAP, WITH_COOKIES)) else ""

    @property
    def address(self) -> str:
        """The URL to request."""
        return self.url.removesuffix(self.mark)

    @property
    def key(self) -> str:
        """Unique within a crawl."""
        return f"again {self.url}" if self.again else self.url


class Outcome(NamedTuple):
    state: State = State.READY
    status: int | None = None
    # As resolved, with the fragment if Location had one.
    location: str | None = None
    error: str | None = None
    detail: str | None = None
    # Changes when the content does.
    digest: str | None = None
    cookies: tuple[Cookie, ...] = ()
    # The MIME type of a fetched page. Store format 2 did not keep it.
    content_type: str | None = None
    # Changes when the main text does. None if the page's text was not read.
    text_digest: str | None = None
    # Of all that its values were made from, if a later run may take them over.
    inputs_digest: str | None = None
    # It is the same for pages that say the same but for what their URLs say. Only the trap guard has it read.
    gist: str | None = None

    @classmethod
    def from_stored(cls, state: str, rest: Sequence[Any]) -> "Outcome":
        """It is stored by position, so a new field goes last and has a default."""
        status, location, error, detail, digest, cookies, *later = rest
        jar = tuple(Cookie(*each) for each in cookies) if cookies else ()
        return cls(_STATES[state], status, location, error, detail, digest, jar, *later)

    @property
    def redirect_to(self) -> str:
        return (self.location or "").partition("#")[0]


class Page(NamedTuple):
    job: Job
    outcome: Outcome


class Lease(NamedTuple):
    """A claimed job. Only the newest `token` can commit it."""

    crawl_id: str
    job: Job
    token: int
    # How many workers have died holding it.
    lost: int = 0


class Result(NamedTuple):
    """Everything that one job commits, in one write."""

    lease: Lease
    outcome: Outcome
    values: Mapping[str, bytes]


class Stage(StrEnum):
    PAGES = "pages"
    SITEMAPS = "sitemaps"
    # The first few links to each external host, which show whether it answers at all.
    SCOUTS = "scouts"
    EXTERNALS = "externals"
    # A spider's own, after any pages.
    REQUESTS = "requests"
    DONE = "done"


@dataclass(frozen=True)
class Frontier:
    """How far a crawl is planned. Only the jobs of `round` can be claimed."""

    round: int = -1
    stage: Stage = Stage.PAGES
    depth: int = 0
    level_round: int = 0
    level_slot: int = 0
    next_slot: int = 0
    walked: bool = False
    hosts: list[str] = field(default_factory=list)
    # The ports that the start URLs' redirects added to the scope.
    ports: list[str] = field(default_factory=list)
    unresponsive: list[str] = field(default_factory=list)
    has_credentials: bool = False
    # The trap guard's counts as [name, count], and what it has cut as [reason, example, pattern].
    trap_counts: list[list[Any]] = field(default_factory=list)
    traps: list[list[str]] = field(default_factory=list)
    # For `no_parent`, each redirect of a start URL as [source, target].
    start_moves: list[list[str]] = field(default_factory=list)
    # How many levels and slots the sitemaps have taken. They come once the linked pages are done.
    sitemap_levels: int = 0
    sitemap_slots: int = 0
    # How many origins the jobs of `round` have.
    origins: int = 0
    # Where this depth's slots begin, if it has taken several levels because the first URLs of new shapes went alone.
    depth_slot: int | None = None
    # The first and the end slot of the pages whose other links wait for those.
    held_from: list[int] = field(default_factory=list)
    # How many documents of the crawl's folders are of a kind that is not read, by ending.
    passed_over: dict[str, int] = field(default_factory=dict)
    # How many lists of the links that were left out the planner has written. Store format 3 has none.
    omissions: int | None = None
    # For a spider's own jobs, whose slots follow the pages': where their depth and their level begin, and their end.
    request_slots: list[int] = field(default_factory=list)
    # Whether that level is the job that sends `spider_idle`.
    is_idle: bool = False

    @property
    def phase(self) -> str:
        if self.stage is Stage.SITEMAPS:
            return "sitemaps"
        return "external links" if self.stage in (Stage.SCOUTS, Stage.EXTERNALS) else f"depth {self.depth}"


class Status(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    FAILED = "failed"
    CANCELLED = "cancelled"
    COMPLETE = "complete"


class Sharing(StrEnum):
    # It was queued for the workers, so any may take it.
    SUBMITTED = "submitted"
    # A process runs it. Workers may join in, but for the web server's own.
    OPEN = "open"
    # It depends on the process that runs it.
    PRIVATE = "private"


class Owner(NamedTuple):
    """Whose a crawl is, and on what terms. It is stored by position, so a new field goes last."""

    sharing: Sharing = Sharing.SUBMITTED
    # The spider with a `parse` of its own that alone can run the crawl.
    spider: str | None = None
    # The settings that kept its requests behind a proxy, as `proxy_terms` gives them.
    proxy_terms: Sequence[str] = ()
    # Whether it came from a visitor of the web page who may not reach private addresses.
    public_only: bool = False
    # Whether DEFAULT_REQUEST_HEADERS signs in, at every host.
    has_default_credentials: bool = False
    # That of its first run, for whoever repeats it. A resume has its own, or none.
    time_limit: float | None = None
    # Whether its spider is none of Spidey's, so that it has Requests and items, and no pages or reports.
    is_ordinary: bool = False
    # How often it was set running again. A worker may miss a short pause, but not this.
    resumes: int = 0


@dataclass(frozen=True)
class Crawl:
    id: str
    # The stored options, and under OWNER whose it is.
    options: Mapping[str, Any]
    series: str
    created: float
    frontier: Frontier = field(default_factory=Frontier)
    status: Status = Status.RUNNING
    # A salted digest of each `header` value, between commas.
    header_digest: str | None = None
    # When its time limit pauses it.
    deadline: float | None = None
    error: str | None = None
    # Set once the reports of the complete crawl have been written.
    exit_code: int | None = None
    # The crawl whose good pages this one takes over without a request.
    retry_of: str | None = None
    # When it became complete. Store format 4 did not keep it.
    ended: float | None = None

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Crawl":
        fields = {**stored["frontier"], "stage": Stage(stored["frontier"]["stage"])}
        # Older stores have this count, which the omissions give as well.
        fields.pop("cut_off", None)
        frontier = Frontier(**fields)
        return cls(**{**stored, "frontier": frontier, "status": Status(stored["status"])})

    @property
    def complete(self) -> bool:
        return self.frontier.stage is Stage.DONE

    @property
    def starts(self) -> list[str]:
        """The start URLs, and then the `file:` URL of each path."""
        return [*self.options["url"], *self.options.get("path", ())]

    @property
    def has_credentials(self) -> bool:
        """Whether it signs in or sends header values, so that its pages may be private."""
        return bool(self.header_digest) or self.frontier.has_credentials

    @property
    def owner(self) -> Owner:
        sharing, *rest = self.options.get(OWNER, Owner())
        return Owner(Sharing(sharing), *rest)

    @property
    def resumes_when_running(self) -> int:
        return self.owner.resumes + (self.status is not Status.RUNNING)

    @property
    def resume_advice(self) -> str:
        if self.owner.is_ordinary:
            return f"run the spider {self.owner.spider} as before, with --crawl-id {self.id}"
        if self.owner.spider:
            return f"run the spider {self.owner.spider} as before, with -a crawl_id={self.id}"
        return f"run `spidey resume {self.id}`"
