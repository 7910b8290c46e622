"""What a person types, as conditions on terms. Nothing is a syntax error."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from spidey_project.search.analysis import form_of, stems_in, words_of

_PART = re.compile(r'(?P<minus>(?<!\S)-)?(?:["“„«](?P<quoted>[^"“”„«»]*)["”“»]|(?P<bare>[^\s"“”„«»]+))')
# A back end's parser has limits, and no one means more than this.
_MOST_CLAUSES = _MOST_PHRASE_WORDS = 32


class Clause(NamedTuple):
    """It holds if any of its alternatives, each a run of terms, is in the entry. A term is word characters only."""

    alternatives: tuple[tuple[str, ...], ...]
    is_prefix: bool = False


class Query(NamedTuple):
    required: list[Clause]
    excluded: list[Clause]


def parse_query(text: str, languages: Iterable[str]) -> Query:
    """A word stands for its stem in each of `languages`."""
    stems = [stems_in(language) for language in languages]
    query = Query([], [])

    def phrase(words: list[str]) -> Clause:
        return Clause(tuple(sorted({tuple(each[word] for word in words[:_MOST_PHRASE_WORDS]) for each in stems})))

    for part in _PART.finditer(text):
        words = words_of(part["quoted"] or part["bare"] or "")
        clauses = []
        is_starred = bool(words and part["bare"] and re.search(r"\w\*+\W*$", part["bare"]))
        if is_starred and not (part["minus"] and len(words) > 1):
            clauses.append(Clause(((form_of(words.pop()),),), is_prefix=True))
        # Required, `covid-19` is two words anywhere. Excluded, it is the two together.
        if words and (part["quoted"] or part["minus"]):
            clauses.append(phrase(words))
        else:
            clauses += [phrase([word]) for word in words]
        side = query.excluded if part["minus"] else query.required
        side += [
            each
            for each in dict.fromkeys(clauses)
            if each not in side and each.alternatives and all(map(all, each.alternatives))
        ]
    return Query(query.required[:_MOST_CLAUSES], query.excluded[:_MOST_CLAUSES])


@dataclass(frozen=True)
class Filters:
    language: str | None = None
    resource_id: int | None = None
    # Both ends are included.
    since: datetime | None = None
    until: datetime | None = None
