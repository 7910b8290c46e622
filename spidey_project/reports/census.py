"""What a crawl saw, and what it left unchecked."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spidey_project.base.errors import Cause, install_advice
from spidey_project.base.net.responses import ContentType, is_success
from spidey_project.base.net.urls import MAX_URL_LENGTH, WEB_SCHEMES, is_file, without_fragment
from spidey_project.base.wording import counted
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import HTML_ENDINGS, MARKDOWN_ENDINGS, Folders, is_markdown
from spidey_project.plan.jobs import IGNORED_LINKS, SIGNS, UNSAFE_LINKS, Outcome, Page, State
from spidey_project.plan.ledger import Omission
from spidey_project.plan.outcomes import BY_CATCH_ALL, is_page, is_spelling, is_walled
from spidey_project.plan.scope import Scope, Skip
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
    for page in view.visits():
        seen.add(page.job.url)
        _count(census, page)
    if config.path:
        passed_over = _passed_over(config, view)
        census.skipped[Skip.DOCUMENTS] = passed_over.total()
        census.endings = sorted(passed_over)
    for url, reason, action in omissions_of(config, view):
        if reason and url not in seen:
            census.skipped[reason] += 1
            census.actions.update([action] if action else ())
            if reason == Skip.TRAP and len(url) > MAX_URL_LENGTH:
                census.long_url = census.long_url or url[:80]
        seen.add(url)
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


def omissions_of(config: SpideyConfig, view: CrawlView) -> Iterator[Omission]:
    """Some of them have become jobs since."""
    return view.omissions() if view.crawl.frontier.omissions is not None else _of_format_3(config, view)


def _of_format_3(config: SpideyConfig, view: CrawlView) -> Iterator[Omission]:
    """It did not record the reasons, so each link is given the likeliest."""
    frontier, scope = view.crawl.frontier, Scope(config, view.crawl.frontier)
    deepest = {job.place for job, _ in view.own_pages() if job.depth >= config.max_depth}
    limit = Skip.PAGE_LIMIT if config.max_pages and frontier.next_slot >= config.max_pages else Skip.TRAP
    for place, urls in view.links():
        in_scope = Skip.DEPTH if place in deepest else limit if view.crawl.complete else None
        yield from (Omission(url, in_scope if url in scope else scope.reason_against(url)) for url in urls)
    for url in map(without_fragment, view.redirects().values()):
        if url.startswith(WEB_SCHEMES) and url not in scope:
            yield Omission(url, scope.reason_against(url))
