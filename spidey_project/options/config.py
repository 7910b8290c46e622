"""Every crawl option, defined once for `-a`, flags, TOML and Python."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from spidey_project.base.errors import UsageError, unknown
from spidey_project.base.net.urls import hide_password
from spidey_project.base.version import VERSION
from spidey_project.options import values

FORMATS = ("json", "html", "csv", "junit", "markdown", "github", "sarif", "gitlab", "redirects")
LINK_CHECKER = "link-checker"
SITE_AUDIT = "site-audit"
MIRROR = "mirror"
WARC = "warc"
_NEED_LINK_CHECKER = (
    "check_external",
    "check_anchors",
    "check_external_anchors",
    "broken_if_text",
    "expect_redirect",
    "baseline",
    "sources",
    "fail_on",
)
CHECK_DEFAULTS: Mapping[str, object] = {
    "processors": LINK_CHECKER,
    "max_depth": "inf",
    "check_external": True,
    "check_anchors": True,
    "retries_on_error": 2,
    "outage_wait": "2m",
    "same_port_only": True,
    "trap_guard": True,
    "links": "all",
    "fail_on": "broken",
}
AUDIT_DEFAULTS: Mapping[str, object] = {**CHECK_DEFAULTS, "processors": (LINK_CHECKER, SITE_AUDIT), "sitemap": "auto"}
MIRROR_DEFAULTS: Mapping[str, object] = {
    "processors": MIRROR,
    **{
        name: CHECK_DEFAULTS[name]
        for name in ("max_depth", "retries_on_error", "outage_wait", "same_port_only", "trap_guard", "links")
    },
}


@dataclass(frozen=True)
class Option:
    default: Any
    parse: values.Parser[Any]
    metavar: str
    help: str
    # Two runs are the same crawl, or in one series, only if they agree on every such option.
    shapes_result: bool = False
    # It changes the result, but `check` took it up after some series began, and those must go on.
    is_fixed: bool = False
    repeatable: bool = False
    stored: bool = True
    # What not giving it means, where that is no plain value.
    fallback: str = ""


def option(default: Any, parse: values.Parser[Any], metavar: str, help: str, **traits: Any) -> Any:
    spec = Option(default, parse, metavar, help, **traits)
    return field(default=default, repr=spec.stored, metadata={"option": spec})


def switch(default: bool, help: str, **traits: bool) -> Any:
    return option(default, values.boolean, "", help, **traits)


_urls = values.url_list(values.start_url)
_domains = values.several(values.domain, r"[\s,]+")
_patterns = values.several(values.pattern, r"\r?\n")
_names = values.several(values.text, r"[\s,]+")
_formats = values.several(values.choice(*FORMATS), r"[\s,]+")
_paths = values.several(values.text, r"\r?\n")
_sitemaps = values.several(values.sitemap, r"\s+")
_remaps = values.several(values.remap, r"\r?\n")
_url_pairs = values.several(values.url_pair, r"\r?\n")
_statuses = values.several(values.accepted_status, r"[\s,]+")
_SHAPES = {"shapes_result": True}
_SHAPES_MANY = {"shapes_result": True, "repeatable": True}


@dataclass(frozen=True, init=False)
class SpideyConfig:
    """The options of a crawl. Each takes its Python value or the text of the command line."""

    url: tuple[str, ...] = option((), _urls, "URL", "start URLs", **_SHAPES_MANY)
    targets: str | None = option(
        None, values.text, "FILE", "a file of start URLs, one a line; - is standard input", stored=False
    )
    path: tuple[str, ...] = option((), _paths, "PATH", "a folder or a file to read from disk", **_SHAPES_MANY)
    base_url: str | None = option(None, values.folder_url, "URL", "where the folder will be served", **_SHAPES)
    root_dir: str | None = option(
        None,
        values.text,
        "DIR",
        "the top folder for Markdown's links",
        fallback="the repository's top, or the current folder",
        is_fixed=True,
    )
    staged: bool = switch(False, "check the Markdown that git tracks, and take an untracked file as missing", **_SHAPES)
    sitemap: tuple[str, ...] = option(
        (), _sitemaps, "URL", "also take the pages of this sitemap; auto finds the site's", **_SHAPES_MANY
    )
    links: str = option(
        "html", values.choice("html", "all"), "WHICH", "html, or all to add CSS, SVG, PDFs and more", is_fixed=True
    )
    max_depth: float = option(5, values.whole(0, "inf"), "N", "0 is the start URLs alone; inf is no limit", **_SHAPES)
    max_pages: int | None = option(None, values.whole(1), "N", "admit only the first N pages", **_SHAPES)
    same_domain_only: bool = switch(True, "follow links only to the start URLs' hosts", **_SHAPES)
    same_port_only: bool = switch(False, "take another port of those hosts for another site", is_fixed=True)
    allowed_domain: tuple[str, ...] = option(
        (), _domains, "DOMAIN", "also follow this domain and its subdomains", **_SHAPES_MANY
    )
    include: tuple[str, ...] = option((), _patterns, "REGEX", "follow only URLs that match", **_SHAPES_MANY)
    exclude: tuple[str, ...] = option((), _patterns, "REGEX", "never request URLs that match", **_SHAPES_MANY)
    no_parent: bool = switch(False, "stay under the start URLs' folders", **_SHAPES)
    remap: tuple[str, ...] = option((), _remaps, "'FROM TO'", "rewrite links that begin with FROM", **_SHAPES_MANY)
    ignore_param: tuple[str, ...] = option(
        (), _names, "NAME", "drop this query parameter from links; * stands for any text", **_SHAPES_MANY
    )
    trap_guard: bool = switch(False, "stop at endless calendars, filters and paths", is_fixed=True)
    follow_unsafe: bool = switch(False, "with credentials, request links that may change something too", **_SHAPES)
    render: bool = switch(False, "read pages as Chromium shows them, and follow #/ routes", **_SHAPES)
    follow_error_pages: bool = switch(False, "take links from 4xx and 5xx HTML too", **_SHAPES)
    allow_private: bool = switch(False, "let a public site lead to private addresses", **_SHAPES)

    processors: tuple[str, ...] = option(
        ("word-counter", "broken-link-detector"),
        _names,
        "NAMES",
        "any of word-counter, broken-link-detector, file-output, link-checker, search-index, site-audit, mirror, "
        "warc, page-text, or your own",
        **_SHAPES_MANY,
    )
    fold_case: bool = switch(False, "count 'The' and 'the' as one word", **_SHAPES)
    main_text: bool = switch(False, "count only the words of each page's main content", **_SHAPES)
    stop_words: str | None = option(
        None, values.text, "WHICH", "leave out common words: auto, a language code, or a file", **_SHAPES
    )
    warc: str | None = option(None, values.text, "FILE", "write the responses to this WARC file")
    mirror_dir: str | None = option(None, values.text, "DIR", "where mirror writes", fallback="OUTPUT_DIR/mirror")
    target_dir: str | None = option(None, values.text, "DIR", "where file-output writes", fallback="OUTPUT_DIR/files")
    check_external: bool = switch(False, "request links that leave the scope, once", **_SHAPES)
    check_anchors: bool = switch(False, "check that #fragments exist in their targets", **_SHAPES)
    check_external_anchors: bool = switch(False, "check them on other sites' pages too", **_SHAPES)
    accept: tuple[str, ...] = option(
        (), _statuses, "STATUS[@HOST]", "take this status as fine: 403, or 404@shop.test", **_SHAPES_MANY
    )
    broken_if_text: tuple[str, ...] = option(
        (), _patterns, "REGEX", "a page whose text matches is broken", **_SHAPES_MANY
    )
    expect_redirects: str | None = option(
        None, values.text, "FILE", "a CSV of old URLs and where each must end up", stored=False
    )
    expect_redirect: tuple[str, ...] = option((), _url_pairs, "'OLD NEW'", "one row of such a file", **_SHAPES_MANY)
    sources: tuple[str, ...] = option(
        (), _paths, "DIR", "the files that the site was made from, to name each link's line there", repeatable=True
    )
    baseline: str | None = option(None, values.text, "FILE", "accept the findings that this file lists")
    update_baseline: bool = switch(False, "bring the baseline up to date, and exit 0")
    fail_on: str = option(
        "never", values.choice("never", "broken", "new"), "WHEN", "exit 3 on findings: never, broken or new"
    )
    fail_after: int = option(1, values.whole(1), "N", "a link fails the run once broken N runs in a row")
    strict: bool = switch(False, "exit 3 on any warning or notice")

    concurrency: int = option(8, values.whole(1), "N", "most requests in flight to one host")
    delay: float = option(0, values.duration, "TIME", "least time between two requests to one host")
    timeout: float = option(30, values.positive_duration, "TIME", "time allowed for one whole response")
    time_limit: float | None = option(
        None, values.duration, "TIME", "pause the crawl after this long: 90s, 10m, 2h", stored=False
    )
    max_size: int = option(100_000_000, values.size, "SIZE", "largest body, decompressed", **_SHAPES)
    tolerate_errors: bool = switch(True, "go on when a fetch or a processor fails")
    retries_on_error: int = option(0, values.whole(0), "N", "more tries after a network failure or a 5xx")
    outage_wait: float = option(0, values.duration, "TIME", "wait this long for a site that is down, then pause")
    obey_robots: bool = switch(True, "obey robots.txt and its Crawl-delay", **_SHAPES)
    user_agent: str | None = option(
        None, values.text, "TEXT", "the User-Agent header", fallback="Spidey/VERSION", **_SHAPES
    )
    verify_tls: bool = switch(True, "check TLS certificates", **_SHAPES)

    header: tuple[str, ...] = option(
        (),
        values.headers,
        "'NAME: VALUE'",
        "send this to the start URLs' sites",
        repeatable=True,
        stored=False,
    )
    cookies: str | None = option(None, values.text, "FILE", "sign in with the cookies of this Netscape cookie file")
    login_url: str | None = option(None, values.login_url, "URL", "sign in by posting this page's form")
    login_field: tuple[str, ...] = option(
        (),
        values.form_fields,
        "NAME=VALUE",
        "a value for that form; NAME=env:VARIABLE reads it from the environment",
        repeatable=True,
        stored=False,
    )
    require_text: str | None = option(None, values.pattern, "REGEX", "text that every signed-in HTML page has")

    store: str | None = option(
        None,
        values.text,
        "URL",
        "where crawls and feeds are kept",
        fallback="SPIDEY_STORE or sqlite:///.spidey/spidey.db",
        stored=False,
    )
    crawl_id: str | None = option(
        None, values.crawl_id, "ID", "name the crawl; an unfinished one resumes", stored=False
    )
    cache: str | None = option(None, values.text, "URL", "a store for the page cache, or off", fallback="the store")
    index: str | None = option(
        None, values.text, "URL", "the search index", fallback="SPIDEY_INDEX or the embedded one", stored=False
    )
    cache_ttl: float = option(0, values.duration, "TIME", "use a cached page this young with no request")
    offline: bool = switch(False, "use the cache alone", **_SHAPES)
    keep: float = option(30, values.whole(1, "all"), "N", "complete runs of a series to keep, or all")
    output_dir: str | None = option(None, values.text, "DIR", "where reports go", fallback="spidey-out/CRAWL_ID")
    formats: tuple[str, ...] = option(
        ("json", "html"), _formats, "NAMES", f"reports to write: {', '.join(FORMATS)}", repeatable=True
    )

    notify: tuple[str, ...] = option(
        (),
        values.several(values.notify_target, r"\r?\n"),
        "URL",
        "send what is new, fixed or failing to this Apprise URL; env:NAME reads it from the environment",
        repeatable=True,
        stored=False,
    )

    def __init__(self, /, **options: Any) -> None:
        parsed = {name: parse_option(name, value) for name, value in options.items()}
        for name, spec in OPTIONS.items():
            object.__setattr__(self, name, parsed.get(name, spec.default))
        if options.get("links") is None and MIRROR in self.processor_names:
            object.__setattr__(self, "links", "all")
        if self.offline and self.cache == "off":
            raise UsageError("offline needs the cache, which is off")
        if self.render and self.path:
            raise UsageError("render: a browser needs a server; serve the folder, and give its URL")

    @property
    def starts(self) -> tuple[str, ...]:
        """The start URLs, and then the `file:` URL of each path."""
        return self.url + self.path

    @property
    def checks_assets(self) -> bool:
        """Whether a page's images, styles and scripts are requested even though they are not included."""
        return self.no_parent or self.makes_mirror or (bool(self.include) and self.links == "all")

    @property
    def makes_mirror(self) -> bool:
        """If so, those parts are requested on any host, and beyond `max_depth` too."""
        return MIRROR in self.processor_names

    @property
    def needs_sitemap(self) -> bool:
        """Whether it is a fault to find none. An audit only looks whether the site has one."""
        return bool(self.sitemap) and not (self.sitemap == ("auto",) and SITE_AUDIT in self.processors)

    @property
    def expected_redirects(self) -> dict[str, str]:
        """Where each old URL must end up."""
        return dict(pair.split(" ") for pair in self.expect_redirect)

    @property
    def signs_in(self) -> bool:
        """Whether the crawl has a session at its site, and so a cookie jar."""
        return bool(self.cookies or self.login_url or self.login_field)

    @property
    def agent(self) -> str:
        return self.user_agent or f"Spidey/{VERSION}"

    @property
    def processor_names(self) -> tuple[str, ...]:
        """`processors`, and those without which another option would do nothing."""
        is_implied = {
            LINK_CHECKER: any(getattr(self, name) != OPTIONS[name].default for name in _NEED_LINK_CHECKER),
            MIRROR: bool(self.mirror_dir),
            WARC: bool(self.warc),
        }
        return (*self.processors, *(name for name in is_implied if is_implied[name] and name not in self.processors))

    @property
    def checks_every_link(self) -> bool:
        """Whether findings cover all bad links under the URLs that they have, and not only pages that are 404."""
        return LINK_CHECKER in self.processor_names

    def is_secret(self, text: str) -> bool:
        """Whether a server's `text` repeats a `header` value or renews its cookie, and so must not be stored."""
        cookies = " ".join(line for line in self.header if line.lower().startswith("cookie:"))
        if text.startswith(tuple(re.findall(r"[^\s;=]+=", cookies))):
            return True
        return any(part in text for line in self.header for part in _secret_parts(line))

    def to_stored(self) -> dict[str, Any]:
        """The options that a store keeps, as JSON values and with no secret."""
        stored = {name: _plain(getattr(self, name)) for name, spec in OPTIONS.items() if spec.stored}
        if self.cache and hide_password(self.cache) != self.cache:
            stored["cache"] = None
        return stored

    def result_shape(self) -> dict[str, Any]:
        """The result-changing options that are not at their defaults.

        Leaving out defaults keeps a series whole when a later version adds an option.
        """
        shape = {
            name: _plain(getattr(self, name))
            for name, spec in OPTIONS.items()
            if spec.shapes_result and getattr(self, name) != spec.default
        }
        if self.signs_in:
            # A member sees another site than a visitor, but the same one in every session.
            shape["signs_in"] = True
        return shape | {"processors": sorted(self.processor_names)}

    def replace(self, **options: Any) -> "SpideyConfig":
        return SpideyConfig(**{name: getattr(self, name) for name in OPTIONS} | options)


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(SpideyConfig)}


def parse_option(name: str, value: object) -> Any:
    if name not in OPTIONS:
        raise UsageError(unknown("option", name, OPTIONS))
    if value is None:
        return OPTIONS[name].default
    return values.named(name, OPTIONS[name].parse, value)


def _secret_parts(header: str) -> list[str]:
    """A server may repeat one cookie of several, or a token without its scheme."""
    name, _, value = header.partition(": ")
    if name.lower().startswith(("accept", "content-", "referer", "origin", "host", "user-agent", "cache-")):
        return []
    parts = (part.rstrip("=").rpartition("=")[2] for part in re.split(r"[;\s]+", value.removeprefix("Bearer ")))
    return [part for part in parts if len(part) >= 6]


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    return "inf" if value == math.inf else value
