"""A hit's best chunk, and a passage of it in the original words. An index holds only stems, so this is ours."""

import unicodedata
from html import escape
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


# A match's first word, its length in words, and which clause it answers.
_Place = tuple[int, int, int]


def snippet_of(entry: Entry, query: Query) -> Snippet:
    best: tuple[tuple[int, int], int, str, str, list[_Place]] | None = None
    for number, chunk in enumerate(entry.chunks or [entry.title]):
        text = chunk if chunk.isascii() else unicodedata.normalize("NFC", chunk)
        blanked = blank_separators(text)
        places = _places(blanked.split(), entry.language, query)
        merit = (len({clause for _, _, clause in places}), len(places))
        if best is None or merit > best[0]:
            best = (merit, number, text, blanked, places)
    assert best
    return Snippet(best[1], _passage(*best[2:]))


def _places(words: list[str], language: str, query: Query) -> list[_Place]:
    terms = list(map(stems_in(language).__getitem__, words))
    places: list[_Place] = []
    for number, clause in enumerate(query.required):
        if clause.is_prefix:
            prefix = clause.alternatives[0][0]
            matching = {word for word, term in zip(words, terms, strict=True) if term[:1] == prefix[0]}
            matching = {word for word in matching if form_of(word).startswith(prefix)}
            places += [(at, 1, number) for at, word in enumerate(words) if word in matching][:_MOST_PLACES]
            continue
        for run in clause.alternatives:
            at = -1
            for _ in range(terms.count(run[0])):
                at = terms.index(run[0], at + 1)
                if tuple(terms[at : at + len(run)]) == run and len(places) < _MOST_PLACES * (number + 1):
                    places.append((at, len(run), number))
    return sorted(places)


def _passage(text: str, blanked: str, places: list[_Place]) -> list[tuple[str, bool]]:
    """`blanked` is `text` with all but its words made spaces, so positions in one hold in the other."""

    def clauses_after(place: _Place) -> int:
        return len({clause for at, _, clause in places if 0 <= at - place[0] < _WORDS_SHOWN - _WORDS_BEFORE})

    first = max(0, max(places, key=clauses_after)[0] - _WORDS_BEFORE) if places else 0
    marked = {word for at, length, _ in places for word in range(at, at + length)}
    rest = blanked.split(None, first)[-1] if first else blanked
    start = end = len(blanked) - len(rest)
    runs, limit = [("… ", False)] if start else [], start + _LONGEST_PASSAGE
    for number, word in enumerate(rest.split(None, _WORDS_SHOWN)[:_WORDS_SHOWN], first):
        begins = blanked.index(word, end)
        if begins > limit:
            break
        end = begins + min(len(word), _LONGEST_PASSAGE)
        if number in marked:
            runs += [(text[start:begins], False), (text[begins:end], True)]
            start = end
    runs.append((text[start:end] + " …" if blanked[end:].strip() else text[start : end + 10], False))
    return [(part.replace("\n\n", " ").replace("\n", " "), matched) for part, matched in runs if part]
