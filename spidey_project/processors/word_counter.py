"""`word-counter`: word → count."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import Self

from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.options.config import SpideyConfig
from spidey_project.options.stop_words import parse_stop_words
from spidey_project.options.values import language_code
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.readers.stop_words import ENGLISH, is_trifle, languages_among, stop_words_of
from spidey_project.readers.words import Words, count_words, fold_case, folded


class WordCounter(Processor[Words]):
    name = "word-counter"
    monoid = Monoid[Words](identity=Counter, combine=lambda a, b: count_words((a, b)), bulk=count_words)
    has_plain_values = True
    is_repeatable = True
    document_parts = Part.WORDS

    def __init__(self, *, ignore_case: bool = False, main_text: bool = False, stop_words: str | None = None) -> None:
        self._ignore_case = ignore_case
        self._stop_words = parse_stop_words(stop_words)
        if main_text:
            self.document_parts |= Part.MAIN_WORDS
        if self._stop_words.by_page:
            self.document_parts |= Part.LANGUAGE

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        return cls(ignore_case=config.fold_case, main_text=config.main_text, stop_words=config.stop_words)

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> Words:
        words = document_of(response).words if response.is_success else ""
        if words and self._stop_words.by_page:
            counts = count_words([words])
            words = _without(counts, stop_words_of(_languages_of(response, counts)))
        return fold_case(words) if self._ignore_case else words

    def finish_result(self, folded: Words, crawl: StoredCrawl) -> dict[str, int]:
        counts: Mapping[str, int] = count_words([folded])
        if self._stop_words.words:
            counts = _without(counts, self._stop_words.words)
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def summarize_result(self, result: dict[str, int], crawl: StoredCrawl) -> Summary | None:
        common = stop_words_of([ENGLISH, *languages_among(result)])
        telling = (pair for pair in result.items() if not (is_trifle(pair[0]) or folded(pair[0]) in common))
        top = list(islice(telling, 10))
        if not top:
            return None
        listed = ", ".join(f"{word} {count:,}" for word, count in top[:8])
        return Summary(f"Top words: {listed}", "Top words", top)


def _languages_of(response: HttpResponse, counts: Mapping[str, int]) -> list[str]:
    """Give the language that a page declares and the one that its words show, since templates declare wrong ones."""
    declared = language_code(document_of(response).language)
    shown = languages_among(counts)[:1]
    return [declared, *shown] if declared else shown


def _without(counts: Mapping[str, int], stop_words: frozenset[str]) -> dict[str, int]:
    return {word: count for word, count in counts.items() if folded(word) not in stop_words}
