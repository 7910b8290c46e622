"""From words to the terms that an index holds. Every back end gets the same ones, so they match alike.

A word stands in its place as its stem. Beside the text go its other terms: its whole form, and its dictionary form
where the stem would not lead there. Only indexing reads a dictionary, so a search starts at once.
"""

import threading
from collections.abc import Callable
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import Stemmer

from spidey_project.news.search import russian
from spidey_project.news.search.words import folded, plain, unstressed

if TYPE_CHECKING:
    from simplemma.strategies import DictionaryLookupStrategy

T = TypeVar("T")

_CYRILLIC_LANGUAGES = frozenset({"ru", "sr", "uk", "bg", "mk"})
# The dictionaries' names for languages, where they are not the usual ones.
_DICTIONARY_NAMES = {"no": "nb", "hr": "hbs", "sr": "hbs", "bs": "hbs"}
_LONGEST_TERM = 40
# The dictionary takes US for a form of `we`.
_SHORTEST_INFLECTED = 3
_REMEMBERED_WORDS = 100_000


class Tag(StrEnum):
    """A term, or the start of one, that says something about a row. No word has these characters."""

    AUTHOR = "Ⓐ"
    # It stands between two chunks, so that no phrase spans them.
    BREAK = "Ⓑ"
    CURRENT = "Ⓒ"
    EARLIER = "Ⓔ"
    FEED = "Ⓕ"
    LEMMA = "Ⓛ"
    # It names the entry whose text the row has, if that is another feed's.
    OWNER = "Ⓞ"
    SITE = "Ⓢ"
    UNDATED = "Ⓤ"


def form_of(word: str) -> str:
    """Return the term for a word as a whole, which is also what a `prefix*` is matched against."""
    return plain(folded(word))[:_LONGEST_TERM] or "_"


class _Memo(dict[str, T]):
    """A function's result for each word, worked out on first use. A look-up is far cheaper than a cached call."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        result = self[word] = self._function(word)
        return result


class Lexicon:
    """The terms of words in one language."""

    def __init__(self, language: str) -> None:
        # A word in another script than its text's, such as a name, is taken as English or Russian.
        if language in _CYRILLIC_LANGUAGES:
            self._cyrillic, self._other = language, "en"
        else:
            self._cyrillic, self._other = "ru", language or "en"
        self._stemmers = {
            self._cyrillic: _stemmer(self._cyrillic) or _stemmer("ru"),
            self._other: _stemmer(self._other),
        }
        self._lock = threading.Lock()
        self.stems = _Memo(self._stem)
        self.lines = _Memo(self._line)
        # Only these two read the dictionary.
        self.lemmas = _Memo(self._lemma)
        self.other_terms = _Memo(self._other_terms)

    def possible_stems(self, word: str) -> set[str]:
        """Return the stems that may stand in a text for a word of a query."""
        cases = russian.cases_of(form_of(word)) if self._language_of(word) == "ru" else []
        return {self.stems[form] for form in (word, *cases)}

    def sought_terms(self, word: str) -> set[str]:
        """Return the terms that answer a word of a query that is in no phrase."""
        return self.possible_stems(word) | {self._accented_stem(word), Tag.LEMMA + form_of(word)}

    def _stem(self, word: str) -> str:
        """The marks go before the ending does, so that a word has one stem whether they are typed or not."""
        return self._snowball(form_of(word))

    def _accented_stem(self, word: str) -> str:
        """Snowball knows some endings only by their accents."""
        return self.stems[word] if word.isascii() else self._snowball(folded(word))

    def _line(self, word: str) -> str:
        """Return a new line with the word's form and then its stems, each between spaces."""
        return f"\n {form_of(word)} {self.stems[word]} {self._accented_stem(word)} "

    def _other_terms(self, word: str) -> tuple[str, ...]:
        return tuple({form_of(word), self._accented_stem(word), self.lemmas[word]} - {self.stems[word], ""})

    def _lemma(self, word: str) -> str:
        """Return the term for a word's dictionary form, or nothing if that has the same stem."""
        spelt = unstressed(word)
        if len(spelt) < _SHORTEST_INFLECTED or (spelt.isascii() and not spelt.isalpha()):
            return ""
        lemma = _look_up(spelt, self._language_of(word))
        if not lemma or self.stems[lemma] == self.stems[word]:
            return ""
        return Tag.LEMMA + form_of(lemma)

    def _snowball(self, word: str) -> str:
        stemmer = self._stemmers[self._language_of(word)]
        if stemmer:
            with self._lock:
                word = stemmer.stemWord(word) or word
        return plain(word)[:_LONGEST_TERM] or "_"

    def _language_of(self, word: str) -> str:
        return self._cyrillic if "\u0400" <= word[:1] <= "\u04ff" else self._other


lexicon_of = cache(Lexicon)


def _stemmer(language: str) -> Stemmer.Stemmer | None:
    try:
        return Stemmer.Stemmer(language, 0)
    except (KeyError, UnicodeError):
        return None


def _look_up(word: str, language: str) -> str | None:
    name = _DICTIONARY_NAMES.get(language, language)
    dictionaries, languages = _dictionaries()
    if name not in languages:
        return None
    lemma = dictionaries.exact_lemma(word, name)
    if lemma or word.islower():
        return lemma
    return dictionaries.exact_lemma(word.lower(), name)


@cache
def _dictionaries() -> tuple["DictionaryLookupStrategy", frozenset[str]]:
    from simplemma.strategies import DictionaryLookupStrategy
    from simplemma.strategies.dictionaries import StreamDictionaryFactory
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    # These stay packed, at a tenth of the memory. Each is kept, since loading one takes up to seconds.
    factory = StreamDictionaryFactory(cache_max_size=len(SUPPORTED_LANGUAGES))
    return DictionaryLookupStrategy(factory), SUPPORTED_LANGUAGES
