"""What a crawl reads from each answer, and so which bodies it needs. The network and the disk share every step."""

from collections.abc import Callable
from typing import NamedTuple

from spidey_project.base.net.responses import REDIRECT_STATUSES, Answer, ContentType, is_success
from spidey_project.base.net.urls import is_file, remapped
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, README_HEADER, Folders
from spidey_project.plan.jobs import Job, Outcome
from spidey_project.plan.link_rules import LinkRules
from spidey_project.plan.outcomes import fetched, is_walled, redirected
from spidey_project.plan.scope import Scope
from spidey_project.readers.documents import MARKDOWN, MDX, PDF, Document, Part, Sign
from spidey_project.readers.headers import read_headers
from spidey_project.readers.registry import LINK_PARTS, readable_parts
from spidey_project.readers.sitemap import may_be_sitemap

# The types that a folder is searched for.
_LISTED_TYPES = frozenset({"text/html", "application/xhtml+xml", "text/css", MARKDOWN, MDX})


class Facts(NamedTuple):
    """All that a crawl learns from one answer."""

    outcome: Outcome
    answer: Answer
    # None for a redirect, and for an external link of which only the status is wanted.
    document: Document | None = None


class Reading:
    def __init__(
        self, config: SpideyConfig, scope: Scope, parts: Part, is_wanted: Callable[[ContentType], bool]
    ) -> None:
        """The processors need `parts`, and the bodies whose type `is_wanted`."""
        self.rules = LinkRules(config)
        self.is_wanted = is_wanted
        self._config = config
        self._scope = scope
        self._folders = Folders(config)
        asked = {
            # Any page may turn out to be a login form.
            Part.SIGNS: scope.has_credentials,
            Part.UNSAFE_LINKS: scope.avoids_unsafe,
            Part.MORE_LINKS: config.links == "all",
            Part.ROUTES: config.render,
            Part.ASSETS: config.checks_assets,
        }
        self.parts = parts | Part.LINKS | Part.TEXT_DIGEST | Part(sum(part.value for part in asked if asked[part]))

    def is_read(self, job: Job, content_type: ContentType) -> bool:
        return bool(readable_parts(content_type, self._wanted_parts(job, 200, content_type)))

    def wants_body(self, job: Job, content_type: ContentType) -> bool:
        return self.is_read(job, content_type) or (not job.external and self.is_wanted(content_type))

    def outcome_of(self, job: Job, answer: Answer) -> Outcome:
        """Raises FetchError for a redirect to nowhere."""
        if answer.status not in REDIRECT_STATUSES or "location" not in answer.headers:
            return fetched(answer)
        outcome = redirected(job.address, answer.status, answer.headers)
        cookies = tuple(each for each in outcome.cookies if not self._config.is_secret(each.header))
        return outcome._replace(location=remapped(outcome.location or "", self._config.remap), cookies=cookies)

    def wanted_parts(self, job: Job, outcome: Outcome, content_type: ContentType) -> Part:
        # A challenge's links and words are not the site's.
        if outcome.location or is_walled(outcome):
            return Part.NONE
        return self._wanted_parts(job, outcome.status or 0, content_type)

    def facts_of(self, job: Job, answer: Answer, outcome: Outcome, wanted: Part, document: Document) -> Facts:
        """Add what the headers and the crawl's options say to what a reader has found."""
        content_type = answer.headers.content_type
        parts = readable_parts(content_type, wanted)
        if outcome.location or (job.external and not parts):
            return Facts(outcome, answer)
        if not answer.body and Part.SIGNS in parts:
            document.signs.append(Sign.BLANK)
        if content_type == PDF and Part.MORE_LINKS in wanted and not parts:
            document.signs.append(Sign.NEEDS_PDF_EXTRA)
        if wanted and not is_file(job.url):
            read_headers(document, job.address, answer.headers, wanted)
        self.rules.apply(job.address, document)
        if content_type == BARE_FOLDER and is_file(job.url):
            document.links = answer.headers.getlist(README_HEADER)
            document.refresh_to = answer.headers.get(README_HEADER, "")
        return Facts(outcome._replace(text_digest=document.text_digest, gist=document.gist), answer, document)

    def _wanted_parts(self, job: Job, status: int, content_type: ContentType) -> Part:
        if not is_success(status):
            is_followed = status >= 400 and self._config.follow_error_pages and not job.external
            return self.parts & LINK_PARTS if is_followed else Part.NONE
        if job.external:
            return self._of_external(job)
        if is_file(job.url):
            return self._of_file(job, content_type)
        if self._config.makes_mirror and content_type.is_html and not self._scope.has_site(job.url):
            # It was taken for a part of a page, and is a page of another site.
            return Part.NONE
        parts = self.parts | Part.GIST if self._config.trap_guard else self.parts
        if job.depth > 1:
            return parts
        # A page at depth 1 may be where the start page forwards to.
        if job.depth == 0 and self._config.max_depth and may_be_sitemap(job.url, content_type):
            return parts | Part.SIGNS | Part.SITEMAP
        return parts | Part.SIGNS

    def _of_external(self, job: Job) -> Part:
        if job.is_sitemap:
            return Part.SITEMAP
        return Part.ANCHORS | Part.SIGNS if self._config.check_external_anchors else Part.NONE

    def _of_file(self, job: Job, content_type: ContentType) -> Part:
        parts = self.parts | Part.ON_DISK
        folder = self._folders.given_folder(job.url)
        if job.url in self._config.path or job.url == f"{folder}index.html":
            return parts | Part.SIGNS
        if job.depth == 0 or (folder and content_type not in _LISTED_TYPES):
            return parts
        # It was not among the files to check, so only the links to it are.
        return parts & ~LINK_PARTS
