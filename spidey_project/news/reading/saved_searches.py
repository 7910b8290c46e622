"""Saved searches: folders that a query fills, and that may send their new stories to a server's targets."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spidey_project.base.errors import UsageError, shortened
from spidey_project.base.wording import printable
from spidey_project.crawls.holds import holding
from spidey_project.news.feeds.config import stored_feed_url
from spidey_project.news.search.alerts import Alert
from spidey_project.news.search.base import Sort
from spidey_project.news.search.hits import Hit
from spidey_project.news.search.query import Filters
from spidey_project.news.search.service import EVERY, Search
from spidey_project.notify import outbox
from spidey_project.notify.targets import Target
from spidey_project.options import values
from spidey_project.store.base import Store, overwrite
from spidey_project.store.entries import digest_of

_PREFIX = "search/"
_MOST_SAVED = 200
_LONGEST_NAME = 100
_MOST_LISTED = 50
_HOLD_SECONDS = 30
FILTERS: Mapping[str, values.Parser[object]] = {
    "lang": values.language,
    "resource_id": values.whole(0),
    "since": values.moment,
    "until": values.last_moment,
    "feed": stored_feed_url,
}


class SavedSearch(NamedTuple):
    """It is stored by name."""

    name: str
    # `q` and the filters, as the search form has them.
    fields: Mapping[str, str]
    notifies: bool = False

    @property
    def query(self) -> tuple[str, Filters]:
        """Raises UsageError."""
        given: dict[str, Any] = {
            name: values.named(name, parse, self.fields[name]) for name, parse in FILTERS.items() if name in self.fields
        }
        return self.fields.get("q", ""), Filters(given.pop("lang", None), **given, feeds_only=True)

    def alert(self, store: Store) -> Alert:
        # No name on a command line has a line break.
        return Alert(store.notes, f"saved\n{self.name}")


def _key(name: str) -> str:
    return _PREFIX + digest_of(name)


def saved_searches(store: Store) -> dict[str, SavedSearch]:
    found = [SavedSearch(**record) for record in store.records.all(_PREFIX).values()]
    return {each.name: each for each in sorted(found, key=lambda each: each.name.casefold())}


def save(store: Store, search: Search, saved: SavedSearch) -> SavedSearch:
    """It takes the place of one with the same name. What it finds by now is no news. Raises UsageError."""
    saved = saved._replace(name=printable(" ".join(saved.name.split())))
    if not 0 < len(saved.name) <= _LONGEST_NAME:
        raise UsageError(f"Name: give one of up to {_LONGEST_NAME} characters")
    if len(saved_searches(store).keys() | {saved.name}) > _MOST_SAVED:
        raise UsageError(f"A store keeps up to {_MOST_SAVED} saved searches.")
    search.catch_up()
    matches = search.newest(*saved.query, EVERY if saved.notifies else 1)
    if saved.notifies:
        alert = saved.alert(store)
        for match in matches:
            alert.note(match.key, match.story)
        alert.save()
    overwrite(store.records, _key(saved.name), saved._asdict())
    return saved


def delete(store: Store, saved: SavedSearch) -> None:
    overwrite(store.records, _key(saved.name), None)
    saved.alert(store).forget()


def tell_new_stories(store: Store, search: Search, saved: SavedSearch, targets: Sequence[Target]) -> None:
    with holding(store, _key(saved.name), _HOLD_SECONDS) as other:
        if not other:
            alert = saved.alert(store)
            hits = list(alert.noting(search.stream(*saved.query, EVERY, 0, Sort.DATE, alert.has_shown)))
            post_hits(store, saved.name, hits, targets)
            alert.save()


def post_hits(store: Store, name: str, hits: Sequence[Hit], targets: Sequence[Target]) -> None:
    """Call it before the alert is saved, so that a kill may repeat the news but can't lose it."""
    if not hits:
        return
    lines = [line for hit in hits[:_MOST_LISTED] for line in (shortened(hit.title or "No title"), hit.entry.url, "")]
    if len(hits) > _MOST_LISTED:
        lines.append(f"and {len(hits) - _MOST_LISTED:,} more")
    title = f"{name}: {len(hits):,} new {'story' if len(hits) == 1 else 'stories'}"
    for target in targets:
        outbox.post(store, target, _key(name), outbox.Message(title, lines, "info"))
