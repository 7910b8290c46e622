"""From text to the terms that an index holds. Every back end gets the same ones, so they match alike."""

import threading
import unicodedata
from functools import cache
from typing import NamedTuple

import Stemmer

from spidey_project.readers.words import only_words
from spidey_project.store.entries import Entry

# Stands between two chunks, so that no phrase spans them. No word gives this term, since a term is
# folded and this letter is not.
CHUNK_BREAK = "ẞ"

_CYRILLIC_LANGUAGES = frozenset({"ru", "sr"})
_LONGEST_TERM = 40
_REMEMBERED_WORDS = 100_000


def fold(word: str) -> str:
    return word.casefold().replace("ё", "е")


def _plain(term: str) -> str:
    """Drop the accents of Latin letters, which people often leave out of a query."""
    if not term.isascii() and term[0] < "\u0250":
        term = "".join(each for each in unicodedata.normalize("NFD", term) if not "\u0300" <= each <= "\u036f")
    return term[:_LONGEST_TERM]


def form_of(word: str) -> str:
    """Return the form of a word that a `prefix*` is matched against."""
    return _plain(fold(word))


class _Stems(dict[str, str]):
    """Each word's term in one language, worked out on first use."""

    def __init__(self, language: str) -> None:
        # A word in another script than its text's, such as a name, is taken as English or Russian.
        if language in _CYRILLIC_LANGUAGES:
            self._cyrillic, self._other = _stemmer(language), _stemmer("en")
        else:
            self._cyrillic, self._other = _stemmer("ru"), _stemmer(language or "en")
        self._lock = threading.Lock()

    def __missing__(self, word: str) -> str:
        folded = fold(word)
        stemmer = self._cyrillic if "\u0400" <= folded[0] <= "\u04ff" else self._other
        with self._lock:
            term = _plain((stemmer and stemmer.stemWord(folded)) or folded)
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        self[word] = term
        return term


def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, 0)
    except (KeyError, UnicodeError):
        return None


stems_in = cache(_Stems)


def words_of(text: str) -> list[str]:
    return only_words(text).split()


class Indexed(NamedTuple):
    """An entry as an index holds it: one row, so that a query is about the whole entry."""

    key: str
    story: str
    language: str
    resource_id: int | None
    published: str | None
    title: str
    body: str
    # The distinct words that differ from their stems, for prefix queries.
    forms: str

    @classmethod
    def of(cls, entry: Entry) -> "Indexed":
        stems = stems_in(entry.language)
        texts = [words_of(text) for text in (entry.title, *entry.chunks)]
        title, *chunks = (" ".join(map(stems.__getitem__, words)) for words in texts)
        forms = set()
        for word in set().union(*texts):
            form = form_of(word)
            if form != stems[word]:
                forms.add(form)
        return cls(
            key=entry.key,
            story=entry.story,
            language=entry.language,
            resource_id=entry.resource_id,
            published=entry.published,
            title=title,
            body=f" {CHUNK_BREAK} ".join(chunks),
            forms=" ".join(sorted(forms)),
        )

    @property
    def is_empty(self) -> bool:
        return not (self.title or self.body)
