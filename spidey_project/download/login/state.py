"""What one process knows of a crawl's login."""

import asyncio
import math
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from spidey_project.base.net.urls import host_of, is_within, names_login, origin_of
from spidey_project.crawls.credentials import Credentials
from spidey_project.download.cookies import Jar
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.scope import Scope, trusted_origins


@dataclass(eq=False, repr=False)
class SiteSession:
    """One spell of being signed in. Each has its own jar, so a late answer to an old one can't spoil the new."""

    jar: Jar
    is_renewal: bool = False
    # Whether any page has been a witness.
    has_worked: bool = False
    # When the last check that found it alive began, by `time.monotonic`.
    seen_alive: float = -math.inf
    # What showed a check that it is over.
    sign_of_end: str | None = None
    checking: asyncio.Lock = field(default_factory=asyncio.Lock)


class Login:
    def __init__(self, config: SpideyConfig, scope: Scope, credentials: Credentials) -> None:
        self.credentials = credentials
        self.session = SiteSession(Jar(credentials.cookies))
        # The latest posting of the form. Pages wait for it.
        self.signing_in: asyncio.Task[None] | None = None
        # The latest page that showed `require_text` or, without that, had no password form.
        self.witness: str | None = None
        # The pages that led to a password form, though no other page showed the session to be over.
        self.locked_out: set[str] = set()
        self.has_several_locked = asyncio.Event()
        self._config = config
        self._scope = scope
        self._trusted = trusted_origins(config.url)
        self._start_hosts = frozenset(map(host_of, config.url))
        self._form_pages = {_page_of(config.login_url)} if config.login_url else set()

    def covers(self, url: str) -> bool:
        """Whether the URL is at a start URL's site, one that it redirected to, or an allowed domain."""
        if origin_of(url) in self._trusted:
            return True
        host = host_of(url)
        if any(is_within(host, domain) for domain in self._config.allowed_domain):
            return True
        return host in self._scope.hosts and host not in self._start_hosts

    def add_form_page(self, url: str) -> None:
        self._form_pages.add(_page_of(url))

    def is_form_page(self, url: str) -> bool:
        """Whether the URL is the login form's, though it may say where to go next."""
        path, terms = _page_of(url)
        # A form at a bare / or /index.php shares its path with every page of the application.
        known = (each for form_path, each in self._form_pages if form_path == path)
        return any(each == terms or (each < terms and bool(each or names_login(path))) for each in known)


def _page_of(url: str) -> tuple[str, frozenset[str]]:
    """Give the path, and the terms that may name a page, as in ?r=site/login. Those that hold a URL do not."""
    path, _, query = url.partition("#")[0].partition("?")
    terms = (term for term in map(unquote, query.split("&")) if term and not re.search("=(https?:)?/", term))
    return path.rstrip("/"), frozenset(terms)
