"""What a crawl reads from each response, and so which bodies it needs."""

from spidey_project.base.net.file_urls import is_file
from spidey_project.base.net.responses import ContentType, is_success
from spidey_project.crawls.runs import Run
from spidey_project.plan.folders import Folders
from spidey_project.plan.jobs import Job
from spidey_project.plan.scope import Scope
from spidey_project.readers.documents import Part
from spidey_project.readers.markdown import MARKDOWN, MDX
from spidey_project.readers.registry import LINK_PARTS, readable_parts
from spidey_project.readers.sitemap import may_be_sitemap

# The types that a folder is searched for.
_LISTED_TYPES = frozenset({"text/html", "application/xhtml+xml", "text/css", MARKDOWN, MDX})


class Reading:
    def __init__(self, run: Run, scope: Scope) -> None:
        config = run.config
        self._run = run
        self._config = config
        self._scope = scope
        self._folders = Folders(config)
        self._parts = Part.LINKS | Part.TEXT_DIGEST
        for processor in run.processors.values():
            self._parts |= processor.document_parts
        if scope.has_credentials:
            # Any page may turn out to be a login form.
            self._parts |= Part.SIGNS
        if scope.avoids_unsafe:
            self._parts |= Part.UNSAFE_LINKS
        if config.links == "all":
            self._parts |= Part.MORE_LINKS
        if config.render:
            self._parts |= Part.ROUTES
        if config.checks_assets:
            self._parts |= Part.ASSETS

    def wants_body(self, job: Job, content_type: ContentType) -> bool:
        if self._run.wants_bodies is not None:
            return self._run.wants_bodies
        if readable_parts(content_type, self.wanted_parts(job, 200, content_type)):
            return True
        return not job.external and any(each.wants_body(content_type) for each in self._run.processors.values())

    def wanted_parts(self, job: Job, status: int, content_type: ContentType) -> Part:
        if not is_success(status):
            is_followed = status >= 400 and self._config.follow_error_pages and not job.external
            return self._parts & LINK_PARTS if is_followed else Part.NONE
        if job.external:
            return self._of_external(job)
        if is_file(job.url):
            return self._of_file(job, content_type)
        if self._config.makes_mirror and content_type.is_html and not self._scope.has_site(job.url):
            # It was taken for a part of a page, and is a page of another site.
            return Part.NONE
        parts = self._parts | Part.GIST if self._config.trap_guard else self._parts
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
        parts = self._parts | Part.ON_DISK
        folder = self._folders.given_folder(job.url)
        if job.url in self._config.path or job.url == f"{folder}index.html":
            return parts | Part.SIGNS
        if job.depth == 0 or (folder and content_type not in _LISTED_TYPES):
            return parts
        # It was not among the files to check, so only the links to it are.
        return parts & ~LINK_PARTS
