"""The notices of a site: what is new, what is fixed, a failed run and its recovery.

The store remembers what each target has been told of each site, so no other run takes its news away.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from spidey_project.base.errors import StoreError, describe, shortened
from spidey_project.base.wording import counted
from spidey_project.crawls.runs import site_key
from spidey_project.crawls.warnings import noted_outage
from spidey_project.notify.outbox import Message, deliver, post, send_unrecorded, withdraw
from spidey_project.notify.targets import Target
from spidey_project.plan.jobs import Crawl
from spidey_project.processors.findings import Finding
from spidey_project.reports.model import Report
from spidey_project.reports.text import address, advice_of, position_of, target_of
from spidey_project.store.base import Store
from spidey_project.store.packing import pack, unpack

_MOST_LINKS = 20
_MOST_PLACES = 3


def tell_news(report: Report) -> None:
    """Queue a run's news for its targets. Call it before the run is recorded, so that a kill loses none."""
    store, crawl, targets = report.view.store, report.crawl, report.run.targets
    if not targets:
        return
    outage = noted_outage(store, crawl.id)
    if report.error or (outage and not crawl.complete):
        tell_failure(store, crawl, targets, report.error or (outage.message if outage else ""))
    elif crawl.complete and report.memory is not None:
        for target in targets:
            _tell_changes(report, report.memory, _Told(store, crawl, target))


def tell_failure(store: Store, crawl: Crawl, targets: Sequence[Target], cause: str) -> None:
    """Queue it for the targets that do not yet know that the site's runs fail."""
    for target in targets:
        told = _Told(store, crawl, target)
        if not told.is_failing:
            told.tell(_failure(crawl, cause), told.links, is_failing=True)


def send_failure(store: Store, crawl: Crawl, targets: Sequence[Target], error: Exception) -> None:
    """Tell at once of an error that has ended a run. It may be the store's own."""
    try:
        tell_failure(store, crawl, targets, describe(error))
        deliver(store, targets)
    except StoreError:
        send_unrecorded(targets, _failure(crawl, describe(error)))


def _failure(crawl: Crawl, cause: str) -> Message:
    return Message(f"{_site_name(crawl)}: the check failed", [cause, "", f"Run {crawl.id}"], "failure")


def forget_told(store: Store, site: str) -> None:
    store.notes.delete(_told_key(site))
    withdraw(store, site)


def _told_key(site: str) -> str:
    return f"told/{site}"


class _Told:
    """What one target knows of a run's site."""

    def __init__(self, store: Store, crawl: Crawl, target: Target) -> None:
        self._store = store
        self._crawl = crawl
        self._target = target
        self._site = site_key(crawl)
        self._state = self._of_all().get(target.key, {"links": [], "failing": [], "runs": {}})
        self.links: list[str] = self._state["links"]
        self.is_failing = crawl.series in self._state["failing"]

    def tell(self, message: Message | None, links: list[str], *, is_failing: bool) -> None:
        """The message is queued first, so that a kill may repeat it but can't lose it."""
        series, created = self._crawl.series, self._crawl.created
        if self._state["runs"].get(series, 0) > created:
            # An old run that was resumed late has no news.
            return
        if message:
            post(self._store, self._target, self._site, message)
        failing = [each for each in self._state["failing"] if each != series] + [series] * is_failing
        state = {"links": links, "failing": failing, "runs": self._state["runs"] | {series: created}}
        self._store.notes.put(_told_key(self._site), pack(self._of_all() | {self._target.key: state}))

    def _of_all(self) -> dict[str, Any]:
        note = self._store.notes.get(_told_key(self._site))
        return unpack(note) if note else {}


def _tell_changes(report: Report, memory: dict[str, Any], told: _Told) -> None:
    """`memory` has the site's links that are broken or were fixed, as far as any run has seen."""
    old, streaks = set(told.links), report.comparison.streaks
    due = (each for each in report.findings_by_urgency if each.is_broken and each.url not in old)
    new = [each for each in due if streaks.get(each.url, 1) >= report.config.fail_after]
    fixed = [url for url in dict.fromkeys(memory.get("fixed", ())) if url in old]
    kept = [url for url in told.links if url in memory["links"]]
    message = _message(report, new, fixed, has_recovered=told.is_failing)
    told.tell(message, kept + [each.url for each in new], is_failing=False)


def _message(report: Report, new: list[Finding], fixed: list[str], *, has_recovered: bool) -> Message | None:
    heads, lines = [], []
    if has_recovered:
        heads.append("the check works again")
    if new:
        heads.append(counted(len(new), "new broken link"))
        lines += ["Newly broken:", *(line for each in new[:_MOST_LINKS] for line in _lines_of(each)), *_rest(new), ""]
    if fixed:
        heads.append(f"{counted(len(fixed), 'link')} fixed")
        lines += ["Fixed:", *(shortened(address(url)) for url in fixed[:_MOST_LINKS]), *_rest(fixed), ""]
    if not heads:
        return None
    lines.append(f"Run {report.crawl.id}: {report.census.pages_in_words}, {counted(len(report.broken), 'broken link')}")
    return Message(f"{_site_name(report.crawl)}: {', '.join(heads)}", lines, "warning" if new else "success")


def _lines_of(finding: Finding) -> Iterator[str]:
    yield f"{shortened(target_of(finding))} ({finding.reason})"
    if finding.suggestion:
        yield f"  {shortened(advice_of(finding))}"
    places = list(dict.fromkeys(each.at_source for each in finding.referrers))
    for place in places[:_MOST_PLACES]:
        # A line number after a URL would break it as a link.
        where = position_of(place) if place.file else place.page + (f" (line {place.line})" if place.line else "")
        yield f"  on {shortened(where)}"
    if len(places) > _MOST_PLACES:
        yield f"  and in {counted(len(places) - _MOST_PLACES, 'more place')}"


def _rest(links: Sequence[object]) -> list[str]:
    return [f"and {len(links) - _MOST_LINKS:,} more"] if len(links) > _MOST_LINKS else []


def _site_name(crawl: Crawl) -> str:
    first = next(map(address, crawl.starts), crawl.owner.spider or "")
    return shortened(first, 100) + (f" and {len(crawl.starts) - 1:,} more" if len(crawl.starts) > 1 else "")
