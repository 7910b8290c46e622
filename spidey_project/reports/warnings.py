"""The warnings of a run: each names what may make its verdict worth less, and the option that helps."""

import shlex
from collections.abc import Iterator
from itertools import islice

from spidey_project.base.errors import install_advice
from spidey_project.base.net.responses import ContentType
from spidey_project.base.net.urls import MAX_URL_LENGTH, is_file
from spidey_project.base.wording import counted
from spidey_project.crawls.warnings import CrawlWarning, noted_warnings
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.caution import shape_of
from spidey_project.plan.jobs import FORWARDS_TO, SIGNS
from spidey_project.plan.outcomes import destination
from spidey_project.plan.scope import Scope
from spidey_project.plan.traps import Trap
from spidey_project.processors.link_judge import unchecked_strays
from spidey_project.readers.documents import Part, Sign
from spidey_project.readers.registry import readable_parts
from spidey_project.reports.model import Report
from spidey_project.reports.sitemaps import sitemap_warnings
from spidey_project.reports.starts import StartPage, shown_page, start_files, start_pages
from spidey_project.reports.text import address

_MOST_NAMED = 10
_LOGIN_ADVICE = "check --header, --cookies or --login-field, and see --require-text"


def gather_warnings(report: Report) -> list[CrawlWarning]:
    warnings = [*_of_starts(report), *_of_logins(report), *_of_size(report), *_of_network(report), *_of_traps(report)]
    warnings += [*_of_actions(report), *_of_folder(report)]
    if (report.sitemap or report.config.sitemap) and not report.error:
        warnings += sitemap_warnings(report.config, report.view)
    return warnings + noted_warnings(report.view.store, report.crawl.id)


def _of_starts(report: Report) -> Iterator[CrawlWarning]:
    config = report.config
    starts = [*start_pages(config, report.view).values(), *start_files(config, report.view)]
    pages = [shown_page(report.view, page) for page in starts]
    if report.error or not pages:
        return
    forms = [page.url for page in pages if Sign.LOGIN_FORM in page.signs]
    if forms and report.crawl.frontier.has_credentials:
        message = f"{forms[0]} shows a password form, so the login may not have worked; {_LOGIN_ADVICE}"
        yield CrawlWarning("login-form", message)
    if config.max_depth == 0:
        return
    shells = [page.url for page in pages if Sign.SCRIPT_ONLY in page.signs]
    if shells:
        advice = "use --render to run them"
        if config.render:
            advice = "they drew nothing in Spidey's browser, so list the site's pages with --targets"
        elif is_file(shells[0]):
            advice = "to run them, serve the folder and check it with --render"
        message = f"{shells[0]} has scripts but no links and almost no text; {advice}"
        yield CrawlWarning("needs-javascript", message)
    if config.checks_every_link and not report.sitemap:
        causes = [_why_nothing_to_check(page, report) for page in pages]
        if all(causes):
            yield CrawlWarning("nothing-to-check", f"{pages[0].url} {causes[0]}")


def _why_nothing_to_check(page: StartPage, report: Report) -> str | None:
    advice = "start from an HTML page, or list the URLs with --targets"
    if Sign.NEEDS_PDF_EXTRA in page.signs:
        advice = install_advice("pdf")
    if not _has_readable_links(page, report.config):
        return f"is {page.content_type or 'of no stated type'}, whose links Spidey can't read; {advice}"
    # A folder's other files are checked whatever its index holds.
    if is_file(page.url):
        return None
    if Sign.BINARY in page.signs:
        return f"is served as HTML but is another kind of file; {advice}"
    if page.forwards_to and page.forwards_to not in Scope(report.config, report.crawl.frontier) and _only_stubs(report):
        return f"forwards to {page.forwards_to}, which is out of scope; start from there to check it"
    if Sign.BLANK in page.signs and not page.forwards_to:
        return f"is blank; {advice}"
    return None


def _only_stubs(report: Report) -> bool:
    """A page that starts a download forwards too, but its menu leads to the rest of the site."""
    stubs = sum(1 for _ in report.view.lines(FORWARDS_TO))
    return report.census.kinds["html"] < stubs + len(report.config.url)


def _has_readable_links(page: StartPage, config: SpideyConfig) -> bool:
    # A page from store format 2 has no type, so nothing can be said against it.
    if page.content_type is None:
        return True
    if Sign.UNREADABLE in page.signs or Sign.NEEDS_PDF_EXTRA in page.signs:
        return False
    wanted = Part.LINKS
    if config.links == "all":
        wanted |= Part.MORE_LINKS
    if is_file(page.url):
        wanted |= Part.ON_DISK
    return Part.LINKS in readable_parts(ContentType.parse(page.content_type), wanted)


def _of_logins(report: Report) -> Iterator[CrawlWarning]:
    """Behind a public start page, a login that failed shows only in where the other pages lead."""
    if not report.crawl.frontier.has_credentials:
        return
    view = report.view
    forwards = {place: lines[0] for place, lines in view.lines(FORWARDS_TO)}
    redirects = {job.url: forwards[job.place] for job, _ in view.pages() if job.place in forwards}
    redirects |= report.census.redirects
    places = {place for place, signs in view.lines(SIGNS) if Sign.LOGIN_FORM in signs}
    forms = {job.url for job, _ in view.pages() if job.place in places and job.depth > 0}
    locked = [url for url in redirects if destination(url, redirects) in forms]
    # A single one may be the login link itself.
    if len(locked) > 1:
        message = (
            f"{counted(len(locked), 'page')}, such as {locked[0]}, redirect to a password form, "
            f"so the login may not have worked; {_LOGIN_ADVICE}"
        )
        yield CrawlWarning("login-form", message, "redirects")


def _of_size(report: Report) -> Iterator[CrawlWarning]:
    before, kinds = report.comparison.shrank_from, report.census.kinds
    if before:
        message = (
            f"the site has {counted(kinds['html'] + kinds['files'], 'good page')} where it had {before:,}; "
            "see that it is up, and use --strict to fail such a run"
        )
        yield CrawlWarning("site-shrank", message)


def _of_network(report: Report) -> Iterator[CrawlWarning]:
    errors = [finding.verdict.error for finding in report.findings if finding.verdict.kind == "network-down"]
    if errors:
        cause = "the proxy refused" if "proxy-refused" in errors else "no external host could be reached"
        message = (
            f"{cause}, which leaves {counted(len(errors), 'link')} unverified; "
            "look at the network and at https_proxy, or run it with --no-check-external"
        )
        yield CrawlWarning("network-down", message)


def _of_traps(report: Report) -> Iterator[CrawlWarning]:
    for reason, example, pattern in map(Trap._make, report.crawl.frontier.traps):
        message = (
            f"stopped at {reason}, such as {example}; "
            f"leave it out with --exclude {shlex.quote(pattern)}, or go on with --no-trap-guard"
        )
        yield CrawlWarning("trap", message, pattern)
    if report.census.long_url:
        message = (
            f"URLs of over {MAX_URL_LENGTH:,} characters were not requested, such as {report.census.long_url}...; "
            "leave them out with --exclude or --ignore-param"
        )
        yield CrawlWarning("trap", message, "length")


def _of_actions(report: Report) -> Iterator[CrawlWarning]:
    for url, count in islice(report.census.actions.items(), _MOST_NAMED):
        message = (
            f"{url} answered as an action does, so {counted(count, 'more link')} of its shape went unrequested; "
            "see whether it changed something and --exclude it, or give --follow-unsafe if it is harmless"
        )
        yield CrawlWarning("action-links", message, shape_of(url))


def _of_folder(report: Report) -> Iterator[CrawlWarning]:
    config = report.config
    strays = [url for url, is_meant in unchecked_strays(config, report.view).items() if not is_meant]
    if strays and config.checks_every_link:
        message = (
            f"relative links leave {config.base_url} and were not checked: {_named(strays)}; "
            "if they are meant to, write them with their host or --exclude them"
        )
        yield CrawlWarning("outside-base", message)
    caught = list(map(address, report.census.caught_all))
    if caught and config.checks_every_link:
        message = (
            f"the host's catch-all rewrite answers for links that name no file: {_named(caught)}; "
            "to see what their scripts draw, check the served site with --render"
        )
        yield CrawlWarning("catch-all", message)


def _named(urls: list[str]) -> str:
    more = f" and {len(urls) - _MOST_NAMED:,} more" if len(urls) > _MOST_NAMED else ""
    return ", ".join(urls[:_MOST_NAMED]) + more
