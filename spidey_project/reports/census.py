"""What a crawl saw, and what it left unchecked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from spidey_project.base.errors import Cause, install_advice
from spidey_project.base.net.file_urls import is_file
from spidey_project.base.net.responses import ContentType, is_success
from spidey_project.base.net.urls import MAX_URL_LENGTH, WEB_SCHEMES
from spidey_project.base.wording import counted
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.caution import Caution
from spidey_project.plan.folders import HTML_ENDINGS, MARKDOWN_ENDINGS, Folders, is_markdown
from spidey_project.plan.jobs import IGNORED_LINKS, SIGNS, UNSAFE_LINKS, Outcome, Page, State, place_of
from spidey_project.plan.outcomes import BY_CATCH_ALL, is_page, is_spelling, is_walled
from spidey_project.plan.scope import Scope
from spidey_project.readers.documents import Sign
from spidey_project.store.view import CrawlView

_UNREAD_CAUSES = frozenset(
    {
        Cause.TOO_LARGE,
        Cause.TOO_DEEP,
        Cause.UNREADABLE,
        Cause.NOT_RENDERED,
        Cause.PROCESSOR,
        Cause.COMPONENT,
        Cause.DROPPED,
        Cause.WORKER_LOST,
    }
)


class Skip(StrEnum):
    """Why a URL was not checked. These are the keys of `counts.skipped` in run.json."""

    EXTERNAL = "external"
    EXCLUDED = "excluded"
    NOT_INCLUDED = "not_included"
    DEPTH = "depth"
    PAGE_LIMIT = "page_limit"
    ROBOTS_TXT = "robots_txt"
    NOFOLLOW = "nofollow"
    TRAP = "trap"
    UNREAD = "unread"
    DOCUMENTS = "documents"


# What is counted, and what is said after it.
_WORDING = {
    Skip.EXTERNAL: ("external link", ""),
    Skip.EXCLUDED: ("excluded link", ""),
    Skip.NOT_INCLUDED: ("link", " not included"),
    Skip.DEPTH: ("link", " cut off by the depth limit (raise --max-depth)"),
    Skip.PAGE_LIMIT: ("link", " past the page limit"),
    Skip.ROBOTS_TXT: ("link", " blocked by robots.txt"),
    Skip.NOFOLLOW: ("nofollow or unsafe link", " (see --follow-unsafe)"),
    Skip.TRAP: ("link", " into a trap"),
    Skip.UNREAD: ("unread page", ""),
    Skip.DOCUMENTS: ("document", " passed over"),
}


@dataclass
class Census:
    states: Counter[str] = field(default_factory=Counter)
    # The pages that answered or failed, as `html`, `files` and `errors`.
    kinds: Counter[str] = field(default_factory=Counter)
    depths: Counter[int] = field(default_factory=Counter)
    # By status code, or by state where there is none.
    statuses: Counter[str] = field(default_factory=Counter)
    externals: int = 0
    redirects: dict[str, str] = field(default_factory=dict)
    # The failed and blocked pages.
    troubled: list[Page] = field(default_factory=list)
    # Distinct URLs, by Skip.
    skipped: Counter[str] = field(default_factory=Counter)
    # The start of the first URL that was too long to request.
    long_url: str | None = None
    # How many of the `files` are Markdown on disk.
    markdown_files: int = 0
    # How many of the unread pages are PDFs that the extra `pdf` would have read.
    unread_pdfs: int = 0
    # The endings of the documents that were passed over.
    endings: list[str] = field(default_factory=list)
    # By each URL that answered as an action does, how many like it were left out.
    actions: Counter[str] = field(default_factory=Counter)
    # The links of a folder that only its host's catch-all rewrite answers.
    caught_all: list[str] = field(default_factory=list)

    @property
    def pages_in_words(self) -> str:
        """For example, `12 HTML pages, 3 other files, 1 error`."""
        counts = {
            "Markdown file": self.markdown_files,
            "other file": self.kinds["files"] - self.markdown_files,
            "redirect": self.states[State.REDIRECTED],
            "error": self.kinds["errors"],
            "blocked page": self.states[State.BLOCKED],
            "unfinished page": self.states[State.READY],
        }
        rest = [counted(count, noun) for noun, count in counts.items() if count]
        if self.kinds["html"] or not self.markdown_files:
            rest.insert(0, counted(self.kinds["html"], "HTML page"))
        return ", ".join(rest)

    @property
    def skipped_in_words(self) -> str:
        """A sentence on what was not checked, or nothing if everything was."""
        parts = []
        for reason, (noun, rest) in _WORDING.items():
            if self.skipped[reason]:
                parts.append(counted(self.skipped[reason], noun) + rest)
        if not parts:
            return ""
        endings = f" ({', '.join(self.endings)})" if self.endings else ""
        sentence = f"Not checked: {', '.join(parts)}{endings}."
        if self.unread_pdfs:
            sentence += f" For the links in {counted(self.unread_pdfs, 'PDF')}, {install_advice('pdf')}"
        return sentence


def take_census(config: SpideyConfig, view: CrawlView) -> Census:
    census = Census()
    seen: set[str] = set()
    # The places whose links the depth limit cuts off.
    deepest = set()
    for page in view.visits():
        seen.add(page.job.url)
        _count(census, page)
        if page.job.depth >= config.max_depth and not page.job.external:
            deepest.add(page.job.place)
    if config.path:
        passed_over = _passed_over(config, view)
        census.skipped[Skip.DOCUMENTS] = passed_over.total()
        census.endings = sorted(passed_over)
    reasons = _Reasons(config, view)
    for place, links in view.links():
        if seen.issuperset(links):
            continue
        for url in _unseen(links, seen):
            reasons.count(census, url, is_too_deep=place in deepest)
    for url in _unseen(census.redirects.values(), seen):
        if url.startswith(WEB_SCHEMES) and url not in reasons.scope:
            reasons.count(census, url, is_too_deep=False)
    for _, links in view.lines(UNSAFE_LINKS):
        census.skipped[Skip.NOFOLLOW] += len(list(_unseen(links, seen)))
    for _, links in view.lines(IGNORED_LINKS):
        census.skipped[Skip.EXCLUDED] += len(list(_unseen(links, seen)))
    for _, signs in view.lines(SIGNS):
        census.unread_pdfs += Sign.NEEDS_PDF_EXTRA in signs
        census.skipped[Skip.UNREAD] += Sign.NEEDS_PDF_EXTRA in signs or Sign.UNREADABLE in signs
    return census


def _passed_over(config: SpideyConfig, view: CrawlView) -> Counter[str]:
    """Count the documents of other kinds, and the linked pages that lie in a folder that was left out."""
    endings = Counter(view.crawl.frontier.passed_over)
    folders = Folders(config)
    for job, outcome in view.own_pages():
        is_document = job.url.lower().endswith((*HTML_ENDINGS, *MARKDOWN_ENDINGS))
        if job.depth and is_document and is_page(outcome) and folders.given_folder(job.url):
            endings[job.url[job.url.rindex(".") :].lower()] += 1
    return endings


def _unseen(urls: Iterable[str], seen: set[str]) -> Iterator[str]:
    """Give the URLs that are not in `seen`, and add them to it."""
    for url in urls:
        if url not in seen:
            seen.add(url)
            yield url


def _count(census: Census, page: Page) -> None:
    job, outcome = page
    if outcome.detail == BY_CATCH_ALL and not job.external:
        census.caught_all.append(job.url)
    if is_spelling(page):
        return
    if outcome.location:
        census.redirects[job.url] = outcome.redirect_to
    if outcome.error == Cause.ROBOTS:
        census.skipped[Skip.ROBOTS_TXT] += 1
    if job.external:
        census.externals += not is_file(job.url)
        return
    census.states[outcome.state] += 1
    census.depths[job.depth] += 1
    if outcome.state in (State.FETCHED, State.FAILED):
        census.kinds[kind_of(outcome)] += 1
        census.markdown_files += is_markdown(job.url) and kind_of(outcome) == "files"
    if outcome.error:
        census.troubled.append(page)
        census.skipped[Skip.UNREAD] += outcome.error in _UNREAD_CAUSES
    elif is_walled(outcome) or outcome.status in (401, 403, 429):
        census.skipped[Skip.UNREAD] += 1
    has_status = outcome.status and not outcome.error
    census.statuses[str(outcome.status) if has_status else outcome.state] += 1


def kind_of(outcome: Outcome) -> str:
    if outcome.error or not is_success(outcome.status):
        return "errors"
    # A page from store format 2 has no type, and most pages are HTML.
    if outcome.content_type is None or ContentType.parse(outcome.content_type).is_html:
        return "html"
    return "files"


class _Reasons:
    """Tells why the planner made no job of a URL."""

    def __init__(self, config: SpideyConfig, view: CrawlView) -> None:
        self._caution = Caution()
        self.scope = Scope(config, view.crawl.frontier, self._caution)
        if self.scope.avoids_unsafe:
            self._caution.catch_up(view, place_of(view.crawl.frontier.next_slot))
        self._config = config
        self._crawl = view.crawl

    def count(self, census: Census, url: str, *, is_too_deep: bool) -> None:
        if len(url) > MAX_URL_LENGTH and not self.scope.excludes(url):
            census.long_url = census.long_url or url[:80]
            census.skipped[Skip.TRAP] += 1
            return
        if self.scope.is_out_of_reach(url) and not self.scope.excludes(url):
            # It is a finding.
            return
        reason = self._by_options(url, is_too_deep) or self._by_limits()
        if reason:
            census.skipped[reason] += 1
        if reason is Skip.NOFOLLOW and (action := self._caution.action_like(url)):
            census.actions[action] += 1

    def _by_options(self, url: str, is_too_deep: bool) -> Skip | None:
        if self.scope.excludes(url):
            return Skip.EXCLUDED
        if self.scope.is_unsafe(url):
            return Skip.NOFOLLOW
        if is_too_deep and (self._config.check_external or url in self.scope):
            return Skip.DEPTH
        if not self.scope.has_site(url):
            return Skip.EXTERNAL
        if not self.scope.includes(url):
            return Skip.NOT_INCLUDED
        return None

    def _by_limits(self) -> Skip | None:
        """A link of an unfinished crawl may only be waiting for its turn."""
        if not self._crawl.complete:
            return None
        if self._config.max_pages and self._crawl.frontier.next_slot >= self._config.max_pages:
            return Skip.PAGE_LIMIT
        return Skip.TRAP
