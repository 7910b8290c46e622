"""A crawl's options in plain words."""

import math
import re
from collections.abc import Iterator

from spidey_project.base.wording import counted
from spidey_project.options.config import OPTIONS, SpideyConfig
from spidey_project.reports.text import address

_JOBS = {
    "link-checker": "checks links",
    "broken-link-detector": "lists the pages that answer 404",
    "site-audit": "audits the site",
    "word-counter": "counts words",
    "search-index": "makes the pages searchable",
    "file-output": "saves files",
    "mirror": "keeps a mirror",
    "warc": "writes a WARC",
    "page-text": "keeps each page's text",
}
# What is said of an option that is not at its default. `{}` stands for its value.
_PHRASES = {
    "base_url": "Takes the folder to be served at {}",
    "max_pages": "Stops after {} pages",
    "time_limit": "Pauses after {} s",
    "same_domain_only": "Follows links to any host",
    "allowed_domain": "Also follows links to {}",
    "include": "Follows only URLs that match {}",
    "exclude": "Never requests URLs that match {}",
    "no_parent": "Stays under the start URL's folder",
    "remap": "Rewrites links, from and to: {}",
    "ignore_param": "Drops these query parameters: {}",
    "links": "Also takes links from CSS, SVG, PDFs and headers",
    "trap_guard": "Stops at endless calendars, filters and paths",
    "same_port_only": "Treats another port as another site",
    "follow_unsafe": "Requests logout and delete links too",
    "render": "Renders JavaScript",
    "follow_error_pages": "Takes links from error pages too",
    "allow_private": "May reach private addresses",
    "fold_case": "Counts words without regard to case",
    "main_text": "Counts only the words of the main content",
    "stop_words": "Leaves out stop words",
    "check_external": "Checks links to other sites",
    "check_anchors": "Checks #anchors",
    "check_external_anchors": "Checks #anchors on other sites too",
    "accept": "Takes these statuses as fine: {}",
    "broken_if_text": "Takes a page as broken if its text matches {}",
    "expect_redirect": "Expects these redirects: {}",
    "baseline": "Accepts the faults that a baseline lists",
    "concurrency": "Makes up to {} requests at once",
    "delay": "Waits {} s between requests",
    "timeout": "Allows {} s for a response",
    "max_size": "Reads bodies of up to {} bytes",
    "tolerate_errors": "Stops at the first page that fails",
    "retries_on_error": "Tries again after a failure, up to {} times",
    "outage_wait": "Waits up to {} s if the site is down",
    "obey_robots": "Ignores robots.txt",
    "user_agent": "Calls itself {}",
    "verify_tls": "Accepts any TLS certificate",
    "offline": "Reads the cache alone",
}
_UNDONE = {
    "check_anchors": "Leaves #anchors unchecked",
    "sitemap": "Reads no sitemap",
    "trap_guard": "Follows traps",
    "same_port_only": "Takes in other ports",
}
_MOST_LISTED = 5


def in_plain_words(config: SpideyConfig) -> Iterator[str]:
    if len(config.starts) > 1:
        yield f"Starts at {_shown(tuple(map(address, config.starts)))}"
    jobs = ", ".join(_JOBS.get(name, f"runs {name}") for name in config.processor_names)
    yield jobs[:1].upper() + jobs[1:] or "Only fetches the pages"
    if config.max_depth == math.inf:
        yield "Goes to any depth"
    else:
        yield f"Goes up to {counted(int(config.max_depth), 'link')} from the start"
    if config.sitemap:
        yield f"Adds the pages of {'its sitemap' if config.sitemap == ('auto',) else _shown(config.sitemap)}"
    if config.signs_in:
        yield "Signs in"
    if config.checks_every_link and not config.check_external:
        yield "Leaves links to other sites unchecked"
    for name, phrase in _PHRASES.items():
        if getattr(config, name) != OPTIONS[name].default:
            shown = _shown(getattr(config, name))
            yield (re.sub(r"(?<=\{} )(\w+)s\b", r"\1", phrase) if shown == "1" else phrase).format(shown)


def differences(config: SpideyConfig, usual: SpideyConfig) -> list[str]:
    """Say what `config` does that `usual` does not, and what it leaves undone."""
    known = set(in_plain_words(usual))
    undone = [phrase for name, phrase in _UNDONE.items() if getattr(usual, name) and not getattr(config, name)]
    return [phrase for phrase in in_plain_words(config) if phrase not in known] + undone


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        rest = f" and {len(value) - _MOST_LISTED:,} more" if len(value) > _MOST_LISTED else ""
        return ", ".join(value[:_MOST_LISTED]) + rest
    if isinstance(value, float):
        return f"{value:g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
