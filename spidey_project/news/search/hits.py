"""What a search shows of a story."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from spidey_project.news.search.base import Match
from spidey_project.news.search.chunks import split_text
from spidey_project.news.search.query import Field, Query
from spidey_project.news.search.rows import read_lemmas
from spidey_project.news.search.snippets import Highlighter, Marked, Run, Snippet
from spidey_project.news.search.stories import Story
from spidey_project.store.entries import Entry


@dataclass(frozen=True)
class Hit:
    entry: Entry
    # The title of the text that matched.
    title_runs: list[Run]
    snippet: Snippet
    score: float
    # Whether that text is an earlier one than the entry's.
    is_earlier: bool

    @property
    def title(self) -> str:
        return "".join(text for text, _ in self.title_runs)

    def to_json(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "key": entry.key,
            "url": entry.url,
            "title": self.title if self.is_earlier else entry.title,
            "snippet": self.snippet.html,
            "language": entry.language,
            "published": entry.published,
            "chunk": self.snippet.chunk,
            "score": float(f"{self.score:.6g}"),
            "earlier": self.is_earlier,
        }


@dataclass(frozen=True)
class _Text:
    """One version of a story, with the query found in each of its parts."""

    title: Marked
    chunks: list[Marked]
    summary: Marked
    author: Marked

    @classmethod
    def of(cls, highlighter: Highlighter, title: str, chunks: Sequence[str], summary: str, author: str) -> "_Text":
        mark = highlighter.mark
        return cls(mark(title, Field.TITLE), list(map(mark, chunks)), mark(summary), mark(author, Field.AUTHOR))

    @property
    def clauses_answered(self) -> int:
        return len({place.clause for part in (self.title, *self.chunks, self.summary) for place in part.places})

    def snippet(self) -> Snippet:
        """Show the best chunk or the summary. If neither matched, the title or the author that did goes before it."""
        best = max([*self.chunks, self.summary], key=lambda part: part.merit)
        number = self.chunks.index(best) if best in self.chunks else 0
        runs = best.passage()
        if not best.places:
            for label in (self.author, self.title):
                if label.places or (label is self.title and not runs):
                    runs = [*label.passage(), (" — " if runs else "", False), *runs]
        return Snippet(number, [run for run in runs if run[0]])


def hit_of(match: Match, entry: Entry, copies: Sequence[Entry], query: Query) -> Hit:
    """`copies` are all the entries of its story."""
    at_canonical_url = [each for each in copies if each.url == entry.canonical and each.chunks == entry.chunks]
    story = Story.of(at_canonical_url[0] if at_canonical_url else entry, copies)
    entry = story.current
    highlighter = Highlighter(query.sought, entry.language, read_lemmas(match.lemmas))
    current = best = _Text.of(highlighter, entry.title, entry.chunks, story.summary, entry.author)
    if match.is_earlier:
        for each in reversed(story.earlier):
            earlier = _Text.of(highlighter, each.title, split_text(each.content), each.summary, entry.author)
            if earlier.clauses_answered > best.clauses_answered:
                best = earlier
    return Hit(entry, best.title.whole(), best.snippet(), match.score, is_earlier=best is not current)
