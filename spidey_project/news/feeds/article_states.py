"""What fetching an article changes in its entry, and when it is fetched next."""

import re
from collections.abc import Sequence
from dataclasses import replace

from spidey_project.base.net.backoff import back_off
from spidey_project.news.feeds.articles import ArticleText
from spidey_project.news.feeds.revisions import (
    Sizes,
    as_revision,
    current_text,
    is_same_text,
    moment,
    seconds_of,
    with_text,
)
from spidey_project.store.entries import Article, Entry

# A failed article is tried at every poll this many times, then ever more rarely.
_PROMPT_TRIES = 10
_HOUR, _DAY, _WEEK = 3600, 86400, 7 * 86400
# Corrections come early, so an article that was older than this at first sight is not asked for again.
_FRESH = 2 * _DAY
_MOST_ABOVE_HEADLINE, _LONGEST_MENU_ITEM = 3, 25


def teaser_of(summary: str, content: str) -> str:
    """Return all the text that a feed gave for an entry whose content is its article."""
    if summary in content:
        return content
    if content in summary:
        return summary
    return f"{summary}\n\n{content}"


def feed_text(entry: Entry) -> str:
    return entry.summary if entry.has_article else teaser_of(entry.summary, entry.content)


def is_announced(entry: Entry) -> bool:
    """Whether the feed has said that its stored article is out of date."""
    return entry.has_article and entry.article == Article.DUE


def with_article(entry: Entry, text: ArticleText, sizes: Sizes, now: float) -> Entry:
    titles = [text.title, entry.title, *(each.title for each in entry.revisions)]
    if entry.has_article:
        # Release 0.2.0 kept the headline, whose loss is no revision.
        entry = with_text(entry, entry.title, entry.summary, _without_headline(entry.content, titles), sizes)
    content = _without_headline(text.content, titles)
    new = replace(
        with_text(entry, text.title or entry.title, feed_text(entry), content, sizes),
        author=text.author or entry.author,
        number=text.number or entry.number,
        html=text.html,
        has_article=True,
        is_half_revised=False,
    )
    new = as_unchanged(new, now)
    if not entry.has_article:
        # The rest of a story is no correction of its teaser.
        return replace(new, seen=moment(now))
    if not entry.is_half_revised:
        return as_revision(entry, new, now)
    last = entry.revisions[-1]
    if is_same_text(last, current_text(new)):
        # The page has put back a title that the feed words differently.
        return replace(new, revisions=entry.revisions[:-1], seen=last.seen)
    return replace(new, seen=moment(now))


def _without_headline(content: str, titles: Sequence[str]) -> str:
    """The last links of a menu may stand above it."""
    headlines = [re.findall(r"\w+", title.casefold()) for title in titles if title]
    *first, _ = paragraphs = content.split("\n\n", _MOST_ABOVE_HEADLINE + 1)
    for place, paragraph in enumerate(first):
        if re.findall(r"\w+", paragraph.casefold()) in headlines:
            return "\n\n".join(paragraphs[place + 1 :])
        if len(paragraph) > _LONGEST_MENU_ITEM:
            break
    return content


def as_withdrawn(entry: Entry, sizes: Sizes, now: float) -> Entry:
    """Return an entry whose article is an earlier revision, with nothing in its place. It is still asked for."""
    if not entry.has_article:
        return entry
    new = with_article(entry, ArticleText(), sizes, now)
    return replace(new, article=entry.article, failures=entry.failures, etag="", modified="")


def is_given_up(entry: Entry) -> bool:
    """Whether its new text has failed to come for so long that the old one must not pass for current."""
    return is_announced(entry) and entry.failures + 1 >= _PROMPT_TRIES


def as_unchanged(entry: Entry, now: float) -> Entry:
    """Return an entry whose page was asked for, and has the text that is stored."""
    return replace(entry, article=Article.FETCHED, failures=0, retry_at=0, asked_at=now, error="")


def after_failure(entry: Entry, error: str, now: float, not_before: float = 0) -> Entry:
    """Return an entry whose page could not be read. A failed recheck waits for the next one."""
    entry = replace(entry, asked_at=now, error=error)
    if entry.article != Article.DUE:
        return entry
    late = entry.failures + 1 - _PROMPT_TRIES
    retry_at = now + back_off(late, _HOUR, _WEEK) if late >= 0 else 0
    return replace(entry, failures=entry.failures + 1, retry_at=max(retry_at, not_before))


def without_fetching(entry: Entry) -> Entry:
    article = Article.FETCHED if entry.has_article else Article.NOT_WANTED
    return replace(entry, article=article, recheck_at=None, error="", is_half_revised=False)


def next_recheck(entry: Entry, gaps: Sequence[float]) -> float | None:
    """Return when to ask for a fetched article again. The page at a shared link may be another entry's by then."""
    if entry.article != Article.FETCHED or entry.shares_link or not entry.first_seen:
        return None
    first_seen = seconds_of(entry.first_seen)
    date = max(entry.published or "", entry.updated or "")
    if date and seconds_of(date) < first_seen - _FRESH:
        return None
    # An export does not say when a page was last asked for.
    asked_at = entry.asked_at or seconds_of(entry.seen or entry.first_seen)
    return next((first_seen + gap for gap in gaps if first_seen + gap > asked_at), None)
