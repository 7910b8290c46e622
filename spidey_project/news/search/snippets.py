"""A hit's best chunk, and a passage of it in the original words. An index holds only terms, so this is ours."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

from spidey_project.news.search.analysis import lexicon_of
from spidey_project.news.search.query import Clause, Field
from spidey_project.news.search.words import is_unspaced, words_of

_WORDS_BEFORE, _WORDS_SHOWN = 8, 32
# Where each character counts as a word, a passage needs more of them.
_UNSPACED_SCALE = 3
_LONGEST_PASSAGE = 600
_CLOSING_PUNCTUATION = 10
# Enough to choose by, and it bounds the work on a chunk that is all one word.
_MOST_PLACES = 20

# A run of text, and whether it matched.
Run = tuple[str, bool]


class Snippet(NamedTuple):
    chunk: int
    runs: list[Run]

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


class Marked(NamedTuple):
    """A text, with the places where the query matches."""

    text: str
    words: list[str]
    places: list[_Place]

    @property
    def merit(self) -> tuple[int, int]:
        """The best text answers the most clauses, and among equals has the most matches."""
        clauses = {place.clause for place in self.places}
        return len(clauses), len(self.places)

    def whole(self) -> list[Run]:
        return self._runs(0, len(self.words), len(self.text))

    def passage(self) -> list[Run]:
        """A passage begins a little before the match that has the most clauses close behind it."""
        scale = _UNSPACED_SCALE if is_unspaced(self.text[:100]) else 1
        before, shown = _WORDS_BEFORE * scale, _WORDS_SHOWN * scale

        def clauses_after(place: _Place) -> int:
            return len({other.clause for other in self.places if 0 <= other.start - place.start < shown - before})

        first = 0
        if self.places:
            first = max(0, max(self.places[: _MOST_PLACES * 5], key=clauses_after).start - before)
        return self._runs(first, first + shown, _LONGEST_PASSAGE)

    def _runs(self, first: int, last: int, most_characters: int) -> list[Run]:
        text = self.text
        marked = {place.start + offset for place in self.places for offset in range(place.length)}
        end = 0
        for word in self.words[:first]:
            end = text.index(word, end) + len(word)
        runs: list[Run] = []
        if first:
            runs.append(("… ", False))
            end = text.index(self.words[first], end)
        start, limit = end, end + most_characters
        is_cut = last < len(self.words)
        for number, word in enumerate(self.words[first:last], first):
            begins = text.index(word, end)
            if begins > limit:
                is_cut = True
                break
            end = begins + min(len(word), most_characters)
            is_cut |= len(word) > most_characters
            if number in marked:
                if begins == start and number - 1 in marked and number > first:
                    # The characters of one Chinese or Japanese word share a mark.
                    runs[-1] = (runs[-1][0] + text[begins:end], True)
                else:
                    runs += [(text[start:begins], False), (text[begins:end], True)]
                start = end
        if is_cut:
            runs.append((text[start:end] + " …", False))
        else:
            runs.append((text[start : max(limit, end + _CLOSING_PUNCTUATION)], False))
        return [(part.replace("\n\n", " ").replace("\n", " "), matched) for part, matched in runs if part]


class Highlighter:
    """It finds a query's words in the texts of one row, by the same terms as the index did."""

    def __init__(self, clauses: Sequence[Clause], language: str, lemmas: Mapping[str, str]) -> None:
        self._clauses = clauses
        self._lexicon = lexicon_of(language)
        self._lemmas = lemmas

    def mark(self, text: str, *fields: Field) -> Marked:
        """Find the clauses that may match anywhere, and those for `fields`."""
        if not text:
            return Marked("", [], [])
        text = unicodedata.normalize("NFC", text)
        words = words_of(text)
        # A line of terms for each word. Searching that is several times faster than a loop over the words.
        lines = ""
        places: list[_Place] = []
        for number, clause in enumerate(self._clauses):
            if clause.field is not Field.ANY and clause.field not in fields:
                continue
            if clause.is_phrase:
                starts = self._phrase_starts(words, clause)
            else:
                lines = lines or "".join(map(self._lexicon.lines.__getitem__, words))
                starts = sorted({start for needle in self._needles(clause) for start in _lines_with(needle, lines)})
            places += [_Place(start, len(clause.alternatives[0]), number) for start in starts[:_MOST_PLACES]]
        return Marked(text, words, sorted(places))

    def _phrase_starts(self, words: list[str], clause: Clause) -> list[int]:
        stems = tuple(map(self._lexicon.stems.__getitem__, words))
        runs = set(clause.alternatives)
        firsts = {run[0] for run in runs}
        length = len(clause.alternatives[0])
        return [start for start, stem in enumerate(stems) if stem in firsts and stems[start : start + length] in runs]

    def _needles(self, clause: Clause) -> list[str]:
        terms = [term for (term,) in clause.alternatives]
        if clause.is_prefix:
            return [f" {term}" for term in terms]
        irregular = [f"\n {form} " for form, lemma in self._lemmas.items() if lemma in terms]
        return [f" {term} " for term in terms] + irregular


def _lines_with(needle: str, lines: str) -> Iterator[int]:
    """Yield the numbers of the first lines that have the needle. Each line starts with its break."""
    number, position = -1, 0
    for _ in range(_MOST_PLACES):
        found = lines.find(needle, position)
        if found < 0:
            return
        number += lines.count("\n", position, found + 1)
        yield number
        position = lines.find("\n", found + 1)
        if position < 0:
            return
