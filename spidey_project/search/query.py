"""What a person types, as conditions on terms. Nothing is a syntax error."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from spidey_project.search.analysis import form_of, stems_in, words_of

_PART = re.compile(r'(?P<minus>(?<!\S)-)?(?:["“„«](?P<quoted>[^"“”„«»]*)["”“»]|(?P<bare>[^\s"“”„«»]+))')
_STARRED = re.compile(r"\w\*+\W*$")
# A back end's parser has limits, and no one means more than this.
_MOST_CLAUSES = _MOST_PHRASE_WORDS = 32


class Clause(NamedTuple):
    """It holds if any of its alternatives, each a run of terms, is in the entry. A term is word characters only."""

    alternatives: tuple[tuple[str, ...], ...]
    is_prefix: bool = False

    @property
    def is_phrase(self) -> bool:
        return len(self.alternatives[0]) > 1

    @property
    def is_blank(self) -> bool:
        """A clause is blank if the index has no language yet, or if a word was nothing but accents."""
        return not self.alternatives or any("" in terms for terms in self.alternatives)


class Query(NamedTuple):
    required: list[Clause]
    excluded: list[Clause]


def parse_query(text: str, languages: Iterable[str]) -> Query:
    """Parse a query, in which a word stands for its stem in each of `languages`."""
    stems = [stems_in(language) for language in languages]
    query = Query([], [])
    for part in _PART.finditer(text):
        side = query.excluded if part["minus"] else query.required
        for clause in _clauses(part, stems):
            if clause not in side and not clause.is_blank:
                side.append(clause)
    return Query(query.required[:_MOST_CLAUSES], query.excluded[:_MOST_CLAUSES])


def _clauses(part: re.Match[str], stems: Sequence[Mapping[str, str]]) -> Iterator[Clause]:
    words = words_of(part["quoted"] or part["bare"] or "")
    if not words:
        return
    # Required, `covid-19` is two words anywhere. Excluded, it is the two together.
    if part["quoted"] or (part["minus"] and len(words) > 1):
        yield _phrase(words, stems)
        return
    if _STARRED.search(part["bare"]):
        prefix = form_of(words.pop())
        yield Clause(((prefix,),), is_prefix=True)
    for word in words:
        yield _phrase([word], stems)


def _phrase(words: list[str], stems: Sequence[Mapping[str, str]]) -> Clause:
    alternatives = {tuple(terms[word] for word in words[:_MOST_PHRASE_WORDS]) for terms in stems}
    return Clause(tuple(sorted(alternatives)))


@dataclass(frozen=True)
class Filters:
    language: str | None = None
    resource_id: int | None = None
    # Both ends are included.
    since: datetime | None = None
    until: datetime | None = None
