"""Telling an article from a page that stands in its way, such as a cookie wall or a paywall.

No words are taken for signs of one. A wall is what looks the same on the site's other articles.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spidey_project.news.feeds.article_states import feed_text
from spidey_project.store.entries import SENTENCE_END, Entry

_REQUEST_ID = re.compile(r"\b(?=\w*\d)\w{8,}\b")
_OPENING = 40
# With nothing to compare it with, so short a text is no match for the feed's own.
_SHORT = 250


class Reading(NamedTuple):
    """What an entry's page says now."""

    entry: Entry
    text: str

    @property
    def replaces_article(self) -> bool:
        return self.entry.has_article and bool(self.entry.content)

    @property
    def _expected(self) -> set[str]:
        """The teaser's words. A wall may show the headline, so that counts only alone."""
        return _stems(feed_text(self.entry)) - _stems(self.entry.title) or _stems(self.entry.title)

    @property
    def tells_story(self) -> bool:
        return len(self._expected & _stems(self.text)) * 3 >= max(1, len(self._expected))

    @property
    def is_doubtful(self) -> bool:
        if not self.replaces_article:
            # That an article lacks a word or two says nothing against it.
            return not self.tells_story and (len(self.text) < _SHORT or len(self._expected) > 2)
        old = self.entry.content
        return len(self.text) * 2 < len(old) or len(_stems(old) & _stems(self.text)) * 2 < len(_stems(old))

    @property
    def news(self) -> set[str]:
        """Its sentences, but for the headline and the first lines, which a paywall may show."""
        entry = self.entry
        known = f"{entry.summary} {entry.content}"
        sentences = SENTENCE_END.split(_REQUEST_ID.sub("", self.text.replace(entry.title, "")))
        return {each for each in sentences if each.rstrip(" .…[]") not in known}

    @property
    def keeps_opening(self) -> bool:
        return self.entry.content[:_OPENING] in self.text

    @property
    def needs_evidence(self) -> bool:
        """Whether the entry's own text is worth more than a doubtful one that nothing speaks for."""
        return self.replaces_article or len(self.text) < _SHORT


def find_walls(doubtful: Sequence[Reading]) -> set[str]:
    """Return the keys of the entries whose pages say what another of these pages does, and nothing of their own."""
    # One story may have several links.
    stories = {(reading.entry.title, reading.entry.content): reading for reading in doubtful}
    pages = Counter(sentence for reading in stories.values() for sentence in reading.news)
    return {each.entry.key for each in doubtful if each.news and all(pages[sentence] > 1 for sentence in each.news)}


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.casefold())}
