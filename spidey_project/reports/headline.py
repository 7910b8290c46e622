"""A complete crawl in a few numbers, kept in the store so that a list of many runs needs no report."""

from dataclasses import asdict, dataclass

from spidey_project.crawls.pruning import headline_key
from spidey_project.reports.model import Report
from spidey_project.store.base import Store
from spidey_project.store.packing import pack, unpack

# A headline only saves time, so one of another format is passed over and made again.
_FORMAT = 1


@dataclass(frozen=True)
class Headline:
    pages: int
    # None if the crawl looked for no broken link.
    broken: int | None
    notices: int
    warnings: int
    is_all_clear: bool
    error: str | None
    # The links that were broken, and that this run could not see.
    unseen: int = 0

    @classmethod
    def of(cls, report: Report) -> "Headline":
        broken = len(report.broken) if report.checks_links else None
        is_all_clear = broken == 0 and report.is_thorough
        pages = report.census.kinds["html"]
        notices, warnings, unseen = len(report.notices), len(report.warnings), report.comparison.unseen
        return cls(pages, broken, notices, warnings, is_all_clear and not unseen, report.error, unseen)


def save_headline(report: Report) -> None:
    report.view.store.notes.put(headline_key(report.crawl.id), pack([_FORMAT, asdict(Headline.of(report))]))


def load_headline(store: Store, crawl_id: str) -> Headline | None:
    note = store.notes.get(headline_key(crawl_id))
    if note is None:
        return None
    version, fields = unpack(note)
    return Headline(**fields) if version == _FORMAT else None
