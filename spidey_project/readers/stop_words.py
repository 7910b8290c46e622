"""The commonest words of each language, and which of those lists a text calls for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache

from spidey_project.readers.words import SOFT_HYPHEN, folded, only_words

ENGLISH = "en"
# The library's English list has "computer", "research", "test" and "world", which are what a site may be about.
_ENGLISH_WORDS = """a about above across after again against all along already also although always am among an and
    another any are aren around as at be because been before being below between both but by can cannot could couldn
    d did didn do does doesn doing don down during e each either else etc even ever every few for from further g had
    hadn has hasn have haven having he her here hers herself him himself his how however i if in into is isn it its
    itself just ll m many may me might more most much must my myself neither never no nor not now of off often on once
    one only onto or other others otherwise our ours ourselves out over own per rather re s same shall she should
    shouldn since so some still such t than that the their theirs them themselves then there therefore these they this
    those though through thus to too under unless until up upon us ve very via was wasn we were weren what when where
    whether which while who whom whose why will with within without would wouldn yet you your yours yourself"""
_WORDS_WEIGHED = 200
# A language is taken to be there if so many of its stop words make up such a share of the words weighed.
_FEWEST_HITS = 3
_LEAST_SHARE = 0.04


@cache
def languages() -> tuple[str, ...]:
    """List the codes that have stop words. English is first, so that it wins a tie."""
    import stopwordsiso

    return (ENGLISH, *sorted(stopwordsiso.langs() - {ENGLISH}))


@cache
def stop_words(language: str) -> frozenset[str]:
    """Give a language's stop words as `folded` words, or none if it has no list."""
    if language == ENGLISH:
        return frozenset(_ENGLISH_WORDS.split())
    # The parts of a phrase need not be common themselves.
    return words_in(" ".join(entry for entry in _listed(language) if " " not in entry))


def stop_words_of(languages: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(stop_words, languages))


def words_in(text: str) -> frozenset[str]:
    return frozenset(folded(only_words(text.replace(SOFT_HYPHEN, ""))).split())


def languages_among(counts: Mapping[str, int]) -> list[str]:
    """Guess a text's languages from its commonest words, the main one first. It needs no model."""
    rest: Counter[str] = Counter()
    for word, count in Counter(counts).most_common(_WORDS_WEIGHED):
        # Many lists have every digit and letter.
        if not is_trifle(word):
            rest[word.lower()] += count
    least = rest.total() * _LEAST_SHARE
    found: list[str] = []
    while True:
        hits = {language: _listed(language).intersection(rest) for language in languages()}
        weights = {language: sum(rest[word] for word in words) for language, words in hits.items()}
        best = max(weights, key=weights.__getitem__)
        # A text that is too short to tell is taken for English.
        fewest = 1 if best == ENGLISH else _FEWEST_HITS
        if weights[best] < least or len(hits[best]) < fewest:
            return found
        found.append(best)
        for word in hits[best]:
            del rest[word]


def is_trifle(word: str) -> bool:
    """Say whether it is a number or a lone Latin letter."""
    return word.isdecimal() or (len(word) == 1 and word.isascii())


@cache
def _listed(language: str) -> frozenset[str]:
    """Give a list as it comes, since splitting all of them into words would slow the end of every crawl."""
    import stopwordsiso

    return stop_words(ENGLISH) if language == ENGLISH else frozenset(stopwordsiso.stopwords(language))
