"""A hit's best chunk, and a passage of it in the original words. An index holds only stems, so this is ours."""

import unicodedata
from collections.abc import Iterator
from html import escape
from itertools import islice
from typing import NamedTuple

from spidey_project.readers.words import blank_separators
from spidey_project.search.analysis import form_of, stems_in
from spidey_project.search.query import Query
from spidey_project.store.entries import Entry

_WORDS_BEFORE, _WORDS_SHOWN = 8, 32
_LONGEST_PASSAGE = 600
# Enough to choose by, and it bounds the work on a chunk that is all one word.
_MOST_PLACES = 20


class Snippet(NamedTuple):
    chunk: int
    # Runs of text, each with whether it matched.
    runs: list[tuple[str, bool]]

    @property
    def html(self) -> str:
        return "".join(
            f"<mark>{escape(text)}</mark>" if matched else escape(text, False) for text, matched in self.runs
        )


class _Place(NamedTuple):
    """Where a clause of the query matches, counted in words."""

    start: int
    length: int
    clause: int


class _Chunk(NamedTuple):
    number: int
    text: str
    # The text with all but its words made spaces, so that positions in one hold in the other.
    blanked: str
    places: list[_Place]


def snippet_of(entry: Entry, query: Query) -> Snippet:
    chunks = []
    for number, stored in enumerate(entry.chunks or [entry.title]):
        text = unicodedata.normalize("NFC", stored)
        blanked = blank_separators(text)
        chunks.append(_Chunk(number, text, blanked, _places(blanked.split(), entry.language, query)))
    best = max(chunks, key=_merit)
    return Snippet(best.number, _passage(best))


def _merit(chunk: _Chunk) -> tuple[int, int]:
    """The best chunk answers the most clauses, and among equals has the most matches."""
    clauses = {place.clause for place in chunk.places}
    return len(clauses), len(chunk.places)


def _places(words: list[str], language: str, query: Query) -> list[_Place]:
    stems = stems_in(language)
    terms = [stems[word] for word in words]
    places: list[_Place] = []
    for number, clause in enumerate(query.required):
        if clause.is_prefix:
            starts = _prefix_starts(words, terms, clause.alternatives[0][0])
            found = (_Place(start, 1, number) for start in starts)
        else:
            found = (_Place(start, len(run), number) for run in clause.alternatives for start in _starts(terms, run))
        places += islice(found, _MOST_PLACES)
    return sorted(places)


def _prefix_starts(words: list[str], terms: list[str], prefix: str) -> list[int]:
    # A word's form is slow to work out, and its term has the same first letter.
    candidates = {word for word, term in zip(words, terms, strict=True) if term[:1] == prefix[0]}
    matching = {word for word in candidates if form_of(word).startswith(prefix)}
    return [start for start, word in enumerate(words) if word in matching]


def _starts(terms: list[str], run: tuple[str, ...]) -> Iterator[int]:
    start = -1
    for _ in range(terms.count(run[0])):
        start = terms.index(run[0], start + 1)
        if tuple(terms[start : start + len(run)]) == run:
            yield start


def _first_word_shown(places: list[_Place]) -> int:
    """A passage begins a little before the match that has the most clauses close behind it."""

    def clauses_after(place: _Place) -> int:
        reach = place.start + _WORDS_SHOWN - _WORDS_BEFORE
        return len({other.clause for other in places if place.start <= other.start < reach})

    if not places:
        return 0
    return max(0, max(places, key=clauses_after).start - _WORDS_BEFORE)


def _passage(chunk: _Chunk) -> list[tuple[str, bool]]:
    text, blanked = chunk.text, chunk.blanked
    marked = {place.start + offset for place in chunk.places for offset in range(place.length)}
    first = _first_word_shown(chunk.places)
    runs = []
    rest = blanked
    if first:
        runs.append(("… ", False))
        rest = blanked.split(None, first)[-1]
    start = end = len(blanked) - len(rest)
    limit = start + _LONGEST_PASSAGE
    for number, word in enumerate(rest.split(None, _WORDS_SHOWN)[:_WORDS_SHOWN], first):
        begins = blanked.index(word, end)
        if begins > limit:
            break
        end = begins + min(len(word), _LONGEST_PASSAGE)
        if number in marked:
            runs += [(text[start:begins], False), (text[begins:end], True)]
            start = end
    if blanked[end:].strip():
        runs.append((text[start:end] + " …", False))
    else:
        # Only closing punctuation is left.
        runs.append((text[start : end + 10], False))
    return [(part.replace("\n\n", " ").replace("\n", " "), matched) for part, matched in runs if part]
