"""What a person types, as conditions on terms. Nothing is a syntax error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from itertools import groupby, product
from math import prod
from typing import NamedTuple

from spidey_project.base.net.urls import host_of, start_url
from spidey_project.news.search.analysis import Lexicon, Tag, form_of, lexicon_of
from spidey_project.news.search.rows import tagged
from spidey_project.news.search.words import is_only_marks, is_pause, is_unspaced, words_of

_PART = re.compile(
    r"""(?P<minus>(?<![^\s(])-)? (?:(?P<field>(?i:title|author|site)):)?
        (?: ["“„«](?P<quoted>[^"“”„«»]*)["”“»] | (?P<opening>\() | (?P<closing>\)) | (?P<bare>[^\s"“”„«»()]+) )""",
    re.VERBOSE,
)
_STARRED = re.compile(r"\w\*+\W*$")
# A back end's parser has limits, and no one means more than this.
_MOST_CLAUSES = _MOST_PHRASE_WORDS = 32
_MOST_SPELLINGS = 16

Run = tuple[str, ...]


class Field(Enum):
    ANY = auto()
    TITLE = auto()
    # Its terms carry Tag.AUTHOR in the index.
    AUTHOR = auto()
    # Its terms are tags, and match no word.
    TAGS = auto()


class Clause(NamedTuple):
    """It holds if any of its alternatives, each a run of terms, is in the row. A term has no ASCII punctuation."""

    alternatives: tuple[Run, ...]
    field: Field = Field.ANY
    is_prefix: bool = False

    @classmethod
    def of_tags(cls, *tags: str) -> "Clause":
        return cls(tuple((tag,) for tag in tags), Field.TAGS)

    @property
    def is_phrase(self) -> bool:
        return len(self.alternatives[0]) > 1

    @property
    def columns(self) -> tuple[str, ...]:
        """The only columns to look in, or none for all."""
        if self.field is Field.TITLE:
            return ("title",)
        if self.field is Field.ANY and self.is_phrase:
            # Neighbours in the column of forms were not neighbours in the text.
            return ("title", "body")
        return ()

    @property
    def indexed(self) -> list[str]:
        """Each alternative as the index spells it."""
        tag = Tag.AUTHOR if self.field is Field.AUTHOR else ""
        return [" ".join(tag + term for term in run) for run in self.alternatives]


class Query(NamedTuple):
    # A row must answer one clause of each group.
    required: list[list[Clause]]
    excluded: list[Clause]

    @property
    def sought(self) -> list[Clause]:
        """The clauses that look for words."""
        return [clause for group in self.required for clause in group if clause.field is not Field.TAGS]


@dataclass(frozen=True)
class Filters:
    language: str | None = None
    resource_id: int | None = None
    # Both ends are included.
    since: datetime | None = None
    until: datetime | None = None
    feed: str | None = None
    all_revisions: bool = False
    # Whether to leave out crawled pages.
    feeds_only: bool = False

    @property
    def is_narrowing(self) -> bool:
        return self != Filters(all_revisions=self.all_revisions)


class _Part(NamedTuple):
    text: str
    is_quoted: bool
    is_excluded: bool
    field: str

    @property
    def is_or(self) -> bool:
        return self.text == "OR" and not self.is_quoted


def parse_query(text: str, languages: Iterable[str]) -> Query:
    """Parse a query, in which a word stands for its terms in each of `languages`."""
    lexicons = [lexicon_of(language) for language in languages] or [lexicon_of("")]
    query = Query([], [])
    room = _MOST_CLAUSES
    for choice in _choices(_parts(text)):
        if choice[0].is_excluded:
            clauses = _clauses(choice[0], lexicons, together=True)
            query.excluded.extend(clause for clause in clauses if clause not in query.excluded)
            del query.excluded[_MOST_CLAUSES:]
            continue
        for group in _groups(choice, lexicons):
            if group and room > 0 and group not in query.required:
                query.required.append(group[:room])
                room -= len(group)
    return query


def _groups(choice: list[_Part], lexicons: Sequence[Lexicon]) -> list[list[Clause]]:
    """Alone, `iPhone手机` is two words anywhere. Beside OR, as when it is excluded, it is the two together."""
    if len(choice) == 1:
        return [[clause] for clause in _clauses(choice[0], lexicons)]
    return [[clause for part in choice for clause in _clauses(part, lexicons, together=True)]]


def _parts(text: str) -> Iterator[_Part]:
    """Yield the words and phrases. A minus or a field before a bracket holds for all that is inside it."""
    brackets = [_Part("", is_quoted=False, is_excluded=False, field="")]
    for match in _PART.finditer(text):
        part = _Part(
            match["quoted"] or match["bare"] or "",
            is_quoted=bool(match["quoted"]),
            is_excluded=bool(match["minus"]) or brackets[-1].is_excluded,
            field=(match["field"] or brackets[-1].field).lower(),
        )
        if match["opening"]:
            brackets.append(part)
        elif match["closing"] and len(brackets) > 1:
            brackets.pop()
        elif part.text and match["bare"] != "AND":
            yield part


def _choices(parts: Iterable[_Part]) -> list[list[_Part]]:
    """Group the parts that OR joins. Beside an exclusion, or with nothing on one side, it is passed over."""
    choices: list[list[_Part]] = []
    is_joined = False
    for part in parts:
        if part.is_or:
            is_joined = bool(choices) and not choices[-1][0].is_excluded
            continue
        if is_joined and not part.is_excluded:
            choices[-1].append(part)
        else:
            choices.append([part])
        is_joined = False
    return choices


def _clauses(part: _Part, lexicons: Sequence[Lexicon], *, together: bool = False) -> Iterator[Clause]:
    if part.field == "site":
        yield Clause.of_tags(tagged(Tag.SITE, _site(part.text)))
        return
    field = Field[part.field.upper() or "ANY"]
    words = words_of(part.text)
    if not part.is_quoted:
        # A stray mark, such as the one that ends many an emoji, is nothing to look for.
        words = [word for word in words if not is_only_marks(word)]
    if not words:
        return
    if part.is_quoted or (together and len(words) > 1):
        yield _phrase(words, field, lexicons)
        return
    if _STARRED.search(part.text) and not is_unspaced(words[-1]):
        yield Clause(((form_of(words.pop()),),), field, is_prefix=True)
    # Most long texts have both pieces of `3.12` or `U.S.` somewhere, so they must be side by side.
    runs = (list(run) for _, run in groupby(words, is_unspaced))
    yield from (_phrase(run, field, lexicons) for run in runs if not is_pause(run[0]))


def _phrase(words: list[str], field: Field, lexicons: Sequence[Lexicon]) -> Clause:
    words = words[:_MOST_PHRASE_WORDS]
    runs: set[Run] = set()
    for lexicon in lexicons:
        if len(words) == 1:
            runs.update((term,) for term in lexicon.sought_terms(words[0]))
            continue
        stems = [lexicon.possible_stems(word) for word in words]
        if prod(map(len, stems)) <= _MOST_SPELLINGS:
            runs.update(product(*stems))
        else:
            runs.add(tuple(lexicon.stems[word] for word in words))
    return Clause(tuple(sorted(runs)), field)


def _site(text: str) -> str:
    """Return the domain in a name or URL, as an entry's URL spells it."""
    try:
        host = host_of(start_url(text.lstrip("*.")))
    except ValueError:
        return text
    return host.removeprefix("www.").rstrip(".")
