"""An entry as an index holds it: one row for its current text, and one for all its earlier ones.

Whatever else a query can ask about a row, such as its site or author, is a tagged term among its `forms`.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from spidey_project.base.net.urls import host_of
from spidey_project.news.search.analysis import Lexicon, Tag, form_of, lexicon_of
from spidey_project.news.search.stories import Story
from spidey_project.news.search.words import words_of
from spidey_project.store.entries import digest_of

_BREAK = f" {Tag.BREAK} "
_DIGEST_LENGTH = 16


class Row(NamedTuple):
    key: str
    is_earlier: bool
    story: str
    language: str
    resource_id: int | None
    time: str | None
    # Stems in the order of the text.
    title: str
    body: str
    # The other terms of its words, and its tags.
    forms: str
    # Its words that only a dictionary connects with their lemmas, so that highlighting needs none.
    lemmas: str


def tagged(tag: Tag, name: str) -> str:
    """Return the term for a feed, a site or an entry."""
    return tag + digest_of(name)[:_DIGEST_LENGTH]


def read_lemmas(lemmas: str) -> dict[str, str]:
    """Return the lemma's term for each form that a row's `lemmas` lists."""
    terms = lemmas.split()
    return dict(zip(terms[::2], terms[1::2], strict=True))


def rows_of(story: Story) -> list[Row]:
    """Return the rows of a story's carrier. An entry with no text has none."""
    entry = story.current
    rows = []
    if entry.title or entry.chunks or story.summary:
        rows.append(_row(story, [entry.title], [*entry.chunks, story.summary], is_earlier=False))
    if story.earlier:
        # A live blog has many revisions, which share most of their paragraphs.
        titles = dict.fromkeys(each.title for each in story.earlier)
        texts = chain.from_iterable([*each.content.split("\n\n"), each.summary] for each in story.earlier)
        rows.append(_row(story, titles, dict.fromkeys(texts), is_earlier=True))
    return rows


def _row(story: Story, titles: Iterable[str], texts: Iterable[str], *, is_earlier: bool) -> Row:
    carrier, entry = story
    lexicon = lexicon_of(entry.language)
    title_words = [words_of(title) for title in titles]
    author_words = words_of(entry.author)
    body_words = [*(words_of(text) for text in texts if text), author_words]
    distinct = set().union(*body_words)
    author = [Tag.AUTHOR + term for term in _field_terms([author_words], lexicon)]
    irregular = sorted(filter(lexicon.lemmas.__getitem__, chain(distinct, *title_words)))
    return Row(
        key=carrier.key,
        is_earlier=is_earlier,
        story=carrier.story,
        language=entry.language,
        resource_id=carrier.resource_id,
        time=story.time,
        title=" ".join(_field_terms(title_words, lexicon)),
        body=_BREAK.join(" ".join(map(lexicon.stems.__getitem__, words)) for words in body_words if words),
        forms=" ".join([*_tags(story, is_earlier), *author, *_other_terms(distinct, lexicon)]),
        lemmas=" ".join(f"{form_of(word)} {lexicon.lemmas[word]}" for word in irregular),
    )


def _field_terms(texts: Sequence[list[str]], lexicon: Lexicon) -> list[str]:
    """Return every term of a field that can be searched alone. The other terms stand apart, and make no phrase."""
    runs = [[lexicon.stems[word] for word in words] for words in texts if words]
    runs += [[term] for term in _other_terms(set().union(*texts), lexicon)]
    return [term for run in runs for term in (*run, Tag.BREAK)][:-1]


def _other_terms(words: set[str], lexicon: Lexicon) -> list[str]:
    return sorted(set(chain.from_iterable(map(lexicon.other_terms.__getitem__, words))))


def _tags(story: Story, is_earlier: bool) -> list[str]:
    labels = host_of(story.carrier.url).rstrip(".").split(".")
    tags = [Tag.EARLIER if is_earlier else Tag.CURRENT, tagged(Tag.FEED, story.carrier.feed)]
    tags += [tagged(Tag.SITE, ".".join(labels[start:])) for start in range(len(labels))]
    if not story.published:
        tags.append(Tag.UNDATED)
    if story.is_borrowed:
        tags.append(tagged(Tag.OWNER, story.current.key))
    return tags
